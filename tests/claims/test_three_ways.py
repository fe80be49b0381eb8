"""Chapter 1: each equation and worked solution as printed, against another route."""

from itertools import product
from math import factorial

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from sklearn.metrics import log_loss

from ml_lab.datasets import load_challenger
from ml_lab.inference import Beta, binomial_posterior

flips = np.array([1, 0, 1, 1, 0, 1, 1])
n, h, t = 7, 5, 2
exact = stats.beta(h + 2, t + 2)


def likelihood(theta, h=h, t=t):
    return theta**h * (1 - theta) ** t


def arch(theta):
    return 6 * theta * (1 - theta)


def integral(function):
    return quad(function, 0, 1)[0]


def peak(function, bounds=(0, 1)):
    return minimize_scalar(lambda x: -function(x), bounds=bounds, options={"xatol": 1e-10}).x


def closed_integral(j, k):
    return factorial(j) * factorial(k) / factorial(j + k + 1)


@pytest.fixture(scope="module")
def survivors():
    """Of a million coins from the prior: which repeated our record, and the θ and next flip of those that did."""
    rng = np.random.default_rng(0)
    coins = rng.beta(2, 2, 1_000_000)
    records = rng.random((n + 1, len(coins))) < coins
    match = (flips == records[:n].T).all(axis=1)
    return match, coins[match], records[n, match]


@pytest.mark.equation("1.1", printed="7b8d2b3a")
def test_the_likelihood_is_the_probability_of_the_record():
    assert_allclose(likelihood(0.37), stats.bernoulli(0.37).pmf(flips).prod())
    assert_allclose(sum(likelihood(0.37, sum(y), n - sum(y)) for y in product([0, 1], repeat=n)), 1)
    assert_allclose(integral(lambda p: likelihood(p, 3, 0)), 1 / 4)


@pytest.mark.equation("1.2", printed="eeb5fdab")
@pytest.mark.parametrize("heads", [0, 2, 5, 7])
def test_the_likelihood_peaks_at_the_fraction_of_heads(heads):
    assert_allclose(peak(lambda p: stats.binom.pmf(heads, n, p)), heads / n, atol=1e-6)


@pytest.mark.equation("1.3", printed="3b0bb69f")
def test_the_average_log_loss_is_the_scaled_negative_log_likelihood():
    assert_allclose(-np.log(likelihood(0.37)) / n, log_loss(flips, np.full(n, 0.37)))


@pytest.mark.equation("1.4", printed="f2d16111")
def test_the_posterior_describes_the_coins_that_repeat_the_record(survivors):
    match, coins, _ = survivors
    for edge in [0.4, 0.6, 0.8]:
        printed = quad(lambda p: likelihood(p) * arch(p) / match.mean(), 0, edge)[0]
        assert_allclose(printed, np.mean(coins < edge), atol=0.03)
    theta = np.linspace(0, 1, 11)
    assert_allclose(30 * theta**4 * (1 - theta), stats.beta(5, 2).pdf(theta))


@pytest.mark.equation("1.5", printed="96efc8b7")
def test_the_evidence_is_how_often_the_model_repeats_the_record(survivors):
    assert_allclose(integral(lambda p: likelihood(p) * arch(p)), survivors[0].mean(), rtol=0.03)
    assert_allclose(integral(lambda p: likelihood(p, 3, 0) * arch(p)), 1 / 5)


@pytest.mark.equation("1.6", printed="0db4640e")
@pytest.mark.parametrize(("a", "b"), [(2, 2), (1.5, 6), (1, 1)])
def test_the_mode_needs_no_evidence(a, b):
    printed = peak(lambda p: np.log(likelihood(p)) + stats.beta.logpdf(p, a, b))
    assert_allclose(printed, binomial_posterior(h, n_trials=n, prior=Beta(a, b)).mode, atol=1e-6)


@pytest.mark.equation("1.7", printed="7abee09a")
def test_the_arch_adds_a_head_and_a_tail():
    assert_allclose((h + 1) / (n + 2), peak(exact.pdf), atol=1e-6)


@pytest.mark.equation("1.8", printed="448a6f9b")
def test_the_predictive_is_how_those_coins_land_next(survivors):
    for outcome in [0, 1]:
        printed = integral(lambda p, y=outcome: stats.bernoulli.pmf(y, p) * exact.pdf(p))
        assert_allclose(printed, np.mean(survivors[2] == outcome), atol=0.015)
    _, coins, next_flips = survivors
    for half in [coins < 0.65, coins >= 0.65]:  # given θ, the record says nothing more about the next flip
        assert_allclose(next_flips[half].mean(), coins[half].mean(), atol=0.02)


@pytest.mark.equation("1.9", printed="4a3d7fc5")
@pytest.mark.parametrize(("h", "t"), [(0, 0), (3, 0), (5, 2), (1, 8)])
def test_the_predictive_under_the_arch(h, t):
    with_another_head = integral(lambda p: likelihood(p, h + 1, t) * arch(p))
    assert_allclose((h + 2) / (h + t + 4), with_another_head / integral(lambda p: likelihood(p, h, t) * arch(p)))


