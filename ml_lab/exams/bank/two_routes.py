"""Chapter 9."""

from typing import Any

import numpy as np

from ml_lab.classification import GaussianClassifier
from ml_lab.core import Gaussian
from ml_lab.exams import Draw, Values, family
from ml_lab.nn import sigmoid
from ml_lab.regression import fit_least_squares


@family("work", minutes=4)
def lda_weight(draw: Draw) -> Values:
    r"""Two Gaussian classes have the means $\boldsymbol\mu_0 = <<m0>>$ and $\boldsymbol\mu_1 = <<m1>>$, and share the
    covariance $<<cov>>$. The log-odds of class 1 are $\boldsymbol\theta^\top\mathbf x + b$. Find $\theta_1$, the weight
    of the first feature.

    Solution:
    - By (9.5), $\boldsymbol\theta = \Sigma^{-1}(\boldsymbol\mu_1 - \boldsymbol\mu_0)$, and the difference of the means
      is $<<gap>>$.
    - The first row of $\Sigma^{-1}$ is $(<<cov[1, 1]>>, <<-shared>>)/<<np.linalg.det(cov)>>$.
    - So $\theta_1 = (<<cov[1, 1]>> \times <<gap[0]>> + <<-shared>> \times <<gap[1]>>)/<<np.linalg.det(cov)>> =
      <<answer>>$.
    """
    m0, gap, shared = draw(-2, 2, size=2), draw.signed(1, 4, size=2), draw.signed(1, 2)
    m1, cov = m0 + gap, np.array([[draw(2, 5), shared], [shared, draw(3, 5)]])
    answer = GaussianClassifier([0.5, 0.5], [m0, m1], [cov, cov]).to_logistic().weights[0]
    return locals()


@family("work", minutes=2)
def standard_error(draw: Draw) -> Values:
    r"""An experiment is repeated four times, independently, with the test errors $<<errors>>$, in per cent. Using the
    unbiased estimate of the variance, find the standard error of their mean, in the same units.

    Solution:
    - The mean is $<<errors.mean()>>$, and the squared distances from it add up to $<<4 * errors.var()>>$.
    - By (9.9), the standard error is $\sqrt{<<4 * errors.var()>>/(4 \times 3)} = <<answer>>$.
    """
    errors = draw(8, 20, size=4)
    draw.require(errors.sum() % 4 == 0)
    answer = fit_least_squares(np.ones((4, 1)), errors).weights_se[0]  # a mean is a fit of the constant alone
    return locals()


@family("choose", minutes=3)
def moved_boundary(draw: Draw) -> Values:
    r"""A feature is Gaussian with mean $<<m0>>$ in class 0 and $<<m1>>$ in class 1, and with variance $<<var>>$ in
    both. Class 1 has the prior probability $<<prior>>$. At which $x$ are the classes equally probable?

    Solution:
    - By (9.5), the log-odds are $\log(\pi_1/\pi_0) + \theta(x - <<middle>>)$, with $\theta = <<m1 - m0>>/<<var>>$. They
      vanish at $<<middle>> - \log(<<prior>>/<<1 - prior>>) \times <<var>>/<<m1 - m0>> = <<answer>>$.
    """
    m0, m1, var, prior = draw(-2, 1), draw(3, 6), draw(2, 6), draw.pick(0.1, 0.2, 0.3, 0.7, 0.8, 0.9)
    model = GaussianClassifier([1 - prior, prior], [[m0], [m1]], variances=[[var], [var]]).to_logistic()
    answer, middle = -model.bias / model.weights[0], (m0 + m1) / 2
    mistakes = {
        "This is the midpoint, which ignores the priors.": middle,
        "This moves the boundary towards the commoner class, not away from it.": 2 * middle - answer,
        "This uses the standard deviation in place of the variance.": middle + (answer - middle) / np.sqrt(var),
    }
    return locals()


