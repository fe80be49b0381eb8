"""Chapter 4: each equation and worked solution as printed, against another route."""

from itertools import pairwise

import numpy as np
import pytest
import sympy as sp
from numpy.linalg import inv
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad
from scipy.optimize import minimize, minimize_scalar

from ml_lab.datasets import load_diabetes
from ml_lab.inference import grid_posterior
from ml_lab.regression import lasso, lasso_path
from tests.helpers.support import awkward_regression, numerical_gradient

X, y = awkward_regression()
n, d = X.shape
sigma, s = 0.7, 0.15
lam = 2 * sigma**2 / s


def soft(u, t):
    return np.sign(u) * max(abs(u) - t, 0)


def objective(theta, X=X, y=y, lam=lam):
    return np.sum((y - X @ theta) ** 2) + lam * np.abs(theta).sum()


def minimum(X=X, y=y, lam=lam):
    """Write θ as a difference of two non-negative vectors, which makes the objective smooth."""
    both = np.hstack([X, -X])
    parts = minimize(
        lambda p: np.sum((y - both @ p) ** 2) + lam * p.sum(),
        np.zeros(both.shape[1]),
        jac="3-point",
        bounds=[(0, None)] * both.shape[1],
        options={"ftol": 0, "gtol": 1e-9},
    ).x
    return np.subtract(*np.split(parts, 2))


def line_minimum(function):
    return minimize_scalar(function, bounds=(-20, 20), options={"xatol": 1e-10}).x


def posterior_integral(function, target, lower=-30, upper=30):
    def joint(theta):
        return np.exp(-((target - theta) ** 2) / 2 - abs(theta))

    return quad(lambda t: function(t) * joint(t), lower, upper, points=[0])[0] / quad(joint, -30, 30, points=[0])[0]


@pytest.mark.equation("4.1", printed="f1654fb5")
def test_the_laplace_density_has_area_one_and_variance_two_s_squared():
    theta, scale = sp.Symbol("theta", real=True), sp.Symbol("s", positive=True)
    printed = sp.exp(-abs(theta) / scale) / (2 * scale)
    moments = [
        sum(sp.integrate(theta**k * printed, (theta, *half)) for half in [(-sp.oo, 0), (0, sp.oo)]) for k in range(3)
    ]
    assert moments == [1, 0, 2 * scale**2]
    assert_allclose(float(printed.subs({theta: -0.4, scale: s})), stats.laplace(0, s).pdf(-0.4))


@pytest.mark.equation("4.2", printed="06ba7a00")
def test_both_lines_are_the_log_posterior_up_to_constants():
    points = np.random.default_rng(0).normal(size=(6, d))
    log_joint = np.array(
        [stats.norm.logpdf(y, X @ t, sigma).sum() + stats.laplace.logpdf(t, 0, s).sum() for t in points]
    )
    first_line = [-np.sum((y - X @ t) ** 2) / (2 * sigma**2) - np.abs(t).sum() / s for t in points]
    assert_allclose(np.diff(first_line), np.diff(log_joint))
    assert_allclose(np.diff([objective(t) for t in points]), -2 * sigma**2 * np.diff(log_joint))
    assert_allclose(lasso(X, y, penalty=lam), minimum(), atol=1e-6)


@pytest.mark.equation("4.3", printed="a14f7a97")
@pytest.mark.parametrize("theta", [-1.5, 0.0, 0.75])
def test_the_slopes_of_the_lines_that_stay_under_the_absolute_value(theta):
    others = np.arange(-40, 41) / 8
    for g in np.arange(-12, 13) / 8:
        printed = g == np.sign(theta) if theta != 0 else -1 <= g <= 1
        assert printed == np.all(abs(theta) + g * (others - theta) <= np.abs(others))


@pytest.mark.equation("4.4", printed="a6fe24a6")
@pytest.mark.parametrize("stretch", [-2, -0.01, 0.01, 2])
def test_one_feature_is_soft_thresholded(stretch):
    z, targets = X[:, 0], stretch * y
    printed = soft(z @ targets, lam / 2) / (z @ z)
    assert (printed == 0) == (abs(stretch) < 1)
    assert_allclose(printed, line_minimum(lambda t: np.sum((targets - z * t) ** 2) + lam * abs(t)), atol=1e-6)


@pytest.mark.equation("4.5", printed="687cbbe9")
def test_the_pulls_at_the_minimum():
    theta = minimum()
    pull, active = 2 * X.T @ (y - X @ theta), np.abs(theta) > 1e-7
    assert_allclose(pull, -numerical_gradient(lambda t: objective(t, lam=0), theta), atol=1e-6)
    assert 0 < active.sum() < d
    assert_allclose(pull[active], lam * np.sign(theta[active]), atol=1e-4)
    assert np.all(np.abs(pull[~active]) <= lam)
    for step in np.random.default_rng(0).normal(0, 0.2, (100, d)):
        assert objective(theta + step) - objective(theta) >= np.sum((X @ step) ** 2) - 1e-4


@pytest.mark.equation("4.6", printed="7848043e")
@pytest.mark.parametrize("sign", [1, -1])
def test_the_smallest_penalty_that_gives_all_zeros(sign):
    printed = 2 * max(abs(X[:, j] @ (sign * y)) for j in range(d))
    assert_allclose(minimum(X, sign * y, 1.001 * printed), 0, atol=1e-9)
    assert np.abs(minimum(X, sign * y, 0.999 * printed)).max() > 1e-5


