"""Grading a class: run what has changed, record it, and then write the results."""

import errno
import hashlib
import json
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from ml_lab._support.errors import UserError
from ml_lab._support.files import replace_file
from ml_lab._support.package import installed_folder, library_digest
from ml_lab.grading.assignment import Assignment
from ml_lab.grading.cohort import TIMESTAMP, Cohort, open_cohort, parse_timestamp
from ml_lab.grading.executors import as_completed, open_executor
from ml_lab.grading.gradebook.autotests import with_generated_tests
from ml_lab.grading.gradebook.database import Database
from ml_lab.grading.gradebook.store import Gradebook, Record
from ml_lab.grading.lms import Student, read_roster
from ml_lab.grading.marks.compute import tally
from ml_lab.grading.marks.lateness import Policy
from ml_lab.grading.marks.student_mark import StudentMark
from ml_lab.grading.reports.out_folder import OutFolder
from ml_lab.grading.reports.write import write_results
from ml_lab.sandbox.limits import Limits
from ml_lab.submission.grade import try_grading
from ml_lab.submission.grading_spec import GradingSpec
from ml_lab.submission.intake.submitted_file import SubmittedFile, newest
from ml_lab.submission.result import Result

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg")
_RECEIPTS = (TIMESTAMP, "submission_secret.txt")


@dataclass(frozen=True)
class Options:
    out: Path
    limits: Limits
    submissions: Path | None = None
    roster: Path | None = None
    column: str | None = None
    matches: Path | None = None
    policy: Policy = field(default_factory=Policy)
    jobs: int = 1
    scheduler: str | None = None
    scores_only: bool = False
    auto_only: bool = False
    force: bool = False


@dataclass(frozen=True)
class Summary:
    rows: list[StudentMark]
    ran: list[str]  # the students whose code ran this time
    warnings: list[str]
    written: list[Path]


def grade(assignment: Assignment, options: Options, *, progress: Callable[[str, float], None]) -> Summary:
    """Grade a class. `progress` is told what is going on, and the fraction that is done."""
    roster = None
    if options.roster:
        roster = read_roster(options.roster, assignment=assignment.name, title=assignment.title, column=options.column)
    inputs = {path.resolve() for path in (options.out, options.roster, options.matches, options.policy.sheet) if path}
    with ExitStack() as stack:
        cohort = stack.enter_context(open_cohort(assignment, options.submissions, roster, options.matches, inputs))
        stack.enter_context(_course_lock(assignment.root, progress))
        out = OutFolder(options.out)
        waiting = "Waiting for the gradebook, which another program has locked"
        database = Database(assignment.directory.db_url, assignment.root, on_wait=lambda: progress(waiting, 0))
        stack.enter_context(closing(database))
        assignment = with_generated_tests(assignment, database)
        grading = _Grading(assignment, options, cohort, Gradebook(database, assignment))
        grading.run(progress)
        rows, warnings = tally(cohort, grading.gradebook, grading.failures, options.policy, auto_only=options.auto_only)
        progress("Writing the results", 0.95)
        written, warnings = write_results(
            out,
            assignment,
            rows,
            cohort.download,
            roster,
            warnings,
            scores_only=options.scores_only,
            auto_only=options.auto_only,
        )
        out.finish(spare=inputs)
    return Summary(rows, grading.ran, warnings + out.warnings, written)


def _course_lock(root: Path, progress: Callable[[str, float], None]) -> AbstractContextManager[object]:
    lock = FileLock(root / ".ml-lab.lock")
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        progress("Waiting for another run in this course to finish", 0)
        return lock.acquire()


