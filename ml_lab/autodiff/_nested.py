"""Parameters held in lists, tuples and dicts, nested to any depth. Anything else is a leaf."""

from collections.abc import Callable
from itertools import repeat
from typing import Any

_NESTS = (dict, list, tuple)


def map_leaves(function: Callable[..., Any], nest: Any, *others: Any) -> Any:
    """Apply `function` to each leaf of `nest`, with the matching leaves of `others`, and keep the nesting.

    Examples
    --------
    >>> map_leaves(lambda w, g: w - g, {"a": 5, "b": [7, 9]}, {"a": 1, "b": [2, 3]})
    {'a': 4, 'b': [5, 6]}
    """
    if not isinstance(nest, _NESTS):
        return function(nest, *others)
    for other in others:
        if _keys(other) != _keys(nest):
            raise ValueError("the arguments must be nested alike, but their keys or lengths differ")
    if isinstance(nest, dict):
        return {key: map_leaves(function, nest[key], *(other[key] for other in others)) for key in nest}
    mapped = map(map_leaves, repeat(function), nest, *others)
    return getattr(nest, "_make", type(nest))(list(mapped))  # a named tuple is built by _make


def leaves(nest: Any) -> list[Any]:
    """List the leaves of `nest`, in the order in which `map_leaves` visits them.

    Examples
    --------
    >>> leaves({"a": 5, "b": [7, 9]})
    [5, 7, 9]
    """
    if not isinstance(nest, _NESTS):
        return [nest]
    found = []
    for part in nest.values() if isinstance(nest, dict) else nest:
        found += leaves(part)
    return found


def _keys(nest: Any) -> object:
    return nest.keys() if isinstance(nest, dict) else len(nest) if isinstance(nest, _NESTS) else None