@pytest.mark.equation("4.7", printed="22fb0f30")
def test_each_update_is_the_best_for_its_weight_and_the_sweeps_reach_the_minimum():
    theta = np.array([1.0, -2.0, 0.5, 0.8])
    for sweep in range(300):
        for j in range(d):
            r = y - sum(X[:, k] * theta[k] for k in range(d) if k != j)
            theta[j] = soft(X[:, j] @ r, lam / 2) / (X[:, j] @ X[:, j])
            if sweep == 0:
                best = line_minimum(lambda t, j=j: objective(np.where(np.arange(d) == j, t, theta)))
                assert_allclose(theta[j], best, atol=1e-6)
    assert_allclose(theta, minimum(), atol=1e-6)


@pytest.mark.equation("4.8", printed="e660a775")
def test_one_formula_holds_along_each_segment():
    knots = lasso_path(X, y).penalties
    assert len(knots) > d
    for upper, lower in pairwise(knots):
        middle = minimum(lam=(upper + lower) / 2)
        active = np.abs(middle) > 1e-7
        XA, g = X[:, active], np.sign(middle[active])
        for penalty in np.linspace(lower, upper, 4):
            printed = inv(XA.T @ XA) @ (XA.T @ y - penalty / 2 * g)
            assert_allclose(printed, minimum(lam=penalty)[active], atol=1e-5)


def test_the_published_diabetes_path():
    data = load_diabetes()
    centred = data.X - data.X.mean(axis=0)
    path = lasso_path(centred / np.linalg.norm(centred, axis=0), data.y - data.y.mean())
    active = [np.zeros(10)] + [path.at(penalty=(a + b) / 2) != 0 for a, b in pairwise(path.penalties)]
    assert list(np.diff(active, axis=0) @ np.arange(1, 11)) == [3, 9, 4, 7, 2, 10, 5, 8, 6, 1, -7, 7]
    assert path.weights[5, 6] < 0 < path.weights[-1, 6]
    assert_allclose(np.abs(path.weights[-1]).sum(), 3460, atol=0.05)


@pytest.mark.equation("4.9", printed="ed0b94f3")
def test_the_mode_is_zero_and_the_mean_is_not():
    grid = np.arange(-4000, 4001) / 400
    belief = grid_posterior(grid, log_prior=stats.laplace.logpdf, log_likelihood=lambda t: stats.norm.logpdf(0.5, t))
    ratio = np.exp(-((0.5 - grid) ** 2) / 2 - np.abs(grid)) / belief.density
    assert_allclose(ratio, ratio[0])
    assert belief.mode == 0
    assert_allclose([belief.mean, posterior_integral(lambda t: t, 0.5)], 0.241, atol=5e-4)


@pytest.mark.solution("4.1", printed="64900e2e")
@pytest.mark.parametrize("copies", [1, 2, 3])
def test_one_example_seen_many_times(copies):
    def mode(target):
        return line_minimum(lambda t: -copies * stats.norm.logpdf(target, t) - stats.laplace.logpdf(t))

    assert_allclose(3 - 1 / copies, mode(3), atol=1e-6)
    assert (mode(0.5) > 1e-6) == (copies == 3)
    assert_allclose([soft(copies * target, 1) / copies for target in (3, 0.5)], [mode(3), mode(0.5)], atol=1e-6)


@pytest.mark.solution("4.2", printed="a8a5fd77")
def test_a_path_by_hand():
    pair = np.linalg.cholesky([[1, 0.5], [0.5, 1]]).T
    targets = np.linalg.solve(pair.T, [3, 2])
    assert_allclose(lasso_path(pair, targets).penalties, [6, 2, 0])
    for penalty in [0.3, 1.7, 2.5, 5]:
        printed = [3 - penalty / 2, 0] if penalty > 2 else [(8 - penalty) / 3, (2 - penalty) / 3]
        assert_allclose(printed, minimum(pair, targets, penalty), atol=1e-6)
    pulls = 2 * pair.T @ (targets - pair @ minimum(pair, targets, 5))
    assert_allclose(1 + 5 / 2, pulls[1], atol=1e-5)


@pytest.mark.solution("4.3", printed="02b3bd62")
def test_copies_may_share_their_weight_in_any_proportion():
    z = X[:, 0]
    copies, total = np.c_[z, z], soft(z @ y, lam / 2) / (z @ z)
    least = objective(minimum(copies), copies)
    for w in [-0.1, 0, 0.3, 1, 1.1]:
        assert np.isclose(objective(np.array([w, 1 - w]) * total, copies), least) == (0 <= w <= 1)


@pytest.mark.solution("4.4", printed="665abf5a")
def test_a_penalty_that_silences_pure_noise():
    rng = np.random.default_rng(0)
    rows, columns, epsilon = 40, 100, 0.2
    wide = rng.normal(0.3, 1, (rows, columns))
    wide *= np.sqrt(rows) / np.linalg.norm(wide, axis=0)
    printed = 2 * sigma * np.sqrt(2 * rows * np.log(columns / epsilon))
    assert_allclose(columns * np.exp(-(printed**2) / (8 * rows * sigma**2)), epsilon)
    targets = rng.normal(0, sigma, (400, rows))
    assert_allclose(np.std(2 * targets @ wide), 2 * sigma * np.sqrt(rows), rtol=0.02)
    assert 0 < np.mean([lasso(wide, t, penalty=printed).any() for t in targets]) <= epsilon


@pytest.mark.solution("4.5", printed="4f698cf0")
@pytest.mark.parametrize("target", [-1.3, 0.5, 7])
def test_the_mean_averages_the_subgradient(target):
    positive = posterior_integral(np.ones_like, target, lower=0)
    negative = posterior_integral(np.ones_like, target, upper=0)
    mean = posterior_integral(lambda t: t, target)
    assert_allclose(target - positive + negative, mean)
    assert np.isclose(mean, target - 1) == (target == 7)
