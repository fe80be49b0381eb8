"""The kernels of chapter 17, each beside its derivatives in the logarithms of its hyperparameters."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ml_lab.core._validation import Array
from ml_lab.regression._kernel_base import Backward, Correlation, Elementary


@dataclass(frozen=True)
class Linear(Elementary):
    """The kernel xᵀx′. Multiplied by τ², it is linear regression under the prior 𝒩(0, τ²I).

    Examples
    --------
    >>> Linear()([[1, 2]], [[3, 4]])
    array([[11.]])
    """

    def _forward(self, X: Array, Z: Array) -> tuple[Array, Backward]:
        return X @ Z.T, lambda K_bar: []

    def _diagonal(self, X: Array) -> Array:
        return np.vecdot(X, X)


@dataclass(frozen=True, kw_only=True)
class RBF(Correlation):
    """The kernel exp(-r² / (2ℓ²)) of very smooth functions, where r is the distance between the inputs.

    Parameters
    ----------
    length_scale : float
        ℓ, in the units of the inputs.

    Examples
    --------
    >>> RBF(length_scale=2)([[0]], [[0], [2]]).round(3)
    array([[1.   , 0.607]])
    """

    length_scale: float

    def _forward(self, X: Array, Z: Array) -> tuple[Array, Backward]:
        exponent = cdist(X, Z, "sqeuclidean") / (-2 * self.length_scale**2)
        K = np.exp(exponent)
        return K, lambda K_bar: [-2 * _total(K_bar, K, exponent)]


@dataclass(frozen=True, kw_only=True)
class Matern12(Correlation):
    """The Matérn kernel of order ½, exp(-r / ℓ). Its functions are continuous, but have no slope anywhere.

    Parameters
    ----------
    length_scale : float
        ℓ, in the units of the inputs.

    Examples
    --------
    >>> Matern12(length_scale=2)([[0]], [[0], [2]]).round(3)
    array([[1.   , 0.368]])
    """

    length_scale: float

    def _forward(self, X: Array, Z: Array) -> tuple[Array, Backward]:
        exponent = cdist(X, Z) / -self.length_scale
        K = np.exp(exponent)
        return K, lambda K_bar: [-_total(K_bar, K, exponent)]


@dataclass(frozen=True, kw_only=True)
class RationalQuadratic(Correlation):
    """The kernel (1 + r² / (2aℓ²))⁻ᵃ, a mixture of `RBF` kernels of many length scales.

    Parameters
    ----------
    length_scale : float
        ℓ, in the units of the inputs.
    shape : float
        a, the shape of the Gamma distribution of the mixed inverse squared length scales. The larger it
        is, the more alike they are.

    Examples
    --------
    >>> RationalQuadratic(length_scale=1, shape=2)([[0]], [[0], [2]]).round(3)
    array([[1.  , 0.25]])
    """

    length_scale: float
    shape: float

    def _forward(self, X: Array, Z: Array) -> tuple[Array, Backward]:
        u = cdist(X, Z, "sqeuclidean") / (2 * self.shape * self.length_scale**2)
        exponent = -self.shape * np.log1p(u)
        K = np.exp(exponent)

        def backward(K_bar: Array) -> list[float]:
            through_u = self.shape * _total(K_bar, K, u / (1 + u))
            return [2 * through_u, through_u + _total(K_bar, K, exponent)]

        return K, backward


@dataclass(frozen=True, kw_only=True)
class Periodic(Correlation):
    """The kernel exp(-2 sin²(π(x - x′) / period) / ℓ²) of functions that repeat exactly.

    For several input columns it is the product of one such factor for each.

    Parameters
    ----------
    length_scale : float
        ℓ, in radians of the cycle, so it has no units. Below 1, a cycle has several bumps.
    period : float
        In the units of the inputs.

    Examples
    --------
    >>> Periodic(length_scale=1, period=4)([[0]], [[2], [4]]).round(3)
    array([[0.135, 1.   ]])
    """

    length_scale: float
    period: float

    def _forward(self, X: Array, Z: Array) -> tuple[Array, Backward]:
        # This is the RBF kernel of the inputs wrapped round a circle, which takes n + m sines and not n × m.
        a, b = (2 * np.pi * (inputs - X[0]) / self.period for inputs in (X, Z))
        circles = (np.hstack([np.cos(angle), np.sin(angle)]) for angle in (a, b))
        K, back_to_length_scale = RBF(length_scale=self.length_scale)._forward(*circles)

        def backward(K_bar: Array) -> list[float]:
            through_angles = sum(
                _total(K_bar, K, (s[:, None] - t) * (np.outer(np.sin(s), np.cos(t)) - np.outer(np.cos(s), np.sin(t))))
                for s, t in zip(a.T, b.T, strict=True)
            )
            return [*back_to_length_scale(K_bar), through_angles / self.length_scale**2]

        return K, backward


def _total(A: Array, B: Array, C: Array) -> float:
    """Return the sum of the entries of A ⊙ B ⊙ C, without storing that matrix."""
    return float(np.einsum("ij,ij,ij->", A, B, C))
