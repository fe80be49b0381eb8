"""Chapter 6."""

from typing import Any

import numpy as np

from ml_lab.core import Gaussian, with_constant
from ml_lab.exams import Draw, Values, family
from ml_lab.regression import posterior, predictive


@family("work", minutes=4)
def predictive_spread(draw: Draw) -> Values:
    r"""Let $y = \theta x$ plus Gaussian noise of variance $<<noise_var>>$. The prior on $\theta$ is Gaussian, with mean
    0 and variance $<<prior_var>>$. We observe one target at each of the inputs $<<x>>$. Find the standard deviation of
    the posterior predictive of a new target at $x_* = <<new>>$.

    Solution:
    - By (6.3), the posterior precision is $1/<<prior_var>> + <<x @ x>>/<<noise_var>> = <<1 / weights.var[0]>>$.
    - The epistemic variance is $<<new>>^2/<<1 / weights.var[0]>> = <<new**2 * weights.var[0]>>$.
    - By (6.7), add the noise, and take the root: $\sqrt{<<new**2 * weights.var[0]>> + <<noise_var>>} = <<answer>>$.
    """
    x, new, noise_var, prior_var = draw.signed(1, 3, size=3), draw(3, 7), draw.pick(0.5, 2, 4), draw.pick(0.25, 0.5, 2)
    weights = posterior(x[:, None], x, prior=Gaussian.isotropic(1, var=prior_var), noise_var=noise_var)
    answer = np.sqrt(predictive([[new]], weights=weights, noise_var=noise_var).var[0])
    return locals()


@family("work", minutes=5)
def two_weights(draw: Draw) -> Values:
    r"""A linear model has $X = <<X>>$, $\mathbf y = <<y>>$ and Gaussian noise of variance $<<noise_var>>$. The prior on
    its weights is $\mathcal N(\mathbf 0, I)$. Find the posterior mean of the first weight.

    Solution:
    - By (6.4) with $\lambda = <<noise_var>>$, we need $X^\top X + \lambda I = <<A>>$.
    - The right-hand side is $X^\top\mathbf y = <<c>>$.
    - Solving, the first weight is $(<<A[1, 1]>> \times <<c[0]>> - <<A[0, 1]>> \times <<c[1]>>)/<<np.linalg.det(A)>> =
      <<answer>>$.
    """
    X, y, noise_var = draw(-1, 2, size=(3, 2)), draw(-3, 5, size=3), draw(2, 4)
    A, c = X.T @ X + noise_var * np.eye(2), X.T @ y
    draw.require(A[0, 1] and c.all())
    answer = posterior(X, y, prior=Gaussian.isotropic(2, var=1), noise_var=noise_var).mean[0]
    return locals()


@family("choose", minutes=2)
def predictive_variance(draw: Draw) -> Values:
    r"""The posterior over two weights has the covariance $<<cov>>$, and the noise has the variance $<<noise_var>>$.
    What is the variance of the posterior predictive of a new target at $\mathbf x_* = <<new>>$?

    Solution:
    - By (6.7) it is $\mathbf x_*^\top\Sigma_n\mathbf x_* + \sigma^2 = <<new @ cov @ new>> + <<noise_var>> =
      <<answer>>$.
    """
    shared, new, noise_var = draw.signed(0.1, 0.3, 0.1), draw(1, 3, size=2), draw(0.2, 0.8, 0.1)
    cov = np.array([[draw(0.4, 0.9, 0.1), shared], [shared, draw(0.4, 0.9, 0.1)]])
    answer = predictive([new], weights=Gaussian([0, 0], cov), noise_var=noise_var).var[0]
    mistakes = {
        "This is only the epistemic variance. A new target has noise too.": answer - noise_var,
        "This ignores the covariance between the weights.": new**2 @ np.diag(cov) + noise_var,
        "This counts the covariance once, but it appears twice.": answer - shared * new.prod(),
    }
    return locals()


