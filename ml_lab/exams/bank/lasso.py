"""Chapter 4."""

from typing import Any

import numpy as np

from ml_lab.exams import Draw, Values, family
from ml_lab.regression import lasso_path, soft_threshold


@family("work", minutes=4)
def coordinate_step(draw: Draw) -> Values:
    r"""Coordinate descent minimises $\mathrm{RSS} + <<penalty>>\|\boldsymbol\theta\|_1$, with $X = <<X>>$ and
    $\mathbf y = <<y>>$. At present $\theta_2 = <<other>>$. Find the updated value of $\theta_1$.

    Solution:
    - Without the second feature's part, the targets are $\mathbf r_1 = \mathbf y - X_{:2}\theta_2 = <<rest>>$.
    - So $X_{:1}^\top\mathbf r_1 = <<product>>$, which soft thresholding at $\lambda/2 = <<penalty / 2>>$ turns into
      $<<shrunk>>$.
    - By (4.7), divide by $\|X_{:1}\|^2$, to get $<<shrunk>>/<<x @ x>> = <<answer>>$.
    """
    X, y, other, penalty = draw(-1, 3, size=(3, 2)), draw(-4, 6, size=3), draw.signed(1, 2), draw(2, 10, 2)
    x, rest = X[:, 0], y - other * X[:, 1]
    draw.require(x @ x > 1 and x @ X[:, 1])
    product = x @ rest
    shrunk = soft_threshold(product, threshold=penalty / 2)
    answer = shrunk / (x @ x)
    return locals()


@family("choose", minutes=2)
def all_weights_zero(draw: Draw) -> Values:
    r"""The lasso minimises $\mathrm{RSS} + \lambda\|\boldsymbol\theta\|_1$, and $X^\top\mathbf y = <<products>>$. What
    is the smallest $\lambda$ that makes every weight zero?

    Solution:
    - At zero, the correlations with the residual are $2X^\top\mathbf y$, and none may exceed $\lambda$ in size. By
      (4.6), $\lambda = 2 \times <<np.abs(products).max()>> = <<answer>>$.
    """
    products = draw.signed(2, 25, size=4)
    answer = lasso_path(np.eye(4), products).penalties.max()
    mistakes = {
        "This drops the 2 from the gradient of the RSS.": np.abs(products).max(),
        "This takes the largest entry, and not the largest in size.": 2 * products.max(),
        "This adds the sizes, but each weight has a condition of its own.": 2 * np.abs(products).sum(),
    }
    draw.require(products.max() > 0)
    return locals()


@family("choose", minutes=2)
def orthonormal_features(draw: Draw) -> Values:
    r"""The columns of $X$ are orthonormal, and the least-squares weights are $<<weights>>$. Which weights minimise
    $\mathrm{RSS} + <<penalty>>\|\boldsymbol\theta\|_1$?

    Solution:
    - The problem splits into one for each weight. By (4.4), each moves towards zero by $\lambda/2 = <<penalty // 2>>$,
      and stops if it gets there.
    """
    weights, penalty = draw.signed(1, 9, size=3), draw(2, 6, 2)
    answer = soft_threshold(weights, threshold=penalty / 2)
    draw.require(np.count_nonzero(answer) == 2)
    mistakes = {
        r"This thresholds at $\lambda$, not $\lambda/2$.": soft_threshold(weights, threshold=penalty),
        "This is hard thresholding: the weights that survive must shrink too.": weights * (answer != 0),
        "This lets a small weight pass through zero.": weights - np.sign(weights) * penalty / 2,
    }
    return locals()


@family("bug", minutes=3, reveals="coordinate_step")
def sweep_code(draw: Draw) -> Values:
    r"""This code should update weight `j` by coordinate descent on $\mathrm{RSS} + \lambda\|\boldsymbol\theta\|_1$.
    `penalty` is $\lambda$, `x` is column `j` of `X`, and `threshold` is the amount by which `product` shrinks.

    1. left_for_j = y - X @ theta[[ + x * theta[j]~]]
       !! In (4.7), feature $j$'s own part is put back into the residuals.
    2. product = x @ [[left_for_j~y]]
       !! Feature $j$ is fitted to what the others leave unexplained.
    3. threshold = penalty[[ / 2~]]
       !! The RSS has no factor of a half, so (4.7) thresholds at $\lambda/2$.
    4. shrunk = [[np.sign(product) * ~]]max(abs(product) - threshold, 0)
       !! Soft thresholding keeps the sign.
    5. theta[j] = shrunk / [[(x @ x)~np.sqrt(x @ x)]]
       !! By (4.7), we divide by the column's squared length.
    """
    return locals()


@family("figure", minutes=3)
def read_the_path(draw: Draw) -> Values:
    r"""The figure shows the three weights that minimise $\mathrm{RSS} + \lambda\|\boldsymbol\theta\|_1$. They reach
    zero on grid lines. The noise has the variance $<<noise_var>>$, and each weight has the prior
    $e^{-|\theta|/s}/(2s)$. What is the largest scale $s$ at which the MAP estimate has at most <<kept>> of its weights
    non-zero?

    Solution:
    - That needs a penalty of at least $\lambda = <<penalty>>$, where one more weight reaches zero.
    - By (4.2), $s = 2\sigma^2/\lambda = 2 \times <<noise_var>>/<<penalty>> = <<answer>>$.
    """
    ends, lengths, kept, noise_var = draw(2, 16, 2, size=3), draw(1, 3, size=3), draw(1, 2), draw(2, 9)
    draw.require(len(set(ends)) == 3)
    products, penalties = ends / 2 * draw.signed(1, 1, size=3), np.arange(19)
    path = lasso_path(np.diag(np.sqrt(lengths)), products / np.sqrt(lengths))
    penalty = round(path.penalties[kept])  # the knots run from the largest, where the first weight leaves zero
    answer = 2 * noise_var / penalty
    draw.require(np.min(ends / lengths) >= 0.25 * np.max(ends / lengths) and np.ptp(np.sign(products)))
    draw.require(answer != 1)

    def figure(ax: Any) -> None:
        """Three weights against the penalty. Each runs straight to zero, and stays there."""
        weights = np.array([path.at(penalty=at) for at in penalties.tolist()]).round(12)
        for j in range(3):
            ax.plot(penalties, weights[:, j], label=rf"$\theta_{j + 1}$")
        ax.set(xlabel=r"$\lambda$", ylabel="weight", xticks=penalties[::2])

    return locals()


@family("derive", minutes=5)
def both_penalties(draw: Draw) -> Values:
    r"""For $a, b > 0$, derive the $\theta$ that minimises $(y - \theta)^2 + a|\theta| + b\theta^2$, for every $y$. Then
    evaluate it for $y = <<y>>$, $a = <<a>>$ and $b = <<b>>$.

    Solution:
    - The function is convex, so we need $-2(y - \theta) + ag + 2b\theta = 0$ for a subgradient $g$ of $|\theta|$.
    - By (4.3), $\theta = 0$ satisfies this when $|y| \le a/2$.
    - Otherwise $g = \operatorname{sign}(y)$, and $\theta = (y - \tfrac a2 \operatorname{sign}(y))/(1 + b)$.
    - Here that is $(<<y>> + <<-a / 2 * np.sign(y)>>)/(1 + <<b>>) = <<answer>>$.
    """
    y, a, b = draw.signed(4, 9), draw(1, 6), draw(1, 4)
    answer = soft_threshold(y, threshold=a / 2) / (1 + b)
    return locals()
