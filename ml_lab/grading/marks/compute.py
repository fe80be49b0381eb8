"""From what the gradebook holds to each student's mark. The same arguments always give the same marks."""

from dataclasses import replace

from ml_lab._support.text import format_points
from ml_lab.grading.gradebook.class_member import ClassMember
from ml_lab.grading.gradebook.record import Grade, Record
from ml_lab.grading.marks.lateness import Policy
from ml_lab.grading.marks.rules import Rules
from ml_lab.grading.marks.student_mark import StudentMark
from ml_lab.submission.result import Result


def compute_marks(class_list: list[ClassMember], records: dict[str, Record], rules: Rules) -> list[StudentMark]:
    """Return a mark for each member of the class. `records` is keyed by `ClassMember.key`."""
    rules = replace(rules, lateness=rules.lateness.with_zeros_restored(_all_aliases(class_list)))
    return [
        _mark(student, records[student.key], rules) if student.status == "submitted" else _no_mark(student)
        for student in class_list
    ]


def unused_extensions(class_list: list[ClassMember], policy: Policy) -> list[str]:
    """Return a warning for each row of the extensions sheet that names nobody in the class."""
    aliases = _all_aliases(class_list)
    return policy.with_zeros_restored(aliases).unknown_student_warnings(aliases)


def _mark(student: ClassMember, record: Record, rules: Rules) -> StudentMark:
    result = record.result
    assert result is not None
    grades = {cell: record.grades[cell] for cell in rules.points}
    waiting = [cell for cell, grade in grades.items() if _needs_a_marker(cell, grade, result)]
    is_partly_marked = any(grade.manual is not None or grade.extra for grade in grades.values())
    manual_score = sum(grade.score for grade in grades.values()) - result.score
    lateness = rules.lateness.assess(student, rules.maximum)
    unsettled = [*student.unsettled, *result.unsettled, *lateness.unsettled]
    notes = [
        *unsettled,
        *result.notes,
        *_changes(result, waiting),
        student.time_problem,
        lateness.explanation,
        lateness.attention,
    ]
    return StudentMark(
        student,
        status="on_hold" if unsettled else "needs_marking" if waiting else "graded",
        notes=_with_matching_notes(notes, student),
        record=record,
        waiting=waiting,
        unsettled=unsettled,
        auto_score=result.score,
        manual_score=manual_score if is_partly_marked or not waiting else None,
        lateness=lateness,
    )


def _no_mark(student: ClassMember) -> StudentMark:
    return StudentMark(student, student.status, _with_matching_notes([student.failure], student))


def _needs_a_marker(cell: str, grade: Grade, result: Result) -> bool:
    has_no_score = grade.auto is None and grade.manual is None
    return has_no_score or (grade.is_flagged and cell in result.to_mark_again)


def _changes(result: Result, waiting: list[str]) -> list[str]:
    """Describe how this result differs from the one that it replaced."""
    notes = []
    if changed := [cell.partition("/")[2] for cell in waiting if cell in result.to_mark_again]:
        notes.append(f"Changed since it was marked, so mark it again: {', '.join(changed)}.")
    if result.earlier_score is not None:
        before = format_points(result.earlier_score)
        notes.append(f"The autograded score moved from {before} to {format_points(result.score)}.")
    return notes


def _with_matching_notes(notes: list[str], student: ClassMember) -> list[str]:
    return [note for note in [*notes, *student.notes, student.unmatched] if note]


def _all_aliases(class_list: list[ClassMember]) -> set[str]:
    return {alias for student in class_list for alias in student.aliases}
