"""Chapter 19."""

from typing import Any

import numpy as np

from ml_lab.exams import Draw, Values, family
from ml_lab.inference import metropolis_hastings
from ml_lab.inference._diagnostics import independent_equivalent, scale_reduction
from ml_lab.inference._hamiltonian import leapfrog
from ml_lab.latent import forward_backward


@family("work", minutes=4)
def leapfrog_step(draw: Draw) -> Values:
    r"""Hamiltonian Monte Carlo samples from $\log\tilde p(\theta) = -<<a>>\theta^2$, with unit mass. It starts at
    $\theta = <<theta>>$ with the momentum $v = <<v>>$. Find the momentum after one leapfrog step of size $<<step>>$,
    which begins and ends with half a step of the momentum.

    Solution:
    - The gradient is $-<<2 * a>>\theta$. By (19.9), half a push gives $v = <<v>> - <<step / 2>> \times <<2 * a>> \times
      <<theta>> = <<half>>$.
    - The slide gives $\theta = <<theta>> + <<step>> \times <<half>> = <<moved>>$.
    - The second half push gives $v = <<half>> - <<step / 2>> \times <<2 * a>> \times <<moved>> = <<answer>>$.
    """
    a, theta, v, step = draw(1, 3), draw.signed(1, 2), draw.signed(0.5, 2, 0.5), draw.pick(0.2, 0.4, 0.5)
    half = v - step * a * theta
    (moved,), (answer,) = leapfrog(lambda theta: -2 * a * theta, np.array([theta]), np.array([v]), step, 1)
    return locals()


@family("work", minutes=3)
def chains_agree(draw: Draw) -> Values:
    r"""After splitting, there are four half-chains of <<n>> draws each. Their means are $<<means>>$ and their variances
    are $<<variances>>$. Find $\hat R = \sqrt{((N - 1)W/N + B)/W}$, where $N$ is the number of draws in a half-chain,
    $W$ is the mean of their variances, and $B$ is the unbiased estimate of the variance of their means.

    Solution:
    - The mean of the variances is $W = <<within>>$.
    - The variance of the means is $B = <<3 * between>>/3 = <<between>>$.
    - By (19.6), $\hat R = \sqrt{(<<(n - 1) / n>> \times <<within>> + <<between>>)/<<within>>} = <<answer>>$.
    """
    n, means, variances = draw.pick(10, 20, 50), draw(0, 6, size=4), draw(1, 4, size=4)
    draw.require(means.sum() % 2 == 0 and np.ptp(means) > 1)
    within, between = variances.mean(), means.var(ddof=1)
    deviations = np.resize([-1, 1], n) * np.sqrt((n - 1) / n)  # of mean 0 and variance 1
    answer = scale_reduction(means[:, None] + np.outer(np.sqrt(variances), deviations))
    return locals()


@family("choose", minutes=2)
def acceptance(draw: Draw) -> Values:
    r"""Metropolis-Hastings is at $\theta$, where $\tilde p = <<here>>$, and proposes $\theta'$, where
    $\tilde p = <<there>>$. The proposal has $q(\theta' \mid \theta) = <<forward>>$ and
    $q(\theta \mid \theta') = <<back>>$. With what probability is it accepted?

    Solution:
    - By (19.4), with $\min(1, <<there>> \times <<back>>/(<<here>> \times <<forward>>)) = <<answer>>$.
    """
    here, there, forward, back = draw(5, 12), draw(1, 6), draw(0.1, 0.8, 0.1), draw(0.1, 0.8, 0.1)
    draw.require(there * back < here * forward - 1e-9)  # the margin keeps out a ratio of exactly 1
    # One step of a chain, in which 0 stands for the current point and 1 for the proposal.
    answer = metropolis_hastings(
        lambda theta: np.log(there if theta[0] else here),
        [[0]],
        propose=lambda *_: ([1], np.log(back / forward)),
        n_draws=1,
        n_warmup=0,
        rng=0,
    ).acceptance_rate[0]
    mistakes = {
        "This treats the proposal as symmetric.": min(1, there / here),
        "This has the ratio of the proposals upside down.": min(1, there * forward / (here * back)),
        "This leaves out the probability of the forward proposal.": min(1, there * back / here),
    }
    return locals()


