"""Reading the late policy from the command-line flags and the sheet of extensions."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from ml_lab._support.errors import UserError
from ml_lab.grading.marks.lateness import Extension, Policy, format_time, later_by
from ml_lab.grading.parsing.normalise import normalise_text, read_number
from ml_lab.grading.parsing.sheets import SheetRow, read_sheet
from ml_lab.grading.parsing.times import PLAUSIBLE_YEARS, read_date, read_time

_MAX_DAYS = 366  # of a grace period or an extension
_UNITS = {"weeks": "w|weeks?", "days": "d|days?", "hours": "h|hrs?|hours?", "minutes": "m|mins?|minutes?"}
_DURATION_PART = re.compile(
    r"\s*(\d[\d.,]*)\s*(?:" + "|".join(f"(?P<{u}>{p})" for u, p in _UNITS.items()) + r")(?![a-z])\s*"
)
_STUDENT_HEADINGS = ("student", "id", "student id", "username", "email", "name")
_DUE_HEADINGS = ("due", "due date", "new due date", "deadline", "extension", "extra", "extra time")
_SUBMITTED_HEADINGS = ("submitted", "submitted at", "handed in")


def read_policy(
    *,
    due: str | None,
    timezone: str | None,
    grace: str | None,
    late_penalty: str | None,
    late_cap: str | None,
    extensions: Path | None,
) -> Policy:
    """Make a policy from the flags as they were typed."""
    zone = None if timezone is None else _zone(timezone)
    if due is None:
        flags = {"--grace": grace, "--late-penalty": late_penalty, "--late-cap": late_cap, "--extensions": extensions}
        if given := [flag for flag, value in flags.items() if value is not None]:
            raise UserError(f'{given[0]} needs a due date. Add --due "2026-10-01 23:59" and --timezone.')
        return Policy()
    if late_cap is not None and late_penalty is None:
        raise UserError("--late-cap limits a penalty, but there is none. Add --late-penalty.")
    deadline = _time_with_zone(due, zone, "--due")
    period = timedelta() if grace is None or grace.strip() == "0" else _duration(grace)
    if period is None:
        raise UserError(f"--grace {grace!r} is no length of time up to {_MAX_DAYS} days. Write it like 15m, 2h or 1d.")
    return Policy(
        deadline,
        period,
        0.0 if late_penalty is None else _percentage(late_penalty, "--late-penalty"),
        100.0 if late_cap is None else _percentage(late_cap, "--late-cap"),
        () if extensions is None else _read_extensions(extensions, deadline),
        extensions,
    )


def _read_extensions(path: Path, due: datetime) -> tuple[Extension, ...]:
    sheet = read_sheet(
        path, _header_score, expected="Its first row must be: student,due,submitted (one of the last two will do)"
    )
    extensions = []
    for line, row in zip(sheet.lines, sheet.rows, strict=True):
        students = _filled_cells(row, sheet.columns(_STUDENT_HEADINGS))
        dues = _filled_cells(row, sheet.columns(_DUE_HEADINGS))
        times = _filled_cells(row, sheet.columns(_SUBMITTED_HEADINGS))
        where = f"{path}, line {line}"
        if len(dues) > 1:
            raise UserError(f"{where}: there is both {dues[0]!r} and {dues[1]!r}. Keep one of them.")
        if dues or times:
            new_due = _extended_due_date(dues[0], due, where) if dues else None
            submitted = _time_with_zone(times[0], due.tzinfo, where) if times else None
            extensions.append(Extension(students[0] if students else "", where, new_due, submitted))
    return tuple(extensions)


def _filled_cells(row: SheetRow, columns: Sequence[int]) -> list[str]:
    return [row[k].strip() for k in columns if row[k].strip()]


def _header_score(header: SheetRow, below: Sequence[SheetRow]) -> int:
    headings = set(map(normalise_text, header))
    return not headings.isdisjoint(_STUDENT_HEADINGS) and not headings.isdisjoint(_DUE_HEADINGS + _SUBMITTED_HEADINGS)


def _extended_due_date(text: str, due: datetime, where: str) -> datetime:
    """Read a new due date, given as extra time, as a date that keeps the time of day, or as a date and time."""
    if (extra := _duration(text)) is not None:
        return later_by(due, extra)
    if not re.search(r"\d{4}", text):
        raise UserError(f"{where}: {text!r} is neither a date nor extra time. Write 2026-10-03 23:59, 2d or 36h.")
    day = read_date(text)
    if day and day.year in PLAUSIBLE_YEARS:
        result = datetime.combine(day, due.timetz())
    else:
        result = _time_with_zone(text, due.tzinfo, where)
    if result.timestamp() < due.timestamp():
        raise UserError(f"{where}: {text!r} is before the due date, {format_time(due)}. Correct it or remove the row.")
    return result


def _time_with_zone(text: str, zone: tzinfo | None, where: str) -> datetime:
    """Read a date and time in `zone`. `where` names the flag or the line, for error messages."""
    moment = read_time(text)
    if moment is None or moment.year not in PLAUSIBLE_YEARS:
        raise UserError(f"{where}: {text!r} is not clearly one date with a time. Write it like 2026-10-01 23:59.")
    if moment.tzinfo:
        return moment.astimezone(zone) if zone else moment
    if zone is None:
        raise UserError(f"{where}: {text!r} has no time zone. Add one such as --timezone Europe/Prague.")
    moment = moment.replace(tzinfo=zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise UserError(
            f"{where}: the clocks change at {text!r} in {zone}. Add the offset, as in {moment:%Y-%m-%d %H:%M%z}."
        )
    return moment


def _zone(name: str) -> ZoneInfo:
    known = {zone.casefold(): zone for zone in available_timezones()}
    if (key := name.strip().replace(" ", "_").casefold()) not in known:
        example = min((zone for zone in known.values() if zone.casefold().endswith(f"/{key}")), default="Europe/Prague")
        raise UserError(f"--timezone {name!r} is not a known zone. Give a region and a city, such as {example}.")
    return ZoneInfo(known[key])


def _duration(text: str) -> timedelta | None:
    text = text.strip().removeprefix("+").lower()
    if not text or len(text) > 50 or _DURATION_PART.sub("", text):
        return None
    total = timedelta()
    for part in _DURATION_PART.finditer(text):
        if (amount := read_number(part[1])) is None or amount > _MAX_DAYS * 24 * 60:
            return None
        total += timedelta(**{str(part.lastgroup): amount})
    return total if total <= timedelta(days=_MAX_DAYS) else None


def _percentage(text: str, flag: str) -> float:
    value = read_number(text.strip().removesuffix("%"))
    if value is None or not 0 <= value <= 100:
        raise UserError(f"{flag} {text!r} is not a percentage. Give a number from 0 to 100, such as 10.")
    return value
