"""Reading a date and a time as an LMS or a person wrote them, without guessing.

dateparser knows the languages and the formats of dates. Left to itself, it would also fill in missing parts, accept
"tomorrow" and pick one meaning of 01/10/2026. So it is asked for every possible meaning, and a date counts only if
there is exactly one. The time of day is split off first, so that the few dates of a class can be cached.

An LMS writes nothing round a date but a weekday, in a language that dateparser may not know, so `read_time` and
`read_date` pass over unknown words. A person's words may change the meaning, as "noon" does, so the functions for what
was typed accept none.
"""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, time, tzinfo
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

PLAUSIBLE_YEARS = range(1970, 2200)

_MAX_LENGTH = 100  # characters
_OTHER_LANGUAGES = "bg ca cs da de el es et fi fr hr hu id it lt lv nb nl pl pt ro ru sk sl sv tr uk"
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_YEAR_MONTH_DAY = ["gada", "m", "d", *"年月日년월일"]  # Latvian, Lithuanian and East Asian dates name their parts
_ISO_START = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_ISO_OFFSET = re.compile(r" ?(?:UTC|GMT)?([-+][\d:]+)$| ?(?:UTC|GMT|Z)$")
# At the end of the text: 23:20, 23:20:05, 23:20 Uhr, 11:20 p.m. or 11 PM.
_TIME_OF_DAY = re.compile(
    r"(?<![\d:.])(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?|(?=\s*[ap]\.?\s?m\b))"
    r"(?:\s*(?P<am_pm>[ap])\.?\s?m\b\.?)?(?:\s*(?:uhr|h))?$",
    re.IGNORECASE,
)
# Chinese, Japanese and Korean put "a.m." and "p.m." before the hour, where they would be taken for part of the date.
_AM_PM_BEFORE_HOUR = re.compile("[上下]午|午[前後]|오[전후]")


def read_time(text: str) -> datetime | None:
    """Return the date and time, or None if they are incomplete or ambiguous.

    The result has no time zone, unless the text is an ISO 8601 timestamp with an offset.

    >>> print(read_time("Thursday, 1 October 2026, 11:20 PM"), read_time("01/10/2026 23:20"))
    2026-10-01 23:20:00 None
    """
    text = " ".join(text.split())
    if len(text) > _MAX_LENGTH:
        return None
    has_am_or_pm = text.lower().endswith(("m", "m."))
    try:
        if _ISO_START.match(text) and not has_am_or_pm:
            return datetime.fromisoformat(_ISO_OFFSET.sub(_standard_offset, text))
        if (found := _TIME_OF_DAY.search(text)) and (day := read_date(text[: found.start()])):
            return datetime.combine(day, _time_of_day(found))
    except ValueError:  # a number is out of range
        pass
    return None


@lru_cache(maxsize=1000)
def read_date(text: str) -> date | None:
    """Return the date, or None if it is incomplete or ambiguous, or if the text also gives a time of day."""
    numbers = re.findall(r"\d+", text)
    years = [number for number in numbers if len(number) == 4]
    if len(text) > _MAX_LENGTH or len(years) != 1 or _AM_PM_BEFORE_HOUR.search(text):
        return None
    if len(numbers) == 2:
        dates = _dates_with_month_name(text)
    elif len(numbers) == 3:
        dates = _possible_dates("/".join(numbers), ["en"], _possible_orders(text, numbers))
    else:
        return None
    return dates.pop() if len(dates) == 1 else None


def read_typed_time(text: str, zone: tzinfo | None = None) -> datetime | None:
    """Like `read_time`, but every word must be understood. The last may be a zone's name, or `zone`'s abbreviation.

    >>> print(read_typed_time("2026-10-01 23:20 Asia/Tokyo"), read_typed_time("after 1 October 2026 23:20"))
    2026-10-01 23:20:00+09:00 None
    """
    text = " ".join(text.split())
    start, _, last = text.rpartition(" ")
    named = named_zone(last) if "/" in last else None
    if (named or zone) and last[:1].isalpha() and (moment := _typed_time(start)) and not moment.tzinfo:
        # When the clocks go back, an hour occurs twice: the abbreviation tells which is meant, and a name does not.
        readings = [moment.replace(tzinfo=named or zone, fold=fold) for fold in (0, 1)]
        fitting = {reading.utcoffset(): reading for reading in readings[::-1] if named or reading.tzname() == last}
        if len(fitting) == 1:
            return fitting.popitem()[1]
    return _typed_time(text)


