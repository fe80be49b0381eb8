"""Chapter 18."""

from typing import Any

import numpy as np

from ml_lab.autodiff import log, value_and_grad
from ml_lab.core import Gaussian
from ml_lab.exams import Draw, Values, family
from ml_lab.inference import fit_variational, laplace_approximation


@family("work", minutes=5)
def laplace_evidence(draw: Draw) -> Values:
    r"""Likelihood times prior is $\tilde p(\theta) = \theta^{<<a>>} e^{-<<b>>\theta}$, for $\theta > 0$. Find the
    Laplace approximation to the log evidence.

    Solution:
    - The derivative of $\log\tilde p$ is $<<a>>/\theta - <<b>>$, so the mode is $<<a>>/<<b>> = <<mode>>$.
    - There, minus the second derivative is $H = <<a>>/<<mode>>^2 = <<H>>$.
    - By (18.3), the log evidence is about $<<a>> \log <<mode>> - <<a>> + \tfrac12\log(2\pi/<<H>>) = <<answer>>$.
    """
    a, b = draw(2, 9), draw.pick(2, 4, 5)
    mode, H = a / b, b**2 / a
    answer = laplace_approximation(lambda theta: (a * log(theta) - b * theta).sum(), [mode]).log_evidence
    draw.require(abs(answer) > 0.5 and a != b)
    return locals()


@family("choose", minutes=2)
def mean_field(draw: Draw) -> Values:
    r"""A posterior over two weights is Gaussian, with the precision matrix $<<H>>$. Mean-field variational inference
    fits independent Gaussians to it, by maximising the ELBO. What variance does it give the first weight?

    Solution:
    - By (18.9), it is one over the diagonal entry of the precision: $1/<<H[0, 0]>> = <<answer>>$.
    """
    shared = draw.signed(2, 4)
    H = np.array([[draw(3, 16), shared], [shared, draw(3, 9)]])
    draw.require(np.linalg.det(H) > 1.5)
    fit = fit_variational(lambda w: -w @ H @ w / 2, [0, 0], gradient=lambda w: -H @ w, n_draws=4, tolerance=1e-6, rng=0)
    answer = round(fit.posterior.var[0], 6)
    mistakes = {
        "This is the true marginal variance. The mean-field fit is narrower.": np.linalg.inv(H)[0, 0],
        "This is the fit's standard deviation.": np.sqrt(answer),
        "This averages the two precisions, but each weight has its own variance.": 2 / np.trace(H),
    }
    return locals()


@family("slip", minutes=3)
def one_draw(draw: Draw) -> Values:
    r"""Let $\log\tilde p(\theta) = <<b>>\theta - <<a>>\theta^2$, and $q = \mathcal N(m, s^2)$ with $m = <<m>>$ and
    $s = <<s>>$. A student estimates the derivative of the ELBO in $s$ by the reparameterisation trick, from the single
    standard Gaussian draw $\varepsilon = <<noise>>$.

    1. The draw of the parameter is $\theta = <<m>> + <<s>>[[~^2]] \times <<noise>> = <<theta>>$.
       !! The noise is scaled by the standard deviation, not the variance.
    2. There, the slope of $\log\tilde p$ is $<<b>> - [[2 \times ~]]<<a>> \times <<theta>> = <<g>>$.
       !! The derivative of $\theta^2$ is $2\theta$.
    3. So the derivative of $\log\tilde p$ in $s$ is $<<g>> \times [[<<noise>>~<<s>>]] = <<pull>>$.
       !! In (18.8), $\theta$ moves with $s$ at the rate $\varepsilon$.
    4. With the entropy's part, the estimate is $<<pull>> [[+~-]] 1/<<s>> = <<estimate>>$.
       !! The entropy in (18.7) grows with $s$, and is added.
    """
    a, b, m, s, noise = draw(2, 4), draw(2, 9), draw(1, 3), draw.pick(0.2, 0.4, 0.5, 2), draw.signed(0.6, 1.5, 0.3)
    theta = m + s ** draw.line(1, 1, 2) * noise
    g = draw.line(2, value_and_grad(lambda theta: b * theta - a * theta**2)(theta)[1], b - a * theta)
    pull = g * draw.line(3, noise, s)
    estimate = pull + draw.line(4, 1, -1) / s
    return locals()


