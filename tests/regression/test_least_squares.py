import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from ml_lab.core import RankDeficiencyWarning, polynomial_features
from ml_lab.datasets import cubic_example, load_nist
from ml_lab.regression import lasso, least_squares, log_likelihood, noise_variance, ridge
from tests.helpers.support import argmin, awkward_regression

X, y = awkward_regression()
DEFICIENT = {
    "a repeated column": np.c_[X, X[:, 1]],
    "a column in two units": np.c_[X[:, 0] * 1000, X],
    "a sum of columns": np.c_[X[:, 0] + X[:, 2], X],
    "a column of zeros": np.c_[np.zeros(9), X],
    "every category and a constant": np.c_[np.ones(9), np.eye(3)[np.arange(9) % 3]],
    "more features than examples": awkward_regression(9, 14)[0],
    "nothing but zeros": np.zeros((9, 2)),
}


@pytest.mark.parametrize(("name", "digits"), [("norris", 11), ("longley", 10), ("filip", 6), ("wampler1", 8)])
def test_it_matches_the_values_certified_in_nists_statistical_reference_datasets(name, digits):
    problem = load_nist(name)
    assert_allclose(least_squares(problem.X, problem.y), problem.certified_weights, rtol=10.0**-digits)


def test_the_cubic_example():
    x, targets = cubic_example()
    expected = [0.5055083739485933, -1.4849297672148791, -0.14731168768578076, 2.04019620023136]
    assert_allclose(least_squares(polynomial_features(x, degree=3), targets), expected, rtol=1e-12)


@pytest.mark.parametrize("n", [4, 5, 4096, 4097, 10_000])
def test_the_residual_is_orthogonal_to_every_column_however_many_blocks_the_rows_fill(n):
    X, y = awkward_regression(n)
    assert_allclose(X.T @ (y - X @ least_squares(X, y)) / n, 0, atol=1e-12)


@given(st.lists(st.integers(-200, 200), min_size=4, max_size=4))
def test_the_units_of_a_column_change_only_its_weight(exponents):
    units = 10.0 ** np.array(exponents)
    assert_allclose(least_squares(X * units, y) * units, np.linalg.lstsq(X, y)[0], rtol=1e-10)


@pytest.mark.parametrize("name", DEFICIENT)
def test_dependent_columns_give_the_shortest_fit_and_a_warning_with_the_remedy(name):
    design = DEFICIENT[name]
    with pytest.warns(RankDeficiencyWarning, match=f"rank {np.linalg.matrix_rank(design)},.*use ridge"):
        weights = least_squares(design, y)
    assert_allclose(weights, np.linalg.pinv(design, rtol=1e-12) @ y, atol=1e-10)


def test_dependence_is_still_seen_among_many_rows():
    X, y = awkward_regression(50_000)
    with pytest.warns(RankDeficiencyWarning, match="5 columns but rank 4"):
        least_squares(np.c_[X, X @ [0.1, 0.2, 0.3, 0.4]], y)


@pytest.mark.parametrize("fit", [ridge, lasso])
def test_no_penalty_means_least_squares_with_its_warning(fit):
    design = DEFICIENT["a repeated column"]
    with pytest.warns(RankDeficiencyWarning):
        assert_allclose(fit(design, y, penalty=0), np.linalg.pinv(design, rtol=1e-12) @ y)


def test_the_log_likelihood_is_scipys():
    weights = np.array([0.3, -0.2, 0.1, 0.4])
    assert_allclose(log_likelihood(X, y, weights=weights, noise_var=0.49), stats.norm(X @ weights, 0.7).logpdf(y).sum())


def test_the_noise_variance_maximises_the_likelihood():
    weights = np.array([0.3, -0.2, 0.1, 0.4])
    log_sd = argmin(lambda log_sd: -stats.norm.logpdf(y, X @ weights, np.exp(log_sd)).sum(), 0.0)
    assert_allclose(noise_variance(X, y, weights=weights), np.exp(2 * log_sd), rtol=1e-6)
