"""From the gradebook to each student's row, with lateness, and to the warnings for the instructor."""

from ml_lab._support.errors import UserError
from ml_lab.grading.cohort import Cohort
from ml_lab.grading.gradebook.store import Gradebook
from ml_lab.grading.marks import student_mark as marks
from ml_lab.grading.marks.lateness import Policy
from ml_lab.grading.marks.student_mark import StudentMark
from ml_lab.submission.result import Result

_FEWEST_TO_DOUBT = 5  # submissions that must all fail a test before we suspect the test
_UNCONFINED = (
    "Students' code ran UNCONFINED, with your rights: it could read and change your files and use the network. "
    "Confinement needs Linux 5.13 or later with Landlock and libseccomp. Otherwise grade in an account of its own."
)


def tally(
    cohort: Cohort, gradebook: Gradebook, failures: dict[str, tuple[str, str]], policy: Policy, *, auto_only: bool
) -> tuple[list[StudentMark], list[str]]:
    """Return the rows and the warnings, and store the penalties. `failures` gives a status and its cause by student."""
    records, rows, results, penalties = gradebook.records(), [], [], {}
    cells = marks.counted_cells(gradebook.assignment, auto_only=auto_only)
    aliases = {alias for student in cohort.download.students for alias in student.aliases}
    policy = policy.with_zeros_restored(aliases)
    for student in cohort.download.students:
        key = cohort.keys[student.id]
        if not student.files:
            row = StudentMark(student, key, "missing")
        elif student.id in failures:
            status, cause = failures[student.id]
            row = StudentMark(student, key, status, [cause])
        else:
            row, result = marks.marked_row(student, key, records[key], cells), records[key].result
            assert result is not None
            results.append(result)
            _assess_lateness(row, result, cohort, policy, marks.maximum(gradebook.assignment, auto_only=auto_only))
            if abs(row.penalty - records[key].penalty) > 1e-9:
                penalties[key] = row.penalty
        row.notes += [*student.notes, *filter(None, [student.unmatched])]
        rows.append(row)
    gradebook.set_penalties(penalties)

    warnings = [] if all(result.confined for result in results) else [_UNCONFINED]
    warnings += cohort.warnings[:20] + gradebook.ids.warnings + _about_tests(results)
    warnings += policy.unknown(aliases)
    if penalties and not policy.due:
        warnings.append(f"This run has no --due, so earlier late penalties ({len(penalties)}) are lifted.")
    return rows, warnings


def _about_tests(results: list[Result]) -> list[str]:
    warnings = sorted({verdict.for_instructor for result in results for verdict in result.tests.values()} - {""})
    if len(results) >= _FEWEST_TO_DOUBT:
        failed = [name for name in results[0].tests if all(result.tests[name].feedback for result in results)]
        warnings += [f"Nobody passed {name}. Check that the test is right." for name in failed[:10]]
    return warnings


def _assess_lateness(row: StudentMark, result: Result, cohort: Cohort, policy: Policy, maximum: float) -> None:
    """Go by the files that were graded, so that a later attempt which could not be read costs nothing."""
    student = row.student
    graded = [file for file in student.files if file.entry in result.graded_files]
    time = max((file.time for file in graded if file.time), default=None)
    if not cohort.download.system:  # in an LMS's download, a timestamp.txt is the student's own work
        try:
            time = cohort.timestamp(student)
        except UserError as error:
            row.notes.append(str(error))
    is_flagged = any(file.late for file in graded)
    row.lateness = policy.assess(student.aliases, time=time, flagged_late=is_flagged, maximum=maximum)
    row.notes += filter(None, [row.lateness.explanation, row.lateness.attention])
