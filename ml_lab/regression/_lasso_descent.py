"""The lasso by coordinate descent: chapter 4."""

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.core import ConvergenceWarning, Descent
from ml_lab.core._convergence import StoppingRule
from ml_lab.core._linalg import compress
from ml_lab.core._validation import Array, as_array, as_examples, as_integer, as_nonnegative
from ml_lab.core._warnings import warn
from ml_lab.regression._lasso_path import follow_path


def lasso_coordinate_descent(
    X: ArrayLike, y: ArrayLike, *, penalty: float, max_sweeps: int = 10_000, tolerance: float = 1e-10
) -> Descent:
    """Minimise RSS + penalty × ‖θ‖₁ one weight at a time, starting from zero: equation (4.7).

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)
    penalty : float
    max_sweeps : int
        A sweep updates every weight once, in order, and adds one row to the path.
    tolerance : float
        Stop after a sweep in which no update moves the fitted values by more than this fraction of ‖y‖, if the
        objective is then within this fraction of its minimum.

    Warns
    -----
    ConvergenceWarning
        If the sweeps run out.

    Examples
    --------
    >>> lasso_coordinate_descent([[2]], [3], penalty=2).weights
    array([1.25])
    """
    X, y = compress(*as_examples(X, y))  # at most d + 1 rows, with the same RSS for every θ
    penalty = as_nonnegative(penalty, "penalty")
    tolerance = as_nonnegative(tolerance, "tolerance")
    squared_lengths = np.sum(X**2, axis=0)
    path = [np.zeros(X.shape[1])]
    residual = y.copy()
    stop = StoppingRule(tolerance * np.linalg.norm(y).item(), lambda w: _is_minimum(X, y, w, penalty, tolerance))

    for _ in range(as_integer(max_sweeps, "max_sweeps", at_least=1)):
        weights = path[-1].copy()
        for j in np.flatnonzero(squared_lengths):
            residual += X[:, j] * weights[j]  # rⱼ, what the other features leave unexplained
            weights[j] = _soft_threshold(X[:, j] @ residual, penalty / 2) / squared_lengths[j]  # (4.7)
            residual -= X[:, j] * weights[j]
        moved = np.abs(weights - path[-1]) * np.sqrt(squared_lengths)
        path.append(weights)
        if stop.is_met(moved.max(), weights):
            return Descent(np.array(path), converged=True)

    warn(ConvergenceWarning(f"No convergence in {max_sweeps} sweeps. Raise max_sweeps, or use lasso."))
    return Descent(np.array(path), converged=False)


def _is_minimum(X: Array, y: Array, weights: Array, penalty: float, tolerance: float) -> bool:
    """Compare with the exact path. Between nearly parallel columns, sweeps barely move even far from the minimum."""
    exact, failure = follow_path(X, y, down_to=penalty)
    if failure:
        return False
    best = exact.weights[-1]
    residual = y - X @ best
    shift = X @ (weights - best)
    least = residual @ residual + penalty * np.abs(best).sum()
    excess = shift @ (shift - 2 * residual) + penalty * (np.abs(weights) - np.abs(best)).sum()
    return bool(excess <= max(tolerance, 1e-12) * least + 1e-24 * (y @ y))  # the last term allows for rounding


def soft_threshold(z: ArrayLike, *, threshold: float) -> Array:
    """Move each entry of `z` towards zero by `threshold`, stopping at zero: equation (4.4).

    Parameters
    ----------
    z : number, or array of any shape
    threshold : float

    Examples
    --------
    >>> soft_threshold([-3, -0.5, 2], threshold=1)
    array([-2.,  0.,  1.])
    """
    return _soft_threshold(as_array(z, "z"), as_nonnegative(threshold, "threshold"))


def _soft_threshold(z: Array, threshold: float) -> Array:
    return z - np.minimum(np.maximum(z, -threshold), threshold)
