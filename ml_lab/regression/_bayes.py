"""The posterior over the weights, and its predictions: chapter 6."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular
from scipy.special import ndtri

from ml_lab.core import Gaussian
from ml_lab.core._gaussian import is_singular, posterior_from_root, precision
from ml_lab.core._linalg import (
    independent_examples,
    inverse_root,
    penalised_factor,
    safe_to_solve,
    solve_positive_definite,
)
from ml_lab.core._validation import Array, as_examples, as_instance, as_matrix, as_positive, as_tails, as_vector


def posterior(X: ArrayLike, y: ArrayLike, *, prior: Gaussian, noise_var: float) -> Gaussian:
    """Update a Gaussian belief about the weights with the examples (X, y): equation (6.3).

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)
    prior : Gaussian in d dimensions
        Any mean and covariance, so an earlier posterior will do.
    noise_var : float
        The variance σ² of the noise.

    Examples
    --------
    >>> belief = posterior([[1]], [3], prior=Gaussian.isotropic(1, var=1), noise_var=1)
    >>> belief.mean.round(6), belief.cov.round(6)
    (array([1.5]), array([[0.5]]))
    """
    X, y = as_examples(X, y)
    noise_var = as_positive(noise_var, "noise_var")
    prior = _as_prior(prior, X)
    if is_singular(prior):  # there is no Σ₀⁻¹
        return _posterior_by_qr(X, y, prior, noise_var, try_cholesky=True)

    with np.errstate(all="ignore"):  # safe_to_solve notices an overflow
        prior_precision = precision(prior)  # Σ₀⁻¹
        A = prior_precision + X.T @ X / noise_var  # Σₙ⁻¹ (6.3)
        c = prior_precision @ prior.mean + X.T @ y / noise_var
    if not safe_to_solve(A, c):
        return _posterior_by_qr(X, y, prior, noise_var, try_cholesky=False)
    mean = solve_positive_definite(A, c)  # μₙ = A⁻¹c (6.3)
    return posterior_from_root(prior, mean=mean, root=inverse_root(A))  # Σₙ = A⁻¹


def predictive(X: ArrayLike, *, weights: Gaussian, noise_var: float) -> Predictive:
    """Average the likelihood over the weights: equation (6.7).

    Parameters
    ----------
    X : array of shape (n, d)
        The features of the new inputs.
    weights : Gaussian in d dimensions
        Usually a posterior. A covariance of zero gives the plug-in prediction.
    noise_var : float

    Examples
    --------
    >>> predictive([[1, 2]], weights=Gaussian([1, 1], [[1, 0], [0, 4]]), noise_var=0.5).var
    array([17.5])
    """
    X = as_matrix(X, "X", n_columns=as_instance(weights, "weights", Gaussian).dim)
    noise_var = as_positive(noise_var, "noise_var")
    mean = X @ weights.mean  # xᵀμₙ for each row x (6.7)
    XL = X @ weights.cov_root  # Σₙ = L Lᵀ
    epistemic_var = np.einsum("ij,ij->i", XL, XL)  # xᵀΣₙx = ‖Lᵀx‖², which cannot round below zero (6.7)
    return Predictive(mean, epistemic_var, aleatoric_var=noise_var)


def log_evidence(X: ArrayLike, y: ArrayLike, *, prior: Gaussian, noise_var: float) -> float:
    """Return log p(y | X), the log likelihood's counterpart with the weights integrated out.

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)
    prior : Gaussian in d dimensions
    noise_var : float

    Examples
    --------
    >>> round(log_evidence([[1]], [1], prior=Gaussian.isotropic(1, var=3), noise_var=1), 4)
    -1.7371
    """
    X, y = as_examples(X, y)
    noise_var = as_positive(noise_var, "noise_var")
    T, _, minimum = _complete_the_square(X, y, _as_prior(prior, X), noise_var, try_cholesky=True)
    log_det = 2 * np.sum(np.log(np.abs(np.diag(T))))  # log det Σ₀ - log det Σₙ
    return float(-0.5 * (len(y) * np.log(2 * np.pi * noise_var) + log_det + minimum))


@dataclass(frozen=True, eq=False)
class Predictive:
    """A Gaussian prediction for each of n new inputs, taken one at a time.

    Attributes
    ----------
    mean : array of shape (n,)
    epistemic_var : array of shape (n,)
        The variance that comes from doubt about the weights. More data reduce it.
    aleatoric_var : float
        The variance of the noise, which no amount of data reduces.
    """

    mean: Array
    epistemic_var: Array
    aleatoric_var: float

    @property
    def var(self) -> Array:
        """The variance of a new observation: epistemic plus aleatoric."""
        return self.epistemic_var + self.aleatoric_var

    def interval(self, *, mass: float = 0.95) -> tuple[Array, Array]:
        """Return the lower and upper ends of the central interval that holds the probability `mass`."""
        half_width = ndtri(as_tails(mass)[1]) * np.sqrt(self.var)
        return self.mean - half_width, self.mean + half_width

    def log_density(self, y: ArrayLike) -> Array:
        """Return the log density of each observed target under its own prediction."""
        error = as_vector(y, "y", length=len(self.mean)) - self.mean
        return -0.5 * (np.log(2 * np.pi * self.var) + error**2 / self.var)


def _as_prior(prior: Gaussian, X: Array) -> Gaussian:
    if as_instance(prior, "prior", Gaussian).dim != X.shape[1]:
        raise ValueError(f"prior must have a dimension for each of the {X.shape[1]} columns of X, not {prior.dim}")
    return prior


def _posterior_by_qr(X: Array, y: Array, prior: Gaussian, noise_var: float, *, try_cholesky: bool) -> Gaussian:
    """Return (6.3) without forming Σ₀⁻¹ or Σₙ⁻¹, for when the first does not exist or the second would lose digits."""
    T, b, _ = _complete_the_square(X, y, prior, noise_var, try_cholesky=try_cholesky)
    root = solve_triangular(T, prior.cov_root.T, trans="T").T  # L T⁻¹ takes b to θ
    return posterior_from_root(prior, mean=prior.mean + root @ b, root=root)


def _complete_the_square(
    X: Array, y: Array, prior: Gaussian, noise_var: float, *, try_cholesky: bool
) -> tuple[Array, Array, float]:
    """Write the exponent of prior × likelihood as -(‖b - Tz‖² + minimum) / 2, and return (T, b, minimum).

    This is (6.2) for θ = μ₀ + Lz, where L Lᵀ = Σ₀. The prior on z is 𝒩(0, I), which makes it ridge with a
    penalty of 1, and Σ₀ is never inverted.
    """
    R, c, least_rss = independent_examples(X, y - X @ prior.mean, try_cholesky=try_cholesky)
    noise_sd = np.sqrt(noise_var)
    T, b, minimum = penalised_factor(R @ prior.cov_root / noise_sd, c / noise_sd, penalty=1.0)
    return T, b, minimum + least_rss / noise_var
