"""What grading one submission gives. The gradebook stores it as JSON, so its fields keep their names."""

from dataclasses import dataclass, field

from ml_lab.submission.execute.verdicts import Verdict


@dataclass
class Result:
    """Cells are named NOTEBOOK/CELL."""

    tests: dict[str, Verdict] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)  # a hash of each answer, or "" for a blank one
    notes: list[str] = field(default_factory=list)  # about repairs and failures, for the student and the instructor
    unsettled: list[str] = field(default_factory=list)  # doubts that keep the mark on hold, each with how to settle it
    graded_files: list[str] = field(default_factory=list)  # the paths in the download of the files that were graded
    confined: bool = True
    has_outputs: bool = True  # False after a run for scores only

    # These are filled in when the result is stored.
    key: str = ""  # a hash of all that the result depends on, to tell whether it is up to date
    to_mark_again: list[str] = field(default_factory=list)  # answers that changed after they were marked by hand
    earlier_score: float | None = None  # the score that this result replaced, if that was different

    @property
    def score(self) -> float:
        return sum(verdict.score for verdict in self.tests.values())
