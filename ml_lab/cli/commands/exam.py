"""``ml-lab exam``."""

from pathlib import Path
from typing import Annotated

import typer

from ml_lab._support.errors import UserError
from ml_lab._support.files import from_here
from ml_lab.cli.arguments import Verbose, option, switch
from ml_lab.cli.terminal import console
from ml_lab.course.folder import enclosing_course

EXAMPLES = (
    "Examples: ml-lab exam midterm --chapters 1-9 --minutes 60 --versions 4; "
    "ml-lab exam midterm-2 --from midterm --swap 3; ml-lab exam --list --chapters 3"
)
_MINUTES, _VERSIONS, _MOST_VERSIONS = 60, 2, 26


def exam(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The exam's name, such as midterm.")] = None,
    chapters: Annotated[str | None, option("LIST", "The chapters to examine, as in 1-4,7,mixtures.")] = None,
    minutes: Annotated[int | None, option("N", "How long the exam lasts.", default=str(_MINUTES))] = None,
    versions: Annotated[int | None, option("N", "How many versions to write.", default=str(_VERSIONS))] = None,
    earlier: Annotated[
        str | None, typer.Option("--from", metavar="NAME", help="Take the questions of this earlier exam.")
    ] = None,
    swap: Annotated[list[str] | None, option("N[=FAMILY]", "With --from: replace question N. May be repeated.")] = None,
    list_families: Annotated[bool, switch("--list", "List the families of questions, and write nothing.")] = False,
    verbose: Verbose = False,
) -> None:
    """Write an exam: papers to print, their keys, and quizzes for Canvas and Moodle."""
    course = enclosing_course(Path.cwd())
    from ml_lab.course.exams.exam import catalogue, draw_exam, exam_folder, swap_questions
    from ml_lab.course.exams.writing import require_unwritten, write_exam
    from ml_lab.course.site.browser import find_chromium, require_pdf_extra

    if list_families:
        for family, kind, length in catalogue(course, chapters):
            console.print(_row(family, kind, length))
        return
    if name is None:
        raise UserError("Give the exam a name, as in: ml-lab exam midterm --chapters 1-9")
    folder = exam_folder(course, name)
    require_unwritten(folder)
    _check_flags(chapters, minutes, versions, earlier, swap)
    require_pdf_extra("Printing an exam")
    chromium = find_chromium()
    warnings: list[str] = []
    with console.status("Writing the exam"):
        if earlier is None:
            drawn = draw_exam(course, name, chapters or "", minutes or _MINUTES, versions or _VERSIONS)
        else:
            drawn, warnings = swap_questions(course, name, earlier, swap or [])
        warnings += write_exam(drawn, folder, chromium)
    for number, (question, *_) in enumerate(drawn.questions, 1):
        console.print(f"{number:>3}  {_row(question.family, question.kind, question.minutes)}")
    for warning in warnings:
        console.print(warning, style="yellow")
    console.print(f"Each version has {drawn.marks} marks, and takes about {drawn.minutes_needed} minutes.")
    papers = ", ".join(f"{version}.pdf" for version in drawn.versions)
    console.print(f"Wrote {from_here(folder)}: {papers}, a key for each, canvas.zip and moodle.xml.")


def _row(family: str, kind: str, minutes: int) -> str:
    return f"{family:<48} {kind:<7} {minutes:>2} min"


def _check_flags(
    chapters: str | None, minutes: int | None, versions: int | None, earlier: str | None, swap: list[str] | None
) -> None:
    if earlier is not None and (chapters, minutes, versions) != (None, None, None):
        raise UserError(f"--from keeps the chapters, minutes and versions of {earlier}. Leave those flags out.")
    if earlier is None and swap:
        raise UserError("--swap needs the exam to start from, as in: ml-lab exam midterm-2 --from midterm --swap 3")
    if earlier is None and chapters is None:
        raise UserError("Say which chapters to examine, as in: --chapters 1-9")
    if minutes is not None and minutes < 1:
        raise UserError(f"--minutes is {minutes}, but must be at least 1.")
    if versions is not None and not 1 <= versions <= _MOST_VERSIONS:
        raise UserError(f"--versions is {versions}, but must be from 1 to {_MOST_VERSIONS}, a letter for each.")
