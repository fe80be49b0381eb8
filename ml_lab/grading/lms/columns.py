"""Detecting which LMS a roster is from, and what its columns hold.

Canvas's headings are the same in every language. The other systems translate theirs, so where an English heading is
missing, a column is known by its place and by its cells.
"""

import re
from collections.abc import Callable, Sequence

from ml_lab._support.errors import UserError
from ml_lab._support.text import listed
from ml_lab.grading.lms.contents import EMAIL, STUDENT_NUMBER, USERNAME, column, identifying, naming
from ml_lab.grading.lms.mark_column import Items, grade_items, mark_column, matching_columns, read_maximum, titles
from ml_lab.grading.lms.moodle_columns import is_worksheet, worksheet_layout
from ml_lab.grading.lms.records import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, ColumnNames, Layout
from ml_lab.grading.parsing.normalise import normalise_text, read_number
from ml_lab.grading.parsing.sheets import Sheet, SheetRow

USERNAMES = ("username", "user name", "login", "login id", "sis login id")
EMAILS = ("email", "e mail", "email address", "e mail address")
NUMBERS = ("id", "student id", "student number", "id number", "user id", "sis user id", "identifier", "orgdefinedid")
FULL_NAMES = ("name", "full name", "student name", "student")
NAME_PARTS = ("first name", "firstname", "given name", "last name", "lastname", "surname", "family name")
_CANVAS_IDS = ("id", "sis user id", "sis login id", "integration id")
_BRIGHTSPACE_IDS = ("username", "orgdefinedid", "org defined id")

# The heading of a grade item, which is the column of one assignment's marks.
_CANVAS_ITEM = re.compile(r"(?P<title>.*)\((?P<id>\d+)\)", re.DOTALL)
_BLACKBOARD_ITEM = re.compile(r"(?P<title>.*?)(?:\[(?P<points>[^\[\]]*)\])?\s*\|(?P<id>\d+)", re.DOTALL)
_BRIGHTSPACE_ITEM = re.compile(r"(?P<title>.*)[ _]Points[ _]Grade\s*(?:<(?P<points>.*)>)?", re.IGNORECASE | re.DOTALL)
_TRANSLATED_BRIGHTSPACE_ITEM = re.compile(r"(?P<title>[^<]*)<(?P<points>[^<]*:\s*\d[^<]*)>")

# How Blackboard shows a column. Only words can tell, and one that is in neither list gets a warning.
_SHOWS_POINTS = re.compile(r"(?:score|puntuaci|pontua|punktzahl|punteggio|note)\w*", re.IGNORECASE)
_SHOWS_OTHER = re.compile(r"(?:p[eo]u?rcent|pro[cz]ent|let+[er]|buchstabe|te[xk]s?t|complet|%)\w*", re.IGNORECASE)


def system_of(header: SheetRow, below: Sequence[SheetRow]) -> str:
    """Return the name of the LMS that writes such a header above such rows, or an empty string."""
    headings = list(map(normalise_text, header))
    has_ends = bool(_line_ends(below[:2]))
    if has_ends or "end of line indicator" in headings or grade_items(header, _BRIGHTSPACE_ITEM):
        has_ids = set(headings) & set(_BRIGHTSPACE_IDS) or (has_ends and _marked_with_hash(below[:2]))
        return BRIGHTSPACE if has_ids else ""
    if "id" in headings and _is_canvas(header, below):
        return CANVAS
    items = grade_items(header, _BLACKBOARD_ITEM)
    if items and (
        set(headings) & set(USERNAMES) or (len(items) < len(header) and any(i["points"] for i in items.values()))
    ):
        return BLACKBOARD
    return MOODLE if is_worksheet(header, below) else ""


def layout_of(sheet: Sheet, system: str, wanted: ColumnNames) -> Layout:
    readers: dict[str, Callable[[Sheet, ColumnNames], Layout]]
    readers = {CANVAS: _canvas, MOODLE: worksheet_layout, BLACKBOARD: _blackboard, BRIGHTSPACE: _brightspace}
    return readers.get(system, _plain_list)(sheet, wanted)


