import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from scipy.special import log_softmax

from ml_lab import datasets
from ml_lab.classification import LogisticModel, fit_logistic, fit_logistic_gradient_descent, fit_logistic_sgd
from ml_lab.core import ConvergenceWarning, RankDeficiencyWarning, SeparationWarning
from tests.helpers.support import numerical_gradient, their_logistic

sgd = partial(fit_logistic_sgd, rng=0)


def overlapping(n_classes=2, n=150, seed=0):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, 3)) + 0.5 * rng.normal(size=(n, 1)) + 0.4) * [0.7, 1.0, 1.5]
    return X, np.argmax(0.6 * X @ rng.normal(size=(3, n_classes)) + rng.gumbel(size=(n, n_classes)), axis=1)


def test_challenger_matches_the_textbook_binary_fit():
    flights = datasets.load_challenger()
    fit = fit_logistic(flights.temperature_f[:, None], flights.n_damaged > 0)
    assert type(fit.bias) is type(fit.bias_se) is float
    assert_allclose([fit.bias, *fit.weights], [15.0429, -0.2322], atol=5e-5)
    assert_allclose([fit.bias_se, *fit.weights_se], [7.3786, 0.1082], atol=5e-5)
    assert_allclose([-2 * fit.log_likelihood, fit.objectives[-1]], 20.315, atol=5e-4)


def test_challenger_matches_dalal_fowlkes_and_hoadley_1989():
    flights = datasets.load_challenger()
    fit = fit_logistic(
        np.repeat(flights.temperature_f, 6)[:, None], (np.arange(6) < flights.n_damaged[:, None]).ravel()
    )
    assert_allclose([fit.bias, *fit.weights], [5.08498, -0.1156], atol=5e-6)
    assert_allclose([fit.bias_se, *fit.weights_se], [3.05247, 0.04702], atol=2e-5)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("penalty", [0, 0.3, 40])
