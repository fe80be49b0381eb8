"""The known mistakes that most students made, each with a link to the chapter that explains it."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import yaml

from ml_lab.course.folder import Course, is_course
from ml_lab.grading.assignment import Assignment
from ml_lab.submission.result import Result

_MOST_MISTAKES = 12


@dataclass(frozen=True)
class CommonMistake:
    exercise: str
    name: str
    count: int  # of students
    hint: str
    see: str  # where the book explains it
    link: str | None


def common_mistakes(assignment: Assignment, results: list[Result], out: Path) -> list[CommonMistake]:
    """Return the commonest of the known mistakes, each with what its students were told."""
    exercise = {cell: name for name, cells in assignment.exercises.items() for cell in cells}
    students: dict[tuple[str, str], set[int]] = defaultdict(set)
    verdicts = {}
    for k, result in enumerate(results):
        for cell, verdict in result.tests.items():
            if verdict.mistake:
                students[exercise[cell], verdict.mistake].add(k)
                verdicts[exercise[cell], verdict.mistake] = verdict
    links = _chapter_links(assignment.root, out) if students else {}
    found = []
    for key in sorted(students, key=lambda key: (-len(students[key]), key))[:_MOST_MISTAKES]:
        verdict = verdicts[key]
        hint = verdict.hint or verdict.feedback  # a test that raises CheckFailed itself has only its message
        chapter = re.search(r"chapters? (\d+)", verdict.see)
        link = links.get(chapter[1]) if chapter else None
        found.append(CommonMistake(*key, count=len(students[key]), hint=hint, see=verdict.see, link=link))
    return found


def _chapter_links(root: Path, out: Path) -> dict[str, str]:
    """Link each chapter's number to the published site, or else to a built one, or else to its notebook."""
    if not is_course(root):
        return {}
    address = ""
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError):
        address = str(yaml.safe_load((root / "_config.yml").read_bytes())["html"]["baseurl"]).rstrip("/")

    def link(chapter: Path) -> str:
        page = chapter.relative_to(root).with_suffix(".html")
        if address.startswith(("https://", "http://")):
            return f"{address}/{page.as_posix()}"
        built = [root / site / page for site in ("_build/site", "site", "_build/html")]
        local = next((file for file in built if file.is_file()), chapter)
        try:
            return quote(Path(os.path.relpath(local, out.resolve())).as_posix())
        except ValueError:  # on Windows, another drive
            return local.as_uri()

    return {
        number[1].decode(): link(chapter)
        for chapter in Course(root).chapters
        if (number := re.search(rb'"# (\d+)\. ', chapter.read_bytes()[:2000]))
    }
