"""The lasso for every penalty at once: chapter 4.

While the set of non-zero weights and their signs stay the same, the optimality conditions are linear
in the penalty. So the path is a chain of straight segments, and each ends at a knot, where one
feature enters or leaves.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.core import ConvergenceWarning
from ml_lab.core._labels import Indices
from ml_lab.core._lapack import solve_triangular, triangularise
from ml_lab.core._linalg import column_lengths, compress, rounding_level
from ml_lab.core._validation import Array, as_examples, as_nonnegative
from ml_lab.core._warnings import warn

_TIE = 1e-11  # two events whose penalties differ by less than this fraction share a knot
_REDUNDANT = 1e-9  # a column that the active ones imitate to within this fraction adds nothing to them
_MAX_EVENTS_PER_FEATURE = 100


@dataclass(frozen=True, eq=False)
class LassoPath:
    """The lasso's weights at each knot. Between two knots they move in a straight line.

    Attributes
    ----------
    penalties : array of shape (n_knots,)
        Falling, from the smallest penalty at which every weight is zero down to 0.
    weights : array of shape (n_knots, d)
    """

    penalties: Array
    weights: Array

    def at(self, *, penalty: float) -> Array:
        """Return the weights for any penalty, by interpolating between the knots."""
        penalty = as_nonnegative(penalty, "penalty")
        return np.array([np.interp(penalty, self.penalties[::-1], column[::-1]) for column in self.weights.T])


def lasso_path(X: ArrayLike, y: ArrayLike) -> LassoPath:
    """Return the exact minimiser of RSS + penalty × ‖θ‖₁ as a function of the penalty.

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)

    Returns
    -------
    LassoPath
        It ends at a least-squares fit: of several, one with the least ‖θ‖₁. Columns that are
        linearly dependent to nine digits count as exactly so.

    Examples
    --------
    >>> path = lasso_path([[1, 0], [0, 1]], [3, 1])
    >>> path.penalties
    array([6., 2., 0.])
    >>> path.weights
    array([[0., 0.],
           [2., 0.],
           [3., 1.]])
    """
    return follow_path(*as_examples(X, y), down_to=0.0)


def follow_path(X: Array, y: Array, *, down_to: float) -> LassoPath:
    """Follow the path from an infinite penalty to `down_to`, which becomes its last knot."""
    rounding = rounding_level(*X.shape)
    X, y = compress(X, y)
    lengths = column_lengths(X)
    size = np.linalg.norm(y)
    dust = _TIE * size / lengths  # a weight this small is only rounding error, of either sign
    least_weight = rounding * size / lengths
    least_pull = 2 * rounding * size * lengths
    T = np.column_stack([X, y])
    signs = np.zeros(X.shape[1])
    active: list[int] = []
    penalty = np.inf
    just_left = False
    knots: dict[float, Array] = {}

    for _ in range(_MAX_EVENTS_PER_FEATURE * len(signs)):
        start, slope, events, sides = _segment(T, np.array(active, int), signs, lengths, least_weight, least_pull)
        if just_left:  # a knot is found most accurately from the side that has fewer features
            knots[penalty] = start - penalty * slope
        if (first := float(events.max())) < penalty * (1 - _TIE):
            penalty = max(first, down_to)
        if penalty not in knots:
            knots[penalty] = start - penalty * slope
        if first <= penalty * (1 - _TIE):
            break
        j = int((events > penalty * (1 - _TIE)).argmax())  # taking the first of tied events cannot cycle
        just_left = abs(knots[penalty][j]) > dust[j]
        if j in active:  # start afresh, so that rounding error cannot build up along the path
            active.remove(j)
            T = triangularise(np.column_stack([X, y]), active)
            signs[j] = 0
        else:  # one more step of the same QR factorisation
            T[len(active) :] = triangularise(T[len(active) :], [j])
            signs[j] = sides[j]
            active.append(j)
    else:
        warn(ConvergenceWarning(f"The path stalled at the penalty {penalty:g}. Drop near-duplicate columns."))
    weights = np.array(list(knots.values()))
    return LassoPath(np.array(list(knots)), np.where(np.abs(weights) > dust, weights, 0.0))


def _segment(
    T: Array, active: Indices, signs: Array, lengths: Array, least_weight: Array, least_pull: Array
) -> tuple[Array, ...]:
    """Solve for weights with the given signs, θ = start - λ slope, and find where that stops being optimal.

    T is [X y], rotated so that its k `active` columns are triangular. Its top k rows then hold what they
    explain of each column, and the other rows hold what they cannot explain. Returns start and slope, then for
    each feature the penalty at which it would enter or leave (0 for never) and the sign with which it would enter.
    """
    k = len(active)
    explained = T[:k, :-1]
    fitted = T[:k, -1]
    unexplained = T[k:, :-1]
    residual = T[k:, -1]
    start, slope, events = np.zeros((3, len(signs)))
    R = explained.take(active, axis=1)
    turn = solve_triangular(R.T, signs[active], lower=True)
    start[active] = solve_triangular(R, fitted)
    slope[active] = solve_triangular(R, turn / 2)

    # A non-zero weight leaves when it reaches zero.
    leaves = (signs * start < -least_weight) & (signs * slope < 0)
    np.divide(start, slope, out=events, where=leaves)

    # A zero weight enters when its pull, 2xᵀ(y - Xθ) = pull + λ drift, reaches ±λ. Only the part of a
    # column that the active ones cannot imitate pulls, so an active or redundant column never enters.
    pull = 2 * (residual @ unexplained)
    drift = turn @ explained
    novel = (unexplained / lengths).T
    sides = np.sign(pull)
    strength = sides * pull
    room = 1 - sides * drift
    enters = (np.vecdot(novel, novel) >= _REDUNDANT**2) & (strength > least_pull) & (room > 0)
    np.divide(strength, room, out=events, where=enters)
    return start, slope, events, sides
