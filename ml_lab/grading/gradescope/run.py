"""What runs on Gradescope: it grades one upload and prints results.json. It does not need nbgrader."""

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ml_lab._support.json_records import from_json
from ml_lab._support.package import library_digest
from ml_lab._support.text import printable
from ml_lab.sandbox.confine import why_unconfined
from ml_lab.submission.execute.verdicts import Verdict
from ml_lab.submission.grade import grade_files
from ml_lab.submission.grading_spec import GradingSpec
from ml_lab.submission.intake.files import in_folder
from ml_lab.submission.intake.submitted_file import SubmittedFile, read_files
from ml_lab.submission.notebook import statements
from ml_lab.submission.notebook.cells import Unreadable
from ml_lab.submission.result import Result

SPEC_FILE = "assignment.json"

_NOBODY = 65534  # the id of the unprivileged user and group
# Gradescope shows our messages as plain text, since they quote students' code, and hides our log from students.
_DISPLAY_SETTINGS = {
    "output_format": "text",
    "test_output_format": "text",
    "test_name_format": "text",
    "stdout_visibility": "hidden",
}


def main(root: Path) -> None:
    """Grade the upload under `root`, which is Gradescope's autograder folder, and print the results.

    If the grader itself fails, no results are printed, so Gradescope reports a failure and not a score of zero.
    """
    private = [root / name for name in ("source", "submission", "results")]
    spec = _read_spec(root / "source" / SPEC_FILE, private)
    handed_in = read_files(list(in_folder(root / "submission")))
    if cause := why_unconfined():
        print(f"Warning: the student's code is not confined, because {cause}.", file=sys.stderr)
        _drop_root_privileges(private)
    print(json.dumps(_DISPLAY_SETTINGS | _results(spec, handed_in), indent=1))


def _read_spec(path: Path, private: list[Path]) -> GradingSpec:
    spec = from_json(path.read_text(encoding="utf-8"), GradingSpec)
    settings = replace(spec.settings, private_folders=tuple(map(str, private)))
    # The zip holds the same ml_lab that made the spec. Still, the digest may differ here, because it depends on the
    # order in which the operating system sorts paths. So compute it again.
    return replace(spec, settings=settings, library=library_digest())


def _drop_root_privileges(private: list[Path]) -> None:
    """Make the folders readable by root alone, and become an unprivileged user.

    Gradescope runs this as root. Without Landlock, nothing else keeps a student's code out of these folders.
    """
    if os.geteuid() == 0:
        for folder in private:
            folder.chmod(0o700)
        os.chdir("/")
        os.setgroups([])
        os.setgid(_NOBODY)
        os.setuid(_NOBODY)


def _results(spec: GradingSpec, handed_in: list[SubmittedFile]) -> dict[str, Any]:
    # What students see straight away comes from a separate run without the hidden tests. Otherwise an answer could
    # save a hidden test's inputs, and reveal them in the error message of the next visible test.
    handed_out = tuple(replace(original, with_hidden={}) for original in spec.originals)
    try:
        visible_result = grade_files(replace(spec, originals=handed_out), handed_in)[0]
    except Unreadable as cause:
        return {"score": 0, "output": f"Nothing was graded. {printable(cause)} Save your notebook and upload it again."}
    has_hidden_tests = any(original.with_hidden for original in spec.originals)
    full_result = grade_files(spec, handed_in)[0] if has_hidden_tests else visible_result
    warnings = {verdict.for_instructor for verdict in full_result.tests.values()}
    for line in sorted({*full_result.notes, *warnings} - {""}):
        print(line, file=sys.stderr)

    tests = [test | {"number": str(k)} for k, test in enumerate(_test_entries(spec, visible_result, full_result), 1)]
    visible = [test["status"] for test in tests if test["visibility"] == "visible"]
    lines = [f"{visible.count('passed')} of {len(visible)} visible tests pass."]
    if len(visible) < len(tests):
        lines.append("The hidden tests are shown when the marks are published.")
    if any(cell.is_graded and not cell.is_test for original in spec.originals for cell in original.cells):
        lines.append("The written answers are marked by hand.")
    return {"output": "\n".join([" ".join(lines), *visible_result.notes]), "tests": tests}


def _test_entries(spec: GradingSpec, visible_result: Result, full_result: Result) -> Iterator[dict[str, Any]]:
    """Yield Gradescope's entry for each test, from the runs without and with the hidden tests."""
    for original in spec.originals:
        for cell in filter(lambda cell: cell.is_test, original.cells):
            key = f"{original.name}/{cell.name}"
            name = key if len(spec.originals) > 1 else cell.name
            if cell.name not in original.with_hidden:
                yield _test_entry(name, visible_result.tests[key], cell.points, "visible")
                continue
            if statements.split(cell.source):  # the visible part scores 0: nbgrader's points are for the whole cell
                yield _test_entry(
                    f"{name} (visible part)", replace(visible_result.tests[key], score=0.0), 0.0, "visible"
                )
            yield _test_entry(name, full_result.tests[key], cell.points, "after_published")


def _test_entry(name: str, verdict: Verdict, points: float, visibility: str) -> dict[str, Any]:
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
