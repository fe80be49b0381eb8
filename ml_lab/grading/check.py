"""A student's check before handing in: the grader's own intake, repair and run, on the visible tests."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ml_lab._errors import UserError, require_notebook_file
from ml_lab.course.folder import ORIGINALS, Course, files_under, installed_folder, is_course
from ml_lab.grading import code
from ml_lab.grading.cells import Cell, Unreadable, parse_cells
from ml_lab.grading.files import Entry
from ml_lab.grading.intake import recognise
from ml_lab.grading.original import Original, Signature
from ml_lab.grading.repair import repair
from ml_lab.grading.run import run
from ml_lab.grading.sandbox.launch import LaunchError
from ml_lab.grading.sandbox.limits import Limits


@dataclass(frozen=True)
class Report:
    assignment: str
    tests: dict[str, str | None]  # each visible test's feedback, or None if it passed
    notes: list[str]
    confined: bool

    @property
    def passed(self) -> bool:
        return not any(self.tests.values())

    def lines(self) -> Iterator[tuple[str, str]]:
        """Yield each line for the terminal, with its style."""
        for name, failure in self.tests.items():
            yield (f"FAIL  {name}", "bold red") if failure else (f"pass  {name}", "green")
            yield from ((f"      {line}", "") for line in (failure or "").splitlines())
        yield from ((f"Note: {note}", "yellow") for note in self.notes)
        if not self.confined:
            yield "Your code ran unconfined here. In grading, expect no network and none of your own files.", "dim"
        count = sum(failure is None for failure in self.tests.values())
        yield f"\n{self.assignment}: {count} of {len(self.tests)} visible tests pass. Marking adds hidden ones.", ""


def check_notebook(path: Path, *, limits: Limits = Limits()) -> Report:  # noqa: B008
    """Run the visible tests on a notebook's answers. The file is only read, and nothing beside it is used."""
    require_notebook_file(path)
    try:
        cells = parse_cells(Entry.of(path).read())
    except Unreadable as cause:
        raise UserError(
            f"{path} is not a notebook that can be read: {cause}. Save it again from Jupyter, as .ipynb."
        ) from None
    original, folder = find_original(cells, path)
    files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in files_under(folder) if p.suffix != ".ipynb"}

    parts, notes = repair(cells, original)
    private = (str(path.resolve().parent), str(installed_folder()))
    try:
        ran = run(parts, original, files=files, own_files={}, limits=limits, private=private, scores_only=False)
    except LaunchError as error:
        raise UserError(f"The check could not run: {str(error).splitlines()[0]} Install the course again.") from None
    notes += ran.notes
    if unanswered := sum(part.is_blank and part.cell.is_graded for part in parts):
        notes.append(f"{unanswered} of the written questions {'is' if unanswered == 1 else 'are'} still blank.")
    visible = [cell.name for cell in original.cells if cell.is_test and code.statements(cell.source)]
    return Report(original.name, {name: ran.verdicts[name].feedback or None for name in visible}, notes, ran.confined)


def find_original(cells: list[Cell], path: Path) -> tuple[Original, Path]:
    """Return the blank copy of the notebook's assignment, and the folder of that assignment's own files.

    The folders around the notebook come first, since an instructor may have changed the assignment.
    """
    for folder in dict.fromkeys([*path.resolve().parents, Path.cwd(), *Path.cwd().parents, installed_folder()]):
        try:
            if found := dict(_blank_copies(folder, cells)):
                original = recognise(cells, list(found), [])
                return original, found[original]
        except Unreadable:
            continue
    raise UserError(f"{path} is not one of this course's assignments. Start from a notebook in book/assignments.")


def _blank_copies(folder: Path, cells: list[Cell]) -> Iterator[tuple[Original, Path]]:
    copies = {path: path.read_bytes() for path in sorted((folder / ORIGINALS).glob("*.ipynb"))}
    for path, content in copies.items():
        yield _original(path.stem, content), path.with_suffix("")
    if not copies and is_course(folder) and (names := Course(folder).assignments):
        from ml_lab.course.release import student_notebook  # needs nbgrader, which students do not have

        course, work = Course(folder), Signature.of("", cells, is_original=False)
        signatures = [Signature.of(name, parse_cells(course.solution(name).read_bytes())) for name in names]
        name = max(signatures, key=lambda signature: sum(signature.shares(work))).name
        yield _original(name, json.dumps(student_notebook(course, name)).encode()), course.solution(name).parent


def _original(name: str, content: bytes) -> Original:
    return Original(name, parse_cells(content), json.loads(content)["metadata"])
