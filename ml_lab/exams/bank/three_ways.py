"""Chapter 1."""

from typing import Any

import numpy as np

from ml_lab import classification
from ml_lab.exams import Draw, Values, family
from ml_lab.inference import Beta, Gamma, binomial_posterior


@family("work", minutes=4)
def next_flip(draw: Draw) -> Values:
    r"""A coin's probability of heads is $\theta = <<low>>$ with prior probability $<<prior>>$, and otherwise is
    $\theta = <<high>>$. It shows <<h>> heads and then one tail. Find the posterior predictive probability that the next
    flip is heads.

    Solution:
    - By (1.1), prior times likelihood is $<<prior>> \times <<low>>^<<h>> \times <<1 - low>> = <<joint[0]>>$ for the
      first value, and $<<1 - prior>> \times <<high>>^<<h>> \times <<1 - high>> = <<joint[1]>>$ for the second.
    - Divide by their sum, as in (1.4). The posterior is $<<posterior>>$.
    - Average $\theta$ over it, as in (1.8): $<<posterior[0]>> \times <<low>> + <<posterior[1]>> \times <<high>> =
      <<answer>>$.
    """
    low, high, prior, h = draw(0.2, 0.5, 0.1), draw(0.6, 0.9, 0.1), draw(0.2, 0.8, 0.1), draw(2, 4)
    theta = np.array([low, high])
    joint = np.array([prior, 1 - prior]) * theta**h * (1 - theta)
    coins = classification.BernoulliNaiveBayes([prior, 1 - prior], np.outer(theta, np.ones(h + 1)))  # a feature a flip
    posterior = coins.predict_proba([[1] * h + [0]])[0]
    answer = posterior @ theta
    return locals()


@family("work", minutes=3)
def log_loss(draw: Draw) -> Values:
    r"""A coin shows <<h>> heads and <<t>> tails. By how much does the mean log loss of the belief $\theta = <<theta>>$,
    where $\theta$ is the probability of heads, exceed that of the maximum likelihood estimate?

    Solution:
    - By (1.3), its mean log loss is $-(<<h>> \log <<theta>> + <<t>> \log <<1 - theta>>)/<<n>> = <<loss>>$.
    - By (1.2) the MLE is $<<h>>/<<n>> = <<mle>>$, with the loss $-(<<h>> \log <<mle>> + <<t>> \log <<1 - mle>>)/<<n>> =
      <<least>>$.
    - The excess is $<<loss>> - <<least>> = <<answer>>$.
    """
    n, theta = draw.pick(8, 10, 20), draw(0.1, 0.9, 0.1)
    h = draw(2, n - 2)
    t, mle = n - h, h / n
    draw.require(abs(theta - mle) > 0.24)
    loss, least = (classification.log_loss([1] * h + [0] * t, [p] * n) for p in (theta, mle))
    answer = loss - least
    return locals()


@family("choose", minutes=2)
def map_estimate(draw: Draw) -> Values:
    r"""A coin's probability of heads $\theta$ has a prior proportional to $\theta^{<<a>>}(1 - \theta)^{<<b>>}$. It
    shows <<h>> heads in <<n>> flips. What is the MAP estimate of $\theta$?

    Solution:
    - The posterior is proportional to $\theta^{<<h + a>>}(1 - \theta)^{<<n - h + b>>}$. As for (1.7), its peak is at
      $<<h + a>>/<<n + a + b>> = <<answer>>$.
    """
    a, b, n, h = draw(1, 4), draw(1, 4), draw(6, 12), draw(2, 10)
    draw.require(h < n)
    posterior = binomial_posterior(h, n_trials=n, prior=Beta(a + 1, b + 1))
    answer = posterior.mode
    mistakes = {
        "This is the MLE, which ignores the prior.": h / n,
        "This is the posterior's mean, not its peak.": posterior.mean,
        "This adds the prior's heads to the flips, but not its tails.": (h + a) / (n + a),
    }
    return locals()


