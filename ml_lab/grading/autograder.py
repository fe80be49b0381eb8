"""Running the submissions that have no up-to-date result, and storing what comes of each."""

import errno
import hashlib
import json
import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from ml_lab._support.decoding import decode
from ml_lab._support.errors import UserError
from ml_lab._support.files import replace_file
from ml_lab._support.package import installed_folder, library_digest
from ml_lab.grading.assignment import Assignment
from ml_lab.grading.class_list import Failure
from ml_lab.grading.cohort import TIMESTAMP, Cohort, parse_timestamp
from ml_lab.grading.executors import as_completed, open_executor
from ml_lab.grading.gradebook.record import Record
from ml_lab.grading.gradebook.store import Gradebook
from ml_lab.grading.lms import Student
from ml_lab.grading.options import Options
from ml_lab.submission.grade import try_grading
from ml_lab.submission.grading_spec import GradingSpec
from ml_lab.submission.intake.submitted_file import SubmittedFile, newest
from ml_lab.submission.result import Result

log = logging.getLogger(__name__)

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg")
_EXCHANGE_FILES = (TIMESTAMP, "submission_secret.txt")  # what `nbgrader submit` adds to a submission


class Autograder:
    """Call `run`, and then read `ran` and `failures`."""

    def __init__(self, assignment: Assignment, options: Options, cohort: Cohort, gradebook: Gradebook) -> None:
        self.assignment = assignment
        self.options = options
        self.cohort = cohort
        self.gradebook = gradebook
        self.ran: list[str] = []  # the ids of the students who got a new result
        self.failures: dict[str, Failure] = {}  # by the id of each student who got none

    def run(self, progress: Callable[[str, float], None]) -> None:
        pending = self._pending()
        log.info("Submissions without an up-to-date result: %d.", len(pending))
        if not pending:
            return
        spec = self.assignment.spec(replace(self.options.settings, private_folders=self._private_folders()))

        def jobs() -> Iterator[tuple[tuple[Student, str], tuple[GradingSpec, list[SubmittedFile]]]]:
            for student in pending:
                files = self.cohort.read(student)
                yield (student, self._result_key(student, files)), (spec, files)

        with open_executor(self.options.jobs, self.options.scheduler) as (executor, workers):
            log.info("Running %d at a time.", workers)
            for count, ((student, key), future) in enumerate(as_completed(executor, workers, try_grading, jobs()), 1):
                if error := future.exception():
                    self._record_grader_error(student, error)
                elif isinstance(outcome := future.result(), str):
                    log.info("%s is unreadable: %s", student.id, outcome)
                    self.failures[student.id] = Failure("unreadable", outcome)
                else:
                    result, files = outcome
                    self._store(student, replace(result, key=key), files)
                progress(f"Graded {count} of {len(pending)}", 0.95 * count / len(pending))

    def _pending(self) -> list[Student]:
        """List the students whose work has to be run."""
        records = {} if self.options.force else self.gradebook.records()
        students = [student for student in self.cohort.download.students if student.files]
        return [s for s in students if not self._is_up_to_date(s, records.get(self.cohort.keys[s.id]))]

    def _is_up_to_date(self, student: Student, record: Record | None) -> bool:
        """Say whether running the work again would give what the gradebook and autograded/ already hold."""
        if record is None or (result := record.result) is None:
            return False
        folder = self.assignment.folder("autograded", self.cohort.keys[student.id])
        return (
            (result.has_outputs or self.options.settings.scores_only)
            and set(record.grades) == set(self.assignment.graded)
            # Stock nbgrader may have graded it since, and stored other scores.
            and all(name in record.grades and record.grades[name].auto == v.score for name, v in result.tests.items())
            and all((folder / f"{original.name}.ipynb").is_file() for original in self.assignment.originals)
            and result.key == self._result_key(student, self.cohort.read(student))
        )

    def _result_key(self, student: Student, files: list[SubmittedFile]) -> str:
        """Hash all that a result depends on. The files' times count only through which notebook is the newest."""
        latest = [file.name for file in newest([file for file in files if file.name.endswith(".ipynb")])]
        contents = [(f.handed_in_as, f.order, f.refusal, hashlib.sha256(f.content).hexdigest()) for f in files]
        limits = self.options.settings.limits
        facts = [contents, latest, self.assignment.digest, library_digest(), float(limits.seconds), limits.memory]
        facts.append(str(self._submitted_time(self.cohort.keys[student.id])))
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def _private_folders(self) -> tuple[str, ...]:
        """List the places that hold answers, marks or other students' work."""
        options = self.options
        places = [self.assignment.root, options.out, options.submissions, options.roster, installed_folder()]
        places += [self.assignment.folder(step, ".").parent for step in ("source", "submitted", "autograded")]
        return tuple(str(path.resolve()) for path in places if path)

    def _store(self, student: Student, result: Result, files: dict[str, bytes]) -> None:
        key = self.cohort.keys[student.id]
        # The files are written before the gradebook. If the run stops in between, the next one grades this again.
        for path, content in (self._files_for_nbgrader(key) | files).items():
            replace_file(self.assignment.folder("autograded", key) / path, content)
        self.gradebook.store_result(key, student.name, self._submitted_time(key), result)
        self.ran.append(student.id)
        log.info("%s scored %g with %s.", student.id, result.score, ", ".join(result.graded_files))
        for note in result.notes:
            log.info("%s: %s", student.id, note)

    def _record_grader_error(self, student: Student, error: BaseException) -> None:
        """Give the student the status `error` and go on, unless the disk is full, which stops the whole run."""
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise error
        log.debug("The grader failed on the work of %s.", student.id, exc_info=error)
        cause = traceback.format_exception_only(error)[0].strip()[:500]
        self.failures[student.id] = Failure("error", f"The grader failed, through no fault of the student's: {cause}")

    def _files_for_nbgrader(self, key: str) -> dict[str, bytes]:
        """Return the files that nbgrader's own commands expect beside a graded notebook."""
        files = {path: data for path, data in self.assignment.files.items() if path.lower().endswith(_PICTURES)}
        for name in _EXCHANGE_FILES:
            path = self.assignment.folder("submitted", key) / name
            if path.is_file() and not path.is_symlink() and path.stat().st_size < 1000:
                files[name] = path.read_bytes()
        return files

    def _submitted_time(self, key: str) -> datetime | None:
        """Return the time in submitted/. The formgrader hides a submission if nbgrader's tables have another."""
        path = self.assignment.folder("submitted", key) / TIMESTAMP
        with suppress(OSError, UserError):
            return parse_timestamp(decode(path.read_bytes()).text[:100])
        return None
