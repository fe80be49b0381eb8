"""Chapter 17."""

from typing import Any

import numpy as np

from ml_lab.core import polynomial_features
from ml_lab.exams import Draw, Values, family
from ml_lab.regression import RBF, Linear, gp_posterior, gp_prior


@family("work", minutes=4)
def one_observation(draw: Draw) -> Values:
    r"""A Gaussian process has mean 0 and the kernel $\kappa(x, x') = <<scale>>\exp(-(x - x')^2/(2\ell^2))$, with
    $\ell = <<length>>$. It is observed at $x = <<x>>$, with noise of variance $<<noise_var>>$. Find the posterior
    variance of $f(<<new>>)$.

    Solution:
    - The covariance with the observation is $k_* = <<scale>> \times e^{-<<(new - x) ** 2>>/<<2 * length**2>>} = <<k>>$.
    - The target's variance is $C = <<scale>> + <<noise_var>> = <<scale + noise_var>>$.
    - By (17.4), the posterior variance is $<<scale>> - <<k>>^2/<<scale + noise_var>> = <<answer>>$.
    """
    scale, length, x, noise_var = draw(2, 5), draw(2, 4), draw(0, 3), draw.pick(0.5, 1, 2)
    new, kernel = x + draw(1, length), scale * RBF(length_scale=length)
    k = scale * np.exp(-((new - x) ** 2) / (2 * length**2))
    answer = gp_posterior([[x]], [1], kernel=kernel, noise_var=noise_var).at([[new]]).var[0]
    return locals()


@family("work", minutes=4)
def two_observations(draw: Draw) -> Values:
    r"""A Gaussian process has mean 0. At two inputs its Gram matrix is $\mathbf K = <<K>>$, and the targets are
    $<<y>>$, with noise of variance $<<noise_var>>$. A new input has the covariances $\mathbf k_* = <<k>>$ with them.
    Find the posterior mean there.

    Solution:
    - With the noise, $C = <<C>>$.
    - Solving $C\boldsymbol\alpha = \mathbf y$ gives $\boldsymbol\alpha = <<alpha>>$.
    - By (17.4), the mean is $<<k[0]>> \times <<alpha[0]>> + <<k[1]>> \times <<alpha[1]>> = <<answer>>$.
    """
    own, shared, noise_var, y, k = draw(3, 5), draw(1, 2), draw(1, 2), draw.signed(1, 6, size=2), draw(1, 2, size=2)
    K = np.array([[own, shared], [shared, own]])
    C = K + noise_var * np.eye(2)
    X = np.linalg.cholesky(K)  # inputs that have this Gram matrix under the linear kernel
    process = gp_posterior(X, y, kernel=Linear(), noise_var=noise_var)
    alpha, answer = process.coefficients, process.at([np.linalg.solve(X, k)]).mean[0]
    draw.require(abs(answer) > 0.3)
    return locals()


@family("choose", minutes=2)
def combined_kernel(draw: Draw) -> Values:
    r"""Let $g(x) = <<a>>f_1(x) + f_2(x)$, where $f_1$ and $f_2$ are independent Gaussian processes with mean 0, and the
    kernels $\kappa_1(x, x') = \exp(-(x - x')^2/8)$ and $\kappa_2(x, x') = xx'$. What is the covariance of $g(<<x>>)$
    and $g(<<other>>)$?

    Solution:
    - Scaling a function scales its kernel by the square, and by (17.3) the kernels add: $<<a>>^2 \times
      e^{-<<(x - other) ** 2>>/8} + <<x>> \times <<other>> = <<answer>>$.
    """
    a, x = draw(2, 5), draw(1, 3)
    other = x + draw(1, 3)
    smooth = RBF(length_scale=2)([[x], [other]])[0, 1]
    answer = (a**2 * RBF(length_scale=2) + Linear())([[x], [other]])[0, 1]
    mistakes = {
        "This does not square the factor.": a * smooth + x * other,
        "This multiplies the kernels, as for a product of the functions.": a**2 * smooth * x * other,
        "This squares the first kernel along with the factor.": (a * smooth) ** 2 + x * other,
    }
    return locals()