def test_newton_agrees_with_scikit_learn(n_classes, penalty):
    X, y = overlapping(n_classes)
    fit = fit_logistic(X, y, penalty=penalty)
    theirs = their_logistic(penalty=penalty, solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert_allclose(fit.weights, theirs.coef_.T.squeeze(), atol=1e-8)
    assert_allclose(fit.bias, theirs.intercept_.squeeze(), atol=1e-8)
    assert_allclose(fit.predict_proba(X), theirs.predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("penalty", [0, 2.5])
def test_softmax_standard_errors_come_from_the_curvature(penalty):
    X, y = overlapping(3)
    fit = fit_logistic(X, y, penalty=penalty)

    def loss(flat):
        theta = flat.reshape(4, 3)
        return penalty / 2 * np.sum(theta[1:] ** 2) - log_softmax(theta[0] + X @ theta[1:], axis=1)[range(150), y].sum()

    point = np.vstack([fit.bias, fit.weights]).ravel()
    hessian = numerical_gradient(partial(numerical_gradient, loss, step=1e-3), point, step=1e-3)
    centring = np.kron(np.eye(4), np.eye(3) - 1 / 3)
    expected = np.sqrt(np.diag(np.linalg.pinv(centring @ hessian @ centring, rcond=1e-8)))
    assert_allclose(np.vstack([fit.bias_se, fit.weights_se]).ravel(), expected, rtol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("method", "error"), [(fit_logistic, 0), (fit_logistic_gradient_descent, 1e-6), (sgd, 0.02)])
def test_every_method_finds_the_same_minimum_and_records_its_way(n_classes, method, error):
    X, y = overlapping(n_classes)
    fit, exact = method(X, y, penalty=3), fit_logistic(X, y, penalty=3)
    assert fit.converged
    for name in ("weights", "bias", "weights_se"):
        assert_allclose(getattr(fit, name), getattr(exact, name), atol=error)
    assert len(fit.weights_path) == len(fit.bias_path) == fit.n_steps + 1
    early = LogisticModel(fit.weights_path[1], fit.bias_path[1])
    assert_allclose(
        fit.objectives[1], 3 * np.sum(early.weights**2) - 2 * early.predict_log_proba(X)[range(150), y].sum()
    )
    assert method is sgd or np.all(np.diff(fit.objectives) < 1e-9)


def test_the_step_size_multiplies_the_gradient_of_the_mean_loss():
    X, y = overlapping()
    with pytest.warns(ConvergenceWarning, match="max_steps"):
        fit = fit_logistic_gradient_descent(X, y, step_size=0.3, max_steps=1)
    assert_allclose(fit.weights, -0.3 * X.T @ (0.5 - y) / len(y))


@pytest.mark.parametrize("method", [fit_logistic_gradient_descent, sgd])
def test_a_diverging_descent_says_so_and_stays_finite(method):
    with pytest.warns(ConvergenceWarning, match="Lower step_size"):
        assert np.isfinite(method(*overlapping(), penalty=10, step_size=1e4).weights).all()


def test_newton_says_when_its_steps_run_out():
    with pytest.warns(ConvergenceWarning, match="max_steps"):
        assert not fit_logistic(*overlapping(), max_steps=1).converged


@given(st.lists(st.integers(-100, 100), min_size=3, max_size=3), st.floats(-1e5, 1e5))
def test_units_and_origins_change_no_probability(exponents, shift):
    X, y = overlapping(3)
    moved = (X + shift) * 10.0 ** np.array(exponents)
    assert_allclose(fit_logistic(moved, y).predict_proba(moved), fit_logistic(X, y).predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("scale", [1, 1e8])
def test_redundant_columns_give_the_shortest_weights(scale):
    X, y = overlapping()
    wide = np.column_stack([scale * X[:, 0], X[:, 1:] / scale, 2 * scale * X[:, 0], np.full(len(y), 0.1)])
    with pytest.warns(RankDeficiencyWarning, match="penalty"):
        fit = fit_logistic(wide, y)
    a, b, c = fit_logistic(X, y).weights
    assert_allclose(fit.weights, [a / 5 / scale, b * scale, c * scale, 2 * a / 5 / scale, 0], rtol=1e-8)
    assert fit_logistic(wide, y, penalty=1).converged


def test_huge_logits_keep_their_log_probabilities():
    assert_allclose(LogisticModel([1], 0).predict_log_proba([[1000], [-1000]]), [[-1000, 0], [0, -1000]])
    assert_allclose(LogisticModel([1], 0).predict_log_proba([[50]])[0, 1], -np.exp(-50))
    softmax = LogisticModel([[1, 1, -1]], [0, 1, 0])
    assert_allclose(softmax.predict_proba([[1000]]), [[0.268941, 0.731059, 0]], atol=1e-6)


@pytest.mark.parametrize("names", [[7, -1, 300], ["b", "c", "a"], np.array(["b", "c", "a"], dtype=object)])
def test_labels_are_only_names(names):
    X, y = overlapping(3)
    fit = fit_logistic(X, np.asarray(names)[y])
    assert fit.classes.tolist() == sorted(names)
    assert_array_equal(fit.predict(X), np.asarray(names)[fit_logistic(X, y).predict(X)])


@pytest.mark.parametrize("method", [fit_logistic, fit_logistic_gradient_descent, sgd])
@pytest.mark.parametrize("x", [[-2, -1, -0.5, 0.5, 1, 2], [-2, -1, 0, 0, 1, 2]], ids=["complete", "quasi-complete"])
def test_separation_is_reported_with_a_usable_fit(method, x):
    with pytest.warns(SeparationWarning, match="positive penalty"):
        fit = method(np.c_[x], [0, 0, 0, 1, 1, 1])
    assert (fit.separable, fit.converged) == (True, False)
    assert np.isfinite([*fit.weights, fit.bias, *fit.weights_se]).all()
    assert fit.predict([[-1], [1]]).tolist() == [0, 1]


def test_confident_fits_raise_no_alarm():
    assert fit_logistic(np.c_[[-2, -1, 1e-7, 0, 1, 2]], [0, 0, 0, 1, 1, 1]).converged
    X, y = overlapping()
    fit = fit_logistic(X, y)
    assert_allclose(fit_logistic([*X, 1e6 * fit.weights], [*y, 1]).weights, fit.weights, rtol=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_separation_agrees_with_the_whole_linear_programme(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (30, 3)) if seed % 2 else rng.standard_cauchy((30, 3))
    y = np.r_[0, 1, 2, np.argmax((X[3:] - 1) @ rng.normal(size=(3, 3)) + rng.gumbel(size=(27, 3)), axis=1)]
    eye = np.eye(3)
    A = np.array([np.kron(eye[c] - eye[k], [1, *x]) for x, c in zip(X, y, strict=True) for k in range(3)])
    separable = linprog(-A.sum(axis=0), A_ub=-A, b_ub=np.zeros(len(A)), bounds=(-1, 1)).fun < -1e-6
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SeparationWarning)
        assert fit_logistic(X, y).separable == separable


@pytest.mark.parametrize("load", [datasets.load_wdbc, datasets.load_ionosphere, datasets.load_sonar])
@pytest.mark.parametrize("n", [10, 40, 80])
def test_a_tiny_penalty_tames_separable_samples(load, n):
    data = load()
    rows = np.random.default_rng(0).permutation(len(data.y))[:n]
    X, y = data.X[rows], data.y[rows]
    fit = fit_logistic(X, y, penalty=1e-6)
    assert fit.n_steps < 45
    assert_allclose(X.T @ (y - fit.predict_proba(X)[:, 1]) / 1e-6, fit.weights, atol=1e-4 * np.abs(fit.weights).max())
