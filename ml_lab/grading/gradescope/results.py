"""What Gradescope shows for one upload: the content of results.json, at any stage of grading."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ml_lab._support.text import printable
from ml_lab.submission.execute.verdicts import Verdict
from ml_lab.submission.grading_spec import GradingSpec
from ml_lab.submission.notebook import statements
from ml_lab.submission.notebook.cells import Unreadable
from ml_lab.submission.result import Result

# Gradescope shows our messages as plain text, since they quote students' code, and hides our log from students.
_DISPLAY_SETTINGS = {
    "output_format": "text",
    "test_output_format": "text",
    "test_name_format": "text",
    "stdout_visibility": "hidden",
}
_NOT_RUN = "The autograder had to stop before this test."
_NOT_RUN_AGAIN = "This was with a short time limit. The autograder had to stop before it could try the full one."
_UNFINISHED = (
    "Not final: the autograder had to stop before it had given every test its full time. Look for a loop that never "
    "ends, and upload again. If there is none, ask your instructor to allow the autograder more time."
)


@dataclass
class Run:
    """The notebooks with or without their hidden tests, and what is known so far. Tests are named NOTEBOOK/CELL."""

    spec: GradingSpec
    undecided: set[str]  # the tests that have not yet had their full time
    result: Result = field(default_factory=Result)

    def verdict(self, test: str) -> Verdict:
        if test not in self.result.tests:
            return Verdict(0.0, _NOT_RUN)
        verdict = self.result.tests[test]
        if verdict.feedback and test in self.undecided:
            return replace(verdict, feedback=f"{verdict.feedback}\n{_NOT_RUN_AGAIN}")
        return verdict


def results(visible_run: Run, hidden_run: Run) -> dict[str, Any]:
    """Return the results as they should be shown if grading stopped now."""
    tests = [test | {"number": str(k)} for k, test in enumerate(_test_entries(visible_run, hidden_run), 1)]
    visible = [test["status"] for test in tests if test["visibility"] == "visible"]
    summary = [f"{visible.count('passed')} of {len(visible)} visible tests pass."]
    if len(visible) < len(tests):
        summary.append("The hidden tests are shown when the marks are published.")
    if any(cell.is_graded and not cell.is_test for original in hidden_run.spec.originals for cell in original.cells):
        summary.append("The written answers are marked by hand.")
    lines = [" ".join(summary)]
    if visible_run.undecided or hidden_run.undecided:
        lines.append(_UNFINISHED)
    doubts = visible_run.result.unsettled
    if set(hidden_run.result.unsettled) - set(doubts):  # these could give a hidden test away
        doubts = [*doubts, "The autograder's log has a doubt about a hidden test."]
    lines += [f"Not final, so show this to your instructor: {doubt}" for doubt in doubts]
    return _DISPLAY_SETTINGS | {"output": "\n".join(lines + visible_run.result.notes), "tests": tests}


def unreadable_results(cause: Unreadable) -> dict[str, Any]:
    output = f"Nothing was graded. {printable(cause)} Save your notebook and upload it again."
    return _DISPLAY_SETTINGS | {"score": 0, "output": output}


def _test_entries(visible_run: Run, hidden_run: Run) -> Iterator[dict[str, Any]]:
    originals = hidden_run.spec.originals
    for original in originals:
        for cell in filter(lambda cell: cell.is_test, original.cells):
            key = f"{original.name}/{cell.name}"
            name = key if len(originals) > 1 else cell.name
            if cell.name not in original.with_hidden:
                yield _test_entry(name, visible_run.verdict(key), cell.points, "visible")
                continue
            if statements.split(cell.source):  # the visible part scores 0: nbgrader's points are for the whole cell
                yield _test_entry(
                    f"{name} (visible part)", replace(visible_run.verdict(key), score=0.0), 0.0, "visible"
                )
            yield _test_entry(name, hidden_run.verdict(key), cell.points, "after_published")


def _test_entry(name: str, verdict: Verdict, points: float, visibility: str) -> dict[str, Any]:
    return {
        "name": name,
        "score": verdict.score,
        "max_score": points,
        "status": "failed" if verdict.feedback else "passed",
        "output": verdict.feedback,
        "visibility": visibility,
    }
