"""Chapter 5."""

from typing import Any

import numpy as np

from ml_lab.core import Gaussian
from ml_lab.exams import Draw, Values, family
from ml_lab.inference import (
    Beta,
    Dirichlet,
    Gamma,
    binomial_posterior,
    binomial_predictive,
    gaussian_mean_posterior,
    gaussian_mean_predictive,
    multinomial_posterior,
    poisson_posterior,
    poisson_predictive,
)


@family("work", minutes=3)
def two_more_heads(draw: Draw) -> Values:
    r"""A coin's probability of heads has the prior $\operatorname{Beta}(<<a>>, <<b>>)$. It shows <<h>> heads and <<t>>
    tails. Find the posterior predictive probability that the next two flips are both heads.

    Solution:
    - By (5.2), the posterior is $\operatorname{Beta}(<<a + h>>, <<b + t>>)$.
    - By (5.3), the first flip is heads with probability $<<a + h>>/<<total>>$. It then counts as data for the second.
    - So both are heads with probability $(<<a + h>>/<<total>>) \times (<<a + h + 1>>/<<total + 1>>) = <<answer>>$.
    """
    a, b, h, t = draw(1, 4), draw(1, 4), draw(2, 6), draw(2, 6)
    total = a + b + h + t
    answer = binomial_predictive(2, n_trials=2, probability=binomial_posterior(h, n_trials=h + t, prior=Beta(a, b)))
    return locals()


@family("work", minutes=3)
def quiet_year(draw: Draw) -> Values:
    r"""The numbers of floods in successive years are Poisson with a rate $\theta$, whose prior is Gamma with shape
    <<a>> and rate <<b>>. The record is $<<counts>>$. Find the posterior predictive probability of no flood next year.

    Solution:
    - By (5.9), the posterior is Gamma with shape $<<a>> + <<counts.sum()>> = <<rate.shape>>$ and rate
      $<<b>> + 4 = <<rate.rate>>$.
    - The probability is the posterior mean of $e^{-\theta}$, which is $(b_n/(b_n + 1))^{a_n}$, as in (5.10).
    - That is $(<<rate.rate>>/<<rate.rate + 1>>)^{<<rate.shape>>} = <<answer>>$.
    """
    a, b, counts = draw(1, 4), draw(1, 4), draw(0, 3, size=4)
    rate = poisson_posterior(counts, prior=Gamma(a, b))
    answer = poisson_predictive(0, rate=rate)
    return locals()


@family("choose", minutes=2)
def next_species(draw: Draw) -> Values:
    r"""The shares of three species have a Dirichlet prior with the parameters $<<prior>>$. A survey counts $<<counts>>$
    birds. What is the posterior predictive probability that the next bird is of the first species?

    Solution:
    - Add the counts to the prior's. By (5.13) it is $<<total[0]>>/<<total.sum()>> = <<answer>>$.
    """
    prior, counts = draw(2, 4, size=3), draw(1, 9, size=3)
    total = prior + counts
    answer = multinomial_posterior(counts, prior=Dirichlet(prior)).mean[0]
    mistakes = {
        "This is the MLE, which ignores the prior.": counts[0] / counts.sum(),
        "This is the posterior's mode, not its mean.": (total[0] - 1) / (total.sum() - 3),
        "This adds only the first pseudo-count to the denominator.": total[0] / (counts.sum() + prior[0]),
    }
    return locals()


