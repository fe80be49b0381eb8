"""Chapter 22."""

from typing import Any

import numpy as np
from scipy.optimize import brentq

from ml_lab.classification import BernoulliNaiveBayes
from ml_lab.core import Gaussian
from ml_lab.exams import Draw, Values, family
from ml_lab.inference import Gamma, gaussian_mean_posterior, gaussian_mean_predictive
from ml_lab.regression import predictive


@family("work", minutes=3)
def partial_pooling(draw: Draw) -> Values:
    r"""The levels of counties are Gaussian, with mean $<<mu>>$ and variance $<<between>>$. A reading is its county's
    level plus Gaussian noise of variance $<<within>>$. One county has <<n>> readings, which average $<<average>>$. Find
    the posterior mean of its level.

    Solution:
    - The prior is worth $\sigma^2/\tau^2 = <<within / between>>$ readings.
    - By (22.4), the county keeps the fraction $<<n>>/(<<n>> + <<within / between>>) = <<kept>>$ of its distance from
      the mean.
    - Its level has the posterior mean $<<mu>> + <<kept>> \times (<<average>> - <<mu>>) = <<answer>>$.
    """
    mu, between, within, n, average = draw(2, 5), draw.pick(0.25, 0.5, 2), draw(3, 6), draw(2, 9), draw(1, 9)
    draw.require(abs(average - mu) > 1)
    kept = n / (n + within / between)
    answer = gaussian_mean_posterior([average] * n, prior=Gaussian([mu], [[between]]), noise_var=within).mean[0]
    return locals()


@family("work", minutes=4)
def explaining_away(draw: Draw) -> Values:
    r"""In the graph $a \rightarrow c \leftarrow b$, every variable is 0 or 1, with $p(a = 1) = <<pa>>$ and
    $p(b = 1) = <<pb>>$. The probability of $c = 1$ is $0$ if neither parent is 1, $<<one>>$ if exactly one is, and
    $<<both>>$ if both are. Find $p(a = 1 \mid c = 1)$.

    Solution:
    - By (22.1), and summing over $b$, $p(a = 1, c = 1) = <<pa>> \times (<<pb>> \times <<both>> + <<1 - pb>> \times
      <<one>>) = <<with_a>>$.
    - Likewise $p(a = 0, c = 1) = <<1 - pa>> \times <<pb>> \times <<one>> = <<without>>$.
    - The probability is $<<with_a>>/(<<with_a>> + <<without>>) = <<answer>>$.
    """
    pa, pb, one, both = draw(0.1, 0.4, 0.1), draw(0.2, 0.6, 0.1), draw(0.3, 0.7, 0.1), draw(0.8, 0.9, 0.1)
    with_a, without = pa * (pb * both + (1 - pb) * one), (1 - pa) * pb * one
    answer = BernoulliNaiveBayes([1 - pa, pa], [[without / (1 - pa)], [with_a / pa]]).predict_proba([[1]])[0, 1]
    return locals()


@family("choose", minutes=2)
def expected_square(draw: Draw) -> Values:
    r"""Under a mean-field distribution $q$, a level $\theta$ has mean $<<m1>>$ and variance $<<v1>>$, and the overall
    level $\mu$ has mean $<<m2>>$ and variance $<<v2>>$. What is $\mathbb E_q[(\theta - \mu)^2]$?

    Solution:
    - They are independent under $q$, so by (22.9) it is $(<<m1>> - <<m2>>)^2 + <<v1>> + <<v2>> = <<answer>>$.
    """
    m1, m2, v1, v2 = draw(1, 5), draw(1, 5), draw(0.5, 0.9, 0.1), draw(0.2, 0.4, 0.1)
    draw.require(0 < abs(m1 - m2) < 3)
    difference = predictive([[1, -1]], weights=Gaussian([m1, m2], np.diag([v1, v2])), noise_var=1)
    answer = difference.mean[0] ** 2 + difference.epistemic_var[0]
    mistakes = {
        "This is the square of the mean, and not the mean of the square.": (m1 - m2) ** 2,
        "This subtracts the variances, but they add even for a difference.": answer - 2 * v2,
        "This squares the variances, as if they were standard deviations.": (m1 - m2) ** 2 + v1**2 + v2**2,
    }
    return locals()


