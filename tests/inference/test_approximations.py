"""The Laplace approximation and variational inference, against posteriors that are known exactly."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad
from scipy.special import expit, gammaln
from scipy.stats import norm

from ml_lab import autodiff
from ml_lab.core import ConvergenceWarning, Gaussian
from ml_lab.datasets import load_challenger
from ml_lab.inference import fit_variational, laplace_approximation
from ml_lab.regression import log_evidence, posterior
from tests.helpers.support import argmin, awkward_regression

X, y = awkward_regression()
MODEL = {"prior": Gaussian.isotropic(4, var=2.5), "noise_var": 0.3}
EXACT, EVIDENCE, START = posterior(X, y, **MODEL), log_evidence(X, y, **MODEL), np.zeros(4)


def log_joint(theta):
    constant = len(y) * np.log(2 * np.pi * 0.3) + 4 * np.log(2 * np.pi * 2.5)
    return -(((y - X @ theta) ** 2).sum() / 0.3 + (theta**2).sum() / 2.5 + constant) / 2


def slope(theta):
    return X.T @ (y - X @ theta) / 0.3 - theta / 2.5


def skewed(theta):
    """The log of a Gamma(3, 2) variable. Its integral is Γ(3) / 2³."""
    return (3 * theta - 2 * autodiff.exp(theta)).sum()


@pytest.mark.parametrize("gradient", [None, slope])
def test_laplace_is_exact_on_a_gaussian_target(gradient):
    fit = laplace_approximation(log_joint, START, gradient=gradient)
    assert fit.converged
    assert_allclose(fit.posterior.mean, EXACT.mean, atol=1e-7)
    assert_allclose(fit.posterior.cov, EXACT.cov, atol=1e-9)
    assert fit.log_evidence == pytest.approx(EVIDENCE, abs=1e-8)


@settings(max_examples=25, deadline=None)
@given(shape=st.floats(0.5, 500), power=st.integers(-6, 6))
def test_laplace_gives_stirlings_formula_in_any_units(shape, power):
    unit = 10.0**power
    fit = laplace_approximation(lambda t: (shape * t / unit - autodiff.exp(t / unit)).sum(), [unit])
    stirling = shape * np.log(shape) - shape + np.log(2 * np.pi / shape) / 2
    assert fit.log_evidence == pytest.approx(stirling + np.log(unit), abs=1e-4)
    assert fit.posterior.var[0] == pytest.approx(unit**2 / shape, rel=1e-3)


def test_laplace_with_a_flat_prior_gives_the_usual_challenger_estimates_and_standard_errors():
    flights = load_challenger()
    design, failed = np.column_stack([np.ones(23), flights.temperature_f]), flights.n_damaged > 0

    def log_likelihood(theta):
        return failed @ (design @ theta) - autodiff.log(1 + autodiff.exp(design @ theta)).sum()

    belief = laplace_approximation(log_likelihood, [0, 0]).posterior
    p = expit(design @ belief.mean)
    assert_allclose(belief.mean, [15.0429, -0.2322], atol=1e-4)
    assert_allclose(np.sqrt(belief.var), [7.3786, 0.1082], atol=1e-4)
    assert_allclose(belief.cov, np.linalg.inv(design.T * p * (1 - p) @ design), rtol=1e-5)


def test_the_start_decides_which_mode_laplace_finds():
    for start in (-0.5, 0.5):
        fit = laplace_approximation(lambda t: -((t**2 - 4) ** 2).sum(), [start])
        assert fit.posterior.mean[0] == pytest.approx(4 * start)


def test_laplace_backs_away_from_where_the_density_is_zero():
    fit = laplace_approximation(lambda t: (2 * autodiff.log(t) - 40 * t).sum(), [0.6])
    assert_allclose([fit.posterior.mean[0], fit.posterior.var[0]], [0.05, 0.05**2 / 2], rtol=1e-5)


@pytest.mark.parametrize("log_density", [lambda t: -(t[0] ** 2), lambda t: t[1] ** 2 - t[0] ** 2, lambda t: t.sum()])
def test_laplace_refuses_a_ridge_a_saddle_and_a_slope(log_density):
    with pytest.raises(ValueError, match=r"^log_density does not curve downwards"):
        laplace_approximation(log_density, [1, 0], max_steps=20)


@pytest.mark.parametrize("gradient", [None, slope])
def test_full_covariance_is_exact_on_a_gaussian_target(gradient):
    fit = fit_variational(log_joint, START, covariance="full", gradient=gradient, n_draws=8, tolerance=1e-6, rng=0)
    assert fit.converged
    assert_allclose(fit.posterior.mean, EXACT.mean, atol=1e-5)
    assert_allclose(fit.posterior.cov, EXACT.cov, atol=1e-5)
    assert_allclose([fit.elbo, fit.history[-1]], EVIDENCE, atol=1e-5)


def test_mean_field_finds_the_mean_but_only_the_conditional_variances():
    fit = fit_variational(log_joint, START, n_draws=8, tolerance=1e-6, rng=0)
    conditional = 1 / np.diag(np.linalg.inv(EXACT.cov))
    assert_allclose(fit.posterior.mean, EXACT.mean, atol=1e-5)
    assert_allclose(fit.posterior.cov, np.diag(conditional), rtol=1e-5)
    assert np.all(fit.posterior.var < 0.9 * EXACT.var)
    gap = (np.linalg.slogdet(EXACT.cov)[1] - np.log(conditional).sum()) / 2
    assert fit.history[-1] == pytest.approx(EVIDENCE - gap, abs=1e-8)
    assert fit.elbo == pytest.approx(EVIDENCE - gap, abs=4 * fit.elbo_error)
    assert fit.elbo + 4 * fit.elbo_error < EVIDENCE


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_the_elbo_rises_and_stays_below_the_exact_log_evidence(covariance):
    history = fit_variational(log_joint, START, covariance=covariance, gradient=slope, rng=1).history
    assert np.all(np.diff(history) >= 0)
    assert history[0] < history[-1] <= EVIDENCE + 1e-10


def test_on_a_skewed_target_the_fit_is_the_best_gaussian_and_the_bound_is_strict():
    def elbo(mean, sd):
        return quad(lambda t: norm.pdf(t, mean, sd) * (skewed(np.array(t)) - norm.logpdf(t, mean, sd)), -9, 9)[0]

    fit = fit_variational(skewed, [0], gradient=lambda t: 3 - 2 * np.exp(t), n_draws=1000, rng=0)
    found = fit.posterior.mean[0], np.sqrt(fit.posterior.var[0])
    best = argmin(lambda p: 2 * np.exp(p[0] + p[1] ** 2 / 2) - 3 * p[0] - np.log(p[1]), [0, 0.5])
    assert_allclose(found, best, atol=0.01)
    assert fit.elbo == pytest.approx(elbo(*found), abs=4 * fit.elbo_error)
    assert fit.elbo + 3 * fit.elbo_error < gammaln(3) - 3 * np.log(2)


def test_mean_field_needs_fewer_draws_than_dimensions():
    var = np.geomspace(0.01, 10, 150)
    fit = fit_variational(lambda t: -((t - 1) ** 2 / var).sum() / 2, np.zeros(150), n_draws=4, rng=0)
    assert_allclose(fit.posterior.var, var, rtol=1e-3)


def test_the_seed_decides_the_fit():
    first, again, other = (fit_variational(skewed, [0], n_draws=10, rng=seed).history[-1] for seed in (0, 0, 1))
    assert first == again != other


def test_stopping_early_gives_a_warning():
    with pytest.warns(ConvergenceWarning, match="after 2 steps. Raise max_steps"):
        assert not fit_variational(log_joint, START, n_draws=8, max_steps=2, rng=0).converged
    with pytest.warns(ConvergenceWarning, match="Raise max_steps"):
        assert not laplace_approximation(skewed, [15], max_steps=1).converged


def test_a_fit_that_exploits_too_few_draws_gives_a_warning():
    with pytest.warns(ConvergenceWarning, match="on fresh ones. Raise n_draws"):
        fit_variational(lambda t: -100 * t.sum() ** 2 - t @ t, np.zeros(10), n_draws=2, rng=0)


def test_a_function_that_changes_its_argument_does_no_harm():
    def careless(theta):
        theta -= 3
        return -theta

    fit = laplace_approximation(lambda t: -(careless(t) ** 2).sum() / 2, start := np.zeros(1), gradient=careless)
    assert_allclose(fit.posterior.mean, 3)
    assert_array_equal(start, 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"covariance": "full", "n_draws": 6}, "n_draws must be a whole number of at least 8"),
        ({"n_draws": 9}, "n_draws must be even"),
        ({"log_density": lambda t: -(t**2)}, "log_density at the start must be a single number"),
        ({"log_density": lambda t: np.log(t).sum()}, "log_density at the start must be finite"),
        ({"log_density": lambda t: -np.cosh(t).sum()}, "log_density cannot be differentiated"),
        ({"log_density": lambda t: autodiff.log(t + 0.01).sum()}, "log_density must be finite everywhere"),
        ({"log_density": lambda t: -(t[0] ** 2), "n_draws": 8}, "log_density lets the Gaussian widen"),
        ({"gradient": lambda t: t[1:]}, "gradient at the start must have length 4"),
    ],
)
def test_the_error_names_the_cause(changes, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        fit_variational(**{"log_density": log_joint, "start": START, "rng": 0} | changes)
