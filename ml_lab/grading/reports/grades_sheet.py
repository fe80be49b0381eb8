"""grades.csv: a row for each student. Programs read it, so its columns stay as they are."""

from ml_lab._support.text import format_points, one_line, without_formulas
from ml_lab.grading.marks.student_mark import StudentMark
from ml_lab.grading.parsing.sheets import csv_bytes

_COLUMNS = ["student", "status", "auto_score", "auto_max", "manual_score", "late_penalty", "total", "notes"]


def grades_sheet(marks: list[StudentMark], auto_max: float) -> bytes:
    table = [_COLUMNS]
    for mark in marks:
        penalty = mark.penalty if mark.record else None
        figures = map(format_points, [mark.auto_score, auto_max, mark.manual_score, penalty, mark.total])
        table.append([_as_text(mark.student.id), mark.status, *figures, _as_text(" ".join(mark.notes))])
    return csv_bytes(table)


def _as_text(text: str) -> str:
    return without_formulas(one_line(text))
