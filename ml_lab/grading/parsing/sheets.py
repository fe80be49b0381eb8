"""Reading a table from a CSV or xlsx file, and writing one as CSV."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from ml_lab._support.decoding import decode
from ml_lab._support.errors import UserError
from ml_lab.grading.parsing.normalise import normalise_text

MAX_BYTES = 20_000_000  # of a file, and of a workbook when unpacked
MAX_ROWS = 20_000
_MAX_CELLS = 3_000_000
_HEADER_ROWS = 20  # the header must be among this many rows at the top

SheetRow = tuple[str, ...]
_Grid = list[tuple[int, SheetRow]]  # the rows that are not empty, each with its line number


@dataclass(frozen=True)
class Sheet:
    """A header and the rows below it, all of one length."""

    path: Path
    header: SheetRow
    rows: tuple[SheetRow, ...]
    lines: tuple[int, ...]  # each row's line number in the file
    code_page: str | None  # the encoding in which the file was read, or None if it is Unicode or a workbook

    def columns(self, headings: Iterable[str]) -> tuple[int, ...]:
        """Return the positions of the columns that have these headings, in the order asked for."""
        found = [normalise_text(heading) for heading in self.header]
        return tuple(k for wanted in headings for k, heading in enumerate(found) if heading == wanted)

    def error(self, row: int, message: str) -> UserError:
        return UserError(f"{self.path}, line {self.lines[row]}: {' '.join(message.split())}")


def read_sheet(
    path: Path, score: Callable[[SheetRow, Sequence[SheetRow]], int], *, expected: str, known: str = ""
) -> Sheet:
    """Read the table under the row that looks most like its header.

    `score` rates a row as a header, given a few of the rows below it. The best header also decides the separator and
    the worksheet. Counting separators would not do, because names and decimals hold commas too.
    `expected` is the advice in the error message if every row scores zero. `known` is text that the table is
    expected to hold, by which a legacy code page can be told.
    """
    found = []  # for each separator or worksheet: the score of its best header, and the rows from that header on
    grids, code_page = _grids(path, known)
    for grid in grids:
        top = [row for _, row in grid[: _HEADER_ROWS + 5]]
        # Of two rows with the same score, the one with more filled cells wins.
        ranks = [(score(row, top[k + 1 : k + 6]), sum(map(bool, row))) for k, row in enumerate(top[:_HEADER_ROWS])]
        if any(points for points, _ in ranks):
            found.append((max(ranks), grid[ranks.index(max(ranks)) :]))
    if not found:
        raise UserError(f"{path} has no row of headings that is recognised. {expected}")
    found.sort(key=lambda candidate: candidate[0], reverse=True)
    best, grid = found[0]
    if any(rank == best and other != grid for rank, other in found[1:2]) and zipfile.is_zipfile(path):
        raise UserError(f"{path} has several worksheets that could be meant. Save the right one as CSV.")
    return _table(path, grid, code_page)


def csv_bytes(rows: Iterable[Iterable[str]], *, quote_all: bool = False, code_page: str | None = None) -> bytes:
    """Write a table in `code_page`, or else in UTF-8, with a byte-order mark for Excel unless it is all ASCII."""
    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(rows)
    text = buffer.getvalue()
    return text.encode(code_page or ("ascii" if text.isascii() else "utf-8-sig"), errors="replace")


def _table(path: Path, grid: _Grid, code_page: str | None) -> Sheet:
    header = grid[0][1]
    width = len(header)
    if width * len(grid) > _MAX_CELLS:
        raise _too_large(path)
    body = [(line, row + ("",) * (width - len(row))) for line, row in grid[1:] if row != header]
    for line, row in body:
        if any(cell.strip() for cell in row[len(header) :]):
            raise UserError(f"{path}, line {line}: more cells than headings. Put quotes round a cell with a separator.")
    used = [k for k in range(width) if header[k].strip() or any(row[k].strip() for _, row in body)]
    rows = tuple(tuple(row[k] for k in used) for _, row in body)
    headings = tuple(header[k].strip(" \t\r\n") for k in used)  # in a misread code page, other spaces may be letters
    return Sheet(path, headings, rows, tuple(line for line, _ in body), code_page)


def _grids(path: Path, known: str) -> tuple[list[_Grid], str | None]:
    """Return a grid for each worksheet or for each possible separator, and the file's code page if it has one."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Give the path of a CSV or xlsx file.") from None
    if len(data) > MAX_BYTES:
        raise _too_large(path)
    if data.startswith(b"PK\x03\x04"):
        return _worksheets(path, data), None
    text, code_page = decode(data, known)
    if "\0" in text:
        raise _not_a_sheet(path)
    separators = [separator for separator in ",;\t|" if separator == "," or separator in text]
    return [_parse_csv(path, text, separator) for separator in separators], code_page


