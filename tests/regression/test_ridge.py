import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from ml_lab.core._linalg import safe_to_square
from ml_lab.regression import ridge, ridge_sampling_distribution, shrinkage_factors
from tests.helpers.support import awkward_regression
from tests.regression.exact import exact_ridge

X, y = awkward_regression()
DESIGNS = {
    "tall": (X, y),
    "square": awkward_regression(4, 4),
    "wide": awkward_regression(3, 7),
    "a repeated column": (np.c_[X, X[:, 0]], y),
    "a repeated example": (X[[0, 0, 1]], y[:3]),
    "uneven columns": (X * [1e-3, 1, 1e3, 10], y),
    "wide with uneven columns": (X[:3] * [1e-6, 1, 1e6, 10], y[:3]),
}


@pytest.mark.parametrize("penalty", [1e-40, 1e-12, 0.7, 1e12, 1e40])
@pytest.mark.parametrize("name", DESIGNS)
def test_every_weight_is_accurate_for_tiny_and_huge_penalties(name, penalty):
    assert_allclose(ridge(*DESIGNS[name], penalty=penalty), exact_ridge(*DESIGNS[name], penalty), rtol=1e-8)


@given(n=st.integers(1, 8), d=st.integers(1, 8), penalty=st.floats(0.01, 100))
def test_it_agrees_with_scikit_learn_for_any_shape(n, d, penalty):
    X, y = awkward_regression(n, d)
    assert_allclose(ridge(X, y, penalty=penalty), Ridge(penalty, fit_intercept=False).fit(X, y).coef_, atol=1e-10)


def test_a_design_of_zeros_gives_weights_of_zero():
    assert_array_equal(ridge(np.zeros((9, 2)), y, penalty=1), [0, 0])
    assert not ridge_sampling_distribution(np.zeros((9, 2)), true_weights=[1, 2], noise_var=1, penalty=1).cov.any()


@pytest.mark.parametrize("name", ["tall", "wide"])
def test_the_shrinkage_factors_are_the_eigenvalues_of_the_hat_matrix(name):
    X, _ = DESIGNS[name]
    hat = X @ np.linalg.solve(X.T @ X + 0.7 * np.eye(X.shape[1]), X.T)
    assert_allclose(shrinkage_factors(X, penalty=0.7), np.linalg.eigvalsh(hat)[::-1][: min(X.shape)])


@pytest.mark.parametrize("penalty", [1e-30, 0.7])
@pytest.mark.parametrize("name", ["tall", "wide", "a repeated column"])
def test_the_sampling_distribution_is_that_of_a_linear_map_of_the_targets(name, penalty):
    X, _ = DESIGNS[name]
    truth = np.linspace(-1, 2, X.shape[1])
    linear_map = np.column_stack([exact_ridge(X, unit, penalty) for unit in np.eye(len(X))])
    spread = ridge_sampling_distribution(X, true_weights=truth, noise_var=0.3, penalty=penalty)
    assert_allclose(spread.mean, linear_map @ X @ truth, atol=1e-10)
    assert_allclose(spread.cov, 0.3 * linear_map @ linear_map.T, atol=1e-10)


@pytest.mark.parametrize("name", ["tall", "a repeated column"])
@pytest.mark.parametrize(("ratio", "as_written"), [(1, True), (890, True), (910, False), (1e8, False)])
def test_the_equation_is_solved_as_written_only_where_that_keeps_twelve_digits(name, ratio, as_written):
    X, y = DESIGNS[name]
    penalty = float(np.sum(X**2)) / ratio
    assert safe_to_square(X, y, penalty) == as_written
    expected = exact_ridge(X, y, penalty)
    assert_allclose(ridge(X, y, penalty=penalty), expected, rtol=0, atol=1e-12 * np.abs(expected).max())


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-150, 1e-200), (3e153, 1e150), (1e-20, 1e-300)])
def test_units_in_which_the_products_overflow_or_underflow_make_no_difference(x_unit, y_unit):
    weights = ridge(X * x_unit, y * y_unit, penalty=7 * x_unit**2)
    assert_allclose(weights * x_unit / y_unit, ridge(X, y, penalty=7), rtol=1e-10)
