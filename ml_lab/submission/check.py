"""A student's check before handing in: the grader's own intake, repair and run, on the visible tests."""

import json
from collections.abc import Iterator
from pathlib import Path

from ml_lab._support.errors import UserError, require_notebook_file
from ml_lab._support.files import files_under
from ml_lab._support.package import installed_folder
from ml_lab.course.folder import ORIGINALS, Course, is_course
from ml_lab.sandbox.launch import LaunchError
from ml_lab.sandbox.limits import Limits
from ml_lab.submission.check_report import CheckReport
from ml_lab.submission.execute.runner import run
from ml_lab.submission.intake.files import Entry
from ml_lab.submission.intake.recognise import recognise
from ml_lab.submission.notebook import statements
from ml_lab.submission.notebook.cells import Cell, Unreadable, parse_cells
from ml_lab.submission.notebook.original import Original, Signature
from ml_lab.submission.repair.rebuild import repair


def check_notebook(path: Path, *, limits: Limits = Limits()) -> CheckReport:  # noqa: B008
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
    visible = [cell.name for cell in original.cells if cell.is_test and statements.split(cell.source)]
    return CheckReport(
        original.name, {name: ran.verdicts[name].feedback or None for name in visible}, notes, ran.confined
    )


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