class _Grading:
    """Runs and records the submissions that have no result yet, or one that no longer stands."""

    def __init__(self, assignment: Assignment, options: Options, cohort: Cohort, gradebook: Gradebook) -> None:
        self.assignment, self.options, self.cohort, self.gradebook = assignment, options, cohort, gradebook
        self.failures: dict[str, tuple[str, str]] = {}  # by student: a status and its cause
        self.ran: list[str] = []

    def run(self, progress: Callable[[str, float], None]) -> None:
        if not (pending := self._pending()):
            return
        assignment, options = self.assignment, self.options
        places = [assignment.root, options.out, options.submissions, options.roster, installed_folder()]
        places += [assignment.folder(step, ".").parent for step in ("source", "submitted", "autograded")]
        private = tuple(str(path.resolve()) for path in places if path)
        spec = assignment.spec(options.limits, private=private, scores_only=options.scores_only)

        def jobs() -> Iterator[tuple[tuple[Student, str], tuple[GradingSpec, list[SubmittedFile]]]]:
            for student in pending:
                files = self.cohort.read(student)
                yield (student, self._digest(student, files)), (spec, files)

        with open_executor(options.jobs, options.scheduler) as (executor, width):
            for count, ((student, digest), future) in enumerate(as_completed(executor, width, try_grading, jobs()), 1):
                if error := future.exception():
                    self._record_grader_error(student, error)
                elif isinstance(outcome := future.result(), str):
                    self.failures[student.id] = ("unreadable", outcome)
                else:
                    result, written = outcome
                    self._store(student, replace(result, key=digest), written)
                progress(f"Graded {count} of {len(pending)}", 0.95 * count / len(pending))

    def _pending(self) -> list[Student]:
        """List the students for whom the gradebook holds no result that still stands."""
        records = {} if self.options.force else self.gradebook.records()
        students = [student for student in self.cohort.download.students if student.files]
        return [s for s in students if not self._is_up_to_date(s, records.get(self.cohort.keys[s.id]))]

    def _is_up_to_date(self, student: Student, record: Record | None) -> bool:
        if record is None or (result := record.result) is None or not (result.has_outputs or self.options.scores_only):
            return False
        folder = self.assignment.folder("autograded", self.cohort.keys[student.id])
        return (
            set(record.grades) == set(self.assignment.graded)
            and all(name in record.grades and record.grades[name].auto == v.score for name, v in result.tests.items())
            and all((folder / f"{original.name}.ipynb").is_file() for original in self.assignment.originals)
            and result.key == self._digest(student, self.cohort.read(student))
        )

    def _digest(self, student: Student, files: list[SubmittedFile]) -> str:
        """Digest all that a record depends on. The files' times matter only in how they rank attempts."""
        ranks = [file.name for file in newest([file for file in files if file.name.endswith(".ipynb")])]
        contents = [(f.handed_in_as, f.order, f.refusal, hashlib.sha256(f.content).hexdigest()) for f in files]
        limits = self.options.limits
        facts = [contents, ranks, self.assignment.digest, library_digest(), float(limits.seconds), limits.memory]
        facts.append(str(self._submitted_time(self.cohort.keys[student.id])))
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def _store(self, student: Student, result: Result, written: dict[str, bytes]) -> None:
        name = self.cohort.keys[student.id]
        # The files go first. If the run ends between the two, the next one grades this student again.
        for path, content in (self._companions(name) | written).items():
            replace_file(self.assignment.folder("autograded", name) / path, content)
        self.gradebook.record(name, student.name, self._submitted_time(name), result)
        self.ran.append(student.id)

    def _record_grader_error(self, student: Student, error: BaseException) -> None:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise error
        cause = traceback.format_exception_only(error)[0].strip()[:500]
        self.failures[student.id] = ("error", f"The grader failed, through no fault of the student's: {cause}")

    def _companions(self, name: str) -> dict[str, bytes]:
        """Return what stock commands expect beside a graded notebook: its pictures, and the exchange's receipts."""
        files = {path: data for path, data in self.assignment.files.items() if path.lower().endswith(_PICTURES)}
        for receipt in _RECEIPTS:
            path = self.assignment.folder("submitted", name) / receipt
            if path.is_file() and not path.is_symlink() and path.stat().st_size < 1000:
                files[receipt] = path.read_bytes()
        return files

    def _submitted_time(self, name: str) -> datetime | None:
        """Return the time in `submitted`. The formgrader hides a submission whose time differs from that one."""
        path = self.assignment.folder("submitted", name) / TIMESTAMP
        with suppress(OSError, UserError):
            return parse_timestamp(path.read_text(errors="replace")[:100])
        return None
