from functools import partial

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ml_lab.regression import fit_standardised, least_squares, ridge
from tests.helpers.support import awkward_regression

X, y = awkward_regression()
X_NEW = awkward_regression(3, seed=1)[0]
SOLVE = partial(ridge, penalty=2.5)
EXPECTED = make_pipeline(StandardScaler(), Ridge(2.5)).fit(X, y).predict(X_NEW)


@given(exponent=st.integers(-50, 50), origin=st.floats(-1e4, 1e4))
def test_it_predicts_as_scikit_learns_pipeline_does_in_any_units_and_from_any_origin(exponent, origin):
    units = np.array([10.0**exponent, -2, 1, 1])
    assert_allclose(fit_standardised((X + origin) * units, y, solve=SOLVE).predict((X_NEW + origin) * units), EXPECTED)


def test_with_least_squares_it_is_the_fit_with_a_column_of_ones():
    fit = fit_standardised(X, y, solve=least_squares)
    assert_allclose([fit.bias, *fit.weights], np.linalg.lstsq(np.c_[np.ones(9), X], y)[0])


def test_a_constant_column_gets_no_weight_even_if_its_mean_is_rounded():
    fit = fit_standardised(np.c_[X, np.full(9, 0.1)], y, solve=SOLVE)
    assert fit.weights[-1] == 0
    assert_allclose(fit.predict(np.c_[X_NEW, [5, 6, 7]]), EXPECTED)


def test_one_example_predicts_its_own_target_everywhere():
    assert_allclose(fit_standardised(X[:1], y[:1], solve=SOLVE).predict(X_NEW), y[0])
