"""The names of a data frame's columns, which a fitted model keeps so that it can refuse other columns.

Models take columns by position. A plain array has no names, so it is always accepted.
"""

from typing import TypeVar

from ml_lab.core._validation import store

Names = tuple[str, ...] | None
Model = TypeVar("Model")


def column_names(X: object) -> Names:
    """Return the names of the columns of a pandas, Polars or Arrow table, or None if X has none."""
    for attribute in ("column_names", "columns"):  # in Arrow, `columns` holds the data
        if hasattr(type(X), attribute):  # a pandas frame also has an attribute for each of its columns
            return tuple(map(str, getattr(X, attribute)))
    return None


def with_columns(model: Model, names: Names) -> Model:
    """Record in a new model the names of the columns that it was fitted to, and return it."""
    if names is not None:
        store(model, _column_names=names)
    return model


def fitted_columns(model: object) -> Names:
    """Return the names that `with_columns` recorded, if any."""
    return getattr(model, "_column_names", None)


def require_columns(X: object, expected: Names, name: str = "X") -> None:
    """Raise an error if X has named columns, and they are not the expected ones in the same order."""
    found = None if expected is None else column_names(X)
    if expected is None or found is None or found == expected:
        return
    if missing := [column for column in expected if column not in found]:
        problem = f"lacks {_listed(missing)}"
    elif extra := [column for column in found if column not in expected]:
        problem = f"also has {_listed(extra)}"
    else:
        problem = f"has {_listed(list(found))}"
    raise ValueError(f"{name} must have the columns {_listed(list(expected))}, in that order, but {problem}")


def _listed(names: list[str]) -> str:
    shown = ", ".join(map(repr, names[:12]))
    return shown if len(names) <= 12 else f"{shown} and {len(names) - 12} more"