def read_typed_date(text: str) -> date | None:
    """Like `read_date`, but every word must be the date's own month or weekday, or a filler such as "of"."""
    day = read_date(text)
    if day is None or re.search(r"[^\w\s.,/()'’-]", text):
        return None
    written = _words(text)
    if not written or any(_are_about(day, written, code) for code in f"en {_OTHER_LANGUAGES} ja ko zh".split()):
        return day
    return None


def named_zone(name: str) -> ZoneInfo | None:
    """Return the zone with exactly this name in the tz database, if there is one."""
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def _typed_time(text: str) -> datetime | None:
    moment = read_time(text)
    found = _TIME_OF_DAY.search(text)
    return moment if moment and (_ISO_START.match(text) or (found and read_typed_date(text[: found.start()]))) else None


def _are_about(day: date, written: list[str], language: str) -> bool:
    """Say whether, in this language, each word is the day's month, its weekday or a filler. "ET" is not French "et"."""
    from dateparser.languages.loader import default_loader

    known = default_loader.get_locale(language).info
    names = known[_MONTHS.split()[day.month - 1]] + known[_WEEKDAYS.split()[day.weekday()]]
    fillers = known.get("skip", []) + known.get("pertain", []) + _YEAR_MONTH_DAY
    name_words = _words(" ".join(names).lower())
    filler_words = _words(" ".join(fillers).lower())
    return all(word.lower() in name_words or (word.lower() in filler_words and not word.isupper()) for word in written)


def _words(text: str) -> list[str]:
    """Return the runs of letters, without accents."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.findall(r"[^\W\d_]+", letters)


def _standard_offset(found: re.Match[str]) -> str:
    """Write an offset as `fromisoformat` needs it: "UTC-4" becomes "-04", and "GMT" becomes "+00:00"."""
    return re.sub(r"^([-+])(\d)(?=:|$)", r"\g<1>0\2", found[1] or "+00:00")


def _time_of_day(found: re.Match[str]) -> time:
    hour = int(found["hour"])
    if found["am_pm"]:
        if not 1 <= hour <= 12:
            raise ValueError("not an hour of the 12-hour clock")
        hour = hour % 12 + (12 if found["am_pm"].lower() == "p" else 0)
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0))


def _possible_orders(text: str, numbers: list[str]) -> list[str]:
    """Return the orders of day, month and year in which somebody could have written these three numbers."""
    if len(numbers[0]) == 4:
        return ["YMD"]
    if len(numbers[2]) != 4:
        return []
    has_dots = re.search(r"\d\. ?\d+\. ?\d", text)  # nobody writes the month first with dots
    return ["DMY"] if has_dots else ["DMY", "MDY"]


def _dates_with_month_name(text: str) -> set[date]:
    """Return the dates that the text means in any language: "listopada" is October in Croatian, November in Polish.

    English is tried first, because the other languages are slow to load. Unknown words around the date are ignored
    only as a last resort, because a weekday can show which language is meant.
    """
    others = _OTHER_LANGUAGES.split()
    if "listopadu" in text.lower():  # Czech for November. dateparser has it for Croatian too, where no date uses it.
        others.remove("hr")
    return (
        _possible_dates(text, ["en"], ["DMY"])
        or _possible_dates(text, others, ["DMY"])
        or _possible_dates(text, ["en", *others], ["DMY"], ignore_unknown_words=True)
    )


def _possible_dates(
    text: str, languages: Iterable[str], orders: list[str], *, ignore_unknown_words: bool = False
) -> set[date]:
    """Parse the text in each language and each order, and return the results that are a date and nothing more."""
    dates = set()
    for language in languages:
        for order in orders:
            parsed = _parser(language, order, ignore_unknown_words).get_date_data(text)
            if parsed.date_obj and parsed.parts == ("year", "month", "day") and not parsed.date_obj.tzinfo:
                dates.add(parsed.date_obj.date())
    return dates


@cache
def _parser(language: str, order: str, ignore_unknown_words: bool) -> "DateDataParser":
    from dateparser.date import DateDataParser  # slow to load, and not needed for ISO timestamps

    settings = {
        "PARSERS": ["absolute-time"],  # not "relative-time", which reads "tomorrow"
        "STRICT_PARSING": True,  # do not take missing parts from today's date
        "DATE_ORDER": order,
        "STRICT_DATE_ORDER": "all",  # do not swap the day and the month to make them fit
        "IGNORE_SURROUNDING_TEXT": ignore_unknown_words,
        "SKIP_TOKENS": _YEAR_MONTH_DAY,
        "TIMEZONE": "UTC",  # do not look up the machine's zone
    }
    return DateDataParser(languages=[language], settings=settings)
