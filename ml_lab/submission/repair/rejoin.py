"""Putting a cell together again that was split in the middle of a statement."""

import re
from dataclasses import replace

from ml_lab.submission.notebook import statements
from ml_lab.submission.notebook.cells import Cell

_MOST_PIECES = 10
_ONLY_COMMENTS = re.compile(r"(?:\s|#.*+)*+")
_INDENTED = re.compile(r"(?:[ \t]*+(?:#.*+)?+\n)*+[ \t]")
_ENDS_FUNCTION = re.compile(r"\n( {2}| {4}|\t)(return|raise)\b.*\Z")


def rejoined(cells: list[Cell]) -> tuple[list[Cell], list[int]]:
    """Return the whole cells, and the positions among them of those that had been split."""
    joined: list[Cell] = []
    were_split, start = [], 0
    while start < len(cells):
        first, text, end = cells[start], cells[start].source, start + 1
        whole = text
        for k, piece in enumerate(cells[end : end + _MOST_PIECES], start=end):
            if not (first.kind == piece.kind == "code" and piece.name in ("", first.name) and _continues(piece, text)):
                break
            text += f"\n{piece.source}"
            if not _ONLY_COMMENTS.fullmatch(piece.source) and _parses(text):
                whole, end = text, k + 1
        if end > start + 1:
            were_split.append(len(joined))
        joined.append(replace(first, source=whole))
        start = end
    return joined, were_split


def _continues(piece: Cell, text: str) -> bool:
    if _ONLY_COMMENTS.fullmatch(piece.source) or not _parses(text) or not _parses(piece.source):
        return True
    if not _INDENTED.match(piece.source):
        return False
    # IPython would run it as it is, so join it only where it plainly belongs to a function.
    is_open = any(last.function and not _ENDS_FUNCTION.search(last.text) for last in statements.split(text)[-1:])
    return bool(piece.name) or is_open or "return" in piece.source.split()


def _parses(source: str) -> bool:
    return statements.parse(source) is not None or statements.parse(statements.as_python(source)) is not None
