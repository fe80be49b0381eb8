"""Chapter 16."""

from typing import Any

import numpy as np

from ml_lab.core import Gaussian
from ml_lab.exams import Draw, Values, family
from ml_lab.nn import sigmoid, softmax
from ml_lab.regression import Linear, fit_gp, log_evidence, shrinkage_factors


@family("work", minutes=4)
def one_example(draw: Draw) -> Values:
    r"""Let $y = \theta x$ plus Gaussian noise of variance $<<noise_var>>$. The prior on $\theta$ is Gaussian, with mean
    0 and variance $<<prior_var>>$. Find the log evidence of the single example $x = <<x>>$, $y = <<y>>$.

    Solution:
    - With $\theta$ integrated out, $y$ is Gaussian with mean 0.
    - By (16.2), its variance is $<<prior_var>> \times <<x>>^2 + <<noise_var>> = <<var>>$.
    - By (16.3), the log evidence is $-<<y>>^2/(2 \times <<var>>) - \tfrac12\log(2\pi \times <<var>>) = <<answer>>$.
    """
    x, y, noise_var, prior_var = draw(2, 4), draw.signed(2, 7), draw.pick(0.5, 2, 3), draw.pick(0.5, 2, 3)
    var = prior_var * x**2 + noise_var
    answer = log_evidence([[x]], [y], prior=Gaussian.isotropic(1, var=prior_var), noise_var=noise_var)
    draw.require(noise_var != prior_var)
    return locals()


@family("choose", minutes=2)
def model_probability(draw: Draw) -> Values:
    r"""Models A and B have the log evidences $<<log_a>>$ and $<<log_b>>$. A has the prior probability $<<prior>>$, and
    B has the rest. What is the posterior probability of A?

    Solution:
    - By (16.1), the posterior odds of A are $(<<prior>>/<<1 - prior>>) \times e^{<<log_a - log_b>>} = <<odds>>$, so its
      probability is $<<odds>>/(1 + <<odds>>) = <<answer>>$.
    """
    log_a, prior = -draw(10, 40), draw.pick(0.1, 0.2, 0.3, 0.7, 0.8)
    log_b = log_a + draw.signed(0.5, 2.5, 0.5)
    odds = prior / (1 - prior) * np.exp(log_a - log_b)
    answer = softmax(np.log([prior, 1 - prior]) + np.array([log_a, log_b]))[0]
    mistakes = {
        "This ignores the models' prior probabilities.": sigmoid(log_a - log_b),
        "This uses the log evidences as if they were evidences.": prior * log_a / (prior * log_a + (1 - prior) * log_b),
        "This is the probability of B.": 1 - answer,
    }
    return locals()


@family("slip", minutes=3)
def update_the_variances(draw: Draw) -> Values:
    r"""A linear model has <<n>> examples, and its design matrix has the singular values $<<gammas>>$. With the noise
    variance $\sigma^2 = <<noise_var>>$ and the prior $\mathcal N(\mathbf 0, <<prior_var>>I)$, the posterior mean is
    $<<mean>>$ and its RSS is <<rss>>. A student updates both variances once, by the equations that hold at a maximum of
    the evidence.

    1. The penalty is $\lambda = [[<<noise_var>>/<<prior_var>>~<<prior_var>>/<<noise_var>>]] = <<penalty>>$.
       !! By (3.2), $\lambda = \sigma^2/\tau^2$.
    2. $d_{\text{eff}} = <<gammas[0]>>[[^2~]]/(<<gammas[0]>>[[^2~]] + <<penalty>>) +
       <<gammas[1]>>[[^2~]]/(<<gammas[1]>>[[^2~]] + <<penalty>>) = <<effective>>$.
       !! In (3.6), the singular values are squared.
    3. The new prior variance is $(<<mean[0]>>^2 + <<mean[1]>>^2)/[[<<effective>>~2]] = <<new_prior>>$.
       !! In (16.6), the divisor is the effective number of parameters.
    4. The new noise variance is $<<rss>>/[[(<<n>> - <<effective>>)~<<n>>]] = <<new_noise>>$.
       !! In (16.6), the fit has used up $d_{\text{eff}}$ of the examples.
    """
    n, gammas, mean, rss = draw(6, 12), np.array([draw(4, 6), draw(2, 3)]), draw.signed(1, 3, size=2), draw(20, 60)
    noise_var, prior_var = draw(4, 8), draw.pick(0.5, 2)
    penalty = draw.line(1, noise_var / prior_var, prior_var / noise_var)
    effective = shrinkage_factors(np.diag(draw.line(2, gammas, np.sqrt(gammas))), penalty=penalty).sum()
    new_prior = mean @ mean / draw.line(3, effective, 2)
    new_noise = rss / draw.line(4, n - effective, n)
    return locals()


