"""What runs on Gradescope: it grades one upload and prints results.json. It needs nothing of nbgrader's."""

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ml_lab.grading import code
from ml_lab.grading.cells import Cell, Unreadable
from ml_lab.grading.files import in_folder
from ml_lab.grading.intake import File, read_files
from ml_lab.grading.job import Result, Terms, grade_files
from ml_lab.grading.original import Original, Signature
from ml_lab.grading.sandbox.confine import obstacle
from ml_lab.grading.sandbox.limits import Limits
from ml_lab.grading.verdicts import Verdict
from ml_lab.grading.wording import printable

_TERMS, _FILES = "assignment.json", "files"
_NOBODY = 65534
# What students wrote is shown as text, and what is printed for the instructor is not shown to them.
_DISPLAY = {
    "output_format": "text",
    "test_output_format": "text",
    "test_name_format": "text",
    "stdout_visibility": "hidden",
}


def main(root: Path) -> None:
    """If the grader itself fails, nothing is printed, so Gradescope reports a failure and not a zero."""
    private = [root / name for name in ("source", "submission", "results")]
    terms = _read_terms(root / "source", private=tuple(map(str, private)))
    handed_in = read_files(list(in_folder(root / "submission")))
    if cause := obstacle():
        print(f"Warning: the student's code is not confined, because {cause}.", file=sys.stderr)
        _give_up_root(private)
    print(json.dumps(_DISPLAY | _results(terms, handed_in), indent=1))


def terms_as_files(terms: Terms) -> dict[str, bytes]:
    """Return the assignment's part of the zip."""
    content = {
        "originals": [asdict(original) for original in terms.originals],
        "rivals": [[rival.name, rival.lines, rival.graded, rival.functions] for rival in terms.rivals],
        "files": list(terms.files),
        "editable": terms.editable,
        "limits": asdict(terms.limits),
    }
    files = {f"{_FILES}/{name}": data for name, data in terms.files.items()}
    return {_TERMS: json.dumps(content, indent=1, default=sorted).encode()} | files


def _read_terms(source: Path, *, private: tuple[str, ...]) -> Terms:
    content = json.loads((source / _TERMS).read_bytes())
    return Terms(
        tuple(Original(**o | {"cells": [Cell(**cell) for cell in o["cells"]]}) for o in content["originals"]),
        tuple(Signature(name, *map(frozenset, sets)) for name, *sets in content["rivals"]),
        {name: (source / _FILES / name).read_bytes() for name in content["files"]},
        frozenset(content["editable"]),
        Limits(**content["limits"]),
        private,
        scores_only=True,
    )


def _give_up_root(private: list[Path]) -> None:
    """Gradescope runs this as root. Without Landlock, only another user keeps a student out of these folders."""
    if os.geteuid() == 0:
        for folder in private:
            folder.chmod(0o700)
        os.chdir("/")
        os.setgroups([])
        os.setgid(_NOBODY)
        os.setuid(_NOBODY)


def _results(terms: Terms, handed_in: list[File]) -> dict[str, Any]:
    # What is shown at once comes from a run without the hidden tests. In a run with them, an answer could
    # keep their inputs and put them in the message of the next visible test.
    handed_out = tuple(replace(original, with_hidden={}) for original in terms.originals)
    try:
        shown = whole = grade_files(replace(terms, originals=handed_out), handed_in)[0]
    except Unreadable as cause:
        return {"score": 0, "output": f"Nothing was graded. {printable(cause)} Save your notebook and upload it again."}
    if any(original.with_hidden for original in terms.originals):
        whole = grade_files(terms, handed_in)[0]
    for line in sorted({*whole.notes, *(verdict.for_instructor for verdict in whole.tests.values())} - {""}):
        print(line, file=sys.stderr)

    tests = [test | {"number": str(k)} for k, test in enumerate(_tests(terms, shown, whole), 1)]
    visible = [test["status"] for test in tests if test["visibility"] == "visible"]
    lines = [f"{visible.count('passed')} of {len(visible)} visible tests pass."]
    if len(visible) < len(tests):
        lines.append("The hidden tests are shown when the marks are published.")
    if any(cell.is_graded and not cell.is_test for original in terms.originals for cell in original.cells):
        lines.append("The written answers are marked by hand.")
    return {"output": "\n".join([" ".join(lines), *shown.notes]), "tests": tests}


def _tests(terms: Terms, shown: Result, whole: Result) -> Iterator[dict[str, Any]]:
    for original in terms.originals:
        for cell in filter(lambda cell: cell.is_test, original.cells):
            key = f"{original.name}/{cell.name}"
            name = key if len(terms.originals) > 1 else cell.name
            if cell.name not in original.with_hidden:
                yield _test(name, shown.tests[key], cell.points, "visible")
                continue
            if code.statements(cell.source):  # nbgrader gives such a cell's points only for the whole of it
                yield _test(f"{name} (visible part)", replace(shown.tests[key], score=0.0), 0.0, "visible")
            yield _test(name, whole.tests[key], cell.points, "after_published")


def _test(name: str, verdict: Verdict, points: float, visibility: str) -> dict[str, Any]:
    return {
        "name": name,
        "score": verdict.score,
        "max_score": points,
        "status": "failed" if verdict.feedback else "passed",
        "output": verdict.feedback,
        "visibility": visibility,
    }


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
