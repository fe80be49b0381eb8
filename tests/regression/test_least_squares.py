import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from ml_lab.core import RankDeficiencyWarning, polynomial_features
from ml_lab.datasets import cubic_example, load_nist
from ml_lab.regression import fit_least_squares, lasso, least_squares, log_likelihood, noise_variance, ridge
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


# NIST certifies these too, as the standard deviations of the estimates.
CERTIFIED_ERRORS = {
    "norris": "0.232818234301152 0.429796848199937e-3",
    "longley": "890420.383607373 84.9149257747669 0.334910077722432e-1 0.488399681651699 0.214274163161675 "
    "0.226073200069370 455.478499142212",
    "filip": "298.084530995537 559.779865474950 466.477572127796 227.204274477751 71.6478660875927 15.2897178747400 "
    "2.23691159816033 0.221624321934227 0.142363763154724e-1 0.535617408889821e-3 0.896632837373868e-5",
}


@pytest.mark.parametrize(("name", "digits"), [("norris", 11), ("longley", 10), ("filip", 6)])
def test_the_standard_errors_match_nists_certified_values(name, digits):
    problem = load_nist(name)
    fit = fit_least_squares(problem.X, problem.y)
    assert_allclose(fit.weights, problem.certified_weights, rtol=10.0**-digits)
    assert_allclose(fit.weights_se, np.array(CERTIFIED_ERRORS[name].split(), dtype=float), rtol=10.0**-digits)


@pytest.mark.parametrize("n", [9, 5000])
def test_the_standard_errors_follow_the_units_of_the_columns(n):
    X, y = awkward_regression(n)
    units = np.array([1e-8, 1, 1e8, 1e-200])
    fit = fit_least_squares(X * units, y)
    variance = np.linalg.lstsq(X, y)[1][0] / (n - 4)
    assert_allclose(fit.residual_sd**2, variance)
    assert_allclose(fit.weights_se * units, np.sqrt(variance * np.diag(np.linalg.inv(X.T @ X))))
    assert_allclose(fit.predict(X * units), X @ np.linalg.lstsq(X, y)[0])


@pytest.mark.parametrize("name", [name for name in DEFICIENT if name != "more features than examples"])
def test_with_dependent_columns_the_standard_errors_describe_the_shortest_fit(name):
    design = DEFICIENT[name]
    with pytest.warns(RankDeficiencyWarning):
        fit = fit_least_squares(design, y)
    inverse = np.linalg.pinv(design, rtol=1e-12)
    variance = np.sum((y - design @ inverse @ y) ** 2) / (9 - np.linalg.matrix_rank(design))
    assert_allclose(fit.weights, inverse @ y, atol=1e-10)
    assert_allclose(fit.weights_se, np.sqrt(variance) * np.linalg.norm(inverse, axis=1), atol=1e-10)


def test_there_are_no_standard_errors_without_a_spare_example():
    with pytest.raises(ValueError, match="more rows than its rank, 4"):
        fit_least_squares(X[:4], y[:4])
