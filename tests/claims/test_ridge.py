"""Chapter 3: each equation and worked solution as printed, against another route."""

import numpy as np
import pytest
import sympy as sp
from numpy.linalg import inv
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_score

from ml_lab.core import polynomial_features
from ml_lab.datasets import cubic_example
from ml_lab.regression import cross_validate, ridge
from tests.helpers.support import argmin, awkward_regression, numerical_gradient

X, y = awkward_regression()
n, d = X.shape
sigma, tau = 0.7, 0.4
lam = sigma**2 / tau**2
U, gamma, Vt = np.linalg.svd(X, full_matrices=False)
f = gamma**2 / (gamma**2 + lam)
truth = np.array([1.0, -2.0, 0.5, 0.8])


def objective(theta, X=X, y=y):
    return np.sum((y - X @ theta) ** 2) + lam * theta @ theta


@pytest.fixture(scope="module")
def refits():
    """The ridge weights for 200,000 draws of the noise, one in each row."""
    targets = X @ truth + np.random.default_rng(0).normal(0, sigma, (200_000, n))
    return Ridge(alpha=lam, fit_intercept=False).fit(X, targets.T).coef_


@pytest.mark.equation("3.1", printed="94bea06f")
def test_likelihood_times_prior_over_evidence_is_the_conditional_of_the_joint_gaussian():
    theta = np.array([0.3, -0.2, 0.1, 0.4])
    y_cov, cross = tau**2 * X @ X.T + sigma**2 * np.eye(n), tau**2 * X.T
    printed = (
        stats.multivariate_normal(X @ theta, sigma**2).logpdf(y)
        + stats.multivariate_normal(np.zeros(d), tau**2).logpdf(theta)
        - stats.multivariate_normal(np.zeros(n), y_cov).logpdf(y)
    )
    conditional = stats.multivariate_normal(cross @ inv(y_cov) @ y, tau**2 * np.eye(d) - cross @ inv(y_cov) @ cross.T)
    assert_allclose(printed, conditional.logpdf(theta))


@pytest.mark.equation("3.2", printed="d6c851b6")
def test_the_posterior_peaks_at_the_penalised_minimum():
    peak = argmin(lambda t: -stats.norm(X @ t, sigma).logpdf(y).sum() - stats.norm(0, tau).logpdf(t).sum(), np.zeros(d))
    first_line = argmin(lambda t: np.sum((y - X @ t) ** 2) / (2 * sigma**2) + t @ t / (2 * tau**2), np.zeros(d))
    assert_allclose(first_line, peak, atol=1e-6)
    assert_allclose(argmin(objective, np.zeros(d)), peak, atol=1e-6)


@pytest.mark.equation("3.3", printed="9b175361")
def test_the_gradient_of_the_objective():
    assert_allclose(-2 * X.T @ (y - X @ truth) + 2 * lam * truth, numerical_gradient(objective, truth), rtol=1e-7)
    best = argmin(objective, np.zeros(d))
    assert_allclose(-2 * X.T @ (y - X @ best) + 2 * lam * best, 0, atol=1e-4)


@pytest.mark.equation("3.4", printed="ea46181c")
def test_the_closed_form_is_the_minimum():
    assert_allclose(inv(X.T @ X + lam * np.eye(d)) @ X.T @ y, argmin(objective, np.zeros(d)), atol=1e-6)


@pytest.mark.equation("3.5", printed="1760e50c")
@pytest.mark.parametrize("shape", [(9, 4), (3, 6)])
def test_ridge_shrinks_each_singular_direction(shape):
    X, y = awkward_regression(*shape)
    U, gamma, Vt = np.linalg.svd(X, full_matrices=False)
    printed = sum(g**2 / (g**2 + lam) * (u @ y) / g * v for g, u, v in zip(gamma, U.T, Vt, strict=True))
    assert_allclose(printed, argmin(lambda t: objective(t, X, y), np.zeros(shape[1])), atol=1e-6)


@pytest.mark.equation("3.6", printed="6ae2ad7e")
def test_effective_parameters_are_the_total_sensitivity_of_each_fitted_value_to_its_target():
    sensitivity = numerical_gradient(lambda targets: X @ ridge(X, targets, penalty=lam), y)
    assert_allclose(np.sum(gamma**2 / (gamma**2 + lam)), np.trace(sensitivity))


@pytest.mark.equation("3.7", printed="ee4c5b5e")
def test_mean_and_covariance_over_repeated_experiments(refits):
    mean = sum(f[j] * (Vt[j] @ truth) * Vt[j] for j in range(d))
    cov = sigma**2 * sum(f[j] ** 2 / gamma[j] ** 2 * np.outer(Vt[j], Vt[j]) for j in range(d))
    assert_allclose(mean, refits.mean(axis=0), atol=2e-3)
    assert_allclose(cov, np.cov(refits.T), atol=0.015 * cov.max())


