"""Putting numbers into a question's text, as a person would write them."""

import re
from functools import cache
from types import CodeType
from typing import Any

import numpy as np

PLACE = re.compile(r"<<(.+?)>>", re.DOTALL)


def fill(template: str, names: dict[str, Any]) -> tuple[str, list[Any]]:
    """Replace each <<expression>> by its value. Return the text, and the values."""
    text, *rest = PLACE.split(template)
    values = [eval(_compiled(expression), names) for expression in rest[::2]]
    for value, after in zip(values, rest[1::2], strict=True):
        text = _joined(text, written(value), after)
    return text, values


def written(value: Any, figures: int | None = None) -> str:
    """Write a number, a vector or a matrix. Without `figures`, a short number is exact, and a long one gets four."""
    if isinstance(value, str):
        return value
    if isinstance(value, int | np.integer):
        return str(value)
    if np.ndim(value) == 1:
        return f"({', '.join(written(entry, figures) for entry in value)})"
    if np.ndim(value) == 2:
        rows = (" & ".join(written(entry, figures) for entry in row) for row in value)
        return r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}"
    number = float(f"{round(float(value), 12):.11g}") + 0.0  # without the noise of arithmetic, or the sign of -0.0
    if figures or not is_short(number):
        number = float(f"{number * (1 + 1e-12):.{figures or 4}g}")  # a half is rounded up, as it is by hand
    else:
        number = round(number, 4) + 0.0
    return np.format_float_positional(number, trim="-")


def is_short(value: Any) -> bool:
    """Say whether four decimal places are enough to write this exactly."""
    if isinstance(value, str):
        return True
    if isinstance(value, float | int):
        return abs(value - round(value, 4)) < 1e-10
    return bool(np.all(np.abs(value - np.round(value, 4)) < 1e-10))


def _joined(before: str, number: str, after: str) -> str:
    """Avoid + -2, -2^2, 1x and x^{1}."""
    if not re.fullmatch(r"-?[\d.]+", number):
        return before + number + after
    if number == "1" and before.endswith("^{") and after.startswith("}"):
        return before[:-2] + after[1:]
    if number.lstrip("-") == "1" and re.match(r"\\?[a-zA-Z]", after):
        number = number[:-1]
    if number.startswith("-"):
        if before.rstrip().endswith("+") and not after.startswith("^"):
            return f"{before.rstrip()[:-1]}- {number[1:]}{after}"
        if before.rstrip().endswith(("+", "-", "\\times", "/")) or after.startswith("^"):
            number = "(-1)" if number == "-" else f"({number})"
    return before + number + after


@cache
def _compiled(expression: str) -> CodeType:
    return compile(f"({expression})", f"<<{expression}>>", "eval")
