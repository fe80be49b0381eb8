"""Maximum likelihood for the linear-Gaussian model: chapter 2."""

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.core import RankDeficiencyWarning
from ml_lab.core._lapack import solve_triangular
from ml_lab.core._linalg import (
    far_from_dependent,
    has_many_rows,
    independent_examples,
    row_basis,
    solve_positive_definite,
)
from ml_lab.core._validation import Array, as_examples, as_positive, as_vector
from ml_lab.core._warnings import warn


def least_squares(X: ArrayLike, y: ArrayLike) -> Array:
    """Return the weights that minimise the residual sum of squares: equations (2.5) and (2.14).

    It uses a QR factorisation, except on thousands of rows whose columns are far from dependent. There the
    normal equations are safe, and faster.

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)

    Returns
    -------
    array of shape (d,)

    Warns
    -----
    RankDeficiencyWarning
        If the columns of `X`, scaled to equal length, are linearly dependent. Many weights then fit
        equally well, and the shortest of them is returned.

    Examples
    --------
    >>> least_squares([[1, 0], [1, 1], [1, 2]], [1, 3, 4]).round(4)
    array([1.1667, 1.5   ])
    """
    X, y = as_examples(X, y)
    if has_many_rows(X):  # the normal equations are then much faster than QR, if they are safe
        with np.errstate(all="ignore"):  # far_from_dependent notices an overflow
            XtX = X.T @ X
            Xty = X.T @ y
            is_safe = far_from_dependent(XtX, Xty, float(y @ y))
        if is_safe:
            return solve_positive_definite(XtX, Xty)  # XᵀX θ = Xᵀy (2.5)

    R, Qty, _ = independent_examples(X, y, try_cholesky=False)  # X = QR
    if len(R) < X.shape[1]:  # the columns are linearly dependent
        return _shortest_solution(R, Qty)
    return solve_triangular(R, Qty)  # R θ = Qᵀy (2.14)


def noise_variance(X: ArrayLike, y: ArrayLike, *, weights: ArrayLike) -> float:
    """Return RSS / n, the most likely noise variance given the weights: equation (2.7).

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)
    weights : array of shape (d,)

    Examples
    --------
    >>> noise_variance([[1], [1]], [1, 5], weights=[3])
    4.0
    """
    X, y = as_examples(X, y)
    residuals = y - X @ as_vector(weights, "weights", length=X.shape[1])
    return float(np.mean(residuals**2))  # RSS / n (2.7)


def log_likelihood(X: ArrayLike, y: ArrayLike, *, weights: ArrayLike, noise_var: float) -> float:
    """Return the log density of the targets under independent Gaussian noise: equation (2.3).

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)
    weights : array of shape (d,)
    noise_var : float
        The variance σ² of the noise.

    Examples
    --------
    >>> round(log_likelihood([[1]], [1], weights=[0], noise_var=4), 4)
    -1.7371
    """
    X, y = as_examples(X, y)
    residuals = y - X @ as_vector(weights, "weights", length=X.shape[1])
    noise_var = as_positive(noise_var, "noise_var")
    rss = residuals @ residuals
    return float(-len(y) / 2 * np.log(2 * np.pi * noise_var) - rss / (2 * noise_var))  # (2.3)


def _shortest_solution(R: Array, c: Array) -> Array:
    """Warn that Rθ = c has many solutions, and return the shortest, which is a combination of the rows of R."""
    rank, d = R.shape
    warn(
        RankDeficiencyWarning(
            f"X has {d} columns but rank {rank}, so this is the shortest of many equally good fits. "
            "Drop the redundant columns, or use ridge with a positive penalty."
        )
    )
    basis, L, b = row_basis(R, c)
    return basis @ solve_triangular(L, b, lower=True)
