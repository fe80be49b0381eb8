"""Chapter 10."""

from typing import Any

import numpy as np

from ml_lab.classification import Mixture, log_loss
from ml_lab.exams import Draw, Values, family
from ml_lab.inference import Gamma
from ml_lab.regression import least_squares


@family("work", minutes=3)
def responsibility(draw: Draw) -> Values:
    r"""A mixture of two Gaussians has the mixing weights $<<weights>>$ and the means $<<means>>$. Both have the
    variance $<<var>>$. Find the responsibility of the first component for $x = <<x>>$.

    Solution:
    - The normalising constants cancel. The first component's term is $<<weights[0]>> \times
      e^{-<<(x - means[0]) ** 2>>/<<2 * var>>} = <<terms[0]>>$.
    - The second's is $<<weights[1]>> \times e^{-<<(x - means[1]) ** 2>>/<<2 * var>>} = <<terms[1]>>$.
    - By (10.3), the responsibility is $<<terms[0]>>/(<<terms[0]>> + <<terms[1]>>) = <<answer>>$.
    """
    first, x, var = draw.pick(0.2, 0.3, 0.4, 0.6, 0.7, 0.8), draw(1, 5), draw(2, 5)
    weights, means = np.array([first, 1 - first]), x + draw(1, 3, size=2) * [-1, 1]
    draw.require(means.mean() != x)
    terms = weights * np.exp(-((x - means) ** 2) / (2 * var))
    answer = Mixture(weights, means[:, None], np.full((2, 1, 1), var)).responsibilities([[x]])[0, 0]
    return locals()


@family("work", minutes=4)
def jensen_gap(draw: Draw) -> Values:
    r"""For one example, the two components of a mixture have the terms
    $\pi_k\,\mathcal N(x \mid \mu_k, \sigma_k^2) = <<terms>>$. The variational distribution over its label is
    $q = <<q>>$. By how much does the lower bound (the ELBO) fall short of the log-likelihood?

    Solution:
    - By (10.2), the log-likelihood is $\log(<<terms[0]>> + <<terms[1]>>) = <<exact>>$.
    - By (10.5), the bound is $<<q[0]>> \log(<<terms[0]>>/<<q[0]>>) + <<q[1]>> \log(<<terms[1]>>/<<q[1]>>) = <<bound>>$.
    - The shortfall is $<<exact>> - <<bound>> = <<answer>>$.
    """
    terms, first = draw(0.02, 0.3, 0.02, size=2), draw(0.1, 0.9, 0.1)
    q = np.array([first, 1 - first])
    exact, bound = np.log(terms.sum()), q @ np.log(terms / q)
    labels = np.arange(10) < round(10 * first)  # in the shares q. The gap is a cross-entropy less an entropy
    answer = log_loss(labels, [terms[0] / terms.sum()] * 10) - log_loss(labels, [first] * 10)
    draw.require(answer > 0.2)
    return locals()


@family("choose", minutes=2)
def new_mean(draw: Draw) -> Values:
    r"""In EM for a Gaussian mixture, one component has the responsibilities $<<r>>$ for the examples $<<x>>$. What is
    its mean after the M step?

    Solution:
    - By (10.6) it is $\sum_i r_i x_i/\sum_i r_i = <<r @ x>>/<<r.sum()>> = <<answer>>$.
    """
    x, r = np.cumsum(draw(1, 3, size=4)), np.sort(draw(0.1, 0.9, 0.1, size=4))
    draw.require(r[0] < 0.5 < r[-1] and 0.5 not in r)
    answer = least_squares(np.sqrt(r)[:, None], np.sqrt(r) * x)[0]  # the M step is weighted least squares
    mistakes = {
        "This divides by the number of examples, and not by the component's share of them.": r @ x / 4,
        "This gives each example wholly to its likelier component, as $K$-means does.": x[r > 0.5].mean(),
        "This is the mean of all the examples, without the responsibilities.": x.mean(),
    }
    return locals()


@family("bug", minutes=3, reveals="responsibility new_mean read_the_responsibilities")
def em_code(draw: Draw) -> Values:
    r"""This code should do one round of EM for a Gaussian mixture with one feature. `x` has shape `(n, 1)`. `density[i,
    k]` is the density of component `k` at example `i`, and `pi` holds the mixing weights.

    1. joint = [[pi * ~]]density
       !! In (10.3), each density is weighted by its mixing weight.
    2. r = joint / joint.sum(axis=[[1~0]], keepdims=True)
       !! An example's responsibilities sum to one over the components.
    3. new_pi = r.sum(axis=0) / [[len(x)~r.shape[1]]]
       !! In (10.6), $n_k$ is divided by the number of examples.
    4. mean = (r * x).sum(axis=0) / [[r.sum(axis=0)~len(x)]]
       !! In (10.6), a mean divides by the component's own $n_k$.
    5. var = [[(r * (x - mean) ** 2)~((r * (x - mean)) ** 2)]].sum(axis=0) / r.sum(axis=0)
       !! In (10.6), the responsibility is not squared.
    """
    return locals()


@family("figure", minutes=4)
def read_the_responsibilities(draw: Draw) -> Values:
    r"""A mixture has two Gaussian components. The figure shows the responsibility of the first for each of four
    examples, at grid points. Find the mean of the second component after the M step.

    Solution:
    - The examples are $<<x>>$, and the second component's responsibilities are the rest: $<<1 - r>>$.
    - So it holds $n_2 = <<np.sum(1 - r)>>$ examples.
    - By (10.6), its mean is $<<(1 - r) @ x>>/<<np.sum(1 - r)>> = <<answer>>$.
    """
    x, r = np.cumsum(draw(1, 2, size=4)), 1 - np.cumsum(draw(0.1, 0.3, 0.1, size=4))
    draw.require(0.05 < r[-1] < 0.45)
    answer = least_squares(np.sqrt(1 - r)[:, None], np.sqrt(1 - r) * x)[0]

    def figure(ax: Any) -> None:
        """Four points, whose responsibility falls as x rises."""
        ax.plot(x, r, "o")
        ax.set(xlabel="$x$", ylabel="responsibility of component 1", xticks=range(10), yticks=np.arange(11) / 10)

    return locals()


@family("derive", minutes=5)
def exponential_components(draw: Draw) -> Values:
    r"""Component $k$ of a mixture has the density $\lambda_k e^{-\lambda_k x}$, for $x > 0$. Given the responsibilities
    $r_{ik}$, derive the M step for $\lambda_k$. Then evaluate it for the examples $<<x>>$, for which this component has
    the responsibilities $<<r>>$.

    Solution:
    - The part of the bound (10.5) that holds $\lambda_k$ is $\sum_i r_{ik}(\log\lambda_k - \lambda_k x_i)$.
    - It is concave, with the derivative $\sum_i r_{ik}/\lambda_k - \sum_i r_{ik}x_i$.
    - That vanishes at $\lambda_k = \sum_i r_{ik} \big/ \sum_i r_{ik}x_i$.
    - Here that is $<<r.sum()>>/<<r @ x>> = <<answer>>$.
    """
    x, r = np.cumsum(draw(1, 3, size=3)), np.sort(draw(0.1, 0.9, 0.1, size=3))
    draw.require(len(set(r)) == 3)
    answer = Gamma(1 + r.sum(), r @ x).mode  # the exponential of the bound has this shape
    return locals()
