"""Writing what a run hands to the instructor. A file is made again only if what it shows has changed."""

import hashlib
import json
import zipfile
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ml_lab.grading.assignment import Assignment
from ml_lab.grading.lms import Download, Roster, Student, feedback_name, upload_sheet
from ml_lab.grading.marks import student_mark as marks
from ml_lab.grading.marks.student_mark import StudentMark
from ml_lab.grading.reports.class_report import report_page
from ml_lab.grading.reports.feedback import feedback_page
from ml_lab.grading.reports.out_folder import OutFolder


class _Page(NamedTuple):
    name: str  # its path among the results
    key: str  # a digest of what it shows


def write_results(
    out: OutFolder,
    assignment: Assignment,
    rows: list[StudentMark],
    download: Download,
    roster: Roster | None,
    warnings: list[str],
    *,
    scores_only: bool,
    auto_only: bool,
) -> tuple[list[Path], list[str]]:
    """Return what was written, and the warnings with those about the upload added."""
    names = ["grades.csv", "report.html"]
    out.write("grades.csv", marks.grades_sheet(rows, marks.maximum(assignment, auto_only=True)))
    if pages := _write_feedback(out, assignment, rows, scores_only=scores_only, auto_only=auto_only):
        names.append("feedback")
    if roster:
        totals = {row.student: row.total for row in rows if row.total is not None and not row.student.unmatched}
        sheet, remarks = upload_sheet(roster, totals, maximum=marks.maximum(assignment, auto_only=auto_only))
        warnings = warnings + remarks
        out.write("upload.csv", sheet)
        names.append("upload.csv")
    if roster and not scores_only:
        members = {feedback_name(download, student): page for student, page in pages.items() if not student.unmatched}
        if not out.keep("feedback.zip", key := _digest(members)):
            out.write("feedback.zip", lambda file: _pack(file, out.path, members), key)
        names.append("feedback.zip")
    _write_report(out, assignment, rows, warnings, with_feedback=set(pages), auto_only=auto_only)
    return [out.path / name for name in names], warnings


def _write_feedback(
    out: OutFolder, assignment: Assignment, rows: list[StudentMark], *, scores_only: bool, auto_only: bool
) -> dict[Student, _Page]:
    """Return the pages that are up to date. With `scores_only` none is written, but a current one stays."""
    pages = {}
    for row in rows:
        if not (row.record and row.result):
            continue
        marking = [row.record.grades, row.record.comments, row.waiting]
        shown = [row.student.name, *marking, row.lateness.explanation, row.penalty]
        page = _Page(f"feedback/{row.key}.html", _digest([row.result.key, row.result.has_outputs, shown, auto_only]))
        if out.keep(page.name, page.key):
            pages[row.student] = page
        elif not scores_only:
            out.write(page.name, feedback_page(assignment, row, auto_only=auto_only).encode(errors="replace"), page.key)
            pages[row.student] = page
    return pages


def _write_report(
    out: OutFolder,
    assignment: Assignment,
    rows: list[StudentMark],
    warnings: list[str],
    *,
    with_feedback: set[Student],
    auto_only: bool,
) -> None:
    results = [row.result.key if row.result else "" for row in rows]
    facts = [(r.student.id, r.student.name, r.status, r.notes, r.waiting, r.earned, r.total) for r in rows]
    key = _digest([assignment.digest, results, facts, warnings, auto_only, len(with_feedback), str(out.path.resolve())])
    if not out.keep("report.html", key):
        page = report_page(assignment, rows, warnings, out=out.path, with_feedback=with_feedback, auto_only=auto_only)
        out.write("report.html", page.encode(errors="replace"), key)


def _pack(file: BinaryIO, folder: Path, members: dict[str, _Page]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for member, page in members.items():
            archive.write(folder / page.name, member)


def _digest(facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
