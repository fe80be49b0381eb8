"""What all kernels share, and their sums and products: chapter 17."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.core._frames import column_names, require_columns
from ml_lab.core._validation import Array, as_matrix, as_positive, store

# As in backpropagation: from the derivatives of some number in the entries of a kernel's matrix, to
# its derivatives in the logarithms of the kernel's hyperparameters.
Backward = Callable[[Array], list[float]]


class Kernel(ABC):
    """The covariance κ(x, x′) between the values of a random function at two inputs.

    ``kernel(X, Z)`` takes arrays of shape (n, d) and (m, d), and returns the (n, m) matrix of covariances
    between their rows. ``kernel(X)`` is ``kernel(X, X)``.

    Kernels combine with ``+`` and ``*``. A positive number stands for the constant kernel, and is a
    hyperparameter named "var": as a factor it scales the variance, and as a term it adds an intercept.

    Examples
    --------
    >>> from ml_lab.regression import RBF, Linear
    >>> kernel = 4 * RBF(length_scale=2) + 0.5 * Linear()
    >>> kernel([[0], [2]]).round(3)
    array([[4.   , 2.426],
           [2.426, 6.   ]])
    >>> kernel.hyperparameters
    {'var_1': 4.0, 'length_scale': 2.0, 'var_2': 0.5}
    """

    __array_ufunc__ = None  # so that a NumPy number on the left leaves the arithmetic to us

    def __call__(self, X: ArrayLike, Z: ArrayLike | None = None) -> Array:
        require_columns(Z, column_names(X), "Z")
        X = as_matrix(X, "X")
        return self._forward(X, X if Z is None else as_matrix(Z, "Z", n_columns=X.shape[1]))[0]

    @property
    def hyperparameters(self) -> dict[str, float]:
        """Every hyperparameter, from left to right. A name that occurs more than once is numbered from 1."""
        items = self._items()
        names = [name for name, _ in items]
        return {
            name if names.count(name) == 1 else f"{name}_{names[: k + 1].count(name)}": value
            for k, (name, value) in enumerate(items)
        }

    def __add__(self, other: Kernel | float) -> Kernel:
        return Sum(self, _as_kernel(other))

    def __radd__(self, other: float) -> Kernel:
        return Sum(_as_kernel(other), self)

    def __mul__(self, other: Kernel | float) -> Kernel:
        return Product(self, _as_kernel(other))

    def __rmul__(self, other: float) -> Kernel:
        return Product(_as_kernel(other), self)

    @abstractmethod
    def _forward(self, X: Array, Z: Array) -> tuple[Array, Backward]:
        """Return the matrix, and the function that carries derivatives back through it."""

    @abstractmethod
    def _diagonal(self, X: Array) -> Array:
        """Return κ(x, x) for each row of X, without the rest of the matrix."""

    @abstractmethod
    def _items(self) -> list[tuple[str, float]]:
        """Return the name and value of each hyperparameter."""

    @abstractmethod
    def _with(self, values: Iterator[float]) -> Kernel:
        """Return a kernel of the same form that takes its hyperparameters, in order, from `values`."""


@dataclass(frozen=True)
class Elementary(Kernel):
    """A kernel whose fields are its hyperparameters, all positive."""

    def __post_init__(self) -> None:
        store(self, **{name: as_positive(value, name) for name, value in self._items()})

    def _items(self) -> list[tuple[str, float]]:
        return [(field.name, getattr(self, field.name)) for field in fields(self)]

    def _with(self, values: Iterator[float]) -> Kernel:
        return replace(self, **{field.name: next(values) for field in fields(self)})


class Correlation(Elementary):
    """A kernel whose functions have variance 1 everywhere."""

    def _diagonal(self, X: Array) -> Array:
        return np.ones(len(X))


@dataclass(frozen=True)
class Constant(Elementary):
    """A function that has one random value everywhere."""

    var: float

    def _forward(self, X: Array, Z: Array) -> tuple[Array, Backward]:
        return np.broadcast_to(self.var, (len(X), len(Z))), lambda K_bar: [self.var * K_bar.sum()]

    def _diagonal(self, X: Array) -> Array:
        return np.full(len(X), self.var)

    def __repr__(self) -> str:
        return repr(self.var)


@dataclass(frozen=True)
class Pair(Kernel):
    """A kernel made of two others."""

    left: Kernel
    right: Kernel

    def _items(self) -> list[tuple[str, float]]:
        return self.left._items() + self.right._items()

    def _with(self, values: Iterator[float]) -> Kernel:
        return type(self)(self.left._with(values), self.right._with(values))


class Sum(Pair):
    def _forward(self, X: Array, Z: Array) -> tuple[Array, Backward]:
        A, back_A = self.left._forward(X, Z)
        B, back_B = self.right._forward(X, Z)
        return A + B, lambda K_bar: back_A(K_bar) + back_B(K_bar)  # the two lists are joined

    def _diagonal(self, X: Array) -> Array:
        return self.left._diagonal(X) + self.right._diagonal(X)

    def __repr__(self) -> str:
        return f"{self.left} + {self.right}"


class Product(Pair):
    def _forward(self, X: Array, Z: Array) -> tuple[Array, Backward]:
        A, back_A = self.left._forward(X, Z)
        B, back_B = self.right._forward(X, Z)
        return A * B, lambda K_bar: back_A(K_bar * B) + back_B(K_bar * A)

    def _diagonal(self, X: Array) -> Array:
        return self.left._diagonal(X) * self.right._diagonal(X)

    def __repr__(self) -> str:
        return " * ".join(f"({part})" if isinstance(part, Sum) else f"{part}" for part in (self.left, self.right))


def _as_kernel(value: Kernel | float) -> Kernel:
    return value if isinstance(value, Kernel) else Constant(value)
