"""What the gradebook holds on one submission: our result, and what markers have entered."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ml_lab.submission.result import Result


class Grade(NamedTuple):
    """One cell's row in nbgrader's table of grades."""

    auto: float | None
    manual: float | None  # a marker's score, which replaces the automatic one
    extra: float | None  # extra credit
    is_flagged: bool  # nbgrader's needs_manual_grade

    @property
    def score(self) -> float:
        return (self.manual if self.manual is not None else self.auto or 0.0) + (self.extra or 0.0)


@dataclass
class Record:
    """Cells are named NOTEBOOK/CELL."""

    result: Result | None = None  # None if only stock nbgrader has graded it
    grades: dict[str, Grade] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    stored_penalty: float = 0.0  # the copy for nbgrader's own commands; no mark of ours depends on it
