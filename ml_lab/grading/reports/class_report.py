"""The class report: what needs the instructor, and what should be taught again."""

import os
import re
import statistics
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml

from ml_lab._support.package import PACKAGE
from ml_lab.course.folder import Course, is_course
from ml_lab.grading.assignment import Assignment
from ml_lab.grading.lms import Student
from ml_lab.grading.marks import student_mark as marks
from ml_lab.grading.marks.student_mark import StudentMark
from ml_lab.grading.reports import html
from ml_lab.grading.reports.similarity import Pair, similar_pairs
from ml_lab.submission.graded_notebook import graded_cells
from ml_lab.submission.result import Result

_BINS = 10
_MOST_MISTAKES = 12
_REFERENCES = ("core", "autodiff", "inference", "regression", "classification", "nn", "checks/exercises")


@dataclass(frozen=True)
class _Mistake:
    exercise: str
    name: str
    count: int  # of students
    hint: str
    see: str  # where the book explains it
    link: str | None


def report_page(
    assignment: Assignment,
    rows: list[StudentMark],
    warnings: list[str],
    *,
    out: Path,
    with_feedback: set[Student],
    auto_only: bool,
) -> str:
    results = {row.key: row.result for row in rows if row.result}
    run = [row for row in rows if row.key in results]
    is_final = all(row.status == "graded" for row in run)
    scores = [(row.total if is_final else row.auto_score) or 0.0 for row in run]
    top = marks.maximum(assignment, auto_only=auto_only or not is_final)
    bins = Counter(min(int(_BINS * score / (top or 1)), _BINS - 1) for score in scores)
    unresolved = [
        row for row in rows if row.status in ("error", "unreadable") or row.student.unmatched or row.lateness.attention
    ]
    return html.render_page(
        "report.html",
        title=assignment.title,
        rows=rows,
        warnings=warnings,
        unresolved=unresolved,
        missing=[row for row in rows if row.status == "missing"],
        to_mark=Counter(cell.partition("/")[2] for row in run for cell in row.waiting),
        statuses=Counter(row.status for row in rows),
        is_final=is_final,
        top=top,
        median=statistics.median(scores) if scores else None,
        bins=[(top * k / _BINS, top * (k + 1) / _BINS, bins[k]) for k in range(_BINS)],
        pass_rates=_pass_rates(assignment, list(results.values())),
        mistakes=_mistakes(assignment, list(results.values()), out),
        pairs=_pairs(assignment, run),
        names={row.student.id: row.student.name for row in rows},
        pages={row.student.id: f"feedback/{quote(row.key)}.html" for row in rows if row.student in with_feedback},
        has_checker=all(original.has_checker for original in assignment.originals),
    )


def _pass_rates(assignment: Assignment, results: list[Result]) -> list[dict[str, Any]]:
    rates = []
    for name, cells in assignment.exercises.items():
        if results and assignment.graded[cells[0]].is_test:
            points = assignment.points(cells)
            scores = [sum(result.tests[cell].score for cell in cells) for result in results]
            passed = sum(not any(result.tests[cell].feedback for cell in cells) for result in results)
            rates.append(
                {"name": name, "share": passed / len(results), "mean": statistics.mean(scores), "points": points}
            )
    return rates


def _mistakes(assignment: Assignment, results: list[Result], out: Path) -> list[_Mistake]:
    """Return the commonest of the known mistakes, each with what its students were told."""
    exercise = {cell: name for name, cells in assignment.exercises.items() for cell in cells}
    students: dict[tuple[str, str], set[int]] = defaultdict(set)
    feedback = {}
    for k, result in enumerate(results):
        for cell, verdict in result.tests.items():
            if verdict.mistake:
                students[exercise[cell], verdict.mistake].add(k)
                feedback[exercise[cell], verdict.mistake] = [line.strip() for line in verdict.feedback.splitlines()]
    links = _chapter_links(assignment.root, out) if students else {}
    found = []
    for key in sorted(students, key=lambda key: (-len(students[key]), key))[:_MOST_MISTAKES]:
        lines = feedback[key]
        see = lines.pop().removeprefix("See ").rstrip(".") if lines[-1].startswith("See ") else ""
        chapter = re.search(r"chapters? (\d+)", see)
        link = links.get(chapter[1]) if chapter else None
        found.append(_Mistake(*key, count=len(students[key]), hint=lines[-1], see=see, link=link))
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


def _pairs(assignment: Assignment, rows: list[StudentMark]) -> list[Pair]:
    originals = assignment.originals
    work = {
        row.student.id: "\n\n".join(
            cell.source
            for original in originals
            for cell, is_own, _ in graded_cells(assignment.folder("autograded", row.key), original)
            if is_own and cell.kind == "code"
        )
        for row in rows
    }
    sources = {"the model answers": "\n\n".join(original.model for original in originals)}
    if any("ml_lab" in original.metadata for original in originals):
        for path in sorted(path for folder in _REFERENCES for path in (PACKAGE / folder).rglob("*[!_].py")):
            sources[path.relative_to(PACKAGE.parent).as_posix()] = path.read_text(encoding="utf-8")
    given = "\n\n".join(cell.source for original in originals for cell in original.cells if cell.kind == "code")
    return similar_pairs(work, given=given, sources=sources)
