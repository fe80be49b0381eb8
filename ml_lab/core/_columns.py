"""The centre and the scale of each feature, with care for the features that never change."""

import numpy as np

from ml_lab.core._linalg import EPSILON, blocks
from ml_lab.core._validation import Array
from ml_lab.core._warnings import RankDeficiencyWarning, warn

ROUNDING_NOISE = 256 * EPSILON  # numbers that differ by less than this fraction agree to 13 of their 16 digits
_SINGLE_ROUNDING_NOISE = 8 * float(np.finfo(np.float32).eps)  # the same for float32: 6 of its 7 digits


def without_rounding_noise(X: Array) -> Array:
    """Make exactly constant, with a warning, each column that varies only by rounding error. X is not changed.

    The total of some shares is such a column. A fit would take its error for a feature in very small units.
    """
    first = X[0]
    ends = enumerate(zip(first.tolist(), X[-1].tolist(), strict=True))  # these two rows rule out most columns
    noisy = [j for j, (a, b) in ends if abs(b - a) < _SINGLE_ROUNDING_NOISE * abs(a) and _is_rounding_noise(X[:, j])]
    if not noisy:
        return X
    warn(
        RankDeficiencyWarning(
            f"The column(s) {noisy} of X, counted from 0, vary only by rounding error, so they are taken as constant. "
            "Remove them or, if the variation is real, subtract their means."
        )
    )
    X = X.copy()
    X[:, noisy] = first[noisy]
    return X


def _is_rounding_noise(column: Array) -> bool:
    spread = (column.max() - column.min()) / abs(column[0])
    if spread <= ROUNDING_NOISE:
        return bool(spread > 0)
    if spread > _SINGLE_ROUNDING_NOISE or np.all(column == np.round(column)):  # whole numbers are exact
        return False
    return bool(np.all(column == column.astype(np.float32)))  # it was computed in single precision


def column_means(X: Array) -> Array:
    """Return the mean of each column, with no rounding error in that of a constant one."""
    return X[0] + sum(np.einsum("ij->j", X[rows] - X[0]) for rows in blocks(len(X))) / len(X)


def column_scales(X: Array) -> Array:
    """Return what to divide each centred column by: its standard deviation, or ∞ if it is constant.

    The standard deviation of a constant column can be rounding error, not 0. Dividing by ∞ clears the
    column, and gives it the weight 0.
    """
    return np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
