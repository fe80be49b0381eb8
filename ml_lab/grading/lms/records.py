"""The records that pass between the steps."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

CANVAS, MOODLE, BLACKBOARD, BRIGHTSPACE = "Canvas", "Moodle", "Blackboard", "Brightspace"


@dataclass(frozen=True)
class HandedIn:
    """One file of a download."""

    entry: str  # the POSIX path in the zip or folder
    name: str  # the student's own path for it
    time: datetime | None = None  # naive, as the LMS wrote it
    order: int = 0  # higher is later, where the format tells
    late: bool = False  # Canvas's flag


@dataclass(frozen=True)
class Student:
    """Somebody who handed work in, or is on the roster, or both."""

    id: str
    name: str = ""
    files: tuple[HandedIn, ...] = ()
    notes: tuple[str, ...] = ()
    unmatched: str = ""  # why the work has no roster row, and how to settle that
    aliases: frozenset[str] = frozenset()  # the id, and whatever else names this student and no other
    rows: tuple[int, ...] = ()  # positions in Roster.cells: several for a team
    prefix: str = ""  # how a file's name must start for the LMS to return it


@dataclass(frozen=True)
class Download:
    """A class's work. The system is empty for a plain folder."""

    system: str
    students: tuple[Student, ...]


@dataclass(frozen=True)
class Submission:
    """One student's files, and what their names say before any roster is consulted."""

    id: str
    name: str
    files: tuple[HandedIn, ...]
    prefix: str = ""
    readings: tuple[tuple[str, str], ...] = ()  # each way to split off (identifier, name), the likeliest first
    stray: bool = False  # in an LMS's download, but not named by the LMS


@dataclass(frozen=True)
class Person:
    """A student's row of a roster."""

    row: int  # the position in Roster.cells
    key: str  # the identifier that the LMS goes by
    name: str
    identifiers: tuple[str, ...]
    submitted: str = ""  # Moodle's time, as written
    practice: bool = False  # Canvas's test student, from whom no work is expected


@dataclass(frozen=True)
class Layout:
    """What the columns of a roster hold, by position."""

    identifiers: tuple[int, ...]  # the one that the LMS goes by comes first
    names: tuple[int, ...]  # in the order in which they are shown
    mark: int | None  # a plain list need not have the assignment's column yet
    maximum: float | None = None
    numeric: tuple[int, ...] = ()
    submitted: int | None = None
    left_out: tuple[int, ...] = ()  # what the LMS exports but does not import


@dataclass(frozen=True)
class Roster:
    """An LMS's sheet of marks. The system is empty for a plain list of students."""

    path: Path
    system: str
    column: str  # the heading of the assignment's column
    layout: Layout
    header: tuple[str, ...]
    cells: tuple[tuple[str, ...], ...] = field(repr=False)
    people: tuple[Person, ...] = field(repr=False)
    code_page: str | None  # the encoding in which the file was read, or None if it is Unicode or a workbook
