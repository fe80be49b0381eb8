import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog, minimize_scalar
from sklearn.linear_model import Lasso

from ml_lab.core import ConvergenceWarning, polynomial_features
from ml_lab.datasets import cubic_example, load_diabetes, load_nist
from ml_lab.regression import _lasso_path, lasso, lasso_coordinate_descent, lasso_path, soft_threshold
from tests.helpers.support import awkward_regression

X, y = awkward_regression()


def all_tied(X, y, rng):
    X = rng.normal(size=(8, 5)) + rng.normal(size=(8, 1))
    return X, X @ np.linalg.solve(X.T @ X, rng.choice([-1, 1], 5))


def near_duplicates(X, y, rng):
    copies = np.c_[X, X]
    return copies + rng.normal(size=copies.shape) * 10.0 ** -rng.integers(6, 15), y


def overlapping_bumps(X, y, rng):
    x = rng.uniform(-1, 1, 15)
    return np.exp(-((x[:, None] - np.linspace(-1, 1, 12)) ** 2)), np.sin(3 * x) + rng.normal(0, 0.1, 15)


# Each turns a random problem of up to 9 × 9 into a hard one.
HARD = {
    "all tied": all_tied,
    "near duplicates": near_duplicates,
    "overlapping bumps": overlapping_bumps,
    "duplicate, negated and zero columns": lambda X, y, rng: (rng.permutation(np.c_[X, X, -X, 0 * y], axis=1), y),
    "averages of columns": lambda X, y, rng: (np.c_[(X + X[:, ::-1]) / 2, X], y),
    "small integers": lambda X, y, rng: (rng.integers(-1, 2, X.shape), rng.integers(-2, 3, len(y))),
    "zeros and ones": lambda X, y, rng: (rng.integers(0, 2, (len(y), 14)), rng.integers(0, 2, len(y))),
    "more features than examples": lambda X, y, rng: (rng.normal(size=(len(y), 25)) + 3 * X[:, :1], y),
    "an exact fit": lambda X, y, rng: (X, X @ rng.integers(-1, 2, X.shape[1])),
    "degree 7": lambda X, y, rng: (polynomial_features(rng.uniform(-1, 1, len(y)), degree=7), y),
    "degree 7, unscaled": lambda X, y, rng: (polynomial_features(rng.uniform(0, 10, len(y)), degree=7), y),
    "very different scales": lambda X, y, rng: (X * 10.0 ** rng.integers(-8, 9, X.shape[1]), y),
}


def hard_problem(kind, seed):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(1, 10, 2)
    return HARD[kind](rng.normal(size=(n, d)), rng.normal(size=n), rng)


def assert_optimal(X, y, weights, penalty, tolerance=1e-10):
    """Each feature's pull is penalty × sign(weight), or at most the penalty if its weight is zero."""
    pull, lengths = 2 * X.T @ (y - X @ weights), np.linalg.norm(X, axis=0)
    excess = np.where(weights != 0, np.abs(pull - penalty * np.sign(weights)), np.abs(pull) - penalty)
    assert np.all(excess <= tolerance * lengths * (np.linalg.norm(y) + lengths @ np.abs(weights)))


@pytest.mark.parametrize("kind", HARD)
def test_hard_problems_are_solved_at_every_knot_and_between_knots(kind):
    tolerance = 1e-10
    if kind in ("near duplicates", "overlapping bumps"):
        tolerance = 1e-6
        warnings.filterwarnings("ignore", ".* depends on the others to nine digits")
    for seed in range(20):
        X, y = hard_problem(kind, seed)
        path = lasso_path(X, y)
        assert np.all(np.diff(path.penalties) < 0)
        assert path.penalties[-1] == 0
        assert not path.weights[0].any()
        for penalty in [*path.penalties, *(path.penalties[1:] + path.penalties[:-1]) / 2]:
            assert_optimal(X, y, path.at(penalty=penalty), penalty, tolerance)
        for penalty in [*path.penalties[:-1][-2:], 1, 2]:  # whole numbers are where integer designs have knots
            assert_optimal(X, y, lasso(X, y, penalty=penalty), penalty, tolerance)


def test_an_exact_fit_ends_with_exact_zeros():
    assert_array_equal(lasso_path(X, X @ [0, 2, 0, -1]).weights[-1] != 0, [False, True, False, True])


def test_of_identical_columns_the_first_takes_the_weight():
    assert_allclose(lasso(np.c_[X, X, -X], y, penalty=0.5), np.r_[lasso(X, y, penalty=0.5), np.zeros(8)])


@pytest.mark.parametrize(("X", "y"), [(X, 0 * y), (0 * X, y), ([[1], [1]], [1, -1])])
def test_with_nothing_to_explain_the_path_is_one_knot_of_zeros(X, y):
    path = lasso_path(X, y)
    assert path.penalties.tolist() == [0]
    assert not path.weights.any()
    assert not lasso(X, y, penalty=1).any()
    assert_allclose(lasso_coordinate_descent(X, y, penalty=1).weights, 0)


