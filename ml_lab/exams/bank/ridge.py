"""Chapter 3."""

from typing import Any

import numpy as np
from scipy.optimize import brentq

from ml_lab.core import Gaussian
from ml_lab.exams import Draw, Values, family
from ml_lab.regression import posterior, ridge, shrinkage_factors


@family("work", minutes=3)
def one_weight(draw: Draw) -> Values:
    r"""Let $y = \theta x$ plus Gaussian noise of standard deviation $<<sigma>>$. The prior on $\theta$ is Gaussian,
    with mean 0 and standard deviation $<<tau>>$. The inputs $<<x>>$ have the targets $<<y>>$. Find the MAP estimate of
    $\theta$.

    Solution:
    - By (3.2), $\lambda = \sigma^2/\tau^2 = <<sigma>>^2/<<tau>>^2 = <<penalty>>$.
    - The data give $\sum_i x_i y_i = <<x @ y>>$ and $\sum_i x_i^2 = <<x @ x>>$.
    - By (3.4), $\hat\theta = <<x @ y>>/(<<x @ x>> + <<penalty>>) = <<answer>>$.
    """
    x, y, sigma, tau = draw.signed(1, 3, size=3), draw(-4, 6, size=3), draw(2, 4), draw.pick(0.5, 2)
    draw.require(sigma != tau)
    penalty = sigma**2 / tau**2
    answer = ridge(x[:, None], y, penalty=penalty)[0]
    return locals()


@family("choose", minutes=2)
def effective_parameters(draw: Draw) -> Values:
    r"""A design matrix has the singular values $<<gammas>>$. Ridge regression minimises
    $\mathrm{RSS} + \lambda\|\boldsymbol\theta\|^2$ with $\lambda = <<penalty>>$. What is its effective number of
    parameters?

    Solution:
    - The shrinkage factors $\gamma_j^2/(\gamma_j^2 + \lambda)$ are $<<factors>>$. By (3.6) we add them, and get
      $<<answer>>$.
    """
    gammas, penalty = np.cumsum(draw(1, 2, size=3))[::-1], draw(2, 12)
    factors = shrinkage_factors(np.diag(gammas), penalty=penalty)
    answer = factors.sum()
    mistakes = {
        "This does not square the singular values.": np.sum(gammas / (gammas + penalty)),
        "This adds up what ridge removes, not what it keeps.": 3 - answer,
        "This squares the penalty too.": np.sum(gammas**2 / (gammas**2 + penalty**2)),
    }
    return locals()


@family("slip", minutes=3, reveals="effective_parameters")
def bias_and_variance(draw: Draw) -> Values:
    r"""Let $y_i = \theta^\star x_i + \varepsilon_i$, with $\theta^\star = <<truth>>$, $\sum_i x_i^2 = <<squares>>$ and
    independent noise of variance $<<noise_var>>$. Ridge minimises $\mathrm{RSS} + <<penalty>>\theta^2$. A student finds
    the mean squared error of its estimate of $\theta^\star$.

    1. Ridge multiplies the least-squares estimate by $[[<<squares>>~<<penalty>>]]/(<<squares>> + <<penalty>>) =
       <<factor>>$.
       !! The shrinkage factor (3.5) has $\gamma^2 = \sum_i x_i^2$ on top.
    2. Its bias is $<<factor>> \times <<truth>>[[ - <<truth>>~]] = <<bias>>$.
       !! The bias is the mean estimate minus the truth.
    3. Its variance is $<<factor>>[[^2~]] \times <<noise_var>>/<<squares>> = <<variance>>$.
       !! Scaling an estimate multiplies its variance by the square of the factor, as in (3.7).
    4. The mean squared error is $[[<<bias>>^2~<<abs(bias)>>]] + <<variance>> = <<error>>$.
       !! In (3.8) the bias is squared.
    """
    truth, squares, noise_var, penalty = draw(2, 5), draw(4, 16), draw(2, 9), draw(2, 8)
    factor = draw.line(1, shrinkage_factors([[np.sqrt(squares)]], penalty=penalty)[0], penalty / (squares + penalty))
    bias = factor * truth - draw.line(2, truth, 0)
    variance = factor ** draw.line(3, 2, 1) * noise_var / squares
    error = draw.line(4, bias**2, abs(bias)) + variance
    return locals()