def _parse_csv(path: Path, text: str, separator: str) -> _Grid:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    try:
        return _grid(path, ((reader.line_num, [_without_text_formula(cell) for cell in row]) for row in reader))
    except csv.Error:
        return []  # a cell is too long, so this is the wrong separator or the file is not a table


def _without_text_formula(cell: str) -> str:
    """Turn ="007" into 007. People write that formula to stop Excel from dropping leading zeros."""
    return cell[2:-1] if re.fullmatch(r'="[^"]*"', cell) else cell


def _grid(path: Path, rows: Iterable[tuple[int, list[str]]]) -> _Grid:
    """Collect the rows that are not empty. Raise `UserError` if there are too many rows or cells."""
    grid: _Grid = []
    cells = 0
    for line, row in rows:
        cells += len(row)
        if any(cell.strip() for cell in row):
            grid.append((line, tuple(row)))
        if len(grid) > MAX_ROWS or cells > _MAX_CELLS:
            raise _too_large(path)
    return grid


def _worksheets(path: Path, data: bytes) -> list[_Grid]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise _too_large(path)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that we do not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return [_worksheet(path, sheet) for sheet in book.worksheets]
    except UserError:
        raise
    except Exception:  # openpyxl lets through whatever the zip and XML readers raise
        raise _not_a_sheet(path) from None


def _worksheet(path: Path, sheet: Any) -> _Grid:
    sheet.reset_dimensions()  # the stated size is often wrong
    rows = islice(sheet.iter_rows(), 2**20)  # Excel's own limit; a damaged file can claim any number of empty rows
    grid = _grid(path, enumerate(([_cell_text(cell) for cell in row] for row in rows), start=1))
    width = max((len(row) for _, row in grid), default=0)
    if width * len(grid) > _MAX_CELLS:
        raise _too_large(path)
    return [(line, row + ("",) * (width - len(row))) for line, row in grid]


def _cell_text(cell: Any) -> str:
    """Return a workbook's cell as text, with the leading and trailing zeros of its format, but never rounded."""
    value = cell.value
    style = cell.number_format or ""
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() and "h" not in style.lower() else value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        if style.endswith("%"):
            return f"{100 * value:.12g}%"
        shown = f"{value:0{len(style)}.{len(style.partition('.')[2])}f}"
        if re.fullmatch(r"0+(\.0+)?", style) and float(shown) == value:
            return shown
        return str(int(value) if value == int(value) else value)
    return "" if value is None else str(value)


def _too_large(path: Path) -> UserError:
    limits = f"{MAX_BYTES // 10**6} MB, {MAX_ROWS:,} rows and {_MAX_CELLS:,} cells"
    return UserError(f"{path} is too large: a sheet may have {limits}. Export one class at a time, as CSV.")


def _not_a_sheet(path: Path) -> UserError:
    return UserError(f"{path} is neither CSV nor a readable xlsx workbook. Save it as CSV UTF-8.")
