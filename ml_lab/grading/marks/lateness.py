"""Working out the penalty for late work, and its explanation for the student.

A day is a calendar day, so it has 23 or 25 hours when daylight saving time starts or ends.
Days are counted from the end of the grace period. A due time of 23:59 includes the whole of that minute.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from ml_lab.grading.gradebook.class_member import ClassMember
from ml_lab.grading.parsing.normalise import id_without_zeros, normalise_id
from ml_lab.grading.parsing.times import PLAUSIBLE_YEARS

_HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Lateness:
    penalty: float = 0.0  # in points
    explanation: str = ""  # for the student
    attention: str = ""  # what the instructor should look at
    unsettled: tuple[str, ...] = ()  # doubts that keep the mark on hold, each with how to settle it


@dataclass(frozen=True)
class Extension:
    """A row of the extensions sheet."""

    student: str
    where: str  # the file and the line, for messages
    due: datetime | None
    submitted: datetime | None


@dataclass(frozen=True)
class Policy:
    """The late policy of one assignment. Without a due date there are no penalties."""

    due: datetime | None = None  # in the zone of the LMS's times
    grace: timedelta = timedelta()
    per_day: float = 0.0  # the penalty for each day or part of a day, in per cent of the maximum
    cap: float = 100.0  # the largest penalty, in per cent of the maximum
    extensions: tuple[Extension, ...] = ()
    sheet: Path | None = None  # the file that the extensions came from

    def assess(self, student: ClassMember, maximum: float, scores: Mapping[str, float] | None = None) -> Lateness:
        """Work out one student's penalty. Their time may lack a zone, and one in the extensions sheet replaces it."""
        if self.due is None:
            advice = "Canvas marked this late. No penalty was taken, since there is no --due."
            return Lateness(attention=advice if student.flagged_late else "")
        aliases = set(map(normalise_id, student.aliases))
        rows = [row for row in self.extensions if normalise_id(row.student) in aliases]
        dues = [row.due for row in rows if row.due]
        times = [row.submitted for row in rows if row.submitted]
        due = max(dues, default=self.due, key=datetime.timestamp)
        time = min(times, default=student.time, key=datetime.timestamp)
        if time is None:
            advice = (
                "Canvas marked this late but gives no time, so no penalty was taken. "
                "To apply one, put the time in the column 'submitted' of the --extensions sheet."
            )
            return Lateness(attention=advice if student.flagged_late else "")
        if time.year not in PLAUSIBLE_YEARS:
            return Lateness(attention=f"The time of handing in, {time}, cannot be right, so no penalty was taken.")
        # When the clocks go back, an hour occurs twice. This takes the first one, in the student's favour.
        moment = time.astimezone(due.tzinfo) if time.tzinfo else time.replace(tzinfo=due.tzinfo)
        result = self._penalty(moment, due, maximum)
        if len(set(dues)) > 1 or len(set(times)) > 1:
            return replace(result, attention="Several rows of the extensions sheet disagree. The kindest was used.")
        # A fixed offset such as +02:00 is known to be right only near the due date. Daylight saving time may have
        # started or ended since, so warn if an hour either way would change the penalty.
        is_offset_uncertain = (
            not time.tzinfo and not isinstance(due.tzinfo, ZoneInfo) and abs(moment - self.due) > 2 * _HOUR
        )
        if (
            is_offset_uncertain
            and self.per_day
            and self._days_late(moment - _HOUR, due) != self._days_late(moment + _HOUR, due)
        ):
            advice = "The clocks may have changed since the due date, which an offset cannot tell. Give --timezone."
            return replace(result, attention=advice)
        return result

    def with_zeros_restored(self, all_aliases: Iterable[str]) -> "Policy":
        """Put back the leading zeros that a spreadsheet drops from the extensions sheet, if exactly one id fits."""
        aliases = set(map(normalise_id, all_aliases))

        def restored(row: Extension) -> Extension:
            written = normalise_id(row.student)
            fitting = [alias for alias in aliases if id_without_zeros(alias) == written]
            return replace(row, student=fitting[0]) if len(fitting) == 1 else row

        return replace(self, extensions=tuple(map(restored, self.extensions)))

    def unknown_student_warnings(self, all_aliases: Iterable[str]) -> list[str]:
        """Return a warning for each row of the extensions sheet that names nobody in the class."""
        aliases = set(map(normalise_id, all_aliases))
        return [
            f"{row.where}: {row.student!r} is no student, or more than one, so the row was not used. Give their id."
            for row in self.extensions
            if normalise_id(row.student) not in aliases
        ]

    def _days_late(self, moment: datetime, due: datetime) -> int:
        """Count the days late, rounded up. Compare timestamps, since datetimes of one zone ignore daylight saving."""
        end = later_by(due, self.grace)
        handed_in = moment.replace(second=moment.second if due.second else 0, microsecond=0).timestamp()
        if handed_in <= end.timestamp():
            return 0
        days = max(1, int((handed_in - end.timestamp()) // 86400))
        while (end + timedelta(days=days)).timestamp() < handed_in:
            days += 1
        return days

    def _penalty(self, moment: datetime, due: datetime, maximum: float) -> Lateness:
        if not (days := self._days_late(moment, due)):
            return Lateness()
        extended = ", with your extension" if due != self.due else ""
        grace = f", and the grace period ended {format_time(later_by(due, self.grace))}" if self.grace else ""
        facts = f"Handed in {format_time(moment)}. It was due {format_time(due)}{extended}{grace}."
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


def later_by(moment: datetime, extra: timedelta) -> datetime:
    """Add whole days as calendar days, which keep the time of day, and the rest as elapsed time."""
    same_time = moment + timedelta(days=extra.days) if extra.days else moment
    return (same_time.astimezone(UTC) + timedelta(seconds=extra.seconds)).astimezone(moment.tzinfo)


def format_time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}{f':{moment:%S}' if moment.second else ''} {moment:%Z}"
