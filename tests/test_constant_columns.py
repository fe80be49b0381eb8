"""No fit takes the rounding error in a constant column for a feature."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ml_lab import classification, nn, regression
from ml_lab.core import RankDeficiencyWarning, with_constant

rng = np.random.default_rng(0)
X = rng.normal(1, 2, size=(80, 2))
y = X @ [1, -2] + rng.normal(0, 2, 80)
labels = y > -1
SHARES = rng.dirichlet(np.ones(5), 80)
TOTALS = {
    "shares": SHARES.sum(axis=1),
    "in small units": -1e-8 * SHARES.sum(axis=1),
    "in large units": 1e8 * SHARES.sum(axis=1),
    "in float32": SHARES.astype(np.float32).sum(axis=1).astype(float),
    "after cancellation": (0.1 + X[:, 0]) - X[:, 0],
}


def least_squares(X):
    weights = regression.least_squares(with_constant(X), y)
    return lambda Z: with_constant(Z) @ weights


def standardised(X, solve):
    return regression.fit_standardised(X, y, solve=solve).predict


def gaussian(X, **options):
    return classification.fit_gaussian_classifier(X, labels, **options).predict_proba


FITS = {
    "least squares": least_squares,
    "ridge": partial(standardised, solve=partial(regression.ridge, penalty=1)),
    "lasso": partial(standardised, solve=partial(regression.lasso, penalty=1)),
    "logistic": lambda X: classification.fit_logistic(X, labels).predict_proba,
    "naive Bayes": gaussian,
    "linear discriminant": partial(gaussian, covariance="full", shared=True),
    "quadratic discriminant": partial(gaussian, covariance="full"),
    "mixture": lambda X: classification.fit_mixture(X, n_components=2, rng=0, n_starts=1).responsibilities,
}


@pytest.mark.filterwarnings("ignore:X has .* rank")
@pytest.mark.parametrize("total", TOTALS)
@pytest.mark.parametrize("method", FITS)
def test_the_predictions_are_those_without_the_column(method, total):
    column = TOTALS[total]
    assert np.ptp(column) > 0
    with pytest.warns(RankDeficiencyWarning, match="vary only by rounding error"):
        predict = FITS[method](np.c_[X, column])
    assert_allclose(predict(np.c_[X, 0.999999 * column]), FITS[method](X)(X), atol=1e-5)


def test_a_network_gives_the_column_no_weight():
    with pytest.warns(RankDeficiencyWarning, match=r"column\(s\) \[2\]"):
        fit = nn.fit_mlp_regressor(np.c_[X, TOTALS["shares"]], y, n_epochs=2, rng=0)
    assert not fit.network.layers[0].weights[2].any()


@pytest.mark.parametrize("column", [1e12 + X[:, 1], 1e-30 * X[:, 1], 1e7 + np.sign(X[:, 1])])
def test_real_variation_is_kept_however_small_or_far_from_zero(column):
    fit = regression.fit_standardised(np.c_[X[:, 0], column], y, solve=regression.least_squares)
    varying = (column - column[0]) / np.ptp(column)
    expected = np.linalg.lstsq(np.c_[np.ones(80), X[:, 0], varying], y)[0]
    assert_allclose(fit.weights * [1, np.ptp(column)], expected[1:], rtol=1e-6)


def test_rounding_error_within_a_class_is_not_its_variance():
    classes = np.arange(80) % 3
    level = 1e6 + (classes == 2)  # classes 0 and 1 share a value, which only class 0 has with rounding error
    noisy = level * np.where(classes == 0, TOTALS["shares"], 1)
    exact, fit = (classification.fit_gaussian_classifier(np.c_[X, column], classes) for column in (level, noisy))
    assert_allclose(fit.predict_proba(np.c_[X, noisy]), exact.predict_proba(np.c_[X, level]), atol=1e-6)
