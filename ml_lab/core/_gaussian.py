"""The multivariate Gaussian distribution."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from ml_lab.core._lapack import triangular_factor
from ml_lab.core._linalg import EPSILON
from ml_lab.core._validation import (
    Array,
    as_array,
    as_integer,
    as_matrix,
    as_positive,
    as_rng,
    as_vector,
    require,
    store,
)

_ROUNDING = 1e-8  # how far a correlation matrix may be from symmetric and positive semi-definite


@dataclass(frozen=True, eq=False, init=False)
class Gaussian:
    """A Gaussian distribution over vectors of length d.

    Parameters
    ----------
    mean : array of shape (d,)
        A single number is taken as d = 1.
    cov : array of shape (d, d)
        The covariance matrix: symmetric and positive semi-definite. All zeros means certainty.
        For d = 1 it may be a single number, the variance.

    Examples
    --------
    >>> belief = Gaussian([0, 1], [[4, 1], [1, 9]])
    >>> belief.marginal([1]).cov
    array([[9.]])
    """

    mean: Array
    cov: Array

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        mean = as_vector(np.atleast_1d(as_array(mean, "mean")), "mean")
        cov = as_array(cov, "cov")
        if cov.ndim == 0 and len(mean) == 1:
            cov = cov.reshape(1, 1)
        if cov.shape != (len(mean), len(mean)):
            raise ValueError(f"cov must have shape {(len(mean),) * 2} to match mean, but has shape {cov.shape}")
        require((cov >= 0) | ~np.eye(len(cov), dtype=bool), cov, "cov", "free of negative variances")
        root, definite = _square_root(cov)
        store(self, mean=mean, cov=(cov + cov.T) / 2, _root=root, _definite=definite)

    @classmethod
    def isotropic(cls, dim: int, *, var: float) -> Gaussian:
        """Return the Gaussian in `dim` dimensions with mean zero and covariance `var` times I."""
        dim = as_integer(dim, "dim", at_least=1)
        return cls(np.zeros(dim), as_positive(var, "var") * np.eye(dim))

    @property
    def dim(self) -> int:
        """The number of dimensions, d."""
        return len(self.mean)

    @property
    def var(self) -> Array:
        """The variance of each coordinate: the diagonal of `cov`."""
        return np.diag(self.cov)

    @property
    def cov_root(self) -> Array:
        """A square matrix L with L Lᵀ = `cov`: the Cholesky factor, unless `cov` is singular."""
        root: Array = self.__dict__["_root"]
        return root

    def marginal(self, indices: ArrayLike) -> Gaussian:
        """Return the distribution of the coordinates listed in `indices`, counted from 0."""
        chosen = as_vector(indices, "indices")
        if np.asarray(indices).dtype == bool:
            raise ValueError("indices must be whole numbers, but is a mask; pass np.flatnonzero(mask)")
        require(np.isin(chosen, range(self.dim)), chosen, "indices", f"whole numbers from 0 to {self.dim - 1}")
        keep = chosen.astype(int)
        return Gaussian(self.mean[keep], self.cov[np.ix_(keep, keep)])

    def log_density(self, points: ArrayLike) -> Array:
        """Return the log density at each row of `points`, which has shape (n, d)."""
        points = as_matrix(points, "points", n_columns=self.dim)
        if _is_singular(self):
            raise ValueError("cov is singular, so this Gaussian has no density")
        z = solve_triangular(self.cov_root, (points - self.mean).T, lower=True)
        log_det = 2 * np.sum(np.log(np.diag(self.cov_root)))
        return -0.5 * (np.sum(z**2, axis=0) + log_det + self.dim * np.log(2 * np.pi))

    def sample(self, n_draws: int, *, rng: np.random.Generator | int) -> Array:
        """Return `n_draws` independent draws, one in each row."""
        z = as_rng(rng).standard_normal((as_integer(n_draws, "n_draws", at_least=1), self.dim))
        return self.mean + z @ self.cov_root.T


def _is_singular(belief: Gaussian) -> bool:
    """Return whether some direction has no variance, so that there is no density and no precision matrix."""
    return not belief.__dict__["_definite"]


def posterior_from_root(prior: Gaussian, *, mean: Array, root: Array) -> Gaussian:
    """Return the Gaussian with covariance root rootᵀ, which is singular only if `prior` is.

    The root is kept, not found again from the covariance. Under a very wide prior, the covariance
    rounds away the few directions that the data have fixed.
    """
    belief = Gaussian(mean, root @ root.T)
    if not _is_singular(prior):
        lower = triangular_factor(root.T).T
        store(belief, _root=lower * np.copysign(1, np.diag(lower)), _definite=bool(np.diag(lower).all()))
    return belief


def _square_root(cov: Array) -> tuple[Array, bool]:
    """Return L with L Lᵀ = cov, and whether cov is positive definite."""
    sd = np.sqrt(np.diag(cov))
    unit = np.where(sd > 0, sd, 1.0)
    correlation = cov / np.outer(unit, unit)  # judged on this scale, units make no difference
    require(np.abs(correlation - correlation.T) <= _ROUNDING, cov, "cov", "symmetric")
    values, vectors = np.linalg.eigh(correlation)
    nonzero = values > 4 * len(cov) * EPSILON * values[-1]  # rounding can leave a zero eigenvalue positive
    if nonzero.all():
        return sd[:, None] * np.linalg.cholesky(correlation), True
    if values[0] < -_ROUNDING * len(cov):
        raise ValueError(
            f"cov must be positive semi-definite, but its correlation matrix has the eigenvalue {values[0]:.3g}"
        )
    # The symmetric root is unique, so seeded draws do not depend on the signs that eigh picks.
    return sd[:, None] * (vectors * np.sqrt(np.where(nonzero, values, 0))) @ vectors.T, False
