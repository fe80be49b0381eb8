"""Chapter 17: each equation and worked solution as printed, against another route."""

import numpy as np
import pytest
import sympy as sp
from numpy.linalg import inv
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad
from scipy.special import gamma

from ml_lab.core import Gaussian
from ml_lab.datasets import load_co2
from ml_lab.regression import RBF, Matern12, Periodic, RationalQuadratic, fit_gp, gp_posterior, gp_prior, posterior
from tests.helpers.support import awkward_regression, numerical_gradient

X, y = awkward_regression(7, 3)
n, d = X.shape
sigma, tau, ell = 0.7, 0.4, 1.6
POINTS = np.array([[-0.4], [0.1], [1.3]])


@pytest.mark.equation("17.1", printed="552f66d8")
def test_random_weights_give_the_inner_product_of_the_features():
    weights = np.random.default_rng(0).normal(0, tau, (300_000, d))
    values = weights @ X.T
    assert_allclose(values.T @ values / 300_000, X @ (weights.T @ weights / 300_000) @ X.T)
    assert_allclose(np.cov(values.T), tau**2 * X @ X.T, atol=0.02, rtol=0.01)


@pytest.mark.equation("17.2", printed="b899c8e0")
def test_bumps_everywhere_give_the_rbf_kernel():
    a, b = -0.4, 1.3
    area = quad(lambda c: np.exp(-((a - c) ** 2) / ell**2) * np.exp(-((b - c) ** 2) / ell**2), -np.inf, np.inf)[0]
    printed = np.exp(-((a - b) ** 2) / (2 * ell**2))
    assert_allclose([np.sqrt(2 / np.pi) / ell * area, RBF(length_scale=ell)([[a]], [[b]])[0, 0]], printed)


def test_the_table_of_kernels():
    r, T, a = np.abs(POINTS - POINTS.T), 0.9, 2.5
    assert_allclose(Matern12(length_scale=ell)(POINTS), np.exp(-r / ell))
    assert_allclose(Periodic(length_scale=ell, period=T)(POINTS), np.exp(-2 * np.sin(np.pi * r / T) ** 2 / ell**2))
    assert_allclose(RationalQuadratic(length_scale=ell, shape=a)(POINTS), (1 + r**2 / (2 * a * ell**2)) ** -a)


@pytest.mark.equation("17.3", printed="52ac136e")
def test_sums_and_products_of_independent_functions():
    first, second = 0.5 * RBF(length_scale=ell), 1.5 * Periodic(length_scale=0.8, period=2)
    f1, f2 = (gp_prior(POINTS, kernel=kernel).sample(400_000, rng=k) for k, kernel in enumerate([first, second]))
    assert_allclose(np.cov((f1 + f2).T), first(POINTS) + second(POINTS), atol=0.015)
    assert_allclose(np.cov((f1 * f2).T), first(POINTS) * second(POINTS), atol=0.015)


@pytest.mark.equation("17.4", printed="9028f729")
def test_the_posterior_is_the_joint_density_normalised():
    kernel, new = 2.5 * RBF(length_scale=ell), X[:1] + 0.6
    C, k = kernel(X) + sigma**2 * np.eye(n), kernel(X, new)[:, 0]
    joint = stats.multivariate_normal(np.zeros(n + 1), kernel(np.vstack([X, new])) + np.diag([sigma**2] * n + [0]))
    values = np.linspace(-15, 15, 3001)
    density = joint.pdf([[*y, value] for value in values])
    mean = np.average(values, weights=density)
    assert_allclose(k @ inv(C) @ y, mean)
    assert_allclose(kernel(new)[0, 0] - k @ inv(C) @ k, np.average((values - mean) ** 2, weights=density))


@pytest.mark.equation("17.5", printed="288e047b")
@pytest.mark.parametrize("rows", [n, 2])
def test_the_two_views_agree(rows):
    A, b = X[:rows], y[:rows]
    C = tau**2 * A @ A.T + sigma**2 * np.eye(rows)
    weights = posterior(A, b, prior=Gaussian.isotropic(d, var=tau**2), noise_var=sigma**2)
    assert_allclose(tau**2 * A.T @ inv(C) @ b, weights.mean)
    assert_allclose(tau**2 * np.eye(d) - tau**4 * A.T @ inv(C) @ A, weights.cov)


