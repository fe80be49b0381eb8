"""Reading a roster: its students, and the column for the assignment's marks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ml_lab._support.errors import UserError
from ml_lab.grading.lms import columns
from ml_lab.grading.lms.records import CANVAS, MOODLE, Layout, Person, Roster
from ml_lab.grading.parsing.normalise import name_forms, normalise_id, normalise_text
from ml_lab.grading.parsing.sheets import Sheet, SheetRow, read_sheet

_HEADINGS = {*columns.NUMBERS, *columns.USERNAMES, *columns.EMAILS, *columns.FULL_NAMES, *columns.NAME_PARTS}


def read_roster(path: Path, *, assignment: str, title: str, column: str | None) -> Roster:
    """Read an LMS's sheet or a plain list, and find the column named by `column`, else `assignment` or `title`."""
    advice = "Give the LMS's export of the marks, or a list with a column headed ID, Username, Email or Name."
    sheet = read_sheet(path, _header_score, expected=advice)
    system = columns.system_of(sheet.header, sheet.rows[:5])
    if system:
        sheet = _without_remarks(sheet)
    layout = columns.layout_of(sheet, system, columns.ColumnNames(assignment, title, column))
    sheet = _with_integer_ids(sheet, layout)
    people = [person for row in range(len(sheet.rows)) if (person := _person(sheet, row, system, layout))]
    if not people:
        raise UserError(f"{path} lists no students. Export it again with the whole class selected.")
    first: dict[str, int] = {}
    for person in people:
        if person.identifiers and (row := first.setdefault(normalise_id(person.key), person.row)) != person.row:
            raise sheet.error(person.row, f"{person.key} is on line {sheet.lines[row]} too. Keep one of the two rows.")
    heading = assignment if layout.mark is None else sheet.header[layout.mark]
    return Roster(path, system, heading, layout, sheet.header, sheet.rows, tuple(people), sheet.code_page)


def _header_score(header: SheetRow, below: Sequence[SheetRow]) -> int:
    return 100 if columns.system_of(header, below) else len(_HEADINGS & set(map(normalise_text, header)))


def _without_remarks(sheet: Sheet) -> Sheet:
    """Drop notes and totals that somebody typed under the table. The LMS would take them for unknown students."""
    kept = [
        k for k, row in enumerate(sheet.rows) if any(row[1:]) and normalise_text(row[0]) not in ("total", "average")
    ]
    return replace(sheet, rows=tuple(sheet.rows[k] for k in kept), lines=tuple(sheet.lines[k] for k in kept))


def _with_integer_ids(sheet: Sheet, layout: Layout) -> Sheet:
    """Turn the id 101.0 back into 101. pandas writes that in a column with an empty cell, such as Canvas's ID."""
    rows = tuple(
        tuple(re.sub(r"^(\d+)\.0+$", r"\1", cell) if k in layout.identifiers else cell for k, cell in enumerate(row))
        for row in sheet.rows
    )
    return replace(sheet, rows=rows)


def _person(sheet: Sheet, row: int, system: str, layout: Layout) -> Person | None:
    cells = [cell.strip() for cell in sheet.rows[row]]
    identifiers = [text for k in layout.identifiers if (text := cells[k].lstrip("#'"))]
    name = " ".join(" ".join(cells[k] for k in layout.names).split())
    if system == MOODLE:
        if not (participant := columns.PARTICIPANT.fullmatch(cells[layout.identifiers[0]])):
            raise sheet.error(row, "there is no identifier such as 'Participant 4401'. Download the worksheet again.")
        identifiers.insert(0, participant[1])
    if not identifiers and (system or not name):
        return None
    return Person(
        row,
        identifiers[0] if identifiers else name,
        name,
        tuple(identifiers),
        submitted="" if layout.submitted is None else cells[layout.submitted].strip("-'"),
        is_test_student=system == CANVAS and row == len(sheet.rows) - 1 and "teststudent" in name_forms(name),
    )