def test_every_weight_is_zero_from_twice_the_largest_correlation():
    largest = 2 * np.abs(X.T @ y).max()
    assert_allclose(lasso_path(X, y).penalties[0], largest)
    assert [np.count_nonzero(lasso(X, y, penalty=k * largest)) for k in (0.999, 1, 1e100)] == [1, 0, 0]
    assert not lasso_path(X, y).at(penalty=2 * largest).any()


def test_a_wide_path_ends_at_the_exact_fit_of_least_l1_norm():
    X, y = awkward_regression(5, 12)
    parts = linprog(np.ones(24), A_eq=np.c_[X, -X], b_eq=y).x
    assert_allclose(lasso_path(X, y).weights[-1], parts[:12] - parts[12:], atol=1e-9)


def test_the_path_reaches_nists_certified_fit_of_degree_ten():
    filip = load_nist("filip")
    assert_allclose(lasso_path(filip.X, filip.y).weights[-1], filip.certified_weights, rtol=1e-6)


def test_a_path_that_stalls_says_so(monkeypatch):
    monkeypatch.setattr(_lasso_path, "_MAX_EVENTS_PER_FEATURE", 1)
    with pytest.warns(ConvergenceWarning, match="stalled.*Drop near-duplicate"):
        lasso_path(X, y)


@given(n=st.integers(6, 12), d=st.integers(1, 4), penalty=st.floats(0.01, 50))
def test_both_solvers_agree_with_scikit_learn(n, d, penalty):
    X, y = awkward_regression(n, d)
    expected = Lasso(penalty / (2 * n), fit_intercept=False, tol=1e-13, max_iter=100_000).fit(X, y).coef_
    assert_allclose(lasso(X, y, penalty=penalty), expected, atol=1e-7)
    assert_allclose(lasso_coordinate_descent(X, y, penalty=penalty).weights, expected, atol=1e-7)


def test_coordinate_descent_goes_downhill_and_warns_when_it_crawls():
    x, y = cubic_example()
    X = polynomial_features(x, degree=7)
    with pytest.warns(ConvergenceWarning, match="30 sweeps. Raise max_sweeps"):
        descent = lasso_coordinate_descent(X, y, penalty=1e-4, max_sweeps=30)
    assert (descent.n_steps, descent.converged) == (30, False)
    assert len(descent.path) == 31
    assert np.all(np.diff([np.sum((y - X @ w) ** 2) + 1e-4 * np.abs(w).sum() for w in descent.path]) < 0)


@given(z=st.floats(-5, 5), threshold=st.floats(0, 5))
def test_soft_thresholding_solves_the_lasso_in_one_dimension(z, threshold):
    best = minimize_scalar(lambda w: (w - z) ** 2 / 2 + threshold * abs(w), bounds=(-6, 6))
    assert_allclose(soft_threshold(z, threshold=threshold), best.x, atol=1e-4)


class TestDiabetes:
    """Efron, Hastie, Johnstone and Tibshirani (2004), Least angle regression, Annals of Statistics 32.

    The paper gives the order of events, the final L1 norm and the features in use at a norm of 1000.
    The knots and the coefficients were computed apart from this library.
    """

    @pytest.fixture
    def path(self):
        data = load_diabetes()
        centred = data.X - data.X.mean(axis=0)
        return lasso_path(centred / np.linalg.norm(centred, axis=0), data.y - data.y.mean())

    def test_features_enter_and_leave_in_the_published_order(self, path):
        in_use = (path.weights[1:] + path.weights[:-1] != 0).astype(int)
        events = np.diff(in_use, axis=0, prepend=0) @ np.arange(1, 11)
        assert events.tolist() == [3, 9, 4, 7, 2, 10, 5, 8, 6, 1, -7, 7]

    def test_the_knots(self, path):
        for_half_rss = [949.435260384, 889.313785360, 452.895700527, 316.073378949, 130.129537096, 88.7842993506]
        for_half_rss += [68.9647901895, 19.9811653596, 5.47753636634, 5.08823629370, 2.18226684362, 1.31044133996, 0]
        assert_allclose(path.penalties / 2, for_half_rss, rtol=1e-10)

    def test_four_features_are_in_use_at_a_norm_of_1000(self, path):
        penalty = np.interp(1000, np.abs(path.weights).sum(axis=1), path.penalties)
        expected = [0, 0, 456.532180665, 113.634760770, 0, 0, -35.0357163412, 0, 394.797342224, 0]
        assert_allclose(path.at(penalty=penalty), expected, rtol=1e-10)

    def test_it_ends_at_least_squares_with_the_published_norm(self, path):
        expected = [-10.0098662998, -239.815643672, 519.845920054, 324.384645502, -792.175638552]
        expected += [476.739021005, 101.043267938, 177.063237671, 751.273699557, 67.6266921837]
        assert_allclose(path.weights[-1], expected, rtol=1e-10)
        assert_allclose(np.abs(path.weights[-1]).sum(), 3460.00, atol=0.05)
