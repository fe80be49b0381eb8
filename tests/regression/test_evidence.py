import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import simpson
from sklearn.linear_model import BayesianRidge

from ml_lab.core import ConvergenceWarning, Gaussian, polynomial_features
from ml_lab.datasets import cubic_example, load_diabetes
from ml_lab.regression import log_evidence, maximise_evidence
from tests.helpers.support import awkward_regression


def diabetes():
    data = load_diabetes()
    return stats.zscore(data.X), data.y - data.y.mean()


def wide():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20, 4)) @ rng.normal(size=(4, 30)) + 0.01 * rng.normal(size=(20, 30))
    return X, X @ rng.normal(size=30) + rng.normal(size=20)


X, y = awkward_regression(12, 4)
PROBLEMS = {
    "awkward": lambda: (X, y),
    "a repeated column": lambda: (X[:, [0, 1, 2, 3, 0]], y),
    "diabetes": diabetes,
    "more features than examples": wide,
}


def evidence_at(X, y, noise_var, prior_var):
    return log_evidence(X, y, prior=Gaussian.isotropic(X.shape[1], var=prior_var), noise_var=noise_var)


def test_the_evidence_agrees_with_quadrature():
    X, y = awkward_regression(5, 2)
    prior, axis = Gaussian([0.5, -1], [[2, 0.6], [0.6, 0.8]]), np.linspace(-8, 8, 401)
    weights = np.stack(np.meshgrid(axis, axis), axis=-1)
    joint = stats.norm(weights @ X.T, 0.7).pdf(y).prod(axis=-1)
    joint *= stats.multivariate_normal(prior.mean, prior.cov).pdf(weights)
    integral = simpson(simpson(joint, x=axis), x=axis)
    assert_allclose(log_evidence(X, y, prior=prior, noise_var=0.49), np.log(integral), rtol=1e-9)


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_maximiser_agrees_with_scikit_learn(name):
    X, y = PROBLEMS[name]()
    flat = {"alpha_1": 0, "alpha_2": 0, "lambda_1": 0, "lambda_2": 0}
    theirs = BayesianRidge(fit_intercept=False, tol=1e-12, max_iter=10_000, **flat).fit(X, y)
    fit = maximise_evidence(X, y)
    assert fit.converged
    assert_allclose([fit.noise_var, fit.prior_var], [1 / theirs.alpha_, 1 / theirs.lambda_], rtol=1e-7)
    assert_allclose(fit.log_evidence, evidence_at(X, y, fit.noise_var, fit.prior_var), rtol=1e-10)


@pytest.mark.parametrize("degree", range(7))
def test_no_point_of_a_grid_is_better_even_where_there_are_several_peaks(degree):
    x, y = cubic_example()
    X = polynomial_features(x, degree=degree)
    gains, vectors = np.linalg.eigh(X @ X.T)
    grid = np.geomspace(1e-4, 1e3, 150)
    variances = grid[:, None, None] + grid[:, None] * np.maximum(gains, 0)
    best = stats.norm(0, np.sqrt(variances)).logpdf(y @ vectors).sum(axis=-1).max()
    assert best <= maximise_evidence(X, y).log_evidence < best + 0.01


@given(st.integers(-40, 40), st.integers(-40, 40))
def test_the_variances_follow_the_units(x_power, y_power):
    a, b = 10.0**x_power, 10.0**y_power
    plain, scaled = maximise_evidence(X, y), maximise_evidence(a * X, b * y)
    assert_allclose([scaled.noise_var / b**2, scaled.prior_var * (a / b) ** 2], [plain.noise_var, plain.prior_var])


def test_very_little_noise_is_still_measured():
    X, _ = awkward_regression(5000, 3)
    fit = maximise_evidence(X, X @ [1, -2, 3] + np.random.default_rng(1).normal(0, 1e-9, 5000))
    assert_allclose([fit.noise_var, fit.prior_var], [1e-18, 14 / 3], rtol=0.05)


def test_targets_that_the_features_cannot_explain_send_the_prior_variance_to_zero():
    with pytest.warns(ConvergenceWarning, match="prior_var goes to zero"):
        fit = maximise_evidence([[1], [1], [1]], [2, -1, -0.5])
    assert not fit.converged
    assert_allclose([fit.noise_var, fit.prior_var], [5.25 / 3, 0], atol=1e-7)


def test_targets_without_noise_send_the_noise_variance_to_zero():
    with pytest.warns(ConvergenceWarning, match="noise_var goes to zero"):
        fit = maximise_evidence(X, X @ [1, 2, -1, 0])
    assert not fit.converged
    assert 0 < fit.noise_var < 1e-6


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [(0 * X, y, "^X must have an entry"), (X, 0 * y, "^y must have an entry"), ([[2]], [3], "^X must let")],
)
def test_data_that_fix_no_maximum_are_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        maximise_evidence(X, y)