def _is_canvas(header: SheetRow, below: Sequence[SheetRow]) -> bool:
    headings = set(map(normalise_text, header))
    has_items = bool(grade_items(header, _CANVAS_ITEM))
    has_points = _points_row(header, below) is not None
    if "section" in headings and headings & {"student", "lastname"}:
        return has_items or has_points or "sis login id" in headings
    return has_items and has_points


def _points_row(header: SheetRow, rows: Sequence[SheetRow]) -> int | None:
    """Find Canvas's row of maxima: near the top, with a label and numbers, but no id."""
    ids = column(rows, list(map(normalise_text, header)).index("id"))
    for k, row in enumerate(rows[:3]):
        filled = [cell for cell in row if cell.strip()]
        has_numbers = any(read_number(cell) is not None for cell in filled[1:])
        if filled and not ids[k] and (has_numbers or normalise_text(filled[0]) == "points possible"):
            return k
    return None


def _canvas(sheet: Sheet, wanted: ColumnNames) -> Layout:
    items = grade_items(sheet.header, _CANVAS_ITEM)
    mark = mark_column(sheet, items, wanted)
    points_row = _points_row(sheet.header, sheet.rows)
    identifiers = sheet.columns(_CANVAS_IDS)
    names = sheet.columns(["student"]) or sheet.columns(NAME_PARTS) or tuple(range(identifiers[0]))
    # Canvas imports every column that it is given: other assignments, notes and overrides of the course's grade.
    section = sheet.columns(["section"])
    about_student = (*sorted(names), *identifiers, *sheet.columns(["root account"]), *section)
    missing = f"{sheet.path} has no column Section, so Canvas will refuse the upload. Export the gradebook again."
    return Layout(
        identifiers,
        names,
        mark,
        maximum=None if points_row is None else read_maximum(sheet, mark, sheet.rows[points_row][mark]),
        uploaded=(*(about_student if section else range(min(items))), mark),
        points_row=points_row,
        warnings=() if section else (missing,),
    )


def _blackboard(sheet: Sheet, wanted: ColumnNames) -> Layout:
    items = grade_items(sheet.header, _BLACKBOARD_ITEM)
    mark = mark_column(sheet, items, wanted)
    heading = sheet.header[mark]
    points = re.fullmatch(r"\D*(?P<number>\d[\d.,]*)?\s*(?P<shown>.*)", items[mark]["points"], re.DOTALL)
    assert points
    fix = "Set its primary display to Score in Blackboard and download again."
    percentages = (cell for cell in column(sheet.rows, mark) if cell.endswith("%"))
    if shown := next(iter(_SHOWS_OTHER.findall(items[mark]["points"]) or percentages), ""):
        raise UserError(f"{sheet.path}: the column {heading!r} shows {shown}, not points. {fix}")
    is_unknown = points["shown"] and not _SHOWS_POINTS.search(points["shown"])
    unknown = f"In {heading!r}, {points['shown']!r} was taken to mean points. If it does not: {fix}"
    identifiers, names = _blackboard_student_columns(sheet, [k for k in range(len(sheet.header)) if k not in items])
    return Layout(
        identifiers,
        names,
        mark,
        maximum=read_maximum(sheet, mark, points["number"] or ""),
        uploaded=tuple(sorted({*identifiers, *names, mark})),
        warnings=(unknown,) if is_unknown else (),
    )


