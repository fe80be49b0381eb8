"""Finding a student's notebooks among their files, by content and not by name."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from pathvalidate import is_valid_filename

from ml_lab.submission.intake import files
from ml_lab.submission.intake.recognise import Unrelated, recognise
from ml_lab.submission.intake.submitted_file import SubmittedFile, newest, read_files
from ml_lab.submission.notebook.cells import Cell, Unreadable, parse_cells
from ml_lab.submission.notebook.original import Original, Signature

_MAX_ZIP_DEPTH = 2
_MAX_NOTES = 10


class _Attempt(NamedTuple):
    file: SubmittedFile
    cells: list[Cell]


@dataclass(frozen=True)
class Intake:
    """The files that were chosen for grading, and notes for the student about the others."""

    notebooks: dict[str, _Attempt]  # by the original's name
    own_files: dict[str, bytes]  # the student's modules and data, by their paths relative to the notebook
    notes: list[str]
    unsettled: list[str] = field(default_factory=list)  # doubts that keep the mark on hold


def take_in(
    handed_in: Sequence[SubmittedFile], originals: Sequence[Original], other_assignments: Sequence[Signature]
) -> Intake:
    """Choose one of the student's notebooks for each of the assignment's original notebooks.

    Raise `Unreadable` if there is none at all, or if one is missing and a damaged file may be that one. The instructor
    then looks at the submission, instead of the student getting a zero.
    """
    notes: list[str] = []
    attempts: dict[str, list[_Attempt]] = {original.name: [] for original in originals}
    others: list[SubmittedFile] = []
    causes: dict[str, str] = {}  # for each of the other files, why it does not count as an attempt
    damaged: dict[str, str] = {}  # the same, for the .ipynb files that could not be read
    for file in _unpacked(list(handed_in), notes):
        try:
            if file.refusal:
                notes.append(f"{file.name} was refused: {file.refusal}.")
                raise Unreadable(file.refusal)
            cells = parse_cells(file.content)
            attempts[recognise(cells, originals, other_assignments, file.name).name].append(_Attempt(file, cells))
        except Unreadable as cause:
            others.append(file)
            causes[file.name] = str(cause)
            if file.name.endswith(".ipynb") and not isinstance(cause, Unrelated):
                damaged[file.name] = str(cause)

    missing = [name for name, found in attempts.items() if not found]
    if len(missing) == len(originals) or (missing and damaged):
        named = sorted(causes, key=lambda name: not name.endswith(".ipynb"))[:3]
        reasons = [f"{name} cannot be graded: {causes[name]}." for name in named] or notes[:3]
        raise Unreadable(" ".join(reasons) or "There is no file in what was handed in.")
    refused = {file.name for file in others if file.refusal}
    notes += [f"{name} was left out: {cause}." for name, cause in damaged.items() if name not in refused]
    notes += [f"The notebook {name} was not handed in." for name in missing]

    notebooks = {o.name: _latest(attempts[o.name], o, notes) for o in originals if attempts[o.name]}
    first = next(iter(notebooks.values()))
    return Intake(notebooks, _own_files(first.file, others), notes[:_MAX_NOTES])


def _unpacked(handed_in: list[SubmittedFile], notes: list[str]) -> Iterator[SubmittedFile]:
    """Yield the files, with each zip replaced by its contents. Add to `notes` what is refused."""
    bytes_left = files.MAX_STUDENT_BYTES
    count = 0
    waiting = [(file, 0) for file in reversed(handed_in)]
    while waiting:
        file, depth = waiting.pop()
        is_zip = file.content.startswith(b"PK") and PurePosixPath(file.name).suffix.lower() in (".zip", ".ipynb", "")
        if not is_zip:
            yield file
        elif depth == _MAX_ZIP_DEPTH or count > files.MAX_STUDENT_FILES:
            yield replace(file, content=b"", refusal="there are too many zips and files inside zips")
        else:
            try:
                with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
                    entries, refused = files.in_zip(archive)
                    inside = read_files(entries, bytes_left)
            except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
                yield replace(file, content=b"", refusal="it is a damaged zip")
                continue
            notes += refused[:3]
            bytes_left -= sum(len(part.content) for part in inside)
            count += len(inside)
            for part in reversed(inside):
                name = f"{file.name}/{part.name}"
                waiting.append((replace(part, name=name, order=file.order, handed_in_as=file.handed_in_as), depth + 1))


def _latest(found: list[_Attempt], original: Original, notes: list[str]) -> _Attempt:
    """Choose the latest attempt. A notebook that is identical to the blank one counts only if there is no other."""
    given = {cell.source.strip() for cell in original.cells}

    def changed_cells(attempt: _Attempt) -> set[str]:
        return {cell.source.strip() for cell in attempt.cells} - given - {""}

    attempts = [attempt for attempt in found if changed_cells(attempt)] or found
    if all(changed_cells(attempt) == changed_cells(attempts[0]) for attempt in attempts):
        # Take the earliest, so that handing in the same work again does not make it late.
        return min(attempts, key=lambda attempt: attempt.file.order)
    # Decide by the LMS's order, then modification times, then copy numbers in the names, then cells changed.
    last = max(file.order for file, _ in attempts)
    latest = newest([file for file, _ in attempts if file.order == last])
    tied = [attempt for attempt in attempts if attempt.file in latest]
    chosen = max(tied, key=lambda attempt: (_copy_number(attempt.file.name), len(changed_cells(attempt))))
    names = ", ".join(file.name for file, _ in attempts[:5])
    reason = "the latest" if len(tied) == 1 else "though nothing tells for certain which is the latest"
    notes.append(f"There are several attempts: {names}. Graded {chosen.file.name}, {reason}.")
    return chosen


def _own_files(notebook: SubmittedFile, others: list[SubmittedFile]) -> dict[str, bytes]:
    """Return the modules and data in the notebook's folder, by their paths from there."""
    folder = PurePosixPath(notebook.name).parent
    found = {}
    for file in others:
        path = PurePosixPath(file.name)
        if not file.refusal and path.suffix != ".ipynb" and path.is_relative_to(folder):
            found[path.relative_to(folder)] = file.content
    return {str(path): content for path, content in found.items() if _is_valid_path(path)}


def _copy_number(name: str) -> int:
    """Return the 2 of "work (2).ipynb" or "work-2.ipynb", or 0 if the name has no such number."""
    found = re.search(r"[(-](\d{1,3})\)?\.ipynb", name)
    return int(found[1]) if found else 0


def _is_valid_path(path: PurePosixPath) -> bool:
    """Say whether the path can be written on any system. Names that Windows reserves pass, so that aux.py is kept."""
    return len(str(path)) < 500 and all(
        is_valid_filename(part, max_len=199, fs_encoding="utf-8", check_reserved=False) for part in path.parts
    )
