"""What a run of `ml-lab grade` has done."""

from dataclasses import dataclass
from pathlib import Path

from ml_lab.grading.marks.student_mark import StudentMark


@dataclass(frozen=True)
class RunSummary:
    marks: list[StudentMark]
    ran: list[str]  # the ids of the students whose code ran this time
    warnings: list[str]
    written: list[Path]
