"""Warnings for the instructor that come from looking at all of the results together."""

from ml_lab._support.text import listed
from ml_lab.grading.marks.student_mark import StudentMark

_FEWEST_TO_SUSPECT_A_TEST = 5  # this many submissions must all fail a test before we suspect the test itself
_UNCONFINED = (
    "Students' code ran UNCONFINED, with your rights: it could read and change your files and use the network. "
    "Confinement needs Linux 5.13 or later with Landlock and libseccomp. Otherwise grade in an account of its own."
)


def about_confinement(marks: list[StudentMark]) -> list[str]:
    results = [mark.result for mark in marks if mark.result]
    gaps = sorted({result.confinement_gap for result in results} - {""})
    return gaps if all(result.confined for result in results) else [_UNCONFINED, *gaps]


def about_documents(marks: list[StudentMark]) -> list[str]:
    """Tell the markers of files that the formgrader does not show, for as long as there is something to mark."""
    students = [mark.student.id for mark in marks if mark.waiting and mark.result and mark.result.documents]
    if not students:
        return []
    return [f"Markers should read the files that these handed in beside the notebook: {listed(students, most=10)}."]


def about_tests(marks: list[StudentMark]) -> list[str]:
    results = [mark.result for mark in marks if mark.result]
    warnings = sorted({verdict.for_instructor for result in results for verdict in result.tests.values()} - {""})
    if len(results) >= _FEWEST_TO_SUSPECT_A_TEST:
        failed = [name for name in results[0].tests if all(result.tests[name].feedback for result in results)]
        warnings += [f"Nobody passed {name}. Check that the test is right." for name in failed[:10]]
    return warnings
