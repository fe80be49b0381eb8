"""Detecting which LMS a roster is from, and what its columns hold."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ml_lab._support.errors import UserError
from ml_lab._support.text import listed
from ml_lab.grading.lms.records import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, Layout
from ml_lab.grading.parsing.normalise import normalise_id, normalise_text, read_number
from ml_lab.grading.parsing.sheets import Sheet, SheetRow

USERNAMES = ("username", "user name", "login", "login id", "sis login id")
EMAILS = ("email", "e mail", "email address", "e mail address")
NUMBERS = ("id", "student id", "student number", "id number", "user id", "sis user id", "identifier", "orgdefinedid")
FULL_NAMES = ("name", "full name", "student name", "student")
NAME_PARTS = ("first name", "firstname", "given name", "last name", "lastname", "surname", "family name")
# Moodle's "Participant 4401". The word is translated, and some languages leave out the space.
PARTICIPANT = re.compile(r"\D+?(\d+)\s*")

# The heading of a grade item, which is the column of one assignment's marks.
_CANVAS_ITEM = re.compile(r"(?P<title>.*)\((?P<id>\d+)\)", re.DOTALL)
_BLACKBOARD_ITEM = re.compile(r"(?P<title>.*?)(?:\[(?P<points>[^\[\]]*)\])?\s*\|(?P<id>\d+)", re.DOTALL)
_BRIGHTSPACE_ITEM = re.compile(r"(?P<title>.*)[ _]Points[ _]Grade\s*(?:<(?P<points>.*)>)?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class ColumnNames:
    """The names under which the assignment's column is looked for."""

    assignment: str
    title: str
    column: str | None


def system_of(header: SheetRow, below: Sequence[SheetRow]) -> str:
    """Return the name of the LMS that writes such a header, or an empty string."""
    headings = {normalise_text(heading) for heading in header}
    if "end of line indicator" in headings or any(map(_BRIGHTSPACE_ITEM.fullmatch, _short_headings(header))):
        return BRIGHTSPACE if headings & {"username", "orgdefinedid", "org defined id"} else ""
    if {"id", "section"} <= headings and headings & {"student", "lastname"}:
        has_marks = any(map(_CANVAS_ITEM.fullmatch, _short_headings(header))) or any(map(_is_points_row, below))
        return CANVAS if has_marks or "sis login id" in headings else ""
    if headings & set(USERNAMES) and any(map(_BLACKBOARD_ITEM.fullmatch, _short_headings(header))):
        return BLACKBOARD
    if {"identifier", "grade", "last modified grade"} <= headings:
        return MOODLE
    first = next((k for k, heading in enumerate(header) if heading.strip()), 0)
    numbered = any(PARTICIPANT.fullmatch(cell) for row in below[:1] for cell in row[first : first + 1])
    return MOODLE if numbered and _last_modified_columns(header) else ""


def layout_of(sheet: Sheet, system: str, wanted: ColumnNames) -> Layout:
    readers: dict[str, Callable[[Sheet, ColumnNames], Layout]]
    readers = {CANVAS: _canvas, MOODLE: _moodle, BLACKBOARD: _blackboard, BRIGHTSPACE: _brightspace, "": _plain_list}
    return readers[system](sheet, wanted)


def _canvas(sheet: Sheet, wanted: ColumnNames) -> Layout:
    mark = _mark_column(sheet, _grade_items(sheet, _CANVAS_ITEM), wanted)
    points = next(filter(_is_points_row, sheet.rows), ("",) * len(sheet.header))
    return Layout(
        identifiers=sheet.columns(["id", "sis user id", "sis login id", "integration id"]),
        names=sheet.columns(["student"]) or sheet.columns(NAME_PARTS),
        mark=mark,
        maximum=_maximum(sheet, mark, points[mark]),
        numeric=tuple(k for k, cell in enumerate(points) if cell.strip()),
    )


def _is_points_row(row: SheetRow) -> bool:
    return any(normalise_text(cell) == "points possible" for cell in row)


def _moodle(sheet: Sheet, wanted: ColumnNames) -> Layout:
    """Find the columns by their English headings, or else by their order, which is the same in every language."""
    modified = sheet.columns(["last modified submission"]) or _last_modified_columns(sheet.header)
    rows = [row for row in sheet.rows if any(row[1:])]
    # In another language, the maximum grade is the last column before the dates that has one number in every row.
    before = range(2, modified[0] if modified else 0)
    constant = [k for k in before if len(values := {read_number(row[k]) for row in rows}) == 1 and all(values)]
    maximum_columns = sheet.columns(["maximum grade"]) or constant[-1:]
    if not maximum_columns:
        raise UserError(f"{sheet.path} has no maximum grade. Set the grade type to Point in Moodle and download again.")
    maximum_column = maximum_columns[0]
    maximum = next((row[maximum_column] for row in rows if row[maximum_column].strip()), "")
    mark = (sheet.columns(["grade"]) or [maximum_column - 1])[0]
    if wanted.column and normalise_text(wanted.column) != normalise_text(sheet.header[mark]):
        raise UserError(f"{sheet.path}: Moodle takes marks only from {sheet.header[mark]!r}. Leave out --column.")
    names = sheet.columns(["full name"])
    identifiers = sheet.columns(["identifier"])
    if not identifiers and mark > 2 and 2 * len({row[1] for row in rows}) > len(rows):
        names = (1,)  # if the values mostly repeated, they would be the status, which blind marking puts here
    emails = tuple(k for k in range(1, mark) if any(re.fullmatch(r"[^@\s]+@\S+", row[k]) for row in rows))
    return Layout(
        identifiers=(identifiers or (0,)) + sheet.columns(["id number", *USERNAMES]) + emails,
        names=names,
        mark=mark,
        maximum=_maximum(sheet, mark, maximum),
        numeric=(mark, maximum_column),
        submitted=modified[0] if modified else None,
    )


