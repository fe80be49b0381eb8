"""From what a cell did to a score, and to the words that the student reads."""

import math
import os
import re
from dataclasses import dataclass
from typing import Any

from ml_lab._support.text import printable
from ml_lab.submission.notebook.cells import Cell

_REFUSAL = re.compile(
    r"answers may not import ml_lab\.\w+|It calls [^,]*(?=, which)|PermissionError.*|'[^'\n]*\.(ipynb|db)'"
)


@dataclass(frozen=True)
class Verdict:
    """The result of one test."""

    score: float
    feedback: str = ""  # empty if it passed
    mistake: str = ""  # the known mistake that explains the answer
    for_instructor: str = ""  # about the test itself


def judge(reply: dict[str, Any], test: Cell, whole: str) -> Verdict:
    """Score a test as nbgrader does, except that stderr is no failure and a false last value is no pass."""
    if error := reply["error"]:
        return Verdict(0.0, _feedback(error, test, whole), printable(error["mistake"], 100))
    value = reply["value"] or {}
    if value.get("truth") is False:
        advice = f"The test {test.name} can end in False. nbgrader would pass that; here it fails. Use assert."
        return Verdict(0.0, "The test's condition is false.", for_instructor=advice)
    if "number" not in value:
        return Verdict(test.points)
    number, advice = float(value["number"]), ""
    if number < 0 or number > test.points:
        advice = f"The test {test.name} can end in a number outside 0 to {test.points:g}, which is read as a pass."
        number = test.points
    elif math.isnan(number) or value.get("numpy"):
        advice = f"The test {test.name} can end in a NumPy number or NaN. It is read as the score; nbgrader passes it."
        number = 0.0 if math.isnan(number) else number
    feedback = f"The test gave {number:g} of its {test.points:g} points." if number < test.points else ""
    return Verdict(number, feedback, for_instructor=advice)


def describe(error: dict[str, Any]) -> str:
    """Put an error in a few lines, in place of a traceback."""
    lines = [f"\n  The line was: {line}" for line in error["lines"][-1:] if line]
    return printable(f"{error['name']}: {error['message']}".strip(": .") + "." + "".join(lines))


def refusal(text: str) -> str:
    """Return the words in a failure which show that the code reached for something that it may not have."""
    found = _REFUSAL.search(text)
    return found[0].strip(" .")[:200] if found else ""


def _feedback(error: dict[str, Any], test: Cell, whole: str) -> str:
    if error["is_check"]:  # a check knows what it may show
        return printable(error["message"])
    if error["undefined"] and error["undefined"] in error.get("wanted", ()):
        return printable(f"{error['undefined']} is not defined. Did its cell fail, or was it renamed?")
    # Only what comes before the first hidden line is sure to owe nothing to it.
    shown = {line.strip() for line in os.path.commonprefix([whole.splitlines(), test.source.splitlines()])}  # noqa: RUF071
    if whole == test.source or (error["lines"] and all(line in shown for line in error["lines"])):
        return describe(error)
    if error["name"] == "NotImplementedError":
        return "The answer has not been written yet."
    return printable(f"A hidden test failed with {error['name']}.", 200)
