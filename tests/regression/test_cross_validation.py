import numpy as np
import pytest
from numpy.testing import assert_allclose

from ml_lab.regression import cross_validate, ridge
from tests.helpers.support import awkward_regression

X, y = awkward_regression()


def fit_ridge(X, y):
    return lambda X_new: X_new @ ridge(X, y, penalty=0.7)


def folds(n_folds, rng):
    """Return the (training, held-out) examples of each fold, by number."""
    seen = []

    def fit(train, _):
        def predict(test):
            seen.append((train[:, 0].tolist(), test[:, 0].tolist()))
            return test[:, 0]

        return predict

    cross_validate(np.arange(9)[:, None], y, fit=fit, n_folds=n_folds, rng=rng)
    return seen


def test_leaving_one_out_matches_the_hat_matrix_shortcut():
    hat = X @ np.linalg.solve(X.T @ X + 0.7 * np.eye(4), X.T)
    assert_allclose(cross_validate(X, y, fit=fit_ridge, n_folds=9, rng=0), ((y - hat @ y) / (1 - np.diag(hat))) ** 2)


def test_each_example_is_held_out_once_in_folds_of_nearly_equal_size():
    seen = folds(4, rng=0)
    assert sorted(len(test) for _, test in seen) == [2, 2, 2, 3]
    assert sorted(example for _, test in seen for example in test) == list(range(9))
    assert all(sorted(train + test) == list(range(9)) for train, test in seen)


def test_the_seed_decides_the_folds():
    assert folds(3, rng=0) == folds(3, rng=0) != folds(3, rng=1)


@pytest.mark.parametrize("n_folds", [1, 10])
def test_folds_number_from_two_to_n(n_folds):
    with pytest.raises(ValueError, match=f"n_folds must be .* but is {n_folds}"):
        cross_validate(X, y, fit=fit_ridge, n_folds=n_folds, rng=0)


@pytest.mark.parametrize("fit", [lambda X, y: ridge(X, y, penalty=1), lambda X, y: lambda X_new: X_new])
def test_a_fit_that_returns_the_wrong_thing_is_named(fit):
    with pytest.raises(ValueError, match=r"^fit\(X, y\)"):
        cross_validate(X, y, fit=fit, n_folds=3, rng=0)