def _blackboard_student_columns(sheet: Sheet, others: list[int]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the identifiers and the names. The order is last name, first name, username and student id."""
    if sheet.columns(USERNAMES):
        return sheet.columns([*USERNAMES, "student id", *EMAILS]), _name_columns(sheet)
    any_word = re.compile(r"\S+")
    starts_with_names = others[:3] == [0, 1, 2] and not identifying(sheet.rows, [0, 1], USERNAME, STUDENT_NUMBER, EMAIL)
    if starts_with_names and identifying(sheet.rows, [2], any_word):
        return (2, *identifying(sheet.rows, others[3:4], any_word)), (1, 0)
    usernames = identifying(sheet.rows, others, USERNAME) + identifying(sheet.rows, others, STUDENT_NUMBER, EMAIL)
    if not usernames:
        raise UserError(f"{sheet.path} has no column of usernames, which Blackboard needs. Download it again.")
    return usernames, naming(sheet.rows, others)


def _brightspace(sheet: Sheet, wanted: ColumnNames) -> Layout:
    english = grade_items(sheet.header, _BRIGHTSPACE_ITEM)
    items = english or _translated_brightspace_items(sheet.header, wanted)
    mark = mark_column(sheet, items, wanted)
    pattern = r"Max[\W_]*Points[\W_]*([\d.,]+)" if english else r":\s*(\d[\d.,]*)"
    maximum = re.search(pattern, items[mark]["points"], re.IGNORECASE)
    marked = reversed(_marked_with_hash(sheet.rows))  # the username, which is the key, comes second
    keys = tuple(dict.fromkeys([*sheet.columns(["username"]), *marked, *sheet.columns(_BRIGHTSPACE_IDS)]))
    if not keys:
        raise UserError(f"{sheet.path} has neither usernames nor org defined ids. Export it again with both.")
    others = [k for k in range(min(items)) if k not in keys]
    ends = sheet.columns(["end of line indicator"]) or _line_ends(sheet.rows)
    assumed = f"The marks go under {sheet.header[mark]!r}. If that is another assignment's column, give --column."
    return Layout(
        identifiers=keys + (sheet.columns(EMAILS) or identifying(sheet.rows, others, EMAIL)),
        names=_name_columns(sheet) if english else naming(sheet.rows, others)[::-1],
        mark=mark,
        maximum=read_maximum(sheet, mark, maximum[1] if maximum else ""),
        uploaded=(*sorted(keys), mark, *ends),
        warnings=() if english or wanted.column else (assumed,),
    )


def _line_ends(rows: Sequence[SheetRow]) -> list[int]:
    """Return the column of Brightspace's end-of-line indicators, each of which is #."""
    return sorted({k for row in rows for k, cell in enumerate(row) if k and cell.strip() == "#"})[-1:]


def _marked_with_hash(rows: Sequence[SheetRow]) -> list[int]:
    """Return the two columns of Brightspace's identifiers, each of which starts with #."""
    return sorted({k for row in rows for k, cell in enumerate(row) if re.match(r"\s*#\w", cell)})[:2]


def _translated_brightspace_items(header: SheetRow, wanted: ColumnNames) -> Items:
    """Take the words between a wanted title and <...> for the translation of "Points Grade"."""
    items = grade_items(header, _TRANSLATED_BRIGHTSPACE_ITEM)
    for item in items.values():
        for title in titles(wanted):
            if re.fullmatch(rf"{re.escape(title)} \D+", normalise_text(item["title"])):
                item["title"] = title
    return items


def _plain_list(sheet: Sheet, wanted: ColumnNames) -> Layout:
    headed = sheet.columns([*NUMBERS, *USERNAMES, *EMAILS])
    names = _name_columns(sheet)
    items = {k: {"title": heading} for k, heading in enumerate(sheet.header) if k not in headed + names}
    mark = mark_column(sheet, items, wanted) if wanted.column or matching_columns(sheet, items, wanted) else None
    others = [k for k in items if k != mark]
    identifiers = headed
    if not sheet.columns([*NUMBERS, *USERNAMES]):
        identifiers += identifying(sheet.rows, others, STUDENT_NUMBER, USERNAME, EMAIL)
        found = naming(sheet.rows, [k for k in range(len(sheet.header)) if k not in identifiers and k != mark])
        names = found if set(names) < set(found) else names  # in German, Name is only half of Name and Vorname
    return Layout(
        identifiers, names, mark, warnings=_columns_passed_over(sheet, others if mark is None else [], wanted)
    )


def _columns_passed_over(sheet: Sheet, columns: list[int], wanted: ColumnNames) -> tuple[str, ...]:
    """Warn of headings such as "Assignment: hw (Real)", by which an unknown kind of sheet may mean this assignment."""
    similar = [
        repr(sheet.header[k])
        for k in columns
        if any(f" {title} " in f" {normalise_text(sheet.header[k])} " for title in titles(wanted))
    ]
    warning = (
        f"{sheet.path} was read as a plain list, so the marks go into a new column, unscaled, and not under "
        f"{listed(similar)}. To put them there, give --column."
    )
    return (warning,) if similar else ()


def _name_columns(sheet: Sheet) -> tuple[int, ...]:
    parts = sheet.columns(NAME_PARTS)
    return parts if len(parts) > 1 else sheet.columns(FULL_NAMES)[:1] + parts