@family("bug", minutes=3, reveals="one_observation two_observations read_the_kernel")
def gp_code(draw: Draw) -> Values:
    r"""This code should find the posterior mean and variance of $f$ at the number `new`, not those of a noisy target
    there. The prior has mean 0 and the kernel $\exp(-(x - x')^2/(2\ell^2))$, where `length` is $\ell$. The vectors `x`
    and `y` hold `n` noisy examples.

    1. def kernel(a, b): return np.exp(-((a - b) ** 2) / [[(2 * length**2)~(2 * length) ** 2]])
       !! Only the length scale is squared in (17.2), not the 2.
    2. C = kernel(x[:, None], x[None, :])[[ + noise_var * np.eye(n)~]]
       !! The targets' covariance includes their noise.
    3. k = kernel([[x~y]], new)
       !! The kernel compares inputs, not targets.
    4. mean = k @ [[np.linalg.solve(C, y)~(y / np.diag(C))]]
       !! The mean (17.4) needs the whole of $C^{-1}$, since the targets are correlated.
    5. variance = kernel(new, new) [[-~+]] k @ np.linalg.solve(C, k)
       !! In (17.4), data reduce the variance.
    """
    return locals()


@family("figure", minutes=3)
def read_the_kernel(draw: Draw) -> Values:
    r"""The figure shows the kernel of a Gaussian process with mean 0, as a function of the distance between two inputs.
    The marked points lie on grid lines. We observe $y = <<y>>$ at $x = <<x>>$, with noise of variance $<<noise_var>>$.
    Find the posterior mean at $x = <<new>>$.

    Solution:
    - The kernel is $<<scale>>$ at distance 0, and $<<k>>$ at distance <<abs(new - x)>>.
    - By (17.4), the mean is $<<k>> \times <<y>>/(<<scale>> + <<noise_var>>) = <<answer>>$.
    """
    scale, gap, x, y, noise_var = draw(5, 8), draw(1, 3), draw(1, 5), draw.signed(2, 9), draw(1, 3)
    k, new = draw(2, scale - 1), x + draw.pick(gap, -gap)
    kernel = scale * RBF(length_scale=gap / np.sqrt(2 * np.log(scale / k)))
    answer = gp_posterior([[x]], [y], kernel=kernel, noise_var=noise_var).at([[new]]).mean[0]
    draw.require(len({abs(y), noise_var, k, scale}) == 4)

    def figure(ax: Any) -> None:
        """A kernel that falls smoothly from its peak at distance 0."""
        distances = np.linspace(0, 5, 51)
        ax.plot(distances, kernel(distances[:, None])[0], marker="o", markevery=[0, 10 * gap])
        ax.set(xlabel="$|x - x'|$", ylabel=r"$\kappa(x, x')$", yticks=range(9))

    return locals()


@family("derive", minutes=5)
def kernel_of_features(draw: Draw) -> Values:
    r"""Let $f(x) = \theta_0 + \theta_1 x + \theta_2 x^2$, where the weights are independent Gaussians with mean 0 and
    the variances $v_0$, $v_1$ and $v_2$. Derive the kernel of $f$. Then find the correlation of $f(<<x>>)$ and
    $f(<<other>>)$ when the variances are $<<v>>$.

    Solution:
    - The mean is 0, so as in (17.1), $\kappa(x, x') = \mathbb E[f(x)f(x')] = \sum_{j,k}\mathbb E[\theta_j\theta_k]\,x^j
      x'^k$.
    - Terms with $j \ne k$ vanish, which leaves $\kappa(x, x') = v_0 + v_1xx' + v_2x^2x'^2$.
    - The covariance is $<<K[0, 1]>>$, and the two variances are $<<K[0, 0]>>$ and $<<K[1, 1]>>$.
    - The correlation is $<<K[0, 1]>>/\sqrt{<<K[0, 0]>> \times <<K[1, 1]>>} = <<answer>>$.
    """
    x, other, v = draw(-2, -1), draw(1, 3), draw(1, 5, size=3)
    K = gp_prior(polynomial_features([x, other], degree=2) * np.sqrt(v), kernel=Linear()).cov
    answer = K[0, 1] / np.sqrt(K[0, 0] * K[1, 1])
    return locals()
