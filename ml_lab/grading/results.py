"""Writing what a run hands to the instructor. A file is made again only if what it shows has changed."""

import hashlib
import json
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

from ml_lab.grading import marks
from ml_lab.grading.assignment import Assignment
from ml_lab.grading.feedback import feedback_page
from ml_lab.grading.lms import Download, Roster, feedback_name, upload_sheet
from ml_lab.grading.marks import Row
from ml_lab.grading.out_folder import OutFolder
from ml_lab.grading.report import report_page


def write_results(
    out: OutFolder,
    assignment: Assignment,
    rows: list[Row],
    download: Download,
    roster: Roster | None,
    warnings: list[str],
    scores_only: bool,
    auto_only: bool,
) -> list[Path]:
    """Return what was written. `warnings` gains those about the upload."""
    names = ["grades.csv", "report.html"]
    out.write("grades.csv", marks.grades_sheet(rows, marks.maximum(assignment, auto_only=True)))

    pages = {}
    for row in rows:
        if row.record and row.record.result:
            name, record = f"feedback/{row.key}.html", row.record
            shown = [
                row.student.name,
                record.grades,
                record.comments,
                row.waiting,
                row.lateness.explanation,
                row.penalty,
            ]
            key = _digest([row.record.result.key, row.record.result.has_outputs, shown, auto_only])
            if not out.keep(name, key):
                if scores_only:
                    continue
                out.write(name, feedback_page(assignment, row, auto_only=auto_only).encode(errors="replace"), key)
            pages[row.student] = (name, key)
    names += ["feedback"] * bool(pages)

    if roster:
        totals = {row.student: row.total for row in rows if row.total is not None and not row.student.unmatched}
        sheet, remarks = upload_sheet(roster, totals, maximum=marks.maximum(assignment, auto_only=auto_only))
        warnings += remarks
        out.write("upload.csv", sheet)
        names.append("upload.csv")
        members = {feedback_name(download, student): page for student, page in pages.items() if not student.unmatched}
        if not scores_only:
            if not out.keep("feedback.zip", _digest(members)):
                out.write("feedback.zip", lambda file: _pack(file, out.path, members), _digest(members))
            names.append("feedback.zip")

    results = [row.record.result.key if row.record and row.record.result else "" for row in rows]
    facts = [
        (row.student.id, row.student.name, row.status, row.notes, row.waiting, row.earned, row.total) for row in rows
    ]
    key = _digest([assignment.digest, results, facts, warnings, auto_only, len(pages), str(out.path.resolve())])
    if not out.keep("report.html", key):
        page = report_page(assignment, rows, warnings, out=out.path, with_feedback=set(pages), auto_only=auto_only)
        out.write("report.html", page.encode(errors="replace"), key)
    return [out.path / name for name in names]


def _pack(file: BinaryIO, folder: Path, members: dict[str, tuple[str, str]]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for member, (name, _) in members.items():
            archive.write(folder / name, member)


def _digest(facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