@family("bug", minutes=3, reveals="two_weights one_more_example")
def posterior_code(draw: Draw) -> Values:
    r"""This code should find the posterior predictive variance of a new target at the features `x`, and the posterior
    mean of the weights. The prior has the mean `m0` and the covariance matrix `S0`.

    1. prior_precision = [[np.linalg.inv(S0)~1 / S0]]
       !! A precision matrix is the inverse of the covariance, not its reciprocal entry by entry.
    2. precision = prior_precision + X.T @ X [[/~*]] noise_var
       !! In (6.3), more noise makes the data less precise.
    3. pull = [[prior_precision~S0]] @ m0 + X.T @ y / noise_var
       !! In (6.3), the prior mean is weighted by the prior's precision.
    4. mean = [[np.linalg.solve(precision, pull)~precision @ pull]]
       !! In (6.3), the covariance multiplies this vector, not the precision.
    5. variance = x @ np.linalg.solve(precision, x)[[ + noise_var~]]
       !! In (6.7), a new target has noise of its own.
    """
    return locals()


@family("figure", minutes=3)
def read_the_band(draw: Draw) -> Values:
    r"""The figure shows the mean of the posterior predictive of a new target, and a band of two standard deviations on
    each side. The noise has the variance $<<noise_var>>$. At $x = <<new>>$ all three curves lie on grid lines. What
    fraction of the predictive variance there is epistemic?

    Solution:
    - The band reaches <<2 * sd>> from the mean, so the predictive variance is $(<<2 * sd>>/2)^2 = <<sd**2>>$.
    - By (6.7), the epistemic fraction is $(<<sd**2>> - <<noise_var>>)/<<sd**2>> = <<answer>>$.
    """
    new, sd, noise_var, level = draw.signed(2, 3), draw(1.5, 2.5, 0.5), draw(0.4, 1.6, 0.2), draw(-2, 2)
    x, epistemic = np.linspace(-3, 3, 61), sd**2 - noise_var
    weights = Gaussian([level, draw(-1, 1) / new], np.diag([0.1, 0.9 / new**2]) * epistemic)
    band = predictive(with_constant(x[:, None]), weights=weights, noise_var=noise_var)
    there = predictive([[1, new]], weights=weights, noise_var=noise_var)
    answer = there.epistemic_var[0] / there.var[0]

    def figure(ax: Any) -> None:
        """A straight line, between two curves that are furthest from it at the ends."""
        ax.plot(x, band.mean)
        for side in (-2, 2):
            ax.plot(x, band.mean + side * np.sqrt(band.var), "--")
        ax.set(xlabel="$x$", ylabel="$y$", yticks=range(level - 6, level + 7), ylim=(level - 6.5, level + 6.5))

    return locals()


@family("derive", minutes=5)
def one_more_example(draw: Draw) -> Values:
    r"""Our belief about a weight is $\theta \sim \mathcal N(m, v)$. We then see $y = \theta x + \varepsilon$, where
    $\varepsilon \sim \mathcal N(0, \sigma^2)$. By completing the square, derive the new mean and variance of $\theta$.
    Then evaluate the mean for $m = <<m>>$, $v = <<v>>$, $\sigma^2 = <<noise_var>>$, $x = <<x>>$ and $y = <<y>>$.

    Solution:
    - As in (6.1), $-2\log p(\theta \mid y) = (\theta - m)^2/v + (y - \theta x)^2/\sigma^2$, plus a constant.
    - That is $A\theta^2 - 2c\theta = A(\theta - c/A)^2$ plus constants, with $A = 1/v + x^2/\sigma^2$ and
      $c = m/v + xy/\sigma^2$.
    - So the posterior is Gaussian, with the variance $1/A$ and the mean $c/A$.
    - Here the mean is $(<<m>>/<<v>> + <<x * y>>/<<noise_var>>)/(1/<<v>> + <<x**2>>/<<noise_var>>) = <<answer>>$.
    """
    m, v, noise_var, x, y = draw.signed(1, 3), draw.pick(0.5, 2, 4), draw.pick(2, 4, 5), draw(2, 3), draw(1, 9)
    draw.require(y != m * x)
    answer = posterior([[x]], [y], prior=Gaussian([m], [[v]]), noise_var=noise_var).mean[0]
    return locals()
