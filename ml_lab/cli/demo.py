"""The whole path in one go: copy the course, build the site, and grade a made-up class."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ml_lab._support.errors import UserError
from ml_lab._support.files import replace_file, write_files
from ml_lab.course.editions import instructor_files
from ml_lab.course.folder import Course
from ml_lab.course.notebooks import notebook_bytes, read_notebook, role
from ml_lab.course.out_folder import publish, require_replaceable
from ml_lab.course.site.build import build_site
from ml_lab.grading.assignment import load_assignment
from ml_lab.grading.marks.lateness import Policy
from ml_lab.grading.marks.rules import Rules
from ml_lab.grading.options import Options, read_jobs
from ml_lab.grading.pipeline import grade
from ml_lab.grading.run_summary import RunSummary
from ml_lab.sandbox.limits import Limits
from ml_lab.submission.execute.run_settings import RunSettings

_CLASS = Path("solutions") / "demo_class.toml"
_TIMEOUT = 5  # as with --timeout 5, so that the endless loop does not keep the demo waiting
_SHOWN_STUDENT = 3  # the position of a student who made a known mistake, so that their feedback has a hint


@dataclass(frozen=True)
class Demo:
    assignment: str
    summary: RunSummary
    stories: dict[str, str]  # what each student did
    site: Path  # these three are the pages to look at first
    report: Path
    feedback: Path


def run_demo(source: Course, out: Path, *, progress: Callable[[str, float], None]) -> Demo:
    """Leave a graded course folder in `out`. `progress` is told what is starting, and the fraction that is done."""
    require_replaceable(out)
    plan = tomllib.loads((source.root / _CLASS).read_text(encoding="utf-8"))
    name = plan["assignment"]
    students = plan["students"]

    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:  # on Windows, a virus scanner may hold a file
        course = Course(Path(scratch).resolve() / "course")
        write_files(course.root, instructor_files(source))
        progress("Building the site", 0.05)
        build_site(course, course.root / "site")

        for student, habits in students.items():
            path = course.root / "submitted" / student / name / f"{name}.ipynb"
            replace_file(path, _submission(course, name, habits))
        progress(f"Grading {len(students)} made-up students", 0.6)
        # Personal settings could point at a real course's gradebook.
        assignment = load_assignment(course.root, name, personal_settings=False)
        settings = RunSettings(Limits(_TIMEOUT))
        options = Options(course.root / "marks" / name, settings, Rules.of(assignment, Policy()), jobs=read_jobs(None))
        summary = grade(assignment, options, progress=lambda text, done: progress(text, 0.6 + 0.4 * done))
        publish(course.root, out)
    marks = out.resolve() / "marks" / name
    return Demo(
        name,
        summary,
        {student: habits["story"] for student, habits in students.items()},
        site=out.resolve() / "site" / "index.html",
        report=marks / "report.html",
        feedback=marks / "feedback" / f"{summary.marks[_SHOWN_STUDENT].student.key}.html",
    )


def _submission(course: Course, assignment: str, habits: dict[str, Any]) -> bytes:
    """Fill in the released notebook as a made-up student with these habits would."""
    notebook = read_notebook(course.student_copy(assignment))
    model = read_notebook(course.solution(assignment))
    answers = {role(cell)["grade_id"]: cell.source for cell in model.cells if role(cell).get("solution")}
    for cell in notebook.cells:
        name = role(cell).get("grade_id")
        if name not in answers or name not in habits.get("answered", answers):
            continue
        answer = answers[name].partition("**Marking scheme.**")[0]
        for old, new in habits.get("edits", {}).get(name, []):
            if old not in answer:
                raise UserError(f"The answer {name} no longer holds the text {old!r}. Update {_CLASS} to match.")
            answer = answer.replace(old, new)
        cell.source = "\n".join(line for line in answer.splitlines() if not line.rstrip().endswith(" SOLUTION"))
        if habits.get("loses_metadata"):
            cell.metadata = {}
            cell.id = f"lost-{name}"
    return notebook_bytes(notebook)[: habits.get("cut_after")]
