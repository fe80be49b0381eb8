"""What grading one submission gives. The gradebook stores it as JSON, so its fields keep their names."""

import json
from dataclasses import asdict, dataclass, field

from ml_lab.submission.execute.verdicts import Verdict


@dataclass
class Result:
    """What is recorded about a submission. Cells are named NOTEBOOK/CELL."""

    tests: dict[str, Verdict] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)  # a digest of each answer, or "" for a blank
    notes: list[str] = field(default_factory=list)
    graded_files: list[str] = field(default_factory=list)  # as they were handed in
    confined: bool = True
    has_outputs: bool = True
    key: str = ""  # a digest of all that the result depends on
    to_mark_again: list[str] = field(default_factory=list)  # answers that changed after they were marked
    earlier_score: float | None = None  # if this run moved it

    @property
    def score(self) -> float:
        return sum(verdict.score for verdict in self.tests.values())

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Result":
        fields = json.loads(text)
        return cls(**fields | {"tests": {name: Verdict(**verdict) for name, verdict in fields["tests"].items()}})
