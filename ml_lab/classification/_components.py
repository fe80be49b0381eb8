"""K Gaussians at once: what the Gaussian classifier and the mixture have in common.

A `spread` holds either their variances, of shape (K, d), or their covariance matrices, of shape (K, d, d).
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import dtrsm

from ml_lab.core._columns import column_means
from ml_lab.core._linalg import blocks
from ml_lab.core._validation import Array, as_array, as_matrix, require


def log_joint(X: Array, priors: Array, means: Array, spread: Array) -> Array:
    """Return log πₖ + log 𝒩(x | μₖ, Σₖ), of shape (K, n)."""
    diagonal = spread.ndim == 2
    roots = np.asarray(np.sqrt(spread) if diagonal else np.linalg.cholesky(spread))
    distances = np.empty((len(means), len(X)))
    for rows in blocks(len(X)):
        for k, root in enumerate(roots):
            offsets = X[rows] - means[k]
            # Each row z solves Lz = x - μ by substitution: dtrsm finds Z from Z Lᵀ = offsets.
            Z = offsets / root if diagonal else dtrsm(1.0, root.T, offsets, side=1, overwrite_b=True)
            distances[k, rows] = np.einsum("ij,ij->i", Z, Z)
    log_dets = 2 * np.log(diagonals(roots)).sum(axis=1)
    return (np.log(priors) - 0.5 * (log_dets + X.shape[1] * math.log(2 * math.pi)))[:, None] - 0.5 * distances


def scatter(X: Array, mean: Array, *, diagonal: bool, weights: Array | None = None) -> Array:
    """Return Σ w (x - μ)(x - μ)ᵀ, or only its diagonal. Subtracting the mean first avoids cancellation."""
    total = np.zeros(mean.shape if diagonal else mean.shape * 2)
    for rows in blocks(len(X)):
        offsets = X[rows] - mean
        weighted = offsets if weights is None else offsets * weights[rows, None]
        total += np.einsum("ij,ij->j", weighted, offsets) if diagonal else weighted.T @ offsets
    return total


def average(scatters: Array, counts: Array, *, shared: bool) -> Array:
    """Turn each class's scatter into its spread. Pooling weights the classes by their sizes."""
    if shared:
        return np.repeat([scatters.sum(axis=0) / counts.sum()], len(counts), axis=0)
    return (scatters.T / counts).T


def total_variances(counts: Array, means: Array, scatters: Array) -> Array:
    """Return each feature's variance over all the classes: that within them, plus that between their means."""
    shifts = means - means[0]  # exactly zero for a constant feature
    between = counts @ (shifts - counts @ shifts / counts.sum()) ** 2
    return _finite((diagonals(scatters).sum(axis=0) + between) / counts.sum())


def column_variances(X: Array) -> Array:
    with np.errstate(over="ignore"):
        return _finite(scatter(X, column_means(X), diagonal=True) / len(X))


def _finite(variances: Array) -> Array:
    if not np.isfinite(variances).all():
        raise ValueError("X holds values so large that their variance overflows; rescale it")
    return variances


def diagonals(spread: Array) -> Array:
    return spread if spread.ndim == 2 else spread.diagonal(axis1=1, axis2=2)


def as_matrices(spread: Array) -> Array:
    return spread[:, :, None] * np.eye(spread.shape[1]) if spread.ndim == 2 else spread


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
