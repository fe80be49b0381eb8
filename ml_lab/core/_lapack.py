"""A few LAPACK routines, for matrices of floats that have been validated already.

SciPy's functions call the same routines, but on a small matrix their checks take longer than the arithmetic.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from ml_lab.core._validation import Array


def triangular_factor(A: Array) -> Array:
    """Return the R of A = QR, with min(n, d) rows."""
    if len(A) == 0:  # LAPACK would print a complaint
        return A
    packed = lapack.dgeqrf(A, lwork=64 * A.shape[1])[0][: A.shape[1]]  # Q is packed in below the diagonal
    return np.where(_below_diagonal(*packed.shape), 0.0, packed)


def triangularise(A: Array, chosen: list[int]) -> Array:
    """Return QᵀA, for the orthogonal Q that leaves only rounding error below the diagonal of A[:, chosen].

    At least one column must be chosen, and no more than A has rows.
    """
    packed, scales = lapack.dgeqrf(A.take(chosen, axis=1), lwork=64 * len(chosen))[:2]
    return lapack.dormqr("L", "T", packed, scales, A, lwork=64 * A.shape[1])[0]


def solve_triangular(T: Array, b: Array, *, lower: bool = False) -> Array:
    """Return T⁻¹b by substitution, for a vector or a matrix b."""
    if b.size == 0:
        return np.zeros(b.shape)
    flip = not T.flags.f_contiguous  # LAPACK reads by columns, so if T is stored by rows, Tᵀ needs no copy
    x, info = lapack.dtrtrs(T.T if flip else T, b, lower=lower != flip, trans=flip)
    if info != 0:
        raise np.linalg.LinAlgError("the triangular matrix is singular")
    return x


def cholesky(A: Array) -> Array:
    """Return the lower triangular L with L Lᵀ = A, using the memory of the symmetric A, which is lost."""
    L, info = lapack.dpotrf(A.T, lower=True, overwrite_a=True)
    if info != 0:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    return L


def is_positive_definite(A: Array) -> bool:
    """Return whether the symmetric A has a Cholesky factor."""
    return bool(lapack.dpotrf(A, lower=True)[1] == 0)


def cholesky_solve(L: Array, b: Array) -> Array:
    """Return (L Lᵀ)⁻¹b."""
    return lapack.dpotrs(L, b, lower=True)[0]


def eigenvalues(A: Array) -> Array:
    """Return the eigenvalues of the symmetric A, smallest first."""
    values, _, info = lapack.dsyevd(A, compute_v=False)
    if info != 0:
        raise np.linalg.LinAlgError("the eigenvalues did not converge")
    return values


def left_singular(A: Array) -> tuple[Array, Array]:
    """Return the U and the falling singular values s of A = U diag(s) Vᵀ, with min(n, d) of each."""
    U, s, _, info = lapack.dgesdd(A, full_matrices=False)
    if info == 0 and s[-1] < 1e-6 * s[0]:  # the error is a fraction of the largest, so the smallest lost digits
        U, s, info = _left_singular_by_jacobi(A)
    if info != 0:
        raise np.linalg.LinAlgError("the singular value decomposition did not converge")
    return U, s


def _left_singular_by_jacobi(A: Array) -> tuple[Array, Array, int]:
    """Jacobi's method is slower, but keeps its digits whatever the units of the rows and the columns."""
    is_wide = A.shape[1] > len(A)  # LAPACK takes only tall matrices
    s, U, V, work, _, info = lapack.dgejsv(A.T if is_wide else A, joba=2, jobr=0, jobp=0)
    return V if is_wide else U, s * (work[0] / work[1]), info


@lru_cache(maxsize=4)
def _below_diagonal(n_rows: int, n_columns: int) -> NDArray[np.bool_]:
    return np.tri(n_rows, n_columns, -1, dtype=bool)
