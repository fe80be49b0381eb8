"""Finding a student's notebooks among their files, by content and not by name."""

import hashlib
import io
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from ml_lab._support.text import listed, one_line
from ml_lab.submission.intake import doubts, files
from ml_lab.submission.intake.other_files import is_given, is_named_in, sort_other_files
from ml_lab.submission.intake.recognise import OtherAssignment, Unrelated, recognise
from ml_lab.submission.intake.student_file import SubmittedFile, newest, read_files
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
    own_files: dict[str, bytes]  # the student's modules, data and documents, by their paths relative to the notebook
    notes: list[str]
    unsettled: list[str] = field(default_factory=list)  # doubts that keep the mark on hold if points are lost
    documents: list[str] = field(default_factory=list)  # the files that may hold written answers
    later_files: list[str] = field(default_factory=list)  # the download's paths of used files that came in afterwards

    def file_digests(self) -> dict[str, str]:
        return {name: hashlib.sha256(content).hexdigest()[:16] for name, content in self.own_files.items()}


def take_in(
    handed_in: Sequence[SubmittedFile],
    originals: Sequence[Original],
    other_assignments: Sequence[Signature],
    given: Mapping[str, bytes] | None = None,
) -> Intake:
    """Choose one of the student's notebooks for each of the assignment's original notebooks. `given` are its files.

    Raise `Unreadable` if there is none at all, or if one is missing and a damaged file may be that one. The instructor
    then looks at the submission, instead of the student getting a zero.
    """
    given = given or {}
    notes: list[str] = []
    attempts: dict[str, list[_Attempt]] = {original.name: [] for original in originals}
    others: list[SubmittedFile] = []
    causes: dict[str, str] = {}  # for each of the other files, why it does not count as an attempt
    damaged: dict[str, str] = {}  # the same, for the .ipynb files that could not be read
    unrelated: list[SubmittedFile] = []  # the notebooks that are empty, or of another assignment
    for file in _unpacked(list(handed_in), given, notes):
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
            elif isinstance(cause, Unrelated) and (isinstance(cause, OtherAssignment) or not _has_text(cells)):
                unrelated.append(file)

    missing = [name for name, found in attempts.items() if not found]
    if len(missing) == len(originals) or (missing and damaged):
        named = sorted(causes, key=lambda name: not name.endswith(".ipynb"))[:3]
        reasons = [f"{name} cannot be graded: {causes[name]}." for name in named] or notes[:3]
        raise Unreadable(" ".join(reasons) or "There is no file in what was handed in.")
    refused = {file.name for file in others if file.refusal}
    notes += [f"{name} was left out: {cause}." for name, cause in damaged.items() if name not in refused]
    notes += [f"The notebook {name} was not handed in." for name in missing]

    unsettled: list[str] = []
    notebooks = {o.name: _latest(attempts[o.name], o, notes, unsettled) for o in originals if attempts[o.name]}
    graded = [attempt.file for attempt in notebooks.values()]
    all_cells = [cell for attempt in notebooks.values() for cell in attempt.cells]
    all_cells += [cell for original in originals for cell in original.cells]
    code = "\n".join(cell.source for cell in all_cells if cell.kind == "code")

    others = [file for file in others if file not in unrelated]
    others += [file for file in handed_in if _is_zip(file) and is_named_in(code, file.name)]  # a zip of data
    own = sort_other_files([file for file in others if file.name not in damaged], graded, code, given)
    notes += [f"{name} was left out: {cause}." for name, cause in own.left_out.items() if name not in refused][:3]
    if own.documents and any(cell.is_graded and not cell.is_test for o in originals for cell in o.cells):
        notes.append(f"Handed in beside the notebook, for a marker to read: {listed(own.documents)}.")
    last = max(file.order[:1] for file in graded)
    later = {path: file for path, file in own.sources.items() if file.order[:1] > last and not is_given(file, given)}
    if late_documents := [path for path in own.documents if path in later]:
        notes.append(f"Handed in after the notebook, whose time counts for lateness: {listed(late_documents)}.")
    later_files = [file.handed_in_as for path, file in later.items() if is_named_in(code, path)]

    unused = [file for file in others if not is_given(file, given) and not is_named_in(code, file.name)]
    unsettled += doubts.unread_work(unused, causes, list(damaged), graded)
    unsettled += doubts.needed_files(own.left_out, code)
    for original in originals:
        cells = notebooks[original.name].cells if original.name in notebooks else []
        unsettled += doubts.answers_elsewhere(original, cells, unused, own.documents)
    return Intake(notebooks, own.contents, _short(notes), _short(unsettled), own.documents, later_files)


def _short(messages: list[str]) -> list[str]:
    """Keep the first few messages, each on one line."""
    more = [f"There are {len(messages) - _MAX_NOTES} more notes on files."] if len(messages) > _MAX_NOTES else []
    return [*map(one_line, messages[:_MAX_NOTES]), *more]


def _has_text(cells: list[Cell]) -> bool:
    return any(cell.source.strip() for cell in cells)


def _is_zip(file: SubmittedFile) -> bool:
    return file.content.startswith(b"PK") and PurePosixPath(file.name).suffix.lower() in (".zip", ".ipynb", "")


def _unpacked(handed_in: list[SubmittedFile], given: Mapping[str, bytes], notes: list[str]) -> Iterator[SubmittedFile]:
    """Yield the files, with each zip replaced by its contents. Add to `notes` what is refused."""
    bytes_left = files.MAX_STUDENT_BYTES
    count = 0
    waiting = [(file, 0) for file in reversed(handed_in)]
    while waiting:
        file, depth = waiting.pop()
        if not _is_zip(file) or is_given(file, given):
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


def _latest(found: list[_Attempt], original: Original, notes: list[str], unsettled: list[str]) -> _Attempt:
    """Choose the latest attempt. A notebook that is identical to the blank one counts only if there is no other."""

    def changed_cells(attempt: _Attempt) -> set[str]:
        return doubts.changed_cells(attempt.cells, original)

    def answered(attempt: _Attempt) -> set[str]:
        changed = changed_cells(attempt)
        return {cell.name for cell in attempt.cells if cell.is_answer and cell.source.strip() in changed}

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

    # Another notebook of the same upload may be the one that was meant, or may hold the rest of the answers.
    as_recent = newest([file for file, _ in attempts if file.order[:1] == chosen.file.order[:1]])
    as_recent = [file for file in as_recent if file.name != chosen.file.name]  # the same name again replaces it
    fuller = [
        other.file.name
        for other in attempts
        if other.file.order[:1] == chosen.file.order[:1]
        and (
            answered(other) - answered(chosen)
            or (
                other.file in as_recent
                and _copy_number(other.file.name) == _copy_number(chosen.file.name)
                and changed_cells(other) - changed_cells(chosen)
            )
        )
    ]
    if fuller:
        unsettled.append(
            f"{listed(fuller)} has answers that are not in {chosen.file.name}, which was graded. Leave one notebook "
            "among the submissions, with all the answers that count, and run this again."
        )
    return chosen


def _copy_number(name: str) -> int:
    """Return the 2 of "work (2).ipynb" or "work-2.ipynb", or 0 if the name has no such number."""
    found = re.search(r"[(-](\d{1,3})\)?\.ipynb", name)
    return int(found[1]) if found else 0