@family("slip", minutes=3)
def gibbs_step(draw: Draw) -> Values:
    r"""Four levels $\theta_j$ are independent draws from $\mathcal N(\mu, \tau^2)$, and $1/\tau^2$ has a Gamma prior
    with shape <<a>> and rate <<b>>. A Gibbs sampler is at $\mu = <<mu>>$ and $\boldsymbol\theta = <<theta>>$. A student
    finds the full conditional of $1/\tau^2$.

    1. The sum of squares is $[[\sum_j (\theta_j - \mu)^2~\sum_j \theta_j^2]] = <<squares>>$.
       !! In (22.6), the levels are measured from $\mu$.
    2. The shape is $<<a>> + 4[[/2~]] = <<shape>>$.
       !! In (22.6), each level adds a half to the shape.
    3. The rate is $<<b>> + <<squares>>/[[2~4]] = <<rate>>$.
       !! In (22.6), the rate gains half the sum of squares, not their mean.
    4. The mean of $1/\tau^2$ is $[[<<shape>>/<<rate>>~<<rate>>/<<shape>>]] = <<mean>>$.
       !! A Gamma's mean is its shape over its rate.
    """
    a, b, mu = draw(1, 3), draw.pick(1, 3, 5), draw(2, 5)
    theta = mu + draw(-2, 3, size=4)
    draw.require(len(set(theta)) > 2)
    squares = np.sum((theta - draw.line(1, mu, 0)) ** 2)
    shape = a + draw.line(2, 2, 4)
    rate = b + squares / draw.line(3, 2, 4)
    mean = draw.line(4, Gamma(shape, rate).mean, rate / shape)
    return locals()


@family("figure", minutes=3)
def read_the_shrinkage(draw: Draw) -> Values:
    r"""The levels of groups are Gaussian with mean $<<mu>>$ and variance $\tau^2$. A reading is its group's level plus
    Gaussian noise of variance $<<within>>$. For groups of <<n>> readings, the figure shows the posterior mean of the
    level against the readings' average. The marked points lie on grid lines. Find $\tau^2$.

    Solution:
    - By (22.4), the slope is the shrinkage factor, $f = <<rise>>/5$.
    - Solving $f = n/(n + \sigma^2/\tau^2)$ gives $\tau^2 = <<within>> \times <<rise / 5>>/(<<n>> \times
      <<1 - rise / 5>>) = <<answer>>$.
    """
    mu, within, n, rise = draw(5, 8), draw(2, 9), draw(2, 8), draw(1, 4)
    draw.require(rise != n * (5 - rise))  # or the two variances would be equal

    def level(average: float, between: float) -> float:
        return gaussian_mean_posterior([average] * n, prior=Gaussian([mu], [[between]]), noise_var=within).mean[0]

    answer = brentq(lambda between: level(mu + 5, between) - (mu + rise), 0.01, 100)

    def figure(ax: Any) -> None:
        """A straight line through three marked points, with a slope between 0 and 1."""
        averages = mu + np.array([-5, 0, 5])
        ax.plot(averages, [level(average, answer) for average in averages], marker="o")
        ticks = range(mu - 5, mu + 6)
        ax.set(xlabel="the group's average", ylabel="posterior mean", xticks=ticks, yticks=ticks)

    return locals()


@family("derive", minutes=5)
def same_group(draw: Draw) -> Values:
    r"""A group's level is $\theta \sim \mathcal N(\mu, \tau^2)$, with $\mu$ known. Its readings are
    $y_i = \theta + \varepsilon_i$, with independent noise of variance $\sigma^2$. With $\theta$ integrated out, derive
    the covariance of two different readings, and the variance of the average of $n$. Then evaluate that variance for
    $\tau^2 = <<between>>$, $\sigma^2 = <<within>>$ and $n = <<n>>$.

    Solution:
    - In the model (22.3), two readings share only $\theta$, so their covariance is
      $\operatorname{Var}[\theta] = \tau^2$.
    - The average is $\theta + \bar\varepsilon$, where $\bar\varepsilon$ has the variance $\sigma^2/n$.
    - The two parts are independent, so its variance is $\tau^2 + \sigma^2/n$.
    - Here that is $<<between>> + <<within>>/<<n>> = <<answer>>$.
    """
    between, within, n = draw(0.5, 3, 0.5), draw(4, 9), draw(3, 8)
    answer = gaussian_mean_predictive(mean=Gaussian([0], [[between]]), noise_var=within / n).var[0]
    return locals()