@family("bug", minutes=3, reveals="one_example")
def evidence_code(draw: Draw) -> Values:
    r"""This code should find the log evidence of a linear model, whose weights have independent Gaussian priors with
    mean 0 and variance `prior_var`. `X` has shape `(n, d)`.

    1. signal = [[prior_var~prior_var**2]] * X @ X.T
       !! In (16.2), the factor is the prior's variance.
    2. C = signal + noise_var[[ * np.eye(n)~]]
       !! The noise is independent, so it adds only to the diagonal.
    3. misfit = y @ [[np.linalg.solve(C, y)~C @ y]]
       !! The exponent of the Gaussian (16.3) has the inverse of $C$.
    4. log_det = [[np.linalg.slogdet(C)[1]~np.log(np.diag(C)).sum()]]
       !! A covariance's determinant is the product of its diagonal only if the rest is zero.
    5. log_evidence = -0.5 * (misfit + log_det + [[n~d]] * np.log(2 * np.pi))
       !! The Gaussian (16.3) is over the $n$ targets.
    """
    return locals()


@family("figure", minutes=3)
def read_the_evidence(draw: Draw) -> Values:
    r"""The figure shows the log evidence of four polynomial models. The points lie on grid lines. The models are
    equally probable beforehand. Find the posterior probability of degree <<degree>>.

    Solution:
    - Relative to the best, the log evidences are $<<logs - logs.max()>>$, and their exponentials add up to $<<total>>$.
    - By (16.1), the probability is $e^{<<logs[degree - 1] - logs.max()>>}/<<total>> = <<answer>>$.
    """
    logs, degree = -draw(10, 30) - draw(0, 5, size=4), draw(1, 4)
    draw.require(len(set(logs)) == 4 and logs.argmax() in (1, 2))
    total = np.exp(logs - logs.max()).sum()
    answer = softmax(logs)[degree - 1]

    def figure(ax: Any) -> None:
        """The log evidence at degrees 1 to 4."""
        ax.plot(range(1, 5), logs, "o")
        ax.set(xlabel="degree", ylabel="log evidence", xticks=range(1, 5), yticks=range(logs.min() - 1, logs.max() + 2))

    return locals()


@family("derive", minutes=5)
def best_prior_width(draw: Draw) -> Values:
    r"""Let $y = \theta x + \varepsilon$, with $\theta \sim \mathcal N(0, \tau^2)$ and
    $\varepsilon \sim \mathcal N(0, \sigma^2)$. For a single example with $x \ne 0$, derive the $\tau^2 \ge 0$ that
    maximises the evidence, for every $y$. Then evaluate it for $x = <<x>>$, $y = <<y>>$ and $\sigma^2 = <<noise_var>>$.

    Solution:
    - By (16.3), the log evidence is $-y^2/(2C) - \tfrac12\log C$ plus a constant, where $C = \tau^2x^2 + \sigma^2$.
    - Its derivative in $C$ is $(y^2 - C)/(2C^2)$, so it rises until $C = y^2$ and then falls.
    - But $C$ is at least $\sigma^2$, so $\tau^2 = \max(0, y^2 - \sigma^2)/x^2$.
    - Here that is $(<<y>>^2 - <<noise_var>>)/<<x>>^2 = <<answer>>$.
    """
    x, y, noise_var = draw(2, 5), draw.signed(3, 8), draw(2, 7)
    fit = fit_gp([[x]], [y], kernel=1 * Linear(), noise_var=noise_var, fixed="noise_var", tolerance=1e-7)
    answer = round(fit.kernel.hyperparameters["var"], 5)
    return locals()
