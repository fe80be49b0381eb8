"""Maximum likelihood for the linear-Gaussian model: chapter 2."""

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.core import RankDeficiencyWarning
from ml_lab.core._lapack import solve_triangular
from ml_lab.core._linalg import independent_examples, row_basis
from ml_lab.core._validation import Array, as_examples, as_positive, as_vector
from ml_lab.core._warnings import warn


def least_squares(X: ArrayLike, y: ArrayLike) -> Array:
    """Return the weights that minimise the residual sum of squares, by a QR factorisation.

    For thousands of rows whose columns are far from dependent, R comes from XᵀX, which is then safe and faster.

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
    R, c, _ = independent_examples(*as_examples(X, y))  # X = QR and c = Qᵀy
    rank, d = R.shape
    if rank == d:
        return solve_triangular(R, c)

    warn(
        RankDeficiencyWarning(
            f"X has {d} columns but rank {rank}, so this is the shortest of many equally good fits. "
            "Drop the redundant columns, or use ridge with a positive penalty."
        )
    )
    basis, L, b = row_basis(R, c)
    return basis @ solve_triangular(L, b, lower=True)


def noise_variance(X: ArrayLike, y: ArrayLike, *, weights: ArrayLike) -> float:
    """Return RSS / n, the most likely noise variance given the weights.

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
    return float(np.mean(_residuals(X, y, weights) ** 2))


def log_likelihood(X: ArrayLike, y: ArrayLike, *, weights: ArrayLike, noise_var: float) -> float:
    """Return the log density of the targets under independent Gaussian noise, constants included.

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
    residuals = _residuals(X, y, weights)
    noise_var = as_positive(noise_var, "noise_var")
    return float(-0.5 * (len(residuals) * np.log(2 * np.pi * noise_var) + residuals @ residuals / noise_var))


def _residuals(X: ArrayLike, y: ArrayLike, weights: ArrayLike) -> Array:
    X, y = as_examples(X, y)
    return y - X @ as_vector(weights, "weights", length=X.shape[1])
