import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ml_lab.core import ConvergenceWarning, gradient_descent
from tests.helpers.support import awkward_regression

X, y = awkward_regression()
BEST = np.linalg.lstsq(X, y)[0]
LIMIT = 1 / np.linalg.norm(X, 2) ** 2  # any longer step diverges


def gradient(weights):
    return 2 * X.T @ (X @ weights - y)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_it_finds_the_minimum_whatever_the_units_of_the_objective(unit):
    descent = gradient_descent(lambda w: unit * gradient(w), np.zeros(4), step_size=0.9 * LIMIT / unit)
    assert descent.converged
    assert_allclose(descent.weights, BEST, atol=1e-5)


def test_each_step_multiplies_the_error_by_the_same_matrix_until_the_steps_run_out():
    with pytest.warns(ConvergenceWarning, match="after 5 steps. Raise max_steps"):
        descent = gradient_descent(gradient, np.zeros(4), step_size=LIMIT / 2, max_steps=5)
    contraction = np.eye(4) - LIMIT * X.T @ X
    assert (descent.n_steps, descent.converged) == (5, False)
    assert_allclose(descent.path, [BEST - np.linalg.matrix_power(contraction, k) @ BEST for k in range(6)])


def test_divergence_stops_with_a_finite_path_and_names_the_remedy():
    with pytest.warns(ConvergenceWarning, match="Lower step_size"):
        descent = gradient_descent(gradient, np.zeros(4), step_size=3 * LIMIT)
    assert not descent.converged
    assert np.isfinite(descent.path).all()


def test_a_gradient_that_turns_to_nan_has_not_converged():
    with pytest.warns(ConvergenceWarning):
        assert not gradient_descent(np.sqrt, [1], step_size=2).converged


def test_a_start_at_the_minimum_takes_no_step():
    descent = gradient_descent(lambda w: 2 * w, [0, 0], step_size=0.1)
    assert (descent.n_steps, descent.converged) == (0, True)


def test_a_gradient_that_overwrites_its_argument_does_not_spoil_the_path():
    descent = gradient_descent(lambda w: np.multiply(w, 2, out=w), [8], step_size=0.25)
    assert_array_equal(descent.path[:3, 0], [8, 4, 2])
