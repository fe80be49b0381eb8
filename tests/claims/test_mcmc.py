"""Chapter 19: each equation and worked solution as printed, against another route."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import solve_ivp
from scipy.signal import lfilter

from tests.helpers.support import numerical_gradient

HEIGHTS = np.array([3.0, 0.5, 7, 2])
POSTERIOR = HEIGHTS / HEIGHTS.sum()
PROPOSAL = np.random.default_rng(0).dirichlet(np.ones(4), size=4)  # row: from, column: to


def transitions(heights, proposal):
    traffic = heights[:, None] * proposal
    moves = proposal * np.minimum(1, np.divide(traffic.T, traffic, out=np.zeros_like(traffic), where=traffic > 0))
    return moves + np.diag(1 - moves.sum(axis=1))


T = transitions(HEIGHTS, PROPOSAL)


def log_p(theta):
    """The log of a Gamma(3, 2) variable, which is skewed."""
    return 3 * theta - 2 * np.exp(theta)


def gradient(theta):
    return 3 - 2 * np.exp(theta)


def energy(theta, v):
    return -log_p(theta) + v**2 / 2


def leapfrog(theta, v, eta, n_steps, gradient=gradient):
    for _ in range(n_steps):
        v = v + eta / 2 * gradient(theta)
        theta = theta + eta * v
        v = v + eta / 2 * gradient(theta)
    return theta, v


def slide(theta, v, time):
    path = solve_ivp(lambda t, s: [s[1], gradient(s[0])], (0, time), [theta, v], rtol=1e-10, atol=1e-12)
    return path.y[:, -1]


def autoregression(rho, shape):
    noise = np.random.default_rng(0).normal(0, 1.5 * np.sqrt(1 - rho**2), (shape[0], shape[1] + 100))
    return lfilter([1], [1, -rho], noise)[:, 100:]


@pytest.mark.equation("19.1", printed="1831bdf8")
def test_an_average_of_draws_is_unbiased_with_the_stated_variance():
    means = np.mean(np.random.default_rng(0).gamma(3, 1 / 2, (20_000, 25)), axis=1)
    assert_allclose([means.mean(), means.var()], [3 / 2, 3 / 4 / 25], rtol=0.03)


@pytest.mark.equation("19.2", printed="d57aed98")
def test_the_posterior_is_stationary_and_every_start_leads_to_it():
    assert_allclose(POSTERIOR @ T, POSTERIOR)
    assert_allclose(np.linalg.matrix_power(T, 4000), [POSTERIOR] * 4)


@pytest.mark.equation("19.3", printed="69fcd185")
def test_any_chain_in_detailed_balance_keeps_its_distribution():
    traffic = PROPOSAL + PROPOSAL.T
    p, chain = traffic.sum(axis=1) / traffic.sum(), traffic / traffic.sum(axis=1, keepdims=True)
    assert_allclose(p[:, None] * chain, (p[:, None] * chain).T)
    assert_allclose(p @ chain, p)


@pytest.mark.equation("19.4", printed="6631f498")
def test_the_acceptance_rule_balances_an_unbalanced_proposal():
    proposed, accepted = POSTERIOR[:, None] * PROPOSAL, POSTERIOR[:, None] * T
    assert not np.allclose(proposed, proposed.T)
    assert_allclose(accepted, accepted.T)


@pytest.mark.equation("19.5", printed="22d1e4c5")
def test_the_effective_size_gives_the_variance_of_a_chains_mean():
    effective = 1000 / (1 + 2 * np.sum(0.7 ** np.arange(1, 200)))
    assert_allclose(autoregression(0.7, (4000, 1000)).mean(axis=1).var(), 1.5**2 / effective, rtol=0.06)


@pytest.mark.equation("19.6", printed="57542ae0")
def test_r_hat_is_a_function_of_the_analysis_of_variance():
    halves = autoregression(0.9, (8, 50))
    N, W, B = 50, halves.var(axis=1, ddof=1).mean(), halves.mean(axis=1).var(ddof=1)
    ratio = stats.f_oneway(*halves).statistic  # its mean is about 1 for independent draws
    assert_allclose(np.sqrt(((N - 1) / N * W + B) / W), np.sqrt(1 + (ratio - 1) / N))


@pytest.mark.equation("19.7", printed="27f23149")
def test_the_energy_is_that_of_the_posterior_times_a_standard_normal():
    theta, v = np.array([-1, 0.2, 0.9]), np.array([0.5, -2, 1.1])
    joint = stats.loggamma.logpdf(theta, 3, loc=-np.log(2)) + stats.norm.logpdf(v)
    assert_allclose(np.diff(-energy(theta, v)), np.diff(joint))


@pytest.mark.equation("19.8", printed="d57e93d1")
def test_hamiltons_equations_conserve_the_energy():
    assert_allclose(energy(*slide(-0.5, 1.3, 2.7)), energy(-0.5, 1.3), rtol=1e-7)
    # The energy would be conserved backwards or at another speed too. Hamilton's rates are ∂E/∂v and −∂E/∂θ.
    by_theta, by_v = numerical_gradient(lambda pair: energy(*pair), np.array([-0.5, 1.3]))
    assert_allclose([1.3, gradient(-0.5)], [by_v, -by_theta])


@pytest.mark.equation("19.9", printed="7e20219b")
def test_leapfrog_follows_the_equations_reversibly_and_preserves_volume():
    assert_allclose(leapfrog(-0.5, 1.3, 0.001, 2700), slide(-0.5, 1.3, 2.7), atol=1e-5)
    theta, v = leapfrog(-0.5, 1.3, 0.6, 5)
    assert_allclose(leapfrog(theta, -v, 0.6, 5), [-0.5, -1.3])
    jacobian = numerical_gradient(lambda pair: np.array(leapfrog(*pair, 0.6, 5)), np.array([-0.5, 1.3]))
    assert_allclose(np.linalg.det(jacobian), 1, rtol=1e-6)


@pytest.mark.equation("19.10", printed="7e9df16c")
def test_a_step_of_hmc_keeps_the_posterior_only_with_its_acceptance_rule():
    rng = np.random.default_rng(0)
    theta, v = np.log(rng.gamma(3, 1 / 2, 50_000)), rng.normal(size=50_000)
    end = leapfrog(theta, v, 0.8, 2)
    accepted = rng.random(50_000) < np.minimum(1, np.exp(energy(theta, v) - energy(*end)))
    exact = stats.gamma(3, scale=1 / 2).cdf
    assert stats.kstest(np.exp(np.where(accepted, end[0], theta)), exact).pvalue > 0.01
    assert stats.kstest(np.exp(end[0]), exact).pvalue < 1e-6


@pytest.mark.solution("19.1", printed="a05afde4")
def test_three_states_in_a_row():
    target = np.array([2, 1, 1]) / 4
    steps = transitions(target, np.array([[0, 1, 0], [0.5, 0, 0.5], [0, 1, 0]]))
    assert_allclose(steps, [[3 / 4, 1 / 4, 0], [1 / 2, 0, 1 / 2], [0, 1 / 2, 1 / 2]])
    assert_allclose(np.linalg.matrix_power(steps, 200)[0], target)
    arrivals = target @ (steps - np.diag(np.diag(steps)))
    assert_allclose(arrivals / arrivals.sum(), [1 / 4, 1 / 2, 1 / 4])


@pytest.mark.solution("19.2", printed="f447d9f2")
def test_a_multiplicative_proposal_without_its_correction_loses_one_event():
    def q(new, old):
        return stats.lognorm.pdf(new, 0.7, scale=old)

    assert_allclose(q(0.8, 2.3) / q(2.3, 0.8), 2.3 / 0.8)
    rng = np.random.default_rng(0)
    theta = np.ones(5000)
    for _ in range(100):
        new = theta * np.exp(0.7 * rng.normal(size=5000))
        theta = np.where(rng.random(5000) < (new / theta) ** 3 * np.exp(-2 * (new - theta)), new, theta)
    assert stats.kstest(theta, stats.gamma(4 - 1, scale=1 / 2).cdf).pvalue > 0.01


@pytest.mark.solution("19.3", printed="7055bed5")
def test_thinning_does_not_help():
    def share(rho):
        return 1 / (1 + 2 * np.sum(rho ** np.arange(1, 500)))

    assert_allclose(share(0.9), (1 - 0.9) / (1 + 0.9))
    assert [round(share(0.9), 3), round(0.9**10, 2), round(share(0.9**10) / 10, 3)] == [0.053, 0.35, 0.048]
    assert share(-0.3) > 1


@pytest.mark.solution("19.4", printed="f6701355")
def test_leapfrog_is_stable_below_twice_the_standard_deviation():
    theta, v, eta, c = sp.symbols("theta v eta c")
    step, h = sp.Matrix(leapfrog(theta, v, eta, 1, lambda t: -t / c**2)).jacobian([theta, v]), eta**2 / c**2
    assert (step - sp.Matrix([[1 - h / 2, eta], [-(1 - h / 4) * h / eta, 1 - h / 2]])).expand().is_zero_matrix
    assert step.det().expand() == 1
    below, at, above = (abs(leapfrog(1, 1, size, 200, lambda t: -t / 0.25)[0]) for size in (0.99, 1, 1.01))
    assert below < 5 < at < 300 < 1e20 < above


@pytest.mark.solution("19.5", printed="bb6ec79e")
def test_draws_from_the_prior_pass_unless_the_likelihood_is_ranked():
    rng = np.random.default_rng(0)
    truth = rng.gamma(2, size=(4000, 1))
    counts = rng.poisson(truth)
    broken, right = rng.gamma(2, size=(4000, 7)), rng.gamma(2 + counts, 1 / 2, (4000, 7))

    def ranks(f, draws):
        return np.sum(f(draws) < f(truth), axis=1)

    def likelihood(rate):
        return stats.poisson.pmf(counts, rate)

    for flat in (ranks(np.positive, broken), ranks(likelihood, right)):
        assert stats.chisquare(np.bincount(flat)).pvalue > 0.01
    assert ranks(likelihood, broken).mean() > 4.2