@family("slip", minutes=3)
def gaussian_mean(draw: Draw) -> Values:
    r"""A mean $\theta$ has a Gaussian prior with mean $<<m>>$ and variance $<<prior_var>>$. We take <<n>> measurements
    of it, each with noise of variance $<<noise_var>>$, and they average $<<average>>$. A student finds the posterior
    predictive of one more.

    1. The posterior precision is $1/<<prior_var>> + [[<<n>>~1]]/<<noise_var>> = <<precision>>$.
       !! In (5.15), each of the measurements adds its precision.
    2. The posterior variance is $1/[[<<precision>>~\sqrt{<<precision>>}]] = <<var>>$.
       !! A variance is one over a precision. This is the standard deviation.
    3. The predictive mean is $<<var>> \times ([[<<m>>/<<prior_var>>~<<m>>]] + <<n>> \times <<average>>/<<noise_var>>) =
       <<mean>>$.
       !! In (5.15), the prior mean is weighted by its precision.
    4. The predictive variance is $<<var>> + <<noise_var>>[[~/<<n>>]] = <<spread>>$.
       !! In (5.16), a single new measurement brings the whole of its noise.
    """
    m, prior_var, n, noise_var, average = draw(2, 6), draw.pick(0.5, 2, 4), draw(3, 8), draw.pick(2, 4, 5), draw(1, 9)
    measurements, prior = [average] * draw.line(1, n, 1), Gaussian([m], [[prior_var]])
    precision = 1 / gaussian_mean_posterior(measurements, prior=prior, noise_var=noise_var).var[0]
    var = 1 / draw.line(2, precision, np.sqrt(precision))
    mean = var * (draw.line(3, m / prior_var, m) + n * average / noise_var)
    spread = gaussian_mean_predictive(mean=Gaussian([mean], [[var]]), noise_var=noise_var / draw.line(4, 1, n)).var[0]
    draw.require(n != noise_var)
    return locals()


@family("figure", minutes=3)
def read_the_prior(draw: Draw) -> Values:
    r"""The figure shows a prior $\operatorname{Beta}(a, b)$ on a coin's probability of heads, with $a + b = <<worth>>$.
    Its peak lies on a grid line. The coin then shows <<h>> heads and <<t>> tails. Find the posterior mean.

    Solution:
    - The mode $(a - 1)/(a + b - 2)$ is $<<prior.mode>>$, so $a = <<a>>$.
    - By (5.3), the posterior mean is $(<<a>> + <<h>>)/(<<worth>> + <<h + t>>) = <<answer>>$.
    """
    worth, h, t = draw.pick(12, 22), draw(2, 9), draw(2, 9)
    a = 1 + draw.pick(1, 2, 3, 4, 6, 7, 8, 9) * (worth - 2) // 10
    prior = Beta(a, worth - a)
    answer = binomial_posterior(h, n_trials=h + t, prior=prior).mean

    def figure(ax: Any) -> None:
        """A density between 0 and 1, with one peak."""
        theta = np.arange(1, 200) / 200
        ax.plot(theta, np.exp(prior.log_density(theta)))
        ax.set(xlabel=r"$\theta$", ylabel="prior density", xticks=np.arange(11) / 10)

    return locals()


@family("derive", minutes=5)
def failures_before_success(draw: Draw) -> Values:
    r"""The number $y$ of failures before a first success has the probability $\theta(1 - \theta)^y$. Show that the
    prior $\operatorname{Beta}(a, b)$ is conjugate, and derive the posterior after independent observations
    $y_1, \dots, y_n$. Then give its mean for $a = <<a>>$, $b = <<b>>$ and the observations $<<y>>$.

    Solution:
    - The likelihood is $\theta^n(1 - \theta)^s$, with $s = \sum_i y_i$.
    - Times the prior (5.1), it is proportional to $\theta^{a+n-1}(1 - \theta)^{b+s-1}$.
    - That is the shape of a Beta, so the posterior is $\operatorname{Beta}(a + n, b + s)$.
    - Its mean is $(<<a>> + <<len(y)>>)/(<<a + b>> + <<len(y)>> + <<y.sum()>>) = <<answer>>$.
    """
    a, b, y = draw(1, 5), draw(1, 5), draw(0, 5, size=draw(3, 4))
    answer = binomial_posterior(len(y), n_trials=len(y) + y.sum(), prior=Beta(a, b)).mean
    return locals()