@pytest.mark.equation("3.8", printed="61101649")
def test_error_is_squared_bias_plus_variance(refits):
    x_new = np.array([1.0, 2.0, -1.5, 0.3])
    printed = (x_new @ (refits.mean(axis=0) - truth)) ** 2 + x_new @ np.cov(refits.T, bias=True) @ x_new
    assert_allclose(printed, np.mean((refits @ x_new - x_new @ truth) ** 2))


@pytest.mark.equation("3.9", printed="4915a66f")
def test_centring_solves_for_a_free_intercept():
    Xc, yc = X - X.mean(axis=0), y - y.mean()
    theta = inv(Xc.T @ Xc + lam * np.eye(d)) @ Xc.T @ yc
    best = argmin(lambda p: objective(p[:d], X, y - p[d]), np.zeros(d + 1))
    assert_allclose([*theta, y.mean() - X.mean(axis=0) @ theta], best, atol=1e-6)


@pytest.mark.equation("3.10", printed="f44bfa5c")
def test_cross_validation_score():
    def fit(X, y):
        return lambda X_new: X_new @ ridge(X, y, penalty=lam)

    out = [fit(np.delete(X, i, axis=0), np.delete(y, i))(X[i]) for i in range(n)]
    printed = np.sum((y - out) ** 2) / n
    model = Ridge(alpha=lam, fit_intercept=False)
    assert_allclose(printed, -cross_val_score(model, X, y, cv=LeaveOneOut(), scoring="neg_mean_squared_error").mean())
    assert_allclose(printed, cross_validate(X, y, fit=fit, n_folds=n, rng=0).mean())


@pytest.mark.solution("3.1", printed="8a9a2144")
@pytest.mark.parametrize("copies", [1, 4])
def test_one_example_seen_many_times(copies):
    def joint(theta):
        return stats.norm(theta).pdf(3) ** copies * stats.norm.pdf(theta)

    mean = quad(lambda t: t * joint(t), -8, 10)[0] / quad(joint, -8, 10)[0]  # a Gaussian's mean is its mode
    assert_allclose(3 * copies / (copies + 1), mean)


@pytest.mark.solution("3.2", printed="cc62fb8e")
def test_ridge_is_least_squares_on_made_up_examples():
    enlarged = np.linalg.lstsq(np.vstack([X, np.sqrt(lam) * np.eye(d)]), np.r_[y, np.zeros(d)])[0]
    assert_allclose(enlarged, argmin(objective, np.zeros(d)), atol=1e-6)


@pytest.mark.solution("3.3", printed="c9626715")
def test_a_repeated_feature_halves_the_penalty():
    z = X[:, 0]
    total = z @ y / (z @ z + lam / 2)
    assert_allclose([total / 2] * 2, argmin(lambda t: objective(t, np.c_[z, z]), [1.0, -1.0]), atol=1e-6)
    assert abs(z @ y / (z @ z + lam)) < abs(total)


@pytest.mark.solution("3.4", printed="c05c67a8")
def test_the_length_falls_though_single_weights_grow_and_the_limit_is_the_shortest_fit():
    x, targets = cubic_example()
    path = np.array([ridge(polynomial_features(x, degree=7), targets, penalty=p) for p in np.geomspace(1e-7, 1e3, 60)])
    assert np.all(np.diff(np.linalg.norm(path, axis=1)) < 0)
    assert np.any(np.diff(np.abs(path), axis=0) > 0)
    assert np.any(path[0] * path[-1] < 0)
    wide, few = awkward_regression(3, 6)
    assert_allclose(ridge(wide, few, penalty=1e-10), np.linalg.pinv(wide) @ few, atol=1e-8)
    assert_allclose(np.sum(f**2 * (U.T @ y / gamma) ** 2), np.sum(argmin(objective, np.zeros(d)) ** 2), rtol=1e-5)
    left, stretches, right = np.linalg.svd(wide, full_matrices=False)
    limit = sum(u @ few / g * v for g, u, v in zip(stretches, left.T, right, strict=True))
    assert_allclose(limit, wide.T @ inv(wide @ wide.T) @ few)  # the exact fit that is orthogonal to every w


@pytest.mark.solution("3.5", printed="41437935")
def test_the_best_penalty_for_one_weight():
    g, s, penalty, theta = sp.symbols("gamma sigma lambda theta", positive=True)
    noise = sp.Symbol("e", real=True)
    estimate = g * (g * theta + s * noise) / (g**2 + penalty)
    density = sp.exp(-(noise**2) / 2) / sp.sqrt(2 * sp.pi)
    terms = sp.Poly((estimate - theta) ** 2, noise).terms()  # SymPy is much faster one power at a time
    error = sum(factor * sp.integrate(noise**k * density, (noise, -sp.oo, sp.oo)) for (k,), factor in terms)
    assert sp.simplify(error - (penalty**2 * theta**2 + s**2 * g**2) / (g**2 + penalty) ** 2) == 0
    assert sp.simplify(error.diff(penalty) - 2 * g**2 * (penalty * theta**2 - s**2) / (g**2 + penalty) ** 3) == 0