def _last_modified_columns(header: SheetRow) -> tuple[int, ...]:
    """Find Moodle's "Last modified (submission)" and "Last modified (grade)", in any language."""
    bracketed = [k for k, heading in enumerate(header) if re.search(r"\w\s*[(（][^\d(（]+[)）]\s*$", heading)]
    return tuple(bracketed[-2:]) if len(bracketed) > 1 and len(header) > 5 else ()


def _blackboard(sheet: Sheet, wanted: ColumnNames) -> Layout:
    items = _grade_items(sheet, _BLACKBOARD_ITEM)
    mark = _mark_column(sheet, items, wanted)
    points = items[mark]["points"] or ""
    if shown := re.search("percentage|letter|text|complete", points, re.IGNORECASE):
        raise UserError(
            f"{sheet.path}: the column {sheet.header[mark]!r} shows {shown[0]}, not points. "
            "Set its primary display to Score in Blackboard and download again."
        )
    number = re.search(r"\d[\d.,]*", points)
    maximum = _maximum(sheet, mark, number[0] if number else "")
    identifiers = sheet.columns([*USERNAMES, "student id", *EMAILS])
    return Layout(identifiers, _name_columns(sheet), mark, maximum, tuple(items))


def _brightspace(sheet: Sheet, wanted: ColumnNames) -> Layout:
    items = _grade_items(sheet, _BRIGHTSPACE_ITEM)
    mark = _mark_column(sheet, items, wanted)
    maximum = re.search(r"Max[\W_]*Points[\W_]*([\d.,]+)", items[mark]["points"] or "", re.IGNORECASE)
    return Layout(
        identifiers=sheet.columns(["username", "orgdefinedid", "org defined id", *EMAILS]),
        names=_name_columns(sheet),
        mark=mark,
        maximum=_maximum(sheet, mark, maximum[1] if maximum else ""),
        numeric=tuple(items),
        left_out=sheet.columns([*FULL_NAMES, *NAME_PARTS, *EMAILS]),
    )


def _plain_list(sheet: Sheet, wanted: ColumnNames) -> Layout:
    identifiers = sheet.columns([*NUMBERS, *USERNAMES, *EMAILS])
    names = _name_columns(sheet)
    items = {k: {"title": heading} for k, heading in enumerate(sheet.header) if k not in identifiers + names}
    has_mark = wanted.column or _matching_columns(sheet, items, wanted)
    mark = _mark_column(sheet, items, wanted) if has_mark else None
    return Layout(identifiers, names, mark)


def _name_columns(sheet: Sheet) -> tuple[int, ...]:
    parts = sheet.columns(NAME_PARTS)
    return parts if len(parts) > 1 else sheet.columns(FULL_NAMES)[:1] + parts


def _short_headings(header: SheetRow) -> list[str]:
    """Replace very long cells with empty ones, because the regular expressions would be slow on them."""
    return [heading.strip() if len(heading) < 500 else "" for heading in header]


def _grade_items(sheet: Sheet, pattern: re.Pattern[str]) -> dict[int, dict[str, str]]:
    """Return the parts of each heading that matches the pattern, by the position of its column."""
    matches = map(pattern.fullmatch, _short_headings(sheet.header))
    return {k: found.groupdict() for k, found in enumerate(matches) if found}


def _matching_columns(sheet: Sheet, items: dict[int, dict[str, str]], wanted: ColumnNames) -> list[int]:
    if wanted.column:
        column = normalise_id(wanted.column)
        if same := [k for k, item in items.items() if column in (normalise_id(sheet.header[k]), item.get("id"))]:
            return same
    titles = (
        {normalise_text(wanted.column)}
        if wanted.column
        else {normalise_text(wanted.assignment), normalise_text(wanted.title)}
    )
    return [k for k, item in items.items() if normalise_text(item["title"]) in titles - {""}]


def _mark_column(sheet: Sheet, items: dict[int, dict[str, str]], wanted: ColumnNames) -> int:
    """Return the position of the assignment's column. Raise `UserError` unless exactly one column fits."""
    found = _matching_columns(sheet, items, wanted)
    if len(found) == 1:
        return found[0]
    name = " or ".join(map(repr, [wanted.column] if wanted.column else filter(None, [wanted.assignment, wanted.title])))
    if not items:
        raise UserError(f"{sheet.path} has no column of marks. Add one for {name}, in the LMS if it is from there.")
    choices = listed((repr(sheet.header[k]) for k in found or items), most=12)
    problem = "several columns" if found else "no column"
    raise UserError(f"{sheet.path} has {problem} called {name}. Give --column with one of {choices}.")


def _maximum(sheet: Sheet, mark: int, text: str) -> float | None:
    if not text.strip():
        return None
    if (value := read_number(text)) is None or value < 0:
        raise UserError(
            f"{sheet.path}: the maximum of {sheet.header[mark]!r} is {text[:40]!r}, which is not clearly one number. "
            "Write it like 1000 or 12.5."
        )
    return value or None
