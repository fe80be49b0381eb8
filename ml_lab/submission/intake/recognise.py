"""Recognising from a notebook's content which assignment it belongs to."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from ml_lab.submission.notebook.cells import Cell, Unreadable
from ml_lab.submission.notebook.original import Original, Signature


class Unrelated(Unreadable):
    """The file is a valid notebook, but does not belong to this assignment."""


class OtherAssignment(Unrelated):
    """The notebook belongs to another assignment of the course."""


def recognise(
    cells: list[Cell], originals: Sequence[Original], other_assignments: Sequence[Signature], name: str = ""
) -> Original:
    """Return the original notebook that the student started from, or raise `Unrelated`."""
    work = Signature.of(name, cells, is_original=False)
    stem = PurePosixPath(name).stem
    best = max(originals, key=lambda original: (sum(original.signature.overlap(work)), original.name in stem))
    text, graded, functions = best.signature.overlap(work)
    other = max(other_assignments, key=lambda other: sum(other.overlap(work)), default=None)
    if other and sum(other.overlap(work)) > max(text + graded + functions + 0.25, 0.5):
        raise OtherAssignment(f"it is a notebook of another assignment, {other.name}")
    # Accept a new notebook that holds only a few answers, but not a chapter of the book that defines the same function.
    has_little_prose = sum(len(cell.source) for cell in cells if cell.kind == "markdown") < 3000
    if text >= 0.25 or graded >= 0.5 or functions >= 0.5 or (functions and has_little_prose):
        return best
    raise Unrelated("it is a notebook, but not of this assignment")