@family("slip", minutes=3, reveals="moved_boundary read_the_densities")
def squares_cancel(draw: Draw) -> Values:
    r"""A feature is Gaussian with mean $<<m0>>$ in class 0 and $<<m1>>$ in class 1, and with standard deviation
    $<<sd>>$ in both. Class 1 has the prior probability $<<prior>>$. A student writes the log-odds of class 1 as
    $\theta x + b$, and finds $p(y = 1 \mid x = <<x>>)$.

    1. The weight is $(<<m1>> - <<m0>>)/<<sd>>[[^2~]] = <<theta>>$.
       !! In (9.3), the difference of the means is divided by the variance.
    2. The priors' part of the bias is $\log([[<<prior>>/<<1 - prior>>~<<1 - prior>>/<<prior>>]]) = <<tilt>>$.
       !! In (9.1), the prior of class 1 is on top.
    3. The bias is $<<tilt>> - <<theta>> \times (<<m0>> + <<m1>>)[[/2~]] = <<b>>$.
       !! In (9.5), the weight multiplies the midpoint of the means.
    4. The probability is $1/(1 + \exp([[-~]](<<theta>> \times <<x>> + <<b>>))) = <<p>>$.
       !! The sigmoid in (9.1) has a minus sign in its exponent.
    """
    m0, m1, sd, prior, x = draw(1, 2), draw(3, 6), draw.pick(2, 4), draw.pick(0.2, 0.3, 0.4, 0.6, 0.8), draw(1, 6)
    theta = (m1 - m0) / sd ** draw.line(1, 2, 1)
    tilt = draw.line(2, 1, -1) * np.log(prior / (1 - prior))
    b = tilt - theta * (m0 + m1) / draw.line(3, 2, 1)
    p = sigmoid(draw.line(4, 1, -1) * (theta * x + b))
    draw.require(abs(b) < 4)
    return locals()


@family("figure", minutes=3)
def read_the_densities(draw: Draw) -> Values:
    r"""The figure shows the densities of a feature in two Gaussian classes, which share the variance $<<var>>$. Their
    peaks lie on grid lines. Class 1 has the prior probability $<<prior>>$. Its log-odds are $\theta x + b$. Find $b$.

    Solution:
    - The means are $\mu_0 = <<m0>>$ and $\mu_1 = <<m1>>$.
    - By (9.3), $b = \log(<<prior>>/<<1 - prior>>) - (<<m1>>^2 - <<m0>>^2)/(2 \times <<var>>) = <<answer>>$.
    """
    m0, m1, var, prior = draw(-3, 4), draw(-3, 4), draw.pick(0.5, 2), draw.pick(0.2, 0.25, 0.4, 0.75, 0.8)
    draw.require(abs(m0) != abs(m1) and m0 * m1)
    answer = GaussianClassifier([1 - prior, prior], [[m0], [m1]], variances=[[var], [var]]).to_logistic().bias

    def figure(ax: Any) -> None:
        """Two bell curves of the same width, one for each class."""
        x = np.linspace(-6, 7, 131)
        for k, mean in enumerate([m0, m1]):
            ax.plot(x, np.exp(Gaussian([mean], [[var]]).log_density(x[:, None])), label=f"class {k}")
        ax.set(xlabel="$x$", ylabel="density", xticks=range(-6, 8))

    return locals()


@family("derive", minutes=5)
def poisson_classes(draw: Draw) -> Values:
    r"""In class $k$, a count $x$ has the Poisson probability $r_k^x e^{-r_k}/x!$. The class priors are $\pi_0$ and
    $\pi_1$. Show that the log-odds of class 1 are $\theta x + b$, and derive $\theta$ and $b$. Then find
    $p(y = 1 \mid x = <<x>>)$ for $r_0 = <<r0>>$, $r_1 = <<r1>>$ and $\pi_1 = <<prior>>$.

    Solution:
    - By (9.1), the log-odds are $\log(\pi_1/\pi_0) + \log(f_1(x)/f_0(x))$, in which $x!$ cancels.
    - The second term is $x\log(r_1/r_0) - (r_1 - r_0)$.
    - So $\theta = \log(r_1/r_0)$ and $b = \log(\pi_1/\pi_0) - r_1 + r_0$.
    - Here the probability is $\operatorname{sigmoid}(<<x>> \log(<<r1>>/<<r0>>) + \log(<<prior>>/<<1 - prior>>) -
      <<r1 - r0>>) = <<answer>>$.
    """
    r0, r1, x, prior = draw(2, 3), draw(4, 7), draw(2, 5), draw(0.2, 0.8, 0.2)
    answer = sigmoid(x * np.log(r1 / r0) + np.log(prior / (1 - prior)) - r1 + r0)
    return locals()