@family("bug", minutes=3, reveals="one_weight choose_the_penalty")
def intercept_code(draw: Draw) -> Values:
    r"""This code should find the MAP weights and intercept, for noise of variance `noise_var`, a prior of variance
    `prior_var` on each weight, and a flat prior on the intercept. `X` has shape `(n, d)`, and `penalty` is the number
    $\lambda$.

    1. penalty = [[noise_var / prior_var~prior_var / noise_var]]
       !! By (3.2), $\lambda = \sigma^2/\tau^2$.
    2. Xc, yc = X - X.mean([[axis=0~]]), y - y.mean()
       !! Each column is centred on its own mean.
    3. A = Xc.T @ Xc + penalty[[ * np.eye(d)~]]
       !! The penalty is added to the diagonal only.
    4. theta = np.linalg.solve(A, [[Xc.T @ yc~X.T @ y]])
       !! Both sides of (3.9) use the centred data.
    5. b = y.mean()[[ - X.mean(axis=0) @ theta~]]
       !! By (3.9), the intercept makes up for the centring of the features.
    """
    return locals()


@family("figure", minutes=3)
def choose_the_penalty(draw: Draw) -> Values:
    r"""Ridge minimises $\mathrm{RSS} + \lambda\|\boldsymbol\theta\|^2$. The figure shows its errors at seven values of
    $\lambda$. Choose the best of these, and find the prior standard deviation $\tau$ that it stands for, if the noise
    has the standard deviation $<<sigma>>$.

    Solution:
    - The validation error is what counts, and it is lowest at $\lambda = <<2.0**best>>$.
    - By (3.2), $\tau = \sigma/\sqrt\lambda = <<sigma>>/\sqrt{<<2.0**best>>} = <<answer>>$.
    """
    powers, best, sigma = np.arange(-2, 5), draw.pick(-1, 1, 2, 3), draw(0.2, 3, 0.2)
    training = sigma**2 * (0.5 + 0.02 * (powers + 2) ** 2)
    validation = sigma**2 * (1.3 + 0.22 * np.abs(powers - best) ** 1.3)

    def map_estimate(tau: float) -> float:
        return posterior([[1]], [1], prior=Gaussian.isotropic(1, var=tau**2), noise_var=sigma**2).mean[0]

    weight = ridge([[1]], [1], penalty=2.0**best)[0]
    answer = brentq(lambda tau: map_estimate(tau) - weight, 0.01, 10)

    def figure(ax: Any) -> None:
        """The training error rises with the penalty. The validation error falls and then rises."""
        ax.plot(powers, validation, marker="o", label="validation")
        ax.plot(powers, training, marker="s", label="training")
        ax.set(xlabel=r"$\lambda$", ylabel="mean squared error", xticks=powers, xticklabels=[0.25, 0.5, 1, 2, 4, 8, 16])

    return locals()


@family("derive", minutes=5)
def prior_with_a_mean(draw: Draw) -> Values:
    r"""Let $y_i = \theta x_i$ plus independent Gaussian noise of variance $\sigma^2$, with the prior
    $\theta \sim \mathcal N(m, \tau^2)$. Derive the MAP estimate of $\theta$. Then evaluate it for $m = <<m>>$,
    $\sigma^2 = <<noise_var>>$, $\tau^2 = <<prior_var>>$, the inputs $<<x>>$ and the targets $<<y>>$.

    Solution:
    - As in (3.2), we minimise $\sum_i (y_i - \theta x_i)^2 + \lambda(\theta - m)^2$, with $\lambda = \sigma^2/\tau^2$.
    - This is convex, and its derivative is $-2\sum_i x_i(y_i - \theta x_i) + 2\lambda(\theta - m)$.
    - That vanishes at $\hat\theta = (\sum_i x_i y_i + \lambda m)/(\sum_i x_i^2 + \lambda)$.
    - Here that is $(<<x @ y>> + <<penalty>> \times <<m>>)/(<<x @ x>> + <<penalty>>) = <<answer>>$.
    """
    x, y, m, noise_var, prior_var = (
        draw(1, 3, size=2),
        draw(1, 7, size=2),
        draw.signed(1, 4),
        draw(3, 6),
        draw.pick(0.5, 2),
    )
    penalty = noise_var / prior_var
    answer = m + ridge(x[:, None], y - m * x, penalty=penalty)[0]
    return locals()
