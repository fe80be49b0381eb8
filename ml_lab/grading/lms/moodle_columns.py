"""Finding the columns of Moodle's grading worksheet. Their headings are translated, but their order is fixed.

The order is in mod/assign/gradingtable.php. What is in brackets depends on the assignment's settings:

    identifier, [name, other fields of the user], status, [open from, due, cut-off], [group], [marker],
    grade, [maximum or scale], [workflow state], can be changed,
    time of submission, [online text], time of grading, [feedback]
"""

import re
from collections.abc import Sequence

from ml_lab._support.errors import UserError
from ml_lab.grading.lms.contents import EMAIL, STUDENT_NUMBER, USERNAME, column, identifying, is_date
from ml_lab.grading.lms.mark_column import read_maximum
from ml_lab.grading.lms.records import ColumnNames, Layout
from ml_lab.grading.parsing.normalise import normalise_text, read_number
from ml_lab.grading.parsing.sheets import Sheet, SheetRow

# "Participant 4401". The word is translated, and some languages leave out the space.
PARTICIPANT = re.compile(r"(?P<word>\D+?)(?P<number>\d+)\s*")
NO_TIME = ("", "-", "'-")

_ENDS_IN_BRACKETS = re.compile(r"\w\s*[(（][^\d(（]+[)）]\s*$")


def is_worksheet(header: SheetRow, below: Sequence[SheetRow]) -> bool:
    if {"identifier", "grade", "last modified grade"} <= set(map(normalise_text, header)):
        return True
    first = next((k for k, heading in enumerate(header) if heading.strip()), 0)
    if len(header) < 6 or not below or not PARTICIPANT.fullmatch(column(below, first)[0]):
        return False
    below = [row for row in below if PARTICIPANT.fullmatch(column([row], first)[0])]
    if len(times := time_columns(header, below)) < 2:
        return False
    # A plain list could have ids such as s1234 and two columns of dates, but no dashes in them and no maximum.
    has_dashes = any("-" in column(below, k) for k in times)
    return has_dashes or bool(_maximum_column(below, times[0])) or all(_has_brackets(header[k]) for k in times)


def time_columns(header: SheetRow, rows: Sequence[SheetRow]) -> tuple[int, ...]:
    """Find "Last modified (submission)" and "Last modified (grade)". Not every translation keeps the brackets."""
    headings = list(map(normalise_text, header))
    english = [headings.index(text) for text in ("last modified submission", "last modified grade") if text in headings]
    if english:
        return tuple(english)
    bracketed = [k for k, heading in enumerate(header) if _has_brackets(heading)]
    dated = [k for k in range(len(header)) if _holds_times(column(rows, k))]
    both = [k for k in dated if k in bracketed]
    return tuple(next((found[-2:] for found in (both, dated, bracketed) if len(found) > 1), ()))


def worksheet_layout(sheet: Sheet, wanted: ColumnNames) -> Layout:
    rows = sheet.rows
    times = time_columns(sheet.header, rows)
    maximum = next(iter(sheet.columns(["maximum grade"])), None) or (_maximum_column(rows, times[0]) if times else None)
    if not maximum:
        raise UserError(f"{sheet.path} has no maximum grade. Set the grade type to Point in Moodle and download again.")
    mark = (sheet.columns(["grade"]) or [maximum - 1])[0]
    if wanted.column and normalise_text(wanted.column) != normalise_text(sheet.header[mark]):
        raise UserError(f"{sheet.path}: Moodle takes marks only from {sheet.header[mark]!r}. Leave out --column.")
    names = sheet.columns(["full name"])
    identifier = sheet.columns(["identifier"])
    if not identifier and mark > 2 and 2 * len(set(column(rows, 1))) > len(rows) and "@" not in rows[0][1]:
        names = (1,)  # if the values mostly repeated, they would be the status, which blind marking puts here
    others = sheet.columns(["id number", "username"])
    others += identifying(rows, () if identifier else range(2, mark - 1), STUDENT_NUMBER, USERNAME)
    others += tuple(k for k in range(1, mark) if any(map(EMAIL.fullmatch, column(rows, k))))
    # Moodle would import the feedback comments too, over any that were written since the download.
    uploaded = {*range(max(mark, maximum, *times[:1]) + 1), *times, *identifier}
    uploaded -= set(sheet.columns(["feedback comments"]))
    return Layout(
        identifiers=(identifier or (0,)) + others,
        names=names,
        mark=mark,
        maximum=read_maximum(sheet, mark, next(filter(None, column(rows, maximum)), "")),
        uploaded=tuple(sorted(uploaded)),
    )


def _maximum_column(rows: Sequence[SheetRow], submitted: int) -> int | None:
    """Find the maximum by its place before the times. A worksheet with a scale, or with no grades, has none."""
    for k in range(submitted - 1, max(submitted - 4, 2), -1):
        cells = column(rows, k)
        if any(len(cell.splitlines()) > 1 for cell in cells) or not any(cells):
            return None  # a scale, which has a line for each of its grades, or else the empty column of grades
        if any(map(_is_number, cells)):
            # If everybody has the same grade on a scale, the next column lists that grade among the others.
            is_on_a_scale = cells[0] in re.split(r"[\s,]+", column(rows, k + 1)[0]) and k + 1 < submitted
            has_grades_before = all(not cell or _is_number(cell) for cell in column(rows, k - 1))
            return k if len(set(cells)) == 1 and has_grades_before and not is_on_a_scale else None
    return None


def _is_number(cell: str) -> bool:
    return read_number(cell) is not None or bool(re.fullmatch(r"\d+[.,]\d{3}", cell))


def _has_brackets(heading: str) -> bool:
    return len(heading) < 200 and bool(_ENDS_IN_BRACKETS.search(heading))


def _holds_times(cells: list[str]) -> bool:
    return any(cells) and all(cell in NO_TIME or is_date(cell) for cell in cells)
