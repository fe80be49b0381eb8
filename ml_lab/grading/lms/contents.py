"""Telling what a column holds from its cells, for sheets whose headings are not in English."""

import re
from collections.abc import Iterable, Sequence

from ml_lab.grading.parsing.sheets import SheetRow

EMAIL = re.compile(r"[^@\s,;|]+@[^@\s,;|]+")
STUDENT_NUMBER = re.compile(r"[#']?[A-Za-z]{0,4}\d{4,20}[A-Za-z]?")
USERNAME = re.compile(r"[#']?[a-z][a-z0-9._-]+")


def column(rows: Sequence[SheetRow], k: int) -> list[str]:
    """Return a column's cells. The rows may be of any length."""
    return [row[k].strip() if k < len(row) else "" for row in rows]


def identifying(rows: Sequence[SheetRow], among: Iterable[int], *shapes: re.Pattern[str]) -> tuple[int, ...]:
    """Return the columns that are mostly filled, and in which each value differs and has one of these shapes."""
    found = []
    for k in among:
        values = [cell for cell in column(rows, k) if cell]
        fits = all(any(shape.fullmatch(value) for shape in shapes) for value in values)
        if fits and 2 * len(values) > len(rows) and len(set(values)) == len(values):
            found.append(k)
    return tuple(found)


def naming(rows: Sequence[SheetRow], among: Iterable[int]) -> tuple[int, ...]:
    """Return the first column that could hold names, and the next if the name may go on there."""
    found = [k for k in among if _could_be_names(column(rows, k))]
    if not found:
        return ()
    first = found[0]
    has_whole_names = all(" " in cell for cell in column(rows, first))
    return (first, first + 1) if first + 1 in found and not has_whole_names else (first,)


def is_date(cell: str) -> bool:
    """Say whether the cell is a date with a time of day, in whatever language, and not a sentence that holds one."""
    return len(cell) < 100 and " - " not in cell and bool(re.search(r"\d{4}", cell) and re.search(r"\d[:.h]\d\d", cell))


def _could_be_names(cells: list[str]) -> bool:
    are_words = all(cell and not cell.islower() and not re.search(r"[0-9@]", cell) for cell in cells)
    return are_words and 3 * len(set(cells)) > len(cells)
