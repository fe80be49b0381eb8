"""Gaussian processes with mean zero, before and after the data: chapter 17."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import LinAlgError, eigh

from ml_lab.core import Gaussian
from ml_lab.core._frames import column_names, fitted_columns, require_columns, with_columns
from ml_lab.core._lapack import cholesky, cholesky_solve, solve_triangular
from ml_lab.core._validation import Array, as_examples, as_function, as_matrix, as_positive, as_vector, store
from ml_lab.regression._bayes import Predictive
from ml_lab.regression._kernel_base import Kernel

KernelFunction = Callable[[Array, Array], ArrayLike]

_BLOCK_ROWS = 256


def gp_prior(X: ArrayLike, *, kernel: KernelFunction) -> Gaussian:
    """Return the joint distribution of the function's values at the rows of `X`, before any data.

    Parameters
    ----------
    X : array of shape (n, d)
    kernel : Kernel, or a function that is called like one

    Examples
    --------
    >>> from ml_lab.regression import RBF
    >>> gp_prior([[0], [1], [2]], kernel=RBF(length_scale=1)).sample(5, rng=0).shape
    (5, 3)
    """
    X = as_matrix(X, "X")
    return Gaussian(np.zeros(len(X)), _matrix(as_function(kernel, "kernel"), X, X))


@dataclass(frozen=True, eq=False)
class GPPosterior:
    """A Gaussian process that has seen n examples. `gp_posterior` makes one.

    Attributes
    ----------
    kernel : Kernel, or a function that is called like one
    noise_var : float
    X : array of shape (n, d)
        The training inputs.
    coefficients : array of shape (n,)
        α = (K + σ²I)⁻¹ y. The posterior mean at x is the sum of αᵢ κ(x, xᵢ).
    root : array of shape (n, n)
        The lower Cholesky factor of K + σ²I.
    log_evidence : float
        The log density of the training targets, with the function integrated out.
    """

    kernel: KernelFunction
    noise_var: float
    X: Array
    coefficients: Array
    root: Array
    log_evidence: float

    def predictive(self, X: ArrayLike) -> Predictive:
        """Predict a new target at each row of `X`, which has shape (m, d). The memory needed is linear in m."""
        require_columns(X, fitted_columns(self))
        X = as_matrix(X, "X", n_columns=self.X.shape[1])
        mean, var = np.empty((2, len(X)))
        for start in range(0, len(X), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            mean[rows], V = self._moments(X[rows])
            var[rows] = _diagonal(self.kernel, X[rows]) - np.einsum("ij,ij->j", V, V)  # diag(K - VᵀV)
        return Predictive(mean, np.maximum(var, 0), aleatoric_var=self.noise_var)  # a difference can round below 0

    def at(self, X: ArrayLike) -> Gaussian:
        """Return the joint distribution of the function's values, without noise, at the m rows of `X`."""
        require_columns(X, fitted_columns(self))
        X = as_matrix(X, "X", n_columns=self.X.shape[1])
        mean, V = self._moments(X)
        values, vectors = eigh(_matrix(self.kernel, X, X) - V.T @ V)
        root = vectors * np.sqrt(np.maximum(values, 0))  # as above
        return Gaussian(mean, root @ root.T)

    def _moments(self, X: Array) -> tuple[Array, Array]:
        """Return (mean, V), where the covariance is K before the data and K - VᵀV after them."""
        cross = _matrix(self.kernel, X, self.X)
        return cross @ self.coefficients, solve_triangular(self.root, cross.T, lower=True)


def gp_posterior(X: ArrayLike, y: ArrayLike, *, kernel: KernelFunction, noise_var: float) -> GPPosterior:
    """Condition a Gaussian process on the examples (X, y). This takes time n³ and memory n².

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)
        The prior mean is zero, so subtract any other mean first, and add it to the predictions.
    kernel : Kernel, or a function that is called like one
    noise_var : float
        The variance σ² of independent noise on each target. It is not part of the kernel.

    Examples
    --------
    >>> from ml_lab.regression import RBF
    >>> belief = gp_posterior([[0]], [3], kernel=RBF(length_scale=1), noise_var=0.5)
    >>> forecast = belief.predictive([[0], [10]])
    >>> forecast.mean.round(3), forecast.epistemic_var.round(3)
    (array([2., 0.]), array([0.333, 1.   ]))
    """
    names = column_names(X)
    X, y = as_examples(X, y)
    K = _matrix(as_function(kernel, "kernel"), X, X)
    noise_var = as_positive(noise_var, "noise_var")
    root, coefficients, log_evidence = condition(K, y, noise_var)
    belief = GPPosterior(kernel, noise_var, X, coefficients, root, log_evidence)
    store(belief, X=X)
    return with_columns(belief, names)


def condition(K: Array, y: Array, noise_var: float) -> tuple[Array, Array, float]:
    """Return the Cholesky factor of C = K + σ²I, the solution of Cα = y, and log 𝒩(y | 0, C)."""
    C = K.copy()
    C.flat[:: len(C) + 1] += noise_var  # the diagonal
    try:
        root = cholesky(C)
    except LinAlgError:
        raise ValueError(
            f"noise_var must be large enough to make the kernel's matrix positive definite, but is {noise_var:g}. "
            "Raise it, or check that the kernel is a valid covariance."
        ) from None
    coefficients = cholesky_solve(root, y)
    log_det = 2 * np.log(root.diagonal()).sum()
    return root, coefficients, float(-0.5 * (y @ coefficients + log_det + len(y) * np.log(2 * np.pi)))


def _matrix(kernel: KernelFunction, X: Array, Z: Array) -> Array:
    K = as_matrix(kernel(X, Z), "kernel(X, Z)")
    if K.shape != (len(X), len(Z)):
        raise ValueError(f"kernel(X, Z) must have shape {(len(X), len(Z))}, but has shape {K.shape}")
    return K


def _diagonal(kernel: KernelFunction, X: Array) -> Array:
    if isinstance(kernel, Kernel):
        return as_vector(kernel._diagonal(X), "diag(kernel(X, X))")
    return _matrix(kernel, X, X).diagonal()  # a plain function gives only whole matrices
