"""Making what is uploaded to the LMS: its roster with the marks filled in, and the names of the feedback pages."""

import hashlib
import re
from collections.abc import Mapping

from pathvalidate import sanitize_filename

from ml_lab._support.text import listed
from ml_lab.grading.lms.records import BLACKBOARD, BRIGHTSPACE, MOODLE, Download, Roster, Student
from ml_lab.grading.parsing.normalise import normalise_text, read_number
from ml_lab.grading.parsing.sheets import csv_bytes

_EXCUSED = {"ex", "excused", "exempt", "exempted", "n a"}
_MAX_NAME_BYTES = 255


def upload_sheet(roster: Roster, marks: Mapping[Student, float], *, maximum: float) -> tuple[bytes, list[str]]:
    """Return the roster as CSV with these marks, which are out of `maximum`, and warnings for the instructor.

    However the roster was saved, the result has commas between cells and decimal points. It is in UTF-8, unless the
    roster was read in a legacy code page. Writing that same code page restores the bytes of every name, even if the
    roster was really in another one.
    """
    layout = roster.layout
    header = list(roster.header)
    rows = [list(row) for row in roster.cells]
    if layout.mark is None:
        header.append(roster.column)
        rows = [[*row, ""] for row in rows]
    for row in rows:
        for k in layout.numeric:
            if "," in row[k] and (value := read_number(row[k])) is not None:
                row[k] = f"{value:.{len(re.split('[.,]', row[k].strip())[-1])}f}"
    warnings = _fill_in_marks(roster, rows, marks, maximum)
    warnings += _escape_formulas(roster, header, rows)
    kept = ([cell for k, cell in enumerate(row) if k not in layout.left_out] for row in [header, *rows])
    return csv_bytes(kept, quote_all=roster.system == BLACKBOARD, code_page=roster.code_page), warnings


def _fill_in_marks(roster: Roster, rows: list[list[str]], marks: Mapping[Student, float], maximum: float) -> list[str]:
    """Write the marks into `rows`, scaled to the maximum that the LMS has, and return warnings."""
    lms_maximum = roster.layout.maximum
    column = -1 if roster.layout.mark is None else roster.layout.mark
    changeable = [k for k, heading in enumerate(roster.header) if normalise_text(heading) == "grade can be changed"]
    excused = []
    replaced = []
    locked = []
    above = []
    for student, mark in marks.items():
        scaled = mark * lms_maximum / maximum if lms_maximum and maximum else mark
        value = round(scaled, 2) + 0.0  # adding zero turns -0.0 into 0.0
        for row in (rows[k] for k in student.rows):
            label = student.name or student.id
            if normalise_text(row[column]) in _EXCUSED:
                excused.append(label)
                continue
            if (old := read_number(row[column])) is not None and abs(old - value) > 0.005:
                replaced.append(f"{label} ({old:g} to {value:g})")
            if any(normalise_text(row[k]) == "no" for k in changeable):
                locked.append(label)
            if lms_maximum and mark > maximum and roster.system in (MOODLE, BRIGHTSPACE):
                above.append(label)
            # Rounding must not lift full marks above the maximum, or Moodle skips them.
            is_rounded_above = lms_maximum and mark <= maximum and value > lms_maximum
            row[column] = str(lms_maximum) if is_rounded_above else f"{value:.2f}"
    cases = {
        "Left out of the upload, for want of a roster row": [student.id for student in marks if not student.rows],
        "Excused or not assigned in the roster, and left so": excused,
        "The upload replaces marks that the roster already has": replaced,
        "Locked in Moodle, which will skip the mark": locked,
        f"Above the maximum, so {roster.system} may skip or cap the mark": above,
    }
    warnings = [f"{case}: {listed(labels, most=10)}." for case, labels in cases.items() if labels]
    if roster.system and not lms_maximum:
        warnings.append(f"{roster.path} gives no maximum for {roster.column!r}, so the marks are out of {maximum:g}.")
    return warnings


def _escape_formulas(roster: Roster, header: list[str], rows: list[list[str]]) -> list[str]:
    """Prevent CSV injection: put an apostrophe before each cell that a spreadsheet would evaluate as a formula.

    A harmless cell stays as it is if the LMS needs it to identify a student or a column. Return warnings.
    """
    keys = roster.layout.identifiers[:1] if roster.system else ()
    changed = []
    for row in [header, *rows]:
        for k, cell in enumerate(row):
            if k in roster.layout.left_out or not _is_formula(cell):
                continue
            matched_on = bool(roster.system) if row is header else k in keys
            if row is not header and roster.system == BRIGHTSPACE and k in roster.layout.identifiers:
                row[k] = "#" + cell  # as Brightspace writes it itself
            elif not (matched_on and re.fullmatch(r"[-+@][\w .@-]*", cell)):  # no brackets, so no function call
                row[k] = "'" + cell
                if roster.system and k not in roster.layout.names:
                    changed.append(repr(cell))
    advice = "would run in a spreadsheet, so they start with an apostrophe now, which the LMS may keep or fail to match"
    return [f"These cells of the upload {advice}: {listed(changed)}."] if changed else []


def _is_formula(cell: str) -> bool:
    return cell.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"\s*(-+|[-+][\d.,]+%?)\s*", cell)


def feedback_name(download: Download, student: Student) -> str:
    """Return the page's path in feedback.zip. Blackboard takes no feedback in bulk, so there it is ID.html."""
    parts = f"{student.prefix}feedback".split("/")
    if student.prefix and all(len(f"{part}.html".encode()) <= _MAX_NAME_BYTES for part in parts):
        return "/".join(map(_safe_stem, parts)) + ".html"
    stem = _safe_stem(student.id)[:50]
    clash = any(other.id != student.id and other.id.casefold() == stem.casefold() for other in download.students)
    if stem != student.id or clash:
        stem += "-" + hashlib.sha256(student.id.encode(errors="backslashreplace")).hexdigest()[:8]
    return f"{stem}.html"


def _safe_stem(stem: str) -> str:
    """Make a name valid on every system. With a suffix, pathvalidate keeps a final dot, as in Brightspace's "p.m."."""
    stem = stem.encode(errors="replace").decode().lstrip(".~ ")  # Moodle skips names that start with a dot or tilde
    name = sanitize_filename(f"{stem}.html", "-", reserved_name_handler=lambda error: f"-{error.reserved_name}")
    return name.removesuffix(".html")