@family("bug", minutes=3, reveals="laplace_evidence read_the_parabola")
def laplace_code(draw: Draw) -> Values:
    r"""This code should find the Laplace approximation for logistic regression, whose `d` weights have independent
    Gaussian priors of variance `prior_var`. `theta` is the mode, and `log_peak` is the log of likelihood times prior
    there.

    1. p = 1 / (1 + np.exp(-X @ theta[[~ / prior_var]]))
       !! The prior has no part in the model's probabilities.
    2. from_data = X.T @ ([[(p * (1 - p))~p]][:, None] * X)
       !! In (18.4), each example is weighted by $p(1 - p)$.
    3. H = from_data + np.eye(d) [[/~*]] prior_var
       !! In (18.4), the prior adds its precision.
    4. cov = [[np.linalg.inv(H)~np.diag(1 / np.diag(H))]]
       !! In (18.3), the covariance is the inverse of the whole Hessian.
    5. log_evidence = log_peak [[-~+]] 0.5 * np.linalg.slogdet(H / (2 * np.pi))[1]
       !! In (18.3), a sharper peak has less area.
    """
    return locals()


@family("figure", minutes=3)
def read_the_parabola(draw: Draw) -> Values:
    r"""The figure shows $\log\tilde p(\theta)$, the log of likelihood times prior, which is a parabola. The marked
    points lie on grid lines. Find the log evidence.

    Solution:
    - The peak has the height $<<top>>$. At a distance of <<gap>> it has fallen by <<fall>>, so
      $H = 2 \times <<fall>>/<<gap>>^2 = <<H>>$.
    - For a parabola (18.3) is exact: $<<top>> + \tfrac12\log(2\pi/<<H>>) = <<answer>>$.
    """
    mode, top, gap, fall = draw(-1, 2), -draw(3, 9), draw(1, 3), draw(1, 5)
    H = 2 * fall / gap**2
    answer = laplace_approximation(lambda theta: top - H * ((theta - mode) ** 2).sum() / 2, [mode]).log_evidence

    def figure(ax: Any) -> None:
        """A parabola that opens downwards, with a mark at its peak and one on each side."""
        theta = mode + np.arange(-40, 41) / 10
        ax.plot(theta, top - H * (theta - mode) ** 2 / 2, marker="o", markevery=[40 - 10 * gap, 40, 40 + 10 * gap])
        ticks = {"xticks": range(mode - 4, mode + 5), "yticks": range(top - 6, top + 2)}
        ax.set(xlabel=r"$\theta$", ylabel=r"$\log\tilde p(\theta)$", ylim=(top - 6, top + 1), **ticks)

    return locals()


@family("derive", minutes=5)
def gaussian_divergence(draw: Draw) -> Values:
    r"""Derive $\operatorname{KL}(q \,\|\, p)$ for $q = \mathcal N(m, v)$ and $p = \mathcal N(0, w)$, where $v$ and $w$
    are variances. Then evaluate it for $m = <<m>>$, $v = <<v>>$ and $w = <<w>>$.

    Solution:
    - By (18.5), we average $\log(q/p) = \tfrac12\log(w/v) - (\theta - m)^2/(2v) + \theta^2/(2w)$ over $q$.
    - Under $q$, $(\theta - m)^2$ has the mean $v$, and $\theta^2$ has the mean $v + m^2$.
    - So the divergence is $\tfrac12[\log(w/v) - 1 + (v + m^2)/w]$.
    - Here that is $\tfrac12[\log(<<w>>/<<v>>) - 1 + (<<v>> + <<m>>^2)/<<w>>] = <<answer>>$.
    """
    m, v, w = draw.signed(1, 3), draw.pick(0.25, 0.5, 2, 3), draw.pick(1, 4, 5, 8)
    points = m + np.sqrt(v) * np.array([[-1], [1]])  # a quadratic has the same mean over these as over q
    answer = np.mean(Gaussian([m], [[v]]).log_density(points) - Gaussian([0], [[w]]).log_density(points))
    return locals()
