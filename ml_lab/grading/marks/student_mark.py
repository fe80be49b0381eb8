"""Each student's row: their status and their points, from the gradebook and the rules for lateness."""

from dataclasses import dataclass, field

from ml_lab._support.text import format_points
from ml_lab.grading.assignment import Assignment
from ml_lab.grading.gradebook.store import Record
from ml_lab.grading.lms import Student
from ml_lab.grading.marks.lateness import Lateness
from ml_lab.grading.parsing.sheets import csv_bytes
from ml_lab.submission.result import Result

_COLUMNS = ["student", "status", "auto_score", "auto_max", "manual_score", "late_penalty", "total", "notes"]


@dataclass
class StudentMark:
    student: Student
    key: str  # their id in the gradebook
    status: str  # graded, needs_marking, missing, unreadable or error
    notes: list[str] = field(default_factory=list)
    record: Record | None = None  # only if graded or needs_marking
    waiting: list[str] = field(default_factory=list)  # cells that need a marker
    auto_score: float | None = None
    manual_score: float | None = None  # written answers, and a marker's changes to the tests' scores
    lateness: Lateness = field(default_factory=Lateness)

    @property
    def result(self) -> Result | None:
        return self.record.result if self.record else None

    @property
    def earned(self) -> float:
        return (self.auto_score or 0.0) + (self.manual_score or 0.0)

    @property
    def penalty(self) -> float:
        return min(self.lateness.penalty, max(self.earned, 0.0)) if self.status == "graded" else self.lateness.penalty

    @property
    def total(self) -> float | None:
        return self.earned - self.penalty if self.status == "graded" else None


def counted_cells(assignment: Assignment, *, auto_only: bool) -> list[str]:
    return [name for name, cell in assignment.graded.items() if cell.is_test or not auto_only]


def maximum(assignment: Assignment, *, auto_only: bool) -> float:
    return assignment.points(counted_cells(assignment, auto_only=auto_only))


def marked_row(student: Student, key: str, record: Record, cells: list[str]) -> StudentMark:
    result = record.result
    assert result is not None
    grades = {name: record.grades[name] for name in cells}
    waiting = [
        name
        for name, grade in grades.items()
        if (grade.auto is None and grade.manual is None) or (grade.is_flagged and name in result.to_mark_again)
    ]
    notes = list(result.notes)
    if again := [name.partition("/")[2] for name in waiting if name in result.to_mark_again]:
        notes.append(f"Changed since it was marked, so mark it again: {', '.join(again)}.")
    if result.earlier_score is not None:
        notes.append(
            f"The autograded score moved from {format_points(result.earlier_score)} to {format_points(result.score)}."
        )
    is_marked = any(grade.manual is not None or grade.extra for grade in grades.values())
    manual = sum(grade.score for grade in grades.values()) - result.score if is_marked or not waiting else None
    return StudentMark(
        student, key, "needs_marking" if waiting else "graded", notes, record, waiting, result.score, manual
    )


def grades_sheet(rows: list[StudentMark], auto_max: float) -> bytes:
    table = [_COLUMNS]
    for row in rows:
        penalty = row.penalty if row.record else None
        figures = map(format_points, [row.auto_score, auto_max, row.manual_score, penalty, row.total])
        table.append([_as_text(row.student.id), row.status, *figures, _as_text(" ".join(row.notes))])
    return csv_bytes(table)


def _as_text(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
