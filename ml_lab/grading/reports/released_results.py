"""Telling whose results are in a folder that release 491c792 wrote, since it did not record the assignment."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from html import unescape
from pathlib import Path

from ml_lab._support.decoding import decode
from ml_lab._support.text import format_points
from ml_lab.grading.assignment import Assignment
from ml_lab.grading.gradebook.record import Record


def other_released_results(folder: Path, assignment: Assignment, records: dict[str, Record]) -> str:
    """Describe the assignment whose results the folder holds, or return "" if it holds none or this assignment's.

    Two assignments may share a title, so the scores in grades.csv must be in this assignment's `records` as well.
    """
    title = _title(folder)
    if folder.name == assignment.name and (records or title in ("", assignment.title)):
        return ""  # the default folder, whose assignment may have changed its title since
    if title not in ("", assignment.title):
        return f"“{title}”"
    known = Counter(format_points(record.result.score) for record in records.values() if record.result)
    return "" if _scores(folder) <= known else "another assignment, or of a run that the gradebook no longer has"


def _title(folder: Path) -> str:
    for page in [folder / "report.html", *folder.glob("feedback/*.html")]:
        if found := re.search(r"<title>(?:Class report|Feedback): (.*)</title>", _text(page)):
            return unescape(found[1])
    return ""


def _scores(folder: Path) -> Counter[str]:
    with suppress(csv.Error):
        rows = csv.DictReader(io.StringIO(_text(folder / "grades.csv"), newline=""))
        return Counter(score for row in rows if (score := row.get("auto_score")))
    return Counter()


def _text(path: Path) -> str:
    return decode(path.read_bytes()).text if path.is_file() else ""
