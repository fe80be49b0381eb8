"""All that is needed to grade a submission, apart from the submission itself."""

from dataclasses import dataclass, field

from ml_lab._support.package import library_digest
from ml_lab.submission.execute.run_settings import RunSettings
from ml_lab.submission.notebook.original import Original, Signature


@dataclass(frozen=True)
class GradingSpec:
    """It is the same for the whole class, and is sent to a cluster's workers and to Gradescope."""

    originals: tuple[Original, ...]  # the assignment's notebooks
    other_assignments: tuple[Signature, ...]  # to recognise a notebook that was handed in for the wrong one
    files: dict[str, bytes]  # the assignment's data and modules
    editable: frozenset[str]  # those of the files that a student may replace
    settings: RunSettings
    library: str = field(default_factory=library_digest)  # the grader's version of ml_lab, which a worker must have too
