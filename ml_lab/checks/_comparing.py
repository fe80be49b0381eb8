"""Comparing plain data: numbers, arrays and strings, and tuples, lists and dicts of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Difference:
    """How a result is wrong, in words that follow "it": with the values, and without them for a hidden case."""

    shown: str
    withheld: str = "returned the wrong values"


class WrongFormError(Exception):
    """A result has the wrong type, length or shape."""

    def __init__(self, found: str, wanted: str, kind: str) -> None:
        self.difference = Difference(f"returned {found}; expected {wanted}", f"returned {kind}")


def as_input(value: Any) -> Any:
    """Turn a list of numbers, typed into a test cell, into an array of floats."""
    if isinstance(value, list):
        try:
            array = np.array(value)
        except ValueError:
            return value
        if array.dtype.kind in "iuf":
            return array.astype(float)
    return value


def conform(got: Any, expected: Any, where: str = "", names: Sequence[str] = ()) -> Any:
    """Return `got` in the form of `expected`, as fresh built-in types whose comparisons can be trusted."""
    if got is None and expected is not None:
        raise WrongFormError(f"None{where}", f"{_describe(expected)}. Is a return missing?", "None")
    if isinstance(expected, dict):
        if not isinstance(got, dict) or set(got) != set(expected):
            raise WrongFormError(_describe(got) + where, _describe(expected), "the wrong type or the wrong keys")
        return {key: conform(got[key], part, f" for {key!r}") for key, part in expected.items()}
    if isinstance(expected, tuple | list):
        is_sequence = isinstance(got, tuple | list) or (isinstance(got, np.ndarray) and got.ndim > 0)
        if not is_sequence or len(got) != len(expected):
            raise WrongFormError(_describe(got) + where, _describe(expected), "the wrong number of results")
        return tuple(conform(got[k], part, _place(k, names)) for k, part in enumerate(expected))
    return _conform_array(got, expected, where)


def _conform_array(got: Any, expected: Any, where: str) -> Any:
    wanted = np.asarray(expected)
    try:
        array = np.array(got)
    except (TypeError, ValueError):
        array = np.array(None)
    is_text = wanted.dtype.kind == "U"
    if array.dtype.kind not in ("U" if is_text else "biuf"):
        raise WrongFormError(_describe(got) + where, _describe(expected), "the wrong type")
    if array.shape != wanted.shape:
        raise WrongFormError(_describe(array) + where, _describe(expected), "the wrong shape")
    return array if is_text else array.astype(float)


def value_difference(got: Any, expected: Any, *, rtol: float, atol: float, names: Sequence[str]) -> Difference | None:
    """Return the first difference between two results of the same form. NaN equals only NaN."""
    for where, mine, right in _parts(got, expected, names=names):
        if right.dtype.kind == "U":
            if np.any(mine != right):
                return Difference(f"returned {mine.tolist()}{where}; expected {right.tolist()}")
        elif len(wrong := np.argwhere(~np.isclose(mine, right, rtol, atol, equal_nan=True))):
            return _number_difference(mine, right, tuple(wrong[0].tolist()), where)
    return None


def _number_difference(mine: Any, right: Any, index: tuple[int, ...], where: str) -> Difference:
    """Show a short vector whole, and otherwise the entry at `index`, with enough digits to tell the two apart."""
    digits = next((k for k in range(3, 17) if f"{mine[index]:.{k}g}" != f"{right[index]:.{k}g}"), 17)
    if right.ndim <= 1 and right.size <= 4:
        shown = f"returned {_numbers(mine, digits)}{where}; expected {_numbers(right, digits)}"
    else:
        entry = f" at index {list(index)}{where.replace(' as ', ' of ', 1)}"
        shown = f"returned {_numbers(mine[index], digits)}{entry}; expected {_numbers(right[index], digits)}"
    return Difference(shown) if np.isfinite(mine[index]) else Difference(shown, "returned NaN or infinity")


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.ndim > 0:
        return f"an array of {'' if value.dtype.kind in 'biuf' else f'type {value.dtype} and '}shape {value.shape}"
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of length {len(value)}"
    if isinstance(value, dict):
        return f"a dict with the keys {list(value)}"
    if isinstance(value, int | float | np.generic | np.ndarray) and np.asarray(value).dtype.kind in "biuf":
        return "a single number"
    return "text" if isinstance(value, str) else f"an object of type {type(value).__name__}"


def _place(k: int, names: Sequence[str]) -> str:
    return f" as {names[k]}" if k < len(names) else f" as result[{k}]"


def _parts(got: Any, expected: Any, where: str = "", names: Sequence[str] = ()) -> Iterator[tuple[str, Any, Any]]:
    """Yield each array of a result: the words for where it stands, its value, and the value expected."""
    if isinstance(expected, dict):
        for key, part in expected.items():
            yield from _parts(got[key], part, f" for {key!r}")
    elif isinstance(expected, tuple):
        for k, part in enumerate(expected):
            yield from _parts(got[k], part, _place(k, names))
    else:
        yield where, got, expected


def _numbers(array: Any, digits: int) -> str:
    text = ", ".join(f"{number:.{digits}g}" for number in np.ravel(array))
    return (f"[{text}]" if np.ndim(array) else text).replace("nan", "NaN")
