"""K Gaussians at once: the numerical care and the validation behind the Gaussian classifier and the mixture.

`covs` holds their covariance matrices, of shape (K, d, d), or if those are diagonal, only the diagonals: (K, d).
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import dtrsm

from ml_lab.core._columns import ROUNDING_NOISE
from ml_lab.core._linalg import blocks
from ml_lab.core._validation import Array, as_array, as_matrix, require
from ml_lab.core._warnings import RankDeficiencyWarning, warn

_SMALL_VARIANCE = 1e-9  # replaces a variance of zero, as a fraction of the feature's variance over all classes


def squared_mahalanobis(X: Array, means: Array, roots: Array) -> Array:
    """Return (x - μₖ)ᵀΣₖ⁻¹(x - μₖ), of shape (K, n), given each Σₖ's Cholesky factor or its standard deviations."""
    distances = np.empty((len(means), len(X)))
    for rows in blocks(len(X)):
        for k, root in enumerate(roots):
            offsets = X[rows] - means[k]
            # Each row z solves Lz = x - μ by substitution: dtrsm finds Z from Z Lᵀ = offsets.
            Z = offsets / root if root.ndim == 1 else dtrsm(1.0, root.T, offsets, side=1, overwrite_b=True)
            distances[k, rows] = np.einsum("ij,ij->i", Z, Z)
    return distances


def without_uninformative_features(X: Array, means: Array, covs: Array) -> Array:
    """Set to its mean each feature that is the same in every class. It cancels, but could swamp the rest."""
    variances = diagonals(covs)
    informative = np.any((means != means[0]) | (variances != variances[0]), axis=0)
    if covs.ndim == 3:
        informative |= np.any(np.count_nonzero(covs, axis=2) > 1, axis=0)
    return X if informative.all() else np.where(informative, X, means[0])


def made_definite(covs: Array, priors: Array, means: Array, *, added_var: float) -> Array:
    """Add `added_var` to the variances, and give a small variance to any feature or direction that still has none."""
    with np.errstate(over="ignore", invalid="ignore"):
        shifts = means - means[0]  # exactly zero for a constant feature
        between = priors @ (shifts - priors @ shifts) ** 2
        overall = require_no_overflow(priors @ diagonals(covs) + between) + added_var  # over all the classes
    overall[overall == 0] = 1.0
    variances = diagonals(covs) + added_var
    rounding_sd = np.maximum(1e-12 * np.sqrt(overall), ROUNDING_NOISE / 32 * np.abs(means))  # within one class
    small = np.maximum(variances, _SMALL_VARIANCE * overall)
    variances = np.where(np.sqrt(variances) > rounding_sd, variances, small)
    if covs.ndim == 2:
        return variances
    covs[:, range(len(overall)), range(len(overall))] = variances
    return _fill_empty_directions(covs, np.sqrt(overall))


def _fill_empty_directions(covariances: Array, overall_sd: Array) -> Array:
    """Give a small variance to each direction that has none, and leave definite matrices exactly as they are."""
    sd = np.sqrt(diagonals(covariances))
    singular = np.linalg.eigvalsh(covariances / (sd[:, :, None] * sd[:, None]))[:, 0] < 1e-13 * len(overall_sd)
    if singular.any():
        warn(
            RankDeficiencyWarning(
                "A covariance matrix is singular: some features depend on others, or a class has too few "
                "examples. Use a positive added_var, covariance='diagonal', or fewer features."
            )
        )
    units = np.outer(overall_sd, overall_sd)  # the same for all classes, so a redundant feature favours none
    for k in np.flatnonzero(singular):
        values, vectors = np.linalg.eigh(covariances[k] / units)
        linked = np.count_nonzero(covariances[k], axis=0) > 1  # the others stay exactly uncorrelated
        lift = (vectors * np.maximum(_SMALL_VARIANCE - values, 0)) @ vectors.T
        covariances[k] += lift * units * np.outer(linked, linked)
    return covariances


def require_no_overflow(variances: Array) -> Array:
    if not np.isfinite(variances).all():
        raise ValueError("X holds values so large that their variance overflows; rescale it")
    return variances


def diagonals(covs: Array) -> Array:
    return covs if covs.ndim == 2 else covs.diagonal(axis1=1, axis2=2)


def as_matrices(covs: Array) -> Array:
    return covs[:, :, None] * np.eye(covs.shape[1]) if covs.ndim == 2 else covs


def is_diagonal(covariance: str, shared: bool) -> bool:
    """Validate the two options that choose the form of the covariances."""
    if not isinstance(covariance, str) or covariance not in ("diagonal", "full"):
        raise ValueError(f"covariance must be 'diagonal' or 'full', but is {covariance!r}")
    if not isinstance(shared, bool | np.bool_):
        raise ValueError(f"shared must be True or False, but is {shared!r}")
    return covariance == "diagonal"


def as_means(means: ArrayLike, n_classes: int) -> Array:
    means = as_matrix(means, "means")
    if len(means) != n_classes:
        raise ValueError(f"means must have {n_classes} row(s), one for each Gaussian, but has shape {means.shape}")
    return means


def as_variances(variances: ArrayLike, means: Array) -> Array:
    array = _one_each(variances, "variances", means.shape)
    require(array > 0, array, "variances", "positive")
    return array


def as_covariances(covariances: ArrayLike, means: Array) -> Array:
    array = _one_each(covariances, "covariances", (*means.shape, means.shape[1]))
    try:
        np.linalg.cholesky(array)
    except np.linalg.LinAlgError:
        raise ValueError("covariances must be positive definite, but one is singular or indefinite") from None
    sd = np.sqrt(diagonals(array))
    require(
        np.abs(array - array.swapaxes(1, 2)) <= 1e-8 * sd[:, :, None] * sd[:, None], array, "covariances", "symmetric"
    )
    return (array + array.swapaxes(1, 2)) / 2


def _one_each(value: ArrayLike, name: str, shape: tuple[int, ...]) -> Array:
    array = as_array(value, name)
    if array.shape not in (shape, shape[1:]):
        raise ValueError(f"{name} must have shape {shape}, or {shape[1:]} if shared, but has shape {array.shape}")
    return array if array.shape == shape else np.broadcast_to(array, shape)
