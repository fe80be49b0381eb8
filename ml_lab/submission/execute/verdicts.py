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
    for_instructor: str = ""  # a warning about the test itself
    hint: str = ""  # the known mistake's hint, which is also in the feedback
    see: str = ""  # where the book explains it, such as "chapter 3, equation (3.4)"


def judge(reply: dict[str, Any], test: Cell, whole: str) -> Verdict:
    """Score a test as nbgrader does, except that writing to stderr is allowed and ending in False fails.

    `reply` is what the sandbox reported, and `whole` is the test's code with its hidden part.
    """
    if error := reply["error"]:
        return Verdict(
            0.0,
            _feedback(error, test, whole),
            mistake=printable(error["mistake"], 100),
            hint=printable(error["hint"]),
            see=printable(error["see"], 200),
        )
    value = reply["value"] or {}
    if value.get("truth") is False:
        advice = f"The test {test.name} can end in False. nbgrader would pass that; here it fails. Use assert."
        return Verdict(0.0, "The test's condition is false.", for_instructor=advice)
    if "number" not in value:
        return Verdict(test.points)
    number = float(value["number"])
    advice = ""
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
    """Return the words in a failure which show that the code tried something forbidden, if any."""
    found = _REFUSAL.search(text)
    return found[0].strip(" .")[:200] if found else ""


def _feedback(error: dict[str, Any], test: Cell, whole: str) -> str:
    if error["is_check"]:  # the checks in ml_lab.checks leave hidden values out of their own messages
        return printable(error["message"])
    if error["undefined"] and error["undefined"] in error.get("wanted", ()):
        return printable(f"{error['undefined']} is not defined. Did its cell fail, or was it renamed?")
    # An error is safe to show in full only if it arose before the first hidden line.
    shown = {line.strip() for line in os.path.commonprefix([whole.splitlines(), test.source.splitlines()])}  # noqa: RUF071
    if whole == test.source or (error["lines"] and all(line in shown for line in error["lines"])):
        return describe(error)
    if error["name"] == "NotImplementedError":
        return "The answer has not been written yet."
    return printable(f"A hidden test failed with {error['name']}.", 200)