@pytest.mark.equation("17.6", printed="00e03207")
def test_the_gradient_of_the_log_evidence():
    def covariance(log_ell, noise_var):
        return 2.5 * RBF(length_scale=np.exp(log_ell))(X) + noise_var * np.eye(n)

    psi = np.array([np.log(ell), sigma**2])
    C = covariance(*psi)
    alpha = inv(C) @ y
    C_bar = (np.outer(alpha, alpha) - inv(C)) / 2
    r2 = np.sum((X[:, None] - X) ** 2, axis=2)
    printed = [np.sum(C_bar * change) for change in (covariance(psi[0], 0) * r2 / ell**2, np.eye(n))]
    slopes = numerical_gradient(lambda psi: stats.multivariate_normal(np.zeros(n), covariance(*psi)).logpdf(y), psi)
    assert_allclose(printed, slopes, rtol=1e-6)


@pytest.mark.parametrize("origin", [1972, 1977])
def test_the_forecasts_from_the_1970s_level_off_while_the_record_climbs(origin):
    co2 = load_co2()
    kernel = (
        50**2 * RBF(length_scale=50)
        + 2**2 * RBF(length_scale=100) * Periodic(length_scale=1, period=1)
        + 0.5**2 * RationalQuadratic(length_scale=1, shape=1)
        + 0.1**2 * RBF(length_scale=0.1)
    )
    past = co2.year < origin
    targets = co2.ppm - co2.ppm[past].mean()
    fit = fit_gp(co2.year[past, None], targets[past], kernel=kernel, noise_var=0.01, fixed=["period"])
    early, late = np.diff(fit.predictive(origin + np.array([[0], [5], [10]])).mean)
    real = np.diff(np.interp([origin + 5, origin + 10], co2.year, co2.ppm))[0]
    assert 0 < late < early < real


@pytest.mark.solution("17.1", printed="20d0aa96")
def test_one_observation():
    half = np.sqrt(2 * np.log(2))
    forecast = gp_posterior([[0]], [3], kernel=RBF(length_scale=1), noise_var=0.5).predictive([[0], [half]])
    assert round(half, 2) == 1.18
    assert_allclose([forecast.mean, forecast.epistemic_var], [[2, 1], [1 / 3, 5 / 6]])
    assert_allclose((5 / 6 - 1 / 3) / (1 - 1 / 3), 3 / 4)
    k = np.exp(-(np.array([0, half]) ** 2) / 2)
    assert_allclose([2 * k, 1 - 2 / 3 * k**2], [forecast.mean, forecast.epistemic_var])


@pytest.mark.solution("17.2", printed="e58dd5ed")
def test_the_box_is_no_kernel():
    def box(X, Z):
        return np.abs(X - Z.T) <= 1

    inputs, v = np.array([[0], [1], [2]]), np.array([1, -1, 1])
    assert v @ box(inputs, inputs) @ v == -1
    with pytest.raises(ValueError, match="positive semi-definite"):
        gp_prior(inputs, kernel=box)


@pytest.mark.solution("17.3", printed="75d4ed26")
def test_the_variance_of_a_difference_quotient():
    h, scale = sp.symbols("h ell", positive=True)
    assert sp.limit((2 - 2 * sp.exp(-(h**2) / (2 * scale**2))) / h**2, h, 0) == 1 / scale**2
    assert sp.limit((2 - 2 * sp.exp(-h / scale)) / h**2 / (2 / (h * scale)), h, 0) == 1


@pytest.mark.solution("17.4", printed="c456c9a3")
def test_the_rational_quadratic_is_a_gamma_mixture():
    a, r = 2.5, 1.3
    average = quad(lambda u: stats.gamma.pdf(u, a, scale=1 / (a * ell**2)) * np.exp(-u * r**2 / 2), 0, np.inf)[0]
    assert_allclose(average, (1 + r**2 / (2 * a * ell**2)) ** -a)
    assert_allclose(RationalQuadratic(length_scale=ell, shape=1e9)(POINTS), RBF(length_scale=ell)(POINTS))
    b = a * ell**2
    first_line = b**a / gamma(a) * quad(lambda u: u ** (a - 1) * np.exp(-(b + r**2 / 2) * u), 0, np.inf)[0]
    assert_allclose([first_line, (b / (b + r**2 / 2)) ** a], average)


@pytest.mark.solution("17.5", printed="adae0da6")
def test_the_matern_process_remembers_only_its_last_value():
    forecast = gp_posterior(POINTS, y[:3], kernel=Matern12(length_scale=ell), noise_var=1e-12).predictive([[2]])
    rho = np.exp(-(2 - 1.3) / ell)
    assert_allclose([forecast.mean[0], forecast.epistemic_var[0]], [rho * y[2], 1 - rho**2])
