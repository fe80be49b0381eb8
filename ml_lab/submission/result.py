"""What grading one submission gives. The gradebook stores it as JSON, so its fields keep their names."""

from dataclasses import dataclass, field

from ml_lab.submission.execute.verdicts import Verdict


@dataclass
class Result:
    """Cells are named NOTEBOOK/CELL."""

    tests: dict[str, Verdict] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)  # a hash of each answer, or "" for a blank one
    notes: list[str] = field(default_factory=list)  # about repairs and failures, for the student and the instructor
    unsettled: list[str] = field(default_factory=list)  # doubts about files, which hold the mark if points are lost
    graded_files: list[str] = field(default_factory=list)  # the paths in the download of the files that were graded
    own_files: dict[str, str] = field(default_factory=dict)  # a hash of each file beside the notebook, by its path
    documents: list[str] = field(default_factory=list)  # the handed-in files that may hold written answers
    confined: bool = True
    confinement_gap: str = ""  # a sentence on what the confinement lacked on this machine
    has_outputs: bool = True  # False after a run for scores only

    # These are filled in when the result is stored.
    key: str = ""  # a hash of all that the result depends on, to tell whether it is up to date
    stored_files: dict[str, str] = field(default_factory=dict)  # a fingerprint of each file in autograded/
    earlier_score: float | None = None  # the score that this result replaced, if that was different

    # Only release 491c792 filled this in: the answers that changed after they were marked by hand.
    to_mark_again: list[str] = field(default_factory=list)

    @property
    def score(self) -> float:
        return sum(verdict.score for verdict in self.tests.values())
