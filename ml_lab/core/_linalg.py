"""Factorisations that stand in for the inverses in the book's formulas.

All are SciPy's. NumPy has a thread pool of its own, and alternating between the two can be several times slower.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr, svd

from ml_lab.core._lapack import cholesky, cholesky_solve, eigenvalues, triangular_factor
from ml_lab.core._validation import Array

EPSILON = float(np.finfo(np.float64).eps)
_BLOCK_ROWS = 4096
_WELL_CONDITIONED = 30  # the square of this condition number costs three digits of the sixteen


def blocks(n: int) -> list[slice]:
    """Split n rows into blocks, so that temporary arrays stay small."""
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, n, _BLOCK_ROWS)]


def has_many_rows(X: Array) -> bool:
    """Return whether X is so tall that forming XᵀX is much faster than QR: about three times."""
    return len(X) > max(_BLOCK_ROWS, X.shape[1])


def safe_to_square(X: Array, y: Array, penalty: float) -> bool:
    """Return whether the penalty is large enough for (XᵀX + λI)θ = Xᵀy to be solved accurately as it is written.

    The matrix's eigenvalues lie between λ and λ + ‖X‖², where ‖X‖² is the sum of the squared entries. That bounds
    its condition number at almost no cost. With more columns than rows the answer is no: XᵀX is larger than X.
    """
    if X.shape[1] > len(X):
        return False
    limit = _WELL_CONDITIONED**2 * penalty
    squares = 0.0
    for rows in blocks(len(X)):
        squares += np.vdot(X[rows], X[rows])
        if squares > limit:
            return False
    return is_moderate(squares, penalty, float(np.vdot(y, y)))


def is_moderate(*sizes: float) -> bool:
    """Return whether these positive numbers are near enough to 1 that their products cannot overflow or underflow."""
    return all(1e-100 < size < 1e100 for size in sizes)


def far_from_dependent(XtX: Array, Xty: Array, yty: float) -> bool:
    """Return whether the columns of [X y] are so far from dependent that the normal equations are as good as QR."""
    return _is_well_conditioned(_bordered(XtX, Xty, yty))


def _bordered(XtX: Array, Xty: Array, yty: float) -> Array:
    """Return AᵀA for A = [X y]."""
    return np.block([[XtX, Xty[:, None]], [Xty, yty]])


def _is_well_conditioned(A: Array) -> bool:
    """Judge A with its diagonal scaled to 1, since the units of a column cost no digits."""
    lengths = np.sqrt(A.diagonal())
    if not is_moderate(lengths.min(), lengths.max()):  # the squares may have left the range of floats
        return False
    values = eigenvalues(A / lengths / lengths[:, None])
    return bool(values[-1] < _WELL_CONDITIONED**2 * values[0])


def solve_positive_definite(A: Array, b: Array) -> Array:
    """Return A⁻¹b, by a Cholesky factorisation."""
    return cholesky_solve(cholesky(A.copy()), b)


def solve_semidefinite(A: Array, b: Array) -> Array:
    """Return A⁻¹b, which stays finite even if rounding has left A singular."""
    return cholesky_solve(floored_cholesky(A), b)


def floored_cholesky(A: Array) -> Array:
    """Factorise the positive semi-definite A, raising any eigenvalue that is lost in rounding to the error's size."""
    floor = max(EPSILON * A.trace(), 1e-200)
    while True:
        raised = A.copy()
        raised.flat[:: len(raised) + 1] += floor  # the diagonal
        try:
            return cholesky(raised)
        except np.linalg.LinAlgError:
            floor *= 10


def compress(X: Array, y: Array, *, try_cholesky: bool = True) -> tuple[Array, Array]:
    """Return at most d + 1 examples (R, c) with ‖c - Rθ‖ = ‖y - Xθ‖ for every θ.

    [R c] is the triangular factor of the QR factorisation of [X y]. Taking the rows a block at a
    time keeps the extra memory independent of n. A caller that has found XᵀX unsafe already saves
    the time of forming it again with ``try_cholesky=False``.
    """
    factor = _factor_by_cholesky(X, y) if try_cholesky and has_many_rows(X) else None
    if factor is None:
        pieces = (np.concatenate([X[rows], y[rows, None]], axis=1) for rows in blocks(len(X)))
        factor = triangular_factor(next(pieces))
        for piece in pieces:
            factor = triangular_factor(np.concatenate([factor, piece]))
    return factor[:, :-1], factor[:, -1]


