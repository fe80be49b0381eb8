"""Reading a roster: its students, and the column for the assignment's marks."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ml_lab._support.errors import UserError
from ml_lab._support.text import listed
from ml_lab.grading.lms import columns
from ml_lab.grading.lms.contents import EMAIL, STUDENT_NUMBER, identifying
from ml_lab.grading.lms.moodle_columns import PARTICIPANT
from ml_lab.grading.lms.records import CANVAS, MOODLE, ColumnNames, Layout, Person, Roster
from ml_lab.grading.parsing.normalise import name_forms, normalise_id, normalise_text
from ml_lab.grading.parsing.sheets import Sheet, SheetRow, read_sheet

_HEADINGS = {*columns.NUMBERS, *columns.USERNAMES, *columns.EMAILS, *columns.FULL_NAMES, *columns.NAME_PARTS}
_WESTERN_CODE_PAGES = ("cp1252", "latin_1")
_SHEETS = {MOODLE: "the assignment's grading worksheet"}


def read_roster(path: Path, *, assignment: str, title: str, column: str | None) -> Roster:
    """Read an LMS's sheet or a plain list, and find the column named by `column`, else `assignment` or `title`."""
    return _read(path, ColumnNames(assignment, title, column), names="")


def in_code_page_of(roster: Roster, names: str) -> Roster:
    """Read a roster that is not Unicode again, in the code page that shows most of the names in the download.

    A name that is still plainly garbled is left out, so that no student is addressed by it.
    """
    if roster.code_page is None:
        return roster
    roster = _read(roster.path, roster.wanted, names)
    if roster.code_page in _WESTERN_CODE_PAGES and any(_is_garbled(person.name) for person in roster.people):
        people = (person if person.name.isascii() else replace(person, name="") for person in roster.people)
        return replace(roster, people=tuple(people))
    return roster


def roster_warnings(roster: Roster, system: str) -> list[str]:
    """Say what had to be assumed about the roster. `system` is the LMS that the download is from."""
    warnings = list(roster.layout.warnings)
    if system and not roster.system:
        warnings.append(
            f"The submissions are from {system}, but {roster.path} was read as a plain list. So the marks in the "
            f"column {roster.column!r} of upload.csv are not scaled, and {system} may not take them. "
            f"For that, give --roster {_SHEETS.get(system, 'its export of the marks')}."
        )
    if roster.code_page:
        names = [person.name for person in roster.people if not person.name.isascii()]
        shown = f"Check these names: {listed(names)}." if names else "Names that it garbles are not shown."
        warnings.append(
            f"{roster.path} does not say what its encoding is, and was read as {roster.code_page}. {shown} "
            "upload.csv keeps their bytes. To be sure of them, save the roster as CSV UTF-8."
        )
    return warnings


def _read(path: Path, wanted: ColumnNames, names: str) -> Roster:
    advice = "Give the LMS's export of the marks, or a list with a column headed ID, Username, Email or Name."
    known = f"{wanted.assignment} {wanted.title} {wanted.column or ''} {names}"
    sheet = read_sheet(path, _header_score, expected=advice, known=known)
    system = columns.system_of(sheet.header, sheet.rows[:5])
    if system:
        sheet = _without_remarks(sheet)
    layout = columns.layout_of(sheet, system, wanted) if sheet.rows else Layout((), (), None)
    sheet = _with_integer_ids(sheet, layout)
    people = [person for row in range(len(sheet.rows)) if (person := _person(sheet, row, system, layout))]
    if not people:
        raise UserError(f"{path} lists no students. Export it again with the whole class selected.")
    first: dict[str, int] = {}
    for person in people:
        if person.identifiers and (row := first.setdefault(normalise_id(person.key), person.row)) != person.row:
            raise sheet.error(person.row, f"{person.key} is on line {sheet.lines[row]} too. Keep one of the two rows.")
    heading = wanted.assignment if layout.mark is None else sheet.header[layout.mark]
    return Roster(path, system, wanted, heading, layout, sheet.header, sheet.rows, tuple(people), sheet.code_page)


def _header_score(header: SheetRow, below: Sequence[SheetRow]) -> int:
    """Rate an LMS's header highest, then English headings, then any words above student numbers or addresses."""
    if columns.system_of(header, below):
        return 100
    if english := _HEADINGS & set(map(normalise_text, header)):
        return 1 + len(english)
    if any(EMAIL.fullmatch(cell.strip()) or STUDENT_NUMBER.fullmatch(cell.strip()) for cell in header):
        return 0
    return bool(identifying(below, [k for k, heading in enumerate(header) if heading.strip()], EMAIL, STUDENT_NUMBER))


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
        if not (participant := PARTICIPANT.fullmatch(cells[layout.identifiers[0]])):
            raise sheet.error(row, "there is no identifier such as 'Participant 4401'. Download the worksheet again.")
        identifiers.insert(0, participant["number"])
    if not identifiers and (system or not name):
        return None
    return Person(
        row,
        identifiers[0] if identifiers else name,
        name,
        tuple(identifiers),
        is_test_student=system == CANVAS and row == len(sheet.rows) - 1 and "teststudent" in name_forms(name),
    )


def _is_garbled(name: str) -> bool:
    """Say whether a name that was read in the Western code page has symbols or runs of accents, as no real one has."""
    has_symbol = any(
        not c.isascii() and unicodedata.category(c) not in ("Lu", "Ll") and c not in "’‘´–“”ªº·" for c in name
    )
    return has_symbol or bool(re.search(r"[^\x00-\x7f]{4}", name))
