"""Metropolis-Hastings and Hamiltonian Monte Carlo, against closed forms and by simulation-based calibration."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from scipy.stats import chisquare

from ml_lab import autodiff
from ml_lab.core import ConvergenceWarning, Gaussian
from ml_lab.inference import (
    Beta,
    Gamma,
    _hamiltonian,
    binomial_posterior,
    effective_sample_size,
    hamiltonian_monte_carlo,
    metropolis_hastings,
    poisson_posterior,
    r_hat,
)
from ml_lab.regression import posterior
from tests.helpers.support import awkward_regression, numerical_gradient

every_sampler = pytest.mark.parametrize("sample", [metropolis_hastings, partial(hamiltonian_monte_carlo, n_leapfrog=3)])


def bell(theta):
    return -(theta @ theta) / 2


def assert_mean(values, expected):
    """Allow four Monte Carlo standard errors, in a run long enough for that to mean something."""
    size = effective_sample_size(values)
    assert size > 300
    assert r_hat(values) < 1.02
    assert values.mean() == pytest.approx(expected, abs=4 * values.std() / np.sqrt(size))


def scale_by_a_random_factor(position, step_size, rng):
    log_factor = step_size * rng.normal()
    return position * np.exp(log_factor), log_factor


@pytest.mark.parametrize("method", ["metropolis", "hamiltonian"])
def test_the_draws_have_the_mean_and_covariance_of_a_regression_posterior(method):
    X, y = awkward_regression(d=2)
    exact = posterior(X, y, prior=Gaussian.isotropic(2, var=2.5), noise_var=0.3)
    model = lambda t: -(np.sum((y - X @ t) ** 2) / 0.3 + t @ t / 2.5) / 2, [[3, 3], [-3, 3], [3, -3], [-3, -3]]
    if method == "metropolis":
        chains = metropolis_hastings(*model, n_draws=5000, rng=0)
    else:
        chains = hamiltonian_monte_carlo(*model, gradient=lambda t: X.T @ (y - X @ t) / 0.3 - t / 2.5, rng=0)
    errors = chains.draws - exact.mean
    for j in range(2):
        assert_mean(errors[..., j], 0)
        for k in range(j + 1):
            assert_mean(errors[..., j] * errors[..., k], exact.cov[j, k])


@every_sampler
def test_the_draws_recover_a_beta_posterior_through_the_log_odds(sample):
    exact = binomial_posterior(7, n_trials=10, prior=Beta(2, 2))
    chains = sample(lambda z: (9 * z - 14 * autodiff.log(1 + autodiff.exp(z))).sum(), [[-2], [2]], n_draws=1500, rng=0)
    assert_mean(expit(chains.draws[..., 0]), exact.mean)
    assert_mean((expit(chains.draws[..., 0]) - exact.mean) ** 2, exact.var)


@pytest.mark.parametrize("propose", [None, scale_by_a_random_factor])
def test_metropolis_hastings_recovers_a_gamma_posterior_on_the_positive_numbers(propose):
    exact = poisson_posterior([1, 0, 1], prior=Gamma(1, 1))
    chains = metropolis_hastings(
        lambda r: 2 * np.log(r[0]) - 4 * r[0], [[0.1], [5]], propose=propose, n_draws=4000, rng=0
    )
    assert chains.draws.min() > 0
    assert_mean(chains.draws[..., 0], exact.mean)
    assert_mean((chains.draws[..., 0] - exact.mean) ** 2, exact.var)


def calibration(last_draws):
    """Return the p-value of the hypothesis that a rate drawn from the prior ranks uniformly among posterior draws."""
    rng, ranks = np.random.default_rng(0), []
    for _ in range(300):
        rate = rng.gamma(2, 1 / 1.5)
        ranks.append(np.sum(last_draws(2 + rng.poisson(rate), 2.5, rng) < rate))
    return chisquare(np.bincount(ranks, minlength=8)).pvalue


def by_metropolis(shape, rate, rng, propose=scale_by_a_random_factor):
    chains = metropolis_hastings(
        lambda r: (shape - 1) * np.log(r[0]) - rate * r[0], [[1]], propose=propose, n_warmup=30, n_draws=70, rng=rng
    )
    return chains.pooled[9::10]


def by_hamiltonian(shape, rate, rng):
    chains = hamiltonian_monte_carlo(
        lambda z: shape * z[0] - rate * np.exp(z[0]),
        [[0]],
        gradient=lambda z: shape - rate * np.exp(z),
        n_warmup=20,
        n_draws=35,
        n_leapfrog=2,
        rng=rng,
    )
    return np.exp(chains.pooled[4::5])


@pytest.mark.slow
def test_metropolis_hastings_is_calibrated_and_is_not_without_its_correction():
    assert calibration(by_metropolis) > 0.01
    assert calibration(partial(by_metropolis, propose=lambda *state: (scale_by_a_random_factor(*state)[0], 0))) < 1e-6


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::ml_lab.core.ConvergenceWarning")
def test_hamiltonian_monte_carlo_is_calibrated_and_is_not_if_it_forgets_the_kinetic_energy(monkeypatch):
    assert calibration(by_hamiltonian) > 0.01
    leapfrog = _hamiltonian.leapfrog
    monkeypatch.setattr(_hamiltonian, "leapfrog", lambda g, x, r, *steps: (leapfrog(g, x, r, *steps)[0], r))
    assert calibration(by_hamiltonian) < 1e-4


@settings(max_examples=20, deadline=None)
@given(state=st.lists(st.floats(-2, 2), min_size=4, max_size=4), n_steps=st.integers(1, 6))
def test_leapfrog_can_be_reversed_and_preserves_volume(state, n_steps):
    def flow(both):
        position, momentum = _hamiltonian.leapfrog(lambda t: -np.tanh(t) - t.sum(), *np.split(both, 2), 0.3, n_steps)
        return np.concatenate([position, -momentum])

    assert_allclose(flow(flow(np.array(state))), state, atol=1e-10)
    assert np.linalg.det(numerical_gradient(flow, np.array(state))) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("sd", [1e-3, 30])
def test_the_warm_up_reaches_the_target_acceptance_at_any_scale(sd):
    model = lambda t: bell(t / sd), np.full((2, 5), sd)
    assert_allclose(metropolis_hastings(*model, n_warmup=1000, rng=0).acceptance_rate, 0.3, atol=0.06)
    chains = hamiltonian_monte_carlo(*model, gradient=lambda t: -t / sd**2, n_draws=300, n_leapfrog=4, rng=0)
    assert_allclose(chains.acceptance_rate, 0.8, atol=0.08)


def test_the_step_size_changes_in_the_warm_up_only():
    sizes = []

    def propose(position, step_size, rng):
        sizes.append(step_size)
        return position + step_size * rng.normal(), 0

    chains = metropolis_hastings(bell, [[0]], propose=propose, n_warmup=20, n_draws=30, rng=0)
    assert len(set(sizes[:20])) == 20
    assert_array_equal(sizes[20:], np.full(30, chains.step_size[0]))
    assert metropolis_hastings(bell, [[0]], n_warmup=0, n_draws=9, step_size=0.37, rng=0).step_size == 0.37


@pytest.mark.parametrize("log_density", [bell, lambda t: -(t**4).sum()])
def test_unstable_trajectories_are_rejected_and_counted(log_density):
    with pytest.warns(ConvergenceWarning, match="20 of 20 trajectories diverged.*Raise target_acceptance"):
        chains = hamiltonian_monte_carlo(log_density, [[1], [2]], step_size=5, n_warmup=0, n_draws=10, rng=0)
    assert chains.n_divergences == 20
    assert_array_equal(chains.pooled[:, 0], [1] * 10 + [2] * 10)


@pytest.mark.parametrize("seed", range(3))
def test_tuning_close_to_the_limit_of_stability_causes_no_divergence_on_a_gaussian(seed):
    settings = {"n_draws": 200, "target_acceptance": 0.7, "rng": seed}
    assert hamiltonian_monte_carlo(bell, [[0]], gradient=np.negative, **settings).n_divergences == 0


def test_a_trajectory_of_one_period_does_not_trap_the_chain():
    chains = hamiltonian_monte_carlo(bell, [[0]], gradient=np.negative, step_size=0.618, n_warmup=0, rng=0)
    assert chains.draws.var() == pytest.approx(1, abs=0.25)


def test_the_engine_and_a_hand_written_gradient_give_the_same_draws():
    run = partial(hamiltonian_monte_carlo, bell, [[1, 2]], n_warmup=0, n_draws=20, rng=0)
    assert_allclose(run().draws, run(gradient=np.negative).draws)


@every_sampler
def test_the_seed_decides_the_draws_and_chains_differ(sample):
    first, again = (sample(bell, [[1], [1]], n_warmup=0, n_draws=20, rng=3).draws for _ in range(2))
    assert_array_equal(first, again)
    assert not np.array_equal(first[0], first[1])


@every_sampler
def test_every_start_must_be_possible(sample):
    with pytest.raises(ValueError, match=r"^log_density at the start must be finite"):
        sample(lambda t: autodiff.log(t).sum(), [[1], [-1]], rng=0)


@pytest.mark.parametrize("result", [np.zeros(2), (np.zeros(3), 0), (np.zeros(2), np.nan)])
def test_a_faulty_proposal_is_named(result):
    with pytest.raises(ValueError, match=r"^propose"):
        metropolis_hastings(bell, [[0, 0]], propose=lambda *state: result, rng=0)


def test_a_move_that_cannot_be_reversed_is_never_made():
    assert not metropolis_hastings(bell, [[0]], propose=lambda t, *_: (t + 1, -np.inf), n_draws=9, rng=0).draws.any()
