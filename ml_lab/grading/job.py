"""The work for one student, from their files to their result. It needs no disk that is shared with the grader."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cache

from ml_lab.course.folder import PACKAGE, library_files
from ml_lab.grading.cells import Unreadable
from ml_lab.grading.graded_notebook import graded_notebook
from ml_lab.grading.intake import File, take_in
from ml_lab.grading.original import Original, Signature
from ml_lab.grading.repair import Part, repair
from ml_lab.grading.run import Run, run
from ml_lab.grading.sandbox.limits import Limits
from ml_lab.grading.verdicts import Verdict
from ml_lab.grading.wording import printable


@cache
def library_digest() -> str:
    """Identify the code and the data of ml_lab, on which every result depends."""
    digest = hashlib.sha256()
    for path in library_files():
        digest.update(path.relative_to(PACKAGE).as_posix().encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


@dataclass(frozen=True)
class Terms:
    """What is the same for the whole class."""

    originals: tuple[Original, ...]
    rivals: tuple[Signature, ...]  # the course's other assignments
    files: dict[str, bytes]
    editable: frozenset[str]  # those of the files that a student may replace
    limits: Limits
    private: tuple[str, ...]  # folders that students' code may not read
    scores_only: bool
    library: str = field(default_factory=library_digest)  # the grader's, which a cluster's worker must match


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


def grade_files(terms: Terms, handed_in: list[File]) -> tuple[Result, dict[str, bytes]]:
    """Return the result and the files of the student's `autograded` folder, or raise `Unreadable`."""
    if terms.library != library_digest():
        raise RuntimeError("this worker has another version of ml_lab than the grader")
    intake = take_in(handed_in, terms.originals, terms.rivals)
    result = Result(notes=intake.notes, has_outputs=not terms.scores_only)
    files = {name: content for name, content in terms.files.items() if name not in terms.editable & set(intake.beside)}
    written = {}
    for original in terms.originals:
        if original.name in intake.notebooks:
            file, cells = intake.notebooks[original.name]
            parts, repairs = repair(cells, original)
            ran = run(
                parts,
                original,
                files=files,
                own_files=intake.beside,
                limits=terms.limits,
                private=terms.private,
                scores_only=terms.scores_only,
            )
            result.graded_files.append(file.handed_in_as)
            written[f".handed-in/{original.name}.ipynb"] = file.content
        else:
            parts, repairs = repair(original.cells, original)
            ran = Run({cell.name: Verdict(0.0, "It was not handed in.") for cell in original.cells if cell.is_test})
        prefix = f"{original.name}: " if len(terms.originals) > 1 else ""
        result.notes += [printable(prefix + note) for note in repairs + ran.notes]
        result.confined &= ran.confined
        result.tests |= {f"{original.name}/{name}": verdict for name, verdict in ran.verdicts.items()}
        result.answers |= {f"{original.name}/{name}": digest for name, digest in _answer_digests(parts).items()}
        written[f"{original.name}.ipynb"] = graded_notebook(parts, original, ran.outputs)
    return result, written


def try_grading(terms: Terms, handed_in: list[File]) -> tuple[Result, dict[str, bytes]] | str:
    """Do the same, but return the reason why it is unreadable, which is no error for a cluster to log."""
    try:
        return grade_files(terms, handed_in)
    except Unreadable as cause:
        return printable(cause)


def _answer_digests(parts: list[Part]) -> dict[str, str]:
    added = [part.cell.source for part in parts if part.is_own and not part.cell.name]
    digests = {}
    for part in parts:
        if part.cell.is_answer:
            text = json.dumps([part.cell.source.split(), part.cell.attachments, added if part.is_elsewhere else []])
            digests[part.cell.name] = "" if part.is_blank else hashlib.sha256(text.encode()).hexdigest()[:16]
    return digests