def _factor_by_cholesky(X: Array, y: Array) -> Array | None:
    """Return the triangular factor of A = [X y] from AᵀA, or None unless that is sure to be accurate.

    Forming AᵀA squares the condition number, so it will do only for columns that are far from dependent.
    """
    with np.errstate(all="ignore"):
        gram = _bordered(X.T @ X, X.T @ y, float(y @ y))
    return cholesky(gram).T if _is_well_conditioned(gram) else None


def independent_examples(X: Array, y: Array, *, try_cholesky: bool = True) -> tuple[Array, Array, float]:
    """Return (R, c, least_rss) with ‖y - Xθ‖² = ‖c - Rθ‖² + least_rss, where R has as many rows as X has rank.

    If the rank is full, X = QR with R triangular, and c = Qᵀy. If not, the rows that held only rounding
    error are gone, so that no fit can depend on them.
    """
    n, d = X.shape
    R, c = compress(X, y, try_cholesky=try_cholesky)
    lengths = column_lengths(R)  # the units of a column must not decide the rank
    # Columns of length 1 span a volume of less than twice their least singular value, so most need no SVD.
    if n >= d and abs((R.diagonal() / lengths).prod()) > 2 * math.sqrt(d) * rounding_level(n, d):
        return R[:d], c[:d], float(c[d:] @ c[d:])
    U, s, _ = svd(R / lengths, full_matrices=n > d, check_finite=False)
    rank = int(np.sum(s > rounding_level(n, d) * s[0]))
    if rank < min(n, d):
        R = U.T @ R
        c = U.T @ c
    return R[:rank], c[:rank], float(c[rank:] @ c[rank:])


def penalised_factor(R: Array, c: Array, penalty: float) -> tuple[Array, Array, float]:
    """Complete the square: ‖c - Rθ‖² + penalty ‖θ‖² = ‖b - Tθ‖² + minimum, with T triangular.

    Returns (T, b, minimum). The penalty enters as d made-up examples whose targets are zero.
    """
    d = R.shape[1]
    examples = np.zeros((len(R) + d, d + 1))  # R and c, above √penalty I and 0
    examples[: len(R), :d] = R
    examples[: len(R), d] = c
    np.fill_diagonal(examples[len(R) :], math.sqrt(penalty))
    factor = triangular_factor(examples[_largest_first(examples[:, :d])])
    T = factor[:, :d]
    b = factor[:, d]
    return T[:d], b[:d], float(b[d:] @ b[d:])


def column_lengths(X: Array) -> Array:
    """Return the Euclidean length of each column, or 1 for a column of zeros, to divide by."""
    lengths = np.hypot.reduce(X, axis=0, initial=0.0)  # squaring would overflow at 1e155
    lengths[lengths == 0] = 1.0
    return lengths


def rounding_level(n: int, d: int) -> float:
    """Return the relative size below which a factor of an n × d matrix holds only rounding error."""
    return EPSILON * max(d, 10) * math.sqrt(n)


def row_basis(R: Array, c: Array) -> tuple[Array, Array, Array]:
    """Return (Q, L, b) with ‖c - RQz‖ = ‖b - Lz‖ for every z, where L is square and lower triangular.

    The rows of R must be independent. The columns of Q are an orthonormal basis for them, and the
    shortest θ that gives any fit is of the form Qz.
    """
    order = _largest_first(R.T)
    Q, upper, pivots = qr(R.T[order], mode="economic", pivoting=True)
    return Q[np.argsort(order)], upper.T, c[pivots]


def _largest_first(rows: Array) -> NDArray[np.intp]:
    """Return the order of the rows in which QR does not lose the small ones to rounding."""
    return (-np.abs(rows).max(axis=1, initial=0.0)).argsort(kind="stable")
