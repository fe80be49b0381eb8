"""All that is needed to grade a submission, apart from the submission itself."""

from dataclasses import dataclass, field

from ml_lab._support.package import library_digest
from ml_lab.sandbox.limits import Limits
from ml_lab.submission.notebook.original import Original, Signature


@dataclass(frozen=True)
class GradingSpec:
    """What is the same for the whole class."""

    originals: tuple[Original, ...]
    other_assignments: tuple[Signature, ...]  # the course's other assignments
    files: dict[str, bytes]
    editable: frozenset[str]  # those of the files that a student may replace
    limits: Limits
    private: tuple[str, ...]  # folders that students' code may not read
    scores_only: bool
    library: str = field(default_factory=library_digest)  # the grader's, which a cluster's worker must match
