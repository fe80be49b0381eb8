"""The sheet with which an instructor says whose work is whose."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ml_lab._support.text import listed
from ml_lab.grading.lms.lookup import Directory
from ml_lab.grading.lms.records import Person, Submission
from ml_lab.grading.parsing.normalise import exact, loose, plain
from ml_lab.grading.parsing.sheets import SheetRow, read_sheet

_WORK = ("submission", "file")


def read_matches(path: Path, submissions: Sequence[Submission], directory: Directory) -> dict[str, list[Person]]:
    """Return the people for each submission that the sheet names: several for a team, none for "ignore"."""
    sheet = read_sheet(path, _score, expected="Its first row must be: submission,student")
    work, who = sheet.columns(_WORK)[0], sheet.columns(["student"])[0]
    known = defaultdict(set)
    for submission in submissions:
        for file in submission.files:
            for label in (submission.id, file.entry, *file.entry.split("/")):
                known[loose(label)].add(submission.id)
    ids = {submission.id for submission in submissions}
    settled: dict[str, list[Person]] = {}
    for k, row in enumerate(sheet.rows):
        label, student = row[work].strip(), row[who].strip()
        if not student:
            continue  # not decided yet, so it is reported again
        found = {label} & ids or known[loose(label)]
        if len(found) != 1:
            problem = "fits several submissions" if found else "is not in the download"
            raise sheet.error(k, f"{label!r} {problem}. Give the id that the report shows, or remove the row.")
        people = [] if exact(student) == "ignore" else _people(student, directory)
        if len(people) > 1:
            raise sheet.error(k, f"{student!r} could be {listed(p.key for p in people)}. Give one of these instead.")
        if not people and exact(student) != "ignore":
            raise sheet.error(k, f"no student is called {student!r}. Give an id or a username, or the word ignore.")
        earlier = settled.get(chosen := found.pop())
        if earlier is not None and bool(earlier) != bool(people):
            raise sheet.error(k, f"{label!r} is both ignored and given to a student. Remove one of the rows.")
        settled[chosen] = list(dict.fromkeys([*(earlier or []), *people]))
    return settled


def _people(text: str, directory: Directory) -> list[Person]:
    return directory.with_key(text) or directory.called(text)


def _score(header: SheetRow, below: Sequence[SheetRow]) -> int:
    headings = set(map(plain, header))
    return "student" in headings and not headings.isdisjoint(_WORK)
