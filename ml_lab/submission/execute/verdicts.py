"""Turning the sandbox's report on a test into a score and feedback for the student."""

import math
import os
import re
from dataclasses import dataclass
from typing import Any

from ml_lab._support.text import printable
from ml_lab.submission.notebook.cells import Cell

_FORBIDDEN_ACTION = re.compile(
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


def judge(reply: dict[str, Any], test: Cell, full_source: str) -> Verdict:
    """Score a test as nbgrader does, except that writing to stderr is allowed and ending in False fails.

    `reply` is what the sandbox reported, and `full_source` is the test's code including its hidden part.
    """
    if error := reply["error"]:
        return Verdict(
            0.0,
            _feedback(error, test, full_source),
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


def describe_error(error: dict[str, Any]) -> str:
    """Summarise an error by its type, its message and the line that raised it, in place of a traceback."""
    lines = [f"\n  The line was: {line}" for line in error["lines"][-1:] if line]
    return printable(f"{error['name']}: {error['message']}".strip(": .") + "." + "".join(lines))


def forbidden_action(text: str) -> str:
    """Return the part of an error message which shows that the code tried something forbidden, or "" if none does."""
    found = _FORBIDDEN_ACTION.search(text)
    return found[0].strip(" .")[:200] if found else ""


def _feedback(error: dict[str, Any], test: Cell, full_source: str) -> str:
    """Explain why a test failed, without revealing its hidden part."""
    if error["is_check"]:  # the checks in ml_lab.checks leave hidden values out of their own messages
        return printable(error["message"])
    if error["undefined"] and error["undefined"] in error.get("wanted", ()):
        return printable(f"{error['undefined']} is not defined. Did its cell fail, or was it renamed?")
    # An error is safe to show in full only if it arose before the first hidden line.
    before_hidden = os.path.commonprefix([full_source.splitlines(), test.source.splitlines()])  # noqa: RUF071
    visible_lines = {line.strip() for line in before_hidden}
    if full_source == test.source or (error["lines"] and all(line in visible_lines for line in error["lines"])):
        return describe_error(error)
    if error["name"] == "NotImplementedError":
        return "The answer has not been written yet."
    return printable(f"A hidden test failed with {error['name']}.", 200)
