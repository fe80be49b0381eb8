"""Making the sheet of marks that is uploaded to the LMS."""

import re
from collections import defaultdict
from collections.abc import Mapping

from ml_lab._support.text import listed, without_formulas
from ml_lab.grading.lms.records import BLACKBOARD, BRIGHTSPACE, MOODLE, Roster, Student
from ml_lab.grading.parsing.normalise import normalise_text, read_number
from ml_lab.grading.parsing.sheets import csv_bytes

_EXCUSED = {"ex", "excused", "exempt", "exempted", "n a"}
_UNMARKED = {"", "needs grading", "needs marking", "in progress"}


def upload_sheet(roster: Roster, marks: Mapping[Student, float], *, maximum: float) -> tuple[bytes, list[str]]:
    """Return a CSV file with these marks, which are out of `maximum`, and warnings for the instructor.

    An LMS takes every cell of an upload for the latest word, so it gets nothing but these marks and who they are for.
    Anything else would undo what was entered there since the export. A plain list comes back whole.

    However the roster was saved, the result has commas between cells and decimal points. It is in UTF-8, unless the
    roster was read in a legacy code page. Writing that same code page restores the bytes of every name, even if the
    roster was really in another one.
    """
    values, warnings = _cells_of_marks(roster, marks, maximum)
    table = _for_lms(roster, values) if roster.system else _whole_list(roster, values)
    warnings += _escape_formulas(roster, table)
    return csv_bytes(table, quote_all=roster.system == BLACKBOARD, code_page=roster.code_page), warnings


def _cells_of_marks(roster: Roster, marks: Mapping[Student, float], maximum: float) -> tuple[dict[int, str], list[str]]:
    """Return the mark for each row, scaled to the maximum that the LMS has, and warnings."""
    lms_maximum = roster.layout.maximum
    values = {}
    cases = defaultdict(list)  # the students to whom each warning applies
    for student, mark in marks.items():
        label = student.name or student.id
        scaled = mark * lms_maximum / maximum if lms_maximum and maximum else mark
        value = round(scaled, 2) + 0.0  # adding zero turns -0.0 into 0.0
        if not student.rows:
            cases["Left out of the upload, for want of a roster row"].append(student.id)
        for row in student.rows:
            old = "" if roster.layout.mark is None else roster.cells[row][roster.layout.mark]
            if normalise_text(old) in _EXCUSED:
                cases["Excused or not assigned in the roster, and left so"].append(label)
                continue
            if (number := read_number(old)) is None and normalise_text(old) not in _UNMARKED:
                cases[f"The upload replaces {listed([old])!r}, which the roster has in place of a mark"].append(label)
            if number is not None and abs(number - value) > 0.005:
                cases["The upload replaces marks that the roster already has"].append(
                    f"{label} ({number:g} to {value:g})"
                )
            if lms_maximum and mark > maximum and roster.system in (MOODLE, BRIGHTSPACE):
                cases[f"Above the maximum, so {roster.system} may skip or cap the mark"].append(label)
            # Rounding must not lift full marks above the maximum, or Moodle skips them.
            is_rounded_above = lms_maximum and mark <= maximum and value > lms_maximum
            values[row] = str(lms_maximum) if is_rounded_above else f"{value:.2f}"
    warnings = [f"{case}: {listed(labels, most=10)}." for case, labels in cases.items()]
    if roster.system and not lms_maximum:
        warnings.append(f"{roster.path} gives no maximum for {roster.column!r}, so the marks are out of {maximum:g}.")
    return values, warnings


def _for_lms(roster: Roster, values: dict[int, str]) -> list[list[str]]:
    """Leave out the students without a mark. Moodle skips an empty grade, but Canvas would erase the one it has."""
    layout = roster.layout
    assert layout.mark is not None
    table = [[roster.header[k] for k in layout.uploaded]]
    for row, original in enumerate(roster.cells):
        cells = list(original)
        if row == layout.points_row:
            cells[layout.mark] = _with_decimal_point(cells[layout.mark])
        elif roster.system == MOODLE:
            cells[layout.mark :] = [values.get(row, ""), *map(_with_decimal_point, cells[layout.mark + 1 :])]
        elif row in values:
            cells[layout.mark] = values[row]
        else:
            continue
        table.append([cells[k] for k in layout.uploaded])
    return table


def _whole_list(roster: Roster, values: dict[int, str]) -> list[list[str]]:
    table = [list(roster.header), *map(list, roster.cells)]
    if roster.layout.mark is None:
        table = [[*cells, "" if k else roster.column] for k, cells in enumerate(table)]
    for row, value in values.items():
        table[row + 1][-1 if roster.layout.mark is None else roster.layout.mark] = value
    return table


def _with_decimal_point(cell: str) -> str:
    if "," not in cell or (value := read_number(cell)) is None:
        return cell
    return f"{value:.{len(re.split('[.,]', cell.strip())[-1])}f}"


def _escape_formulas(roster: Roster, table: list[list[str]]) -> list[str]:
    """Keep a spreadsheet from running any cell as a formula, and return warnings.

    A harmless cell stays as it is if the LMS needs it to identify a student or a column.
    """
    layout = roster.layout
    changed = []
    for cells in table:
        is_header = cells is table[0]
        for position, cell in enumerate(cells):
            if without_formulas(cell) == cell or re.fullmatch(r"\s*(-+|[-+][\d.,]+%?)\s*", cell):
                continue
            k = layout.uploaded[position] if roster.system else position
            is_matched_on = bool(roster.system) and (is_header or k == layout.identifiers[0])
            if roster.system == BRIGHTSPACE and not is_header and k in layout.identifiers:
                cells[position] = without_formulas("#" + cell.removeprefix("#"))  # as Brightspace writes it itself
            elif not (is_matched_on and re.fullmatch(r"[-+@][\w .@-]*", cell)):  # no brackets, so no function call
                cells[position] = without_formulas(cell)
                if is_matched_on:
                    changed.append(repr(cell))
    advice = "would run in a spreadsheet, so they have an apostrophe now, and the LMS may fail to match them"
    return [f"These cells of the upload {advice}: {listed(changed)}."] if changed else []
