"""The work for one student, from their files to their result. It needs no disk that is shared with the grader."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

from ml_lab.course.folder import PACKAGE, library_files
from ml_lab.grading.cells import Unreadable
from ml_lab.grading.intake import File, take_in
from ml_lab.grading.original import Original, Signature
from ml_lab.grading.repair import Part, repair
from ml_lab.grading.run import Run, run
from ml_lab.grading.sandbox.limits import Limits
from ml_lab.grading.verdicts import Verdict
from ml_lab.grading.wording import printable

_PICTURES = ("image/png", "image/jpeg", "image/gif")


@dataclass(frozen=True)
class Terms:
    """What is the same for the whole class."""

    originals: tuple[Original, ...]
    rivals: tuple[Signature, ...]  # the course's other assignments
    files: dict[str, bytes]
    editable: frozenset[str]  # those of the files that a student may replace
    limits: Limits
    private: tuple[str, ...]
    scores_only: bool
    library: str  # the grader's `library_digest`


@dataclass
class Result:
    """What is recorded about a submission. Cells are named NOTEBOOK/CELL."""

    tests: dict[str, Verdict] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)  # a digest of each answer, or "" for a blank
    notes: list[str] = field(default_factory=list)
    graded_files: list[str] = field(default_factory=list)  # as they were handed in
    confined: bool = True
    has_outputs: bool = True
    key: str = ""
    to_mark_again: list[str] = field(default_factory=list)  # answers that changed after they were marked
    earlier_score: float | None = None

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
        result.answers |= {f"{original.name}/{name}": digest for name, digest in _digests(parts).items()}
        written[f"{original.name}.ipynb"] = _notebook(parts, original, ran)
    return result, written


def try_grading(terms: Terms, handed_in: list[File]) -> tuple[Result, dict[str, bytes]] | str:
    """Do the same, but return the reason why it is unreadable, which is no error for a cluster to log."""
    try:
        return grade_files(terms, handed_in)
    except Unreadable as cause:
        return printable(cause)


@cache
def library_digest() -> str:
    """Identify the code and the data of ml_lab, on which every result depends."""
    digest = hashlib.sha256()
    for path in library_files():
        digest.update(path.relative_to(PACKAGE).as_posix().encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def _digests(parts: list[Part]) -> dict[str, str]:
    added = [part.cell.source for part in parts if part.is_own and not part.cell.name]
    digests = {}
    for part in parts:
        if part.cell.is_answer:
            text = json.dumps([part.cell.source.split(), part.cell.attachments, added if part.is_elsewhere else []])
            digests[part.cell.name] = "" if part.is_blank else hashlib.sha256(text.encode()).hexdigest()[:16]
    return digests


def _notebook(parts: list[Part], original: Original, ran: Run) -> bytes:
    """Write the notebook that the formgrader shows. As with nbgrader's own, the hidden tests are in it."""
    cells = []
    for k, part in enumerate(parts):
        cell = part.cell
        metadata: dict[str, Any] = {"nbgrader": cell.role} if cell.role else {}
        source = cell.source if part.is_own else original.source(cell)
        content: dict[str, Any] = {"cell_type": cell.kind, "id": f"cell-{k}", "metadata": metadata, "source": source}
        if part.is_own:
            metadata["ml_lab"] = {"own": True}
        if cell.kind == "code":
            content |= {"execution_count": None, "outputs": ran.outputs.get(k, [])}
        else:
            content["attachments"] = _pictures(cell.attachments)
            if part.is_own:
                metadata["ml_lab"]["text"], content["source"] = source, _inert(source)
        cells.append(content)
    return json.dumps(
        {"cells": cells, "metadata": original.metadata, "nbformat": 4, "nbformat_minor": 5}, indent=1
    ).encode()


def _inert(markdown: str) -> str:
    """Break up tags and script links with a space. The formgrader would run them with the instructor's rights."""
    markdown = re.sub(r"<(?=[^\s=\d])", "< ", markdown)
    markdown = re.sub(r"\](?=:|\((?!https?://|attachment:|data:image/(png|jpeg|gif);|#))", "] ", markdown)
    return re.sub(r"\\(?=href|require)", r"\\ ", markdown)


def _pictures(attachments: dict[str, Any]) -> dict[str, dict[str, str]]:
    kept = {}
    for name, bundle in attachments.items():
        for kind in _PICTURES if isinstance(bundle, dict) else ():
            data = "".join(map(str, bundle[kind])) if isinstance(bundle.get(kind), str | list) else ""
            if re.fullmatch(r"[A-Za-z0-9+/=\s]+", data):
                kept[name] = {kind: data}
    return kept
