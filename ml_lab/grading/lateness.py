"""What lateness costs, and how to say so.

A day runs from a time on the clock to the same time the next day, so it has 23 or 25 hours when the clocks change.
Days are counted from the end of the grace period. A due time of 23:59 includes the whole of that minute.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from ml_lab._errors import UserError
from ml_lab.grading.lms.sheets import Row, read_sheet
from ml_lab.grading.lms.spelling import exact, loose, plain, read_number
from ml_lab.grading.lms.times import read_date, read_time

YEARS = range(1970, 2200)
MAX_DAYS = 366  # of a grace period or an extension
_UNITS = {"weeks": "w|weeks?", "days": "d|days?", "hours": "h|hrs?|hours?", "minutes": "m|mins?|minutes?"}
_PART = re.compile(r"\s*(\d[\d.,]*)\s*(?:" + "|".join(f"(?P<{u}>{p})" for u, p in _UNITS.items()) + r")(?![a-z])\s*")
_WHO = ("student", "id", "student id", "username", "email", "name")
_DUE = ("due", "due date", "new due date", "deadline", "extension", "extra", "extra time")
_SUBMITTED = ("submitted", "submitted at", "handed in")


@dataclass(frozen=True)
class Lateness:
    penalty: float = 0.0  # in points
    explanation: str = ""  # for the student
    attention: str = ""  # for the instructor


@dataclass(frozen=True)
class Extension:
    """A row of the extensions sheet."""

    student: str
    where: str
    due: datetime | None
    submitted: datetime | None


@dataclass(frozen=True)
class Policy:
    """The rules for one assignment. With no due date nothing costs anything."""

    due: datetime | None = None  # in the zone of the LMS's times
    grace: timedelta = timedelta()
    per_day: float = 0.0  # per cent of the maximum, as is the cap
    cap: float = 100.0
    extensions: tuple[Extension, ...] = ()

    def assess(
        self, student_aliases: Iterable[str], *, time: datetime | None, flagged_late: bool, maximum: float
    ) -> Lateness:
        """Judge one submission. A time in the extensions sheet takes the place of `time`, which may be naive."""
        if self.due is None:
            advice = "Canvas marked this late. No penalty was taken, since there is no --due."
            return Lateness(attention=advice if flagged_late else "")
        aliases = set(map(exact, student_aliases))
        rows = [row for row in self.extensions if exact(row.student) in aliases]
        due = max((row.due for row in rows if row.due), default=self.due, key=datetime.timestamp)
        time = min((row.submitted for row in rows if row.submitted), default=time, key=datetime.timestamp)
        if time is None:
            advice = (
                "Canvas marked this late but gives no time, so no penalty was taken. "
                "To apply one, put the time in the column 'submitted' of the --extensions sheet."
            )
            return Lateness(attention=advice if flagged_late else "")
        if time.year not in YEARS:
            return Lateness(attention=f"The time of handing in, {time}, cannot be right, so no penalty was taken.")
        # Of a time that came twice when the clocks went back, this takes the first, in the student's favour.
        moment = time.astimezone(due.tzinfo) if time.tzinfo else time.replace(tzinfo=due.tzinfo)
        result = self._judge(moment, due, maximum)
        if len({row.due for row in rows if row.due}) > 1 or len({row.submitted for row in rows if row.submitted}) > 1:
            return replace(result, attention="Several rows of the extensions sheet disagree. The kindest was used.")
        if not time.tzinfo and not isinstance(due.tzinfo, ZoneInfo) and abs(moment - self.due) > timedelta(hours=2):
            advice = "The clocks may have changed since the due date, which an offset cannot tell. Give --timezone."
            hour = timedelta(hours=1)
            if self.per_day and self._days(moment - hour, due) != self._days(moment + hour, due):
                return replace(result, attention=advice)
        return result

    def with_zeros_restored(self, all_aliases: Iterable[str]) -> "Policy":
        """Put back the leading zeros that a spreadsheet drops from the extensions sheet, where one id alone fits."""
        aliases = set(map(exact, all_aliases))

        def restored(row: Extension) -> Extension:
            written = exact(row.student)
            fitting = [alias for alias in aliases if loose(alias) == written]
            return replace(row, student=fitting[0]) if len(fitting) == 1 else row

        return replace(self, extensions=tuple(map(restored, self.extensions)))

    def unknown(self, all_aliases: Iterable[str]) -> list[str]:
        """Return a line for each row of the extensions sheet that names nobody in the class."""
        aliases = set(map(exact, all_aliases))
        return [
            f"{row.where}: {row.student!r} is no student, or more than one, so the row was not used. Give their id."
            for row in self.extensions
            if exact(row.student) not in aliases
        ]

    def _days(self, moment: datetime, due: datetime) -> int:
        """Count the days begun. Python compares two times of one zone by the clock, hence the timestamps."""
        end = _later(due, self.grace)
        handed_in = moment.replace(second=moment.second if due.second else 0, microsecond=0).timestamp()
        if handed_in <= end.timestamp():
            return 0
        days = max(1, int((handed_in - end.timestamp()) // 86400))
        while (end + timedelta(days=days)).timestamp() < handed_in:
            days += 1
        return days

    def _judge(self, moment: datetime, due: datetime, maximum: float) -> Lateness:
        if not (days := self._days(moment, due)):
            return Lateness()
        extended = ", with your extension" if due != self.due else ""
        grace = f", and the grace period ended {_shown(_later(due, self.grace))}" if self.grace else ""
        facts = f"Handed in {_shown(moment)}. It was due {_shown(due)}{extended}{grace}."
        if not self.per_day:
            return Lateness(0.0, f"{facts} No points were taken off.", "Late, but there is no --late-penalty.")
        share = min(days * self.per_day, self.cap)
        penalty = round(maximum * share / 100, 2)
        capped = f", capped at {share:g}%" if share < days * self.per_day else ""
        return Lateness(
            penalty,
            f"{facts} {days} {'day' if days == 1 else 'days'} begun × {self.per_day:g}% = {days * self.per_day:g}%"
            f"{capped}, and {share:g}% of {maximum:g} points is {penalty:g}.",
        )


def read_policy(
    *,
    due: str | None,
    timezone: str | None,
    grace: str | None,
    late_penalty: str | None,
    late_cap: str | None,
    extensions: Path | str | None,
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
    deadline = _moment(due, zone, "--due")
    period = timedelta() if grace is None or grace.strip() == "0" else _duration(grace)
    if period is None:
        raise UserError(f"--grace {grace!r} is no length of time up to {MAX_DAYS} days. Write it like 15m, 2h or 1d.")
    return Policy(
        deadline,
        period,
        0.0 if late_penalty is None else _percentage(late_penalty, "--late-penalty"),
        100.0 if late_cap is None else _percentage(late_cap, "--late-cap"),
        () if extensions is None else _read_extensions(Path(extensions), deadline),
    )


def parse_timestamp(text: str) -> datetime:
    """Read nbgrader's timestamp.txt, in which no zone means UTC.

    >>> parse_timestamp("2026-10-01 23:20:05.123456 -0400").astimezone(UTC).hour
    3
    """
    text = text.strip("\ufeff \t\r\n")
    moment = read_time(text)
    if moment is None or moment.year not in YEARS:
        raise UserError(
            f"timestamp.txt holds {text[:60]!r}, which is no clear time. Write it like 2026-10-01 23:20:05 -0400."
        )
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _read_extensions(path: Path, due: datetime) -> tuple[Extension, ...]:
    sheet = read_sheet(
        path, _score, expected="Its first row must be: student,due,submitted (one of the last two will do)"
    )
    extensions = []
    for line, row in zip(sheet.lines, sheet.rows, strict=True):
        who, dues, times = (
            [row[k].strip() for k in sheet.columns(headings) if row[k].strip()] for headings in (_WHO, _DUE, _SUBMITTED)
        )
        where = f"{path}, line {line}"
        if len(dues) > 1:
            raise UserError(f"{where}: there is both {dues[0]!r} and {dues[1]!r}. Keep one of them.")
        if dues or times:
            new_due = _extended(dues[0], due, where) if dues else None
            submitted = _moment(times[0], due.tzinfo, where) if times else None
            extensions.append(Extension(who[0] if who else "", where, new_due, submitted))
    return tuple(extensions)


def _score(header: Row, below: Sequence[Row]) -> int:
    headings = set(map(plain, header))
    return not headings.isdisjoint(_WHO) and not headings.isdisjoint(_DUE + _SUBMITTED)


def _extended(text: str, due: datetime, where: str) -> datetime:
    if (extra := _duration(text)) is not None:
        return _later(due, extra)
    if not re.search(r"\d{4}", text):
        raise UserError(f"{where}: {text!r} is neither a date nor extra time. Write 2026-10-03 23:59, 2d or 36h.")
    day = read_date(text)
    result = datetime.combine(day, due.timetz()) if day and day.year in YEARS else _moment(text, due.tzinfo, where)
    if result.timestamp() < due.timestamp():
        raise UserError(f"{where}: {text!r} is before the due date, {_shown(due)}. Correct it or remove the row.")
    return result


def _moment(text: str, zone: tzinfo | None, where: str) -> datetime:
    moment = read_time(text)
    if moment is None or moment.year not in YEARS:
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
    if not text or len(text) > 50 or _PART.sub("", text):
        return None
    total = timedelta()
    for part in _PART.finditer(text):
        if (amount := read_number(part[1])) is None or amount > MAX_DAYS * 24 * 60:
            return None
        total += timedelta(**{str(part.lastgroup): amount})
    return total if total <= timedelta(days=MAX_DAYS) else None


def _percentage(text: str, flag: str) -> float:
    value = read_number(text.strip().removesuffix("%"))
    if value is None or not 0 <= value <= 100:
        raise UserError(f"{flag} {text!r} is not a percentage. Give a number from 0 to 100, such as 10.")
    return value


def _later(moment: datetime, extra: timedelta) -> datetime:
    """Add whole days by the calendar, and the rest by a stopwatch."""
    same_time = moment + timedelta(days=extra.days) if extra.days else moment
    return (same_time.astimezone(UTC) + timedelta(seconds=extra.seconds)).astimezone(moment.tzinfo)


def _shown(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}{f':{moment:%S}' if moment.second else ''} {moment:%Z}"
