"""The instructor's rules for turning scores into marks."""

from dataclasses import dataclass

from ml_lab.grading.assignment import Assignment
from ml_lab.grading.marks.lateness import Policy


@dataclass(frozen=True)
class Rules:
    points: dict[str, float]  # the cells that count towards the mark, as NOTEBOOK/CELL, with what each is worth
    lateness: Policy

    @classmethod
    def of(cls, assignment: Assignment, lateness: Policy, *, auto_only: bool = False) -> "Rules":
        """Count every graded cell of the assignment, or with `auto_only` its tests alone."""
        cells = assignment.tests if auto_only else assignment.graded
        return cls({name: assignment.graded[name].points for name in cells}, lateness)

    @property
    def maximum(self) -> float:
        return sum(self.points.values())