@pytest.mark.equation("1.10", printed="a4c2a2b3")
@pytest.mark.parametrize(("j", "k"), [(0, 0), (4, 1), (2, 5), (0, 3)])
def test_the_integral_and_its_recurrence(j, k):
    value = integral(lambda p: likelihood(p, j, k))
    assert_allclose(closed_integral(j, k), value)
    if k >= 1:
        assert_allclose(k / (j + 1) * integral(lambda p: likelihood(p, j + 1, k - 1)), value)


@pytest.mark.equation("1.11", printed="c846b361")
def test_the_density_of_the_log_odds_is_the_slope_of_its_distribution_function():
    z, step = np.array([-1.3, 0.2, 2.1]), 1e-5
    theta = expit(z)
    slope = (exact.cdf(expit(z + step)) - exact.cdf(expit(z - step))) / (2 * step)
    assert_allclose(exact.pdf(theta) * theta * (1 - theta), slope, rtol=1e-6)


def test_the_answers_agree_faster_than_the_posterior_narrows():
    few, many = (binomial_posterior(7 * size, n_trials=10 * size, prior=Beta(2, 2)) for size in [100, 10_000])
    assert_allclose((0.7 - few.mean) / (0.7 - many.mean), 100, rtol=0.01)
    assert_allclose(np.ptp(few.interval()) / np.ptp(many.interval()), 10, rtol=0.01)


def test_the_evidence_ratios_for_the_launches():
    flights = load_challenger()
    damaged, cold = flights.n_damaged > 0, flights.temperature_f < 65
    assert (damaged[cold].sum(), cold.sum(), damaged[~cold].sum(), (~cold).sum()) == (4, 4, 3, 19)
    assert round(closed_integral(4, 0) * closed_integral(3, 16) / closed_integral(7, 16)) == 61
    assert round(6 * closed_integral(5, 1) * closed_integral(4, 17) / closed_integral(8, 17)) == 31


@pytest.mark.solution("1.1", printed="8d1f2671")
@pytest.mark.parametrize(("h", "t"), [(3, 0), (5, 2)])
def test_the_flat_prior(h, t):
    posterior = binomial_posterior(h, n_trials=h + t, prior=Beta(1, 1))
    assert_allclose(h / (h + t), posterior.mode)
    assert_allclose([closed_integral(h + 1, t) / closed_integral(h, t), (h + 1) / (h + t + 2)], posterior.mean)


@pytest.mark.solution("1.2", printed="48641f96")
def test_the_squared_and_the_absolute_loss():
    assert_allclose((h * 0.63**2 + t * 0.37**2) / n, np.mean((flips - 0.37) ** 2))
    assert_allclose((h * 0.63 + t * 0.37) / n, np.mean(np.abs(flips - 0.37)))
    assert_allclose(peak(lambda p: -np.mean((flips - p) ** 2)), h / n, atol=1e-6)
    assert_allclose(peak(lambda p: -np.mean(np.abs(flips - p))), 1, atol=1e-6)
    assert_allclose(peak(lambda p: -np.mean(np.abs(1 - flips - p))), 0, atol=1e-6)


@pytest.mark.solution("1.3", printed="f23c115a")
def test_the_mode_moves_and_the_mle_does_not():
    posterior = stats.beta(8, 4)
    through_z = peak(lambda z: posterior.cdf(expit(z + 1e-3)) - posterior.cdf(expit(z - 1e-3)), (-5, 5))
    assert_allclose([peak(posterior.pdf), expit(through_z)], [7 / 10, 8 / 12], atol=1e-5)
    assert_allclose(peak(lambda z: likelihood(expit(z), 7, 3), (-5, 5)), logit(7 / 10), atol=1e-6)


@pytest.mark.solution("1.4", printed="1fe077a9")
def test_a_bent_coin_against_a_fair_one():
    assert_allclose([6 * closed_integral(2, 2), integral(lambda p: likelihood(p, 1, 1) * arch(p))], 1 / 5)
    runs = np.arange(1, 13)
    ratios = [integral(lambda p, run=run: p**run * arch(p)) / 0.5**run for run in runs]
    assert_allclose(6 * 2**runs / ((runs + 2) * (runs + 3)), ratios)
    assert np.all(np.diff(ratios) > 0)
    assert [round(ratio) for ratio in ratios[-2:]] == [68, 117]
    assert_allclose([6 * closed_integral(run + 1, 1) / 2.0**-run for run in runs], ratios)


@pytest.mark.solution("1.5", printed="524f3862")
def test_the_predictive_has_the_least_expected_log_loss():
    def gain(q):
        return integral(lambda p: (p * np.log(q) + (1 - p) * np.log(1 - q)) * likelihood(p) * arch(p))

    assert_allclose(peak(gain), exact.mean(), atol=1e-6)
    m, q = sp.symbols("m q")
    assert sp.simplify(sp.diff(-m * sp.log(q) - (1 - m) * sp.log(1 - q), q) - (-m / q + (1 - m) / (1 - q))) == 0
