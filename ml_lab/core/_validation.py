"""Input validation. Each function returns clean data or raises a ValueError that names the argument."""

import sys
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
T = TypeVar("T")


def as_array(value: ArrayLike, name: str) -> Array:
    """Return a finite, non-empty array of floats, which may share memory with `value`."""
    if value is None:
        raise ValueError(f"{name} must hold numbers, but is None")
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries; drop or fill them first")
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"found {'text' if array.dtype.kind in 'US' else array.dtype}")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers, in rows of equal length: {error}") from None
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")
    require(np.isfinite(array), array, name, "finite")
    return array


def require(holds: NDArray[np.bool_] | np.bool_, array: Array, name: str, requirement: str) -> None:
    """Raise an error that shows the first entry of `array` at which `holds` is false."""
    if holds.all():
        return
    index = np.unravel_index(np.argmin(holds), array.shape)
    place = f"{name}[{', '.join(map(str, index))}] " if index else ""
    found = "NaN" if np.isnan(array[index]) else f"{array[index]:g}"
    raise ValueError(f"{name} must be {requirement}, but {place}is {found}")


def as_vector(value: ArrayLike, name: str, *, length: int | None = None) -> Array:
    array = as_array(value, name)
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {array.shape}")
    if length is not None and len(array) != length:
        raise ValueError(f"{name} must have length {length}, but has length {len(array)}")
    return array


def as_matrix(value: ArrayLike, name: str, *, n_columns: int | None = None) -> Array:
    array = as_array(value, name)
    if array.ndim != 2:
        raise ValueError(f"{name} must be two-dimensional, but has shape {array.shape}")
    if n_columns is not None and array.shape[1] != n_columns:
        raise ValueError(f"{name} must have {n_columns} column(s), but has shape {array.shape}")
    return array


def as_examples(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """Return a design matrix and one target for each of its rows."""
    X = as_matrix(X, "X")
    y = as_vector(y, "y")
    if len(X) != len(y):
        raise ValueError(f"y must have one entry for each of the {len(X)} rows of X, but has {len(y)}")
    return X, y


def as_counts(value: ArrayLike, name: str) -> Array:
    array = as_array(value, name)
    require((array >= 0) & (array == np.floor(array)), array, name, "whole and not negative")
    return array


def as_number(value: float, name: str) -> float:
    if isinstance(value, (int, float)) and abs(value) <= sys.float_info.max:  # the usual case needs no array
        return float(value)
    array = as_array(value, name)
    if array.ndim != 0:
        raise ValueError(f"{name} must be a single number, but has shape {array.shape}")
    return float(array)


def as_positive(value: float, name: str) -> float:
    number = as_number(value, name)
    if number <= 0:
        raise ValueError(f"{name} must be positive, but is {number:g}")
    return number


def as_nonnegative(value: float, name: str) -> float:
    number = as_number(value, name)
    if number < 0:
        raise ValueError(f"{name} must not be negative, but is {number:g}")
    return number


def as_integer(value: int, name: str, *, at_least: int) -> int:
    number = as_number(value, name)
    if number < at_least or not number.is_integer():
        raise ValueError(f"{name} must be a whole number of at least {at_least}, but is {number:g}")
    return int(number)


def as_tails(mass: float) -> Array:
    """Return the two quantile levels that leave the probability `mass` between them."""
    mass = as_number(mass, "mass")
    if not 0 < mass < 1:
        raise ValueError(f"mass must lie strictly between 0 and 1, but is {mass:g}")
    return np.array([(1 - mass) / 2, (1 + mass) / 2])


def as_instance(value: Any, name: str, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a {kind.__name__}, but is of type {type(value).__name__}")
    return value


def as_function(value: T, name: str) -> T:
    if not callable(value):
        raise ValueError(f"{name} must be a function, but is of type {type(value).__name__}")
    return value


def as_rng(rng: np.random.Generator | int) -> np.random.Generator:
    """Accept a generator or a seed. None is refused: every result in the course can be repeated."""
    if isinstance(rng, np.random.Generator) or (isinstance(rng, int | np.integer) and rng >= 0):
        return np.random.default_rng(rng)
    raise ValueError(f"rng must be a numpy.random.Generator or a seed of 0 or more, but is {rng!r}")


def store(instance: object, **fields: object) -> None:
    """Set the validated fields of a frozen dataclass. Arrays become read-only copies."""
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            value = value.copy()
            value.flags.writeable = False
        object.__setattr__(instance, name, value)
