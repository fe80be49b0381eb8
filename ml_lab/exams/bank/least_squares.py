"""Chapter 2."""

from typing import Any

import numpy as np

from ml_lab.core import with_constant
from ml_lab.exams import Draw, Values, family
from ml_lab.nn import SGD
from ml_lab.regression import least_squares, log_likelihood, noise_variance


@family("work", minutes=4)
def fit_a_line(draw: Draw) -> Values:
    r"""The inputs $<<x>>$ have the targets $<<y>>$. Fit the line $\theta_0 + \theta_1 x$ by least squares, and give its
    prediction at $x = <<new>>$.

    Solution:
    - The design matrix has a column of ones, so $X^\top X = <<X.T @ X>>$ and $X^\top\mathbf y = <<X.T @ y>>$.
    - The normal equations (2.5) give $(\theta_0, \theta_1) = <<theta>>$.
    - The prediction is $<<theta[0]>> + <<theta[1]>> \times <<new>> = <<answer>>$.
    """
    x, y, new = np.cumsum(draw(1, 2, size=3)) - 2, draw(-2, 7, size=3), draw(5, 7)
    X = with_constant(x[:, None])
    theta = least_squares(X, y)
    draw.require(abs(theta[1]) > 0.4)
    answer = theta @ [1, new]
    return locals()


@family("choose", minutes=2)
def noise_estimate(draw: Draw) -> Values:
    r"""A line with an intercept is fitted to five examples by least squares, and leaves the residuals $<<residuals>>$.
    What is the maximum likelihood estimate of the noise variance $\sigma^2$?

    Solution:
    - By (2.7) it is $\mathrm{RSS}/n = <<rss>>/5 = <<answer>>$.
    """
    first = draw.signed(1, 4, size=4)
    residuals = np.append(first, -first.sum())
    rss = residuals @ residuals
    answer = noise_variance(np.ones((5, 1)), residuals, weights=[0])
    mistakes = {
        "This divides by $n - d$. That estimate is unbiased, but is not the MLE.": rss / 3,
        "This divides by $n - 1$, as for a sample variance.": rss / 4,
        "This is the standard deviation.": np.sqrt(answer),
    }
    return locals()


@family("choose", minutes=3)
def shrinking_error(draw: Draw) -> Values:
    r"""Gradient descent minimises $\mathrm{RSS} = \|\mathbf y - X\boldsymbol\theta\|^2$ with the learning rate
    $<<rate>>$. One singular value of $X$ is $<<gamma>>$, and along its direction the weights start with an error of
    $<<error>>$. What is that error after <<t>> steps?

    Solution:
    - By (2.10), each step multiplies it by $1 - 2\eta\gamma^2$, which leaves $<<error>> \times (1 - 2 \times <<rate>>
      \times <<gamma>>^2)^<<t>> = <<answer>>$.
    """
    rate, gamma, error, t = draw(0.01, 0.05, 0.01), draw(2, 5), draw(2, 9), draw(2, 3)
    draw.require(abs(1 - 2 * rate * gamma**2) > 0.25 and rate * gamma**2 < 1)
    optimiser = SGD(step_size=rate)
    state = optimiser.start(np.array([error], dtype=float))
    for _ in range(t):
        state = optimiser.step(state, 2 * gamma**2 * state.parameters)
    answer = state.parameters[0]
    mistakes = {
        "This drops the 2 from the gradient of the RSS.": error * (1 - rate * gamma**2) ** t,
        "This does not square the singular value.": error * (1 - 2 * rate * gamma) ** t,
        "This takes the first step again and again, though the gradient changes.": error
        * (1 - 2 * t * rate * gamma**2),
    }
    return locals()


@family("bug", minutes=3, reveals="noise_estimate")
def descent_code(draw: Draw) -> Values:
    r"""This code should take one step of gradient descent on the RSS, and then give the maximum likelihood noise
    variance at the new weights. `X` has shape `(n, d)`.

    1. residuals = y - X @ [[theta~theta**2]]
       !! The predictions are linear in the weights, as in (2.1).
    2. gradient = [[-2~2]] * X.T @ residuals
       !! By (2.4), the gradient of the RSS has a minus sign.
    3. theta = theta [[-~+]] step_size * gradient
       !! The gradient points uphill, so (2.9) steps against it.
    4. rss = [[np.sum((y - X @ theta) ** 2)~np.sum(y - X @ theta) ** 2]]
       !! Each residual is squared before they are added.
    5. noise_var = rss / [[len(y)~(len(y) - len(theta))]]
       !! The MLE (2.7) divides by $n$.
    """
    return locals()


@family("figure", minutes=3)
def read_the_residuals(draw: Draw) -> Values:
    r"""The figure shows five examples and a line, which passes through grid points. The noise is Gaussian with variance
    $\sigma^2 = <<noise_var>>$. Find the log-likelihood of this line.

    Solution:
    - The residuals, measured vertically, are $<<residuals>>$, so the RSS is <<rss>>.
    - By (2.3), the log-likelihood is $-2.5 \log(2\pi \times <<noise_var>>) - <<rss>>/(2 \times <<noise_var>>) =
      <<answer>>$.
    """
    x, theta, residuals = np.arange(5), np.array([draw(1, 3), draw.signed(1, 1)]), draw(-2, 2, size=5)
    line, rss, noise_var = theta[0] + theta[1] * x, residuals @ residuals, draw.pick(0.5, 2, 4)
    draw.require(rss > 4)
    answer = log_likelihood(with_constant(x[:, None]), line + residuals, weights=theta, noise_var=noise_var)

    def figure(ax: Any) -> None:
        """Five points, at x = 0 to 4, and a straight line among them."""
        ax.plot(x, line)
        ax.plot(x, line + residuals, "o")
        ax.set(xlabel="$x$", ylabel="$y$", xticks=x, yticks=range(line.min() - 2, line.max() + 3))

    return locals()


@family("derive", minutes=5)
def unequal_noise(draw: Draw) -> Values:
    r"""Let $y_i = \theta x_i + \varepsilon_i$, where the $\varepsilon_i$ are independent Gaussians with mean 0 and
    known variances $\sigma_i^2$. Derive the maximum likelihood estimate of $\theta$. Then evaluate it for the inputs
    $<<x>>$, the targets $<<y>>$ and the variances $<<variances>>$.

    Solution:
    - Up to a constant, the log-likelihood is $-\sum_i (y_i - \theta x_i)^2/(2\sigma_i^2)$.
    - It is concave, with the derivative $\sum_i x_i(y_i - \theta x_i)/\sigma_i^2$.
    - That vanishes at $\hat\theta = \sum_i (x_i y_i/\sigma_i^2) \big/ \sum_i (x_i^2/\sigma_i^2)$.
    - Here that is $<<np.sum(x * y / variances)>>/<<np.sum(x**2 / variances)>> = <<answer>>$.
    """
    x, y, variances = draw(1, 4, size=3), draw(1, 8, size=3), 2 ** draw(0, 2, size=3)
    draw.require(np.ptp(variances) and np.ptp(y / x))
    answer = least_squares((x / np.sqrt(variances))[:, None], y / np.sqrt(variances))[0]
    return locals()
