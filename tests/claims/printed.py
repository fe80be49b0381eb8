"""Finds what the book prints for a claim, and notices when that has changed since the claim was checked."""

import hashlib
import json
import re
from functools import cache

from tests.helpers.support import COURSE, ROOT

DISPLAY = r"\$\$.*?\$\$|\\begin\{align\*\}.*?\\end\{align\*\}"
INLINE = r"\$.*?\$"
CODE = r"`.*?`"
NUMBER = r"[-−]?\d+(?:[.,]\d+)*%?"
NUMBER_IN_WORDS = r"(?i:\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|half|twice)\b)"

# A space matters inside \text, at the end of a command's name, and after a backslash.
LATEX_TOKEN = r"\\text\{[^{}]*\}|\\[A-Za-z]+|\\.|\S"


@cache
def chapters():
    """Return the Markdown of all the chapters."""
    cells = [cell for path in COURSE.chapters for cell in json.loads(path.read_bytes())["cells"]]
    return "\n\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")


@cache
def refresher_parts():
    """Return the sections and self-tests of the refresher, by their titles."""
    page = (ROOT / "book" / "prerequisites.md").read_text(encoding="utf-8")
    _, *pieces = re.split(r"^(?:#+ |\*\*(?=Self-test))(.*?)(?:\.\*\*|$)", page, flags=re.M)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def equation(number):
    """Return each whole display that holds this tag."""
    return [display for display in re.findall(DISPLAY, chapters(), flags=re.S) if f"\\tag{{{number}}}" in display]


def solution(number):
    """Return each exercise with this number, up to the end of its worked solution."""
    pattern = rf"\*\*Exercise {re.escape(number)}\.\*\*(.*?<summary>Solution</summary>.*?</details>)"
    return re.findall(pattern, chapters(), flags=re.S)


def refresher(title):
    return [text for name, text in refresher_parts().items() if name == title]


FINDERS = {"equation": equation, "solution": solution, "refresher": refresher}


def fingerprint(markdown):
    """Return a short hash that depends on the formulas, the code and the numbers, but not on the other words."""
    parts = re.findall("|".join([DISPLAY, INLINE, CODE, NUMBER, NUMBER_IN_WORDS]), markdown, flags=re.S)
    tokens = [re.findall(LATEX_TOKEN, " ".join(part.split())) for part in parts]
    return hashlib.sha256(json.dumps(tokens).encode()).hexdigest()[:8]


def complaint(kind, name, printed=None):
    """Say why the claim with this marker must be checked against the book, or return None if it need not be."""
    found = FINDERS[kind](name)
    if len(found) != 1:
        return f'The book should have {kind} "{name}" once, but has it {len(found)} times.'
    current = fingerprint(found[0])
    if printed == current:
        return None
    reason = "has no fingerprint in this marker" if printed is None else "has changed since this test was checked"
    return (
        f'The {kind} "{name}" {reason}. The book now prints:\n\n{found[0].strip()}\n\n'
        "Check that the test transcribes this, and correct whichever is wrong. If the book is right, mark the test\n"
        f'@pytest.mark.{kind}("{name}", printed="{current}")'
    )