@family("slip", minutes=3)
def two_coins(draw: Draw) -> Values:
    r"""Coin A lands heads with probability $<<p>>$, and coin B with probability $<<q>>$. One is chosen, A with
    probability $<<prior>>$, and it shows heads, heads, tails. A student finds the probability that it is A.

    1. The likelihood of A is $[[<<p>>^2 \times <<1 - p>>~2 \times <<p>> + <<1 - p>>]] = <<like_a>>$.
       !! The probabilities of independent flips multiply, as in (1.1).
    2. The likelihood of B is $[[<<q>>^2 \times <<1 - q>>~<<q>> \times <<1 - q>>^2]] = <<like_b>>$.
       !! There are two heads and one tail, not the reverse.
    3. The evidence is $[[<<prior>> \times <<like_a>> + <<1 - prior>> \times <<like_b>>~<<like_a>> + <<like_b>>]] =
       <<evidence>>$.
       !! The evidence (1.5) weights each likelihood by its prior.
    4. The posterior probability of A is $[[<<prior>> \times ~]]<<like_a>>/<<evidence>> = <<posterior>>$.
       !! The numerator of Bayes' rule (1.4) is the likelihood times the prior.
    """
    p, q, prior = draw(0.2, 0.4, 0.1), draw(0.6, 0.9, 0.1), draw.pick(0.2, 0.3, 0.4, 0.6, 0.7, 0.8)
    like_a = draw.line(1, p**2 * (1 - p), 2 * p + 1 - p)
    like_b = draw.line(2, q**2 * (1 - q), q * (1 - q) ** 2)
    evidence = draw.line(3, prior * like_a + (1 - prior) * like_b, like_a + like_b)
    posterior = draw.line(4, prior, 1) * like_a / evidence
    return locals()


@family("figure", minutes=3)
def read_the_likelihood(draw: Draw) -> Values:
    r"""The figure shows the likelihood of a coin's probability of heads $\theta$ after <<n>> flips, scaled to a height
    of 1. Its peak lies on a grid line. Find the MAP estimate under a prior proportional to
    $\theta^{<<a>>}(1 - \theta)^{<<b>>}$.

    Solution:
    - The peak is the MLE, $h/n = <<h / n>>$, so there were <<h>> heads.
    - The prior adds its powers to the counts, as for (1.7): $(<<h>> + <<a>>)/(<<n>> + <<a + b>>) = <<answer>>$.
    """
    n, a, b = draw.pick(10, 20, 30), draw(1, 6), draw(1, 6)
    h = draw(1, 9) * n // 10
    answer = binomial_posterior(h, n_trials=n, prior=Beta(a + 1, b + 1)).mode
    draw.require(abs(answer - h / n) > 0.02)

    def figure(ax: Any) -> None:
        """The likelihood against theta from 0 to 1: a curve with one peak."""
        theta = np.linspace(0, 1, 201)
        likelihood = theta**h * (1 - theta) ** (n - h)
        ax.plot(theta, likelihood / likelihood.max())
        ax.set(xlabel=r"$\theta$", ylabel="scaled likelihood", xticks=np.arange(11) / 10)

    return locals()


@family("derive", minutes=5)
def waiting_times(draw: Draw) -> Values:
    r"""Waiting times $y_1, \dots, y_n$ are independent, each with the density $\theta e^{-\theta y}$. The prior on
    $\theta > 0$ is proportional to $\theta^{<<a>>} e^{-<<b>>\theta}$. Derive the MAP estimate of $\theta$ in terms of
    $n$ and $s = \sum_i y_i$. Then evaluate it for the times $<<y>>$.

    Solution:
    - The log-likelihood is $n \log\theta - \theta s$.
    - By (1.6), we maximise $(n + <<a>>) \log\theta - (s + <<b>>)\,\theta$, which is concave.
    - Its derivative $(n + <<a>>)/\theta - (s + <<b>>)$ vanishes at $\hat\theta = (n + <<a>>)/(s + <<b>>)$.
    - Here that is $(<<len(y)>> + <<a>>)/(<<y.sum()>> + <<b>>) = <<answer>>$.
    """
    a, b, y = draw(1, 5), draw(2, 6), draw(1, 6, size=draw(3, 4))
    answer = Gamma(a + 1 + len(y), b + y.sum()).mode
    return locals()