@family("bug", minutes=3)
def metropolis_code(draw: Draw) -> Values:
    r"""This loop body should take one step of random-walk Metropolis, and record the chain in `draws`. `log_p` is the
    unnormalised log density, `noise` is a fresh standard Gaussian number, and `u` a fresh uniform one between 0 and 1.

    1. proposal = theta + step_size * [[noise~abs(noise)]]
       !! Without the Hastings correction in (19.4), the proposal must be symmetric.
    2. log_ratio = [[log_p(proposal) - log_p(theta)~log_p(proposal) / log_p(theta)]]
       !! The logarithm of a ratio is a difference.
    3. accept = [[np.log(u)~u]] < log_ratio
       !! The uniform number must be compared on the same scale as the ratio.
    4. theta = proposal if accept else [[theta~draws[0]]]
       !! After a rejection the chain stays where it is.
    5. [[~if accept: ]]draws.append(theta)
       !! A rejection repeats the current point, and the repeat counts as a draw.
    """
    return locals()


@family("figure", minutes=3)
def read_the_autocorrelation(draw: Draw) -> Values:
    r"""The figure shows the autocorrelation of a chain of <<n>> draws. The points lie on grid lines, and it is 0 at all
    later lags. The posterior standard deviation is $<<sd>>$. Find the Monte Carlo standard error of the chain's mean.

    Solution:
    - From lag 1 on, the autocorrelations add up to $<<rho[1:].sum()>>$.
    - By (19.5), $S_{\text{eff}} = <<n>>/(1 + 2 \times <<rho[1:].sum()>>) = <<worth>>$.
    - The standard error is $<<sd>>/\sqrt{<<worth>>} = <<answer>>$.
    """
    n, sd, drops = draw(200, 1000, 100), draw(2, 9), np.sort(draw(1, 4, size=7))[::-1]
    rho = np.maximum(10 - np.cumsum([0, *drops]), 0) / 10
    draw.require(rho[-2] == 0)
    worth = independent_equivalent(n, np.pad(rho, (0, 2)))  # the library cuts off the last lags, so add zeros
    answer = sd / np.sqrt(worth)

    def figure(ax: Any) -> None:
        """The autocorrelation falls from 1 at lag 0, and is 0 by lag 6."""
        ax.plot(range(8), rho, "o")
        ax.set(xlabel="lag", ylabel="autocorrelation", xticks=range(8), yticks=np.arange(11) / 10)

    return locals()


@family("derive", minutes=5)
def two_states(draw: Draw) -> Values:
    r"""A Markov chain has two states. At each step it moves from A to B with probability $a > 0$, and from B to A with
    probability $b > 0$, and otherwise stays. Derive its stationary distribution, and show that detailed balance holds.
    Then give the stationary probability of A for $a = <<a>>$ and $b = <<b>>$.

    Solution:
    - If A has the probability $p$, then (19.2) requires $p(1 - a) + (1 - p)b = p$.
    - So $p = b/(a + b)$, and B has $a/(a + b)$.
    - The flow each way is then $ab/(a + b)$, which is detailed balance (19.3).
    - Here $p = <<b>>/(<<a>> + <<b>>) = <<answer>>$.
    """
    a, b = draw(0.05, 0.9, 0.05), draw(0.05, 0.9, 0.05)
    draw.require(a != b)
    nothing_seen = np.zeros((400, 2))  # steps enough for the chain to forget its start
    answer = forward_backward(nothing_seen, initial=[1, 0], transition=[[1 - a, a], [b, 1 - b]]).filtered[-1, 0]
    return locals()
