"""Text for messages, much of which comes from students' files."""

import re
from collections.abc import Iterable
from typing import Any

_CONTROL = re.compile(r"\x1b\[[\d;]{0,20}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def printable(text: Any, limit: int = 2000) -> str:
    """Return text without colours, control characters or anything that cannot be stored."""
    return _CONTROL.sub("", str(text)[:limit].replace("\r\n", "\n").replace("\r", "\n"))


def listed(items: Iterable[str], most: int = 4) -> str:
    """List items for a message, which has to stay one line of a readable length."""
    shown = [" ".join(item.split())[:80] for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def format_points(value: float | None) -> str:
    """Write a score without rounding noise or a negative zero, and no score as nothing."""
    return "" if value is None else f"{round(value, 6) + 0.0:.10g}"
