"""Rejoining a code cell that the student split in the middle of a statement, such as a function's definition."""

import re
from dataclasses import replace

from ml_lab.submission.notebook import statements
from ml_lab.submission.notebook.cells import Cell

_MAX_PIECES = 10
_ONLY_COMMENTS = re.compile(r"(?:\s|#.*+)*+")
_INDENTED = re.compile(r"(?:[ \t]*+(?:#.*+)?+\n)*+[ \t]")
_ENDS_FUNCTION = re.compile(r"\n( {2}| {4}|\t)(return|raise)\b.*\Z")


def rejoined(cells: list[Cell]) -> tuple[list[Cell], list[int]]:
    """Return the cells with split ones rejoined, and the positions of the rejoined ones in that new list."""
    joined: list[Cell] = []
    were_split = []
    start = 0
    while start < len(cells):
        first = cells[start]
        text = cells[start].source
        end = start + 1
        accepted = text  # the first cell and the pieces before `end`, which are known to belong together
        for k, piece in enumerate(cells[end : end + _MAX_PIECES], start=end):
            if not (first.kind == piece.kind == "code" and piece.name in ("", first.name) and _continues(piece, text)):
                break
            text += f"\n{piece.source}"
            if not _ONLY_COMMENTS.fullmatch(piece.source) and _parses(text):
                accepted = text
                end = k + 1
        if end > start + 1:
            were_split.append(len(joined))
        joined.append(replace(first, source=accepted))
        start = end
    return joined, were_split


def _continues(piece: Cell, text: str) -> bool:
    """Say whether a cell may be the continuation of the code in `text`."""
    if _ONLY_COMMENTS.fullmatch(piece.source) or not _parses(text) or not _parses(piece.source):
        return True
    if not _INDENTED.match(piece.source):
        return False
    # IPython can run an indented cell by itself, so join it only if it has the same id or seems part of a function.
    is_unfinished = any(last.function and not _ENDS_FUNCTION.search(last.text) for last in statements.split(text)[-1:])
    return bool(piece.name) or is_unfinished or "return" in piece.source.split()


def _parses(source: str) -> bool:
    return statements.parse(source) is not None or statements.parse(statements.as_python(source)) is not None
