"""Reading a date and a time as an LMS or a person wrote them, or not at all.

dateutil is no help here: it fills in what is missing, guesses at 01/10/2026 and knows English only.
"""

import re
from datetime import date, datetime, time
from functools import cache

from ml_lab.grading.parsing.normalise import words

PLAUSIBLE_YEARS = range(1970, 2200)

_LANGUAGES = "ca cs da de el es et fi fr hr hu id it lt lv nb nl pl pt ro ru sk sl sv tr uk"
_CLOCK = re.compile(
    r"(?<![\d:.])(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?|(?=\s*[ap]\.?\s?m\b))"
    r"(?:\s*(?P<half>[ap])\.?\s?m\b\.?)?(?:\s*(?:uhr|h))?$",
    re.IGNORECASE,
)


def read_time(text: str) -> datetime | None:
    """Return the moment, naive unless it has an offset, or None if it is incomplete or ambiguous.

    >>> print(read_time("Thursday, 1 October 2026, 11:20 PM"), read_time("01/10/2026 23:20"))
    2026-10-01 23:20:00 None
    """
    text = " ".join(text.split())
    if len(text) > 100:
        return None
    try:
        if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d", text) and not text.lower().endswith(("m", "m.")):
            return datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)?([-+][\d:]+)$| ?(?:UTC|GMT|Z)$", _offset, text))
        if not (clock := _CLOCK.search(text)) or not (day := read_date(text[: clock.start()])):
            return None
        hour = int(clock["hour"])
        if clock["half"]:
            if not 1 <= hour <= 12:
                return None
            hour = hour % 12 + 12 * (clock["half"].lower() == "p")
        return datetime.combine(day, time(hour, int(clock["minute"] or 0), int(clock["second"] or 0)))
    except ValueError:
        return None


def _offset(found: re.Match[str]) -> str:
    return re.sub(r"^([-+])(\d)(?=:|$)", r"\g<1>0\2", found[1] or "+00:00")


def read_date(text: str) -> date | None:
    """Return the day, or None if it is incomplete or ambiguous."""
    digits = re.findall(r"\d+", text)
    years = [k for k, part in enumerate(digits) if len(part) == 4]
    # A half of the day in front of the hour would be overlooked.
    if len(text) > 100 or len(years) != 1 or re.search("[上下]午|午[前後]|오[전후]", text):
        return None
    rest = [int(part) for part in digits if len(part) != 4]
    if len(rest) == 1:
        readings = {(month, rest[0]) for month in _months(set(words(re.sub(r"\d", " ", text))))}
    elif len(rest) == 2 and years == [0]:
        readings = {(rest[0], rest[1])}
    elif len(rest) == 2 and years == [2]:
        day_first = re.search(r"\d\. ?\d+\. ?\d", text)  # nobody writes the month first with dots
        readings = {(rest[1], rest[0])} | (set() if day_first else {(rest[0], rest[1])})
    else:
        return None
    possible = [reading for reading in readings if 1 <= reading[0] <= 12]
    try:
        return date(int(digits[years[0]]), *possible[0]) if len(possible) == 1 else None
    except (ValueError, OverflowError):
        return None


def _months(said: set[str]) -> set[int]:
    """Return the months that the words could name. The weekday tells the language where that matters."""
    for languages in (["en"], _LANGUAGES.split()):
        found = [
            (bool((said - {word}) & weekdays), months[word])
            for months, weekdays in map(_calendar, languages)
            for word in said & months.keys()
        ]
        # Spanish "mar" is Tuesday, so English is trusted at once only if it explains every word.
        if found and (languages != ["en"] or len(said - _calendar("en")[1] - {"at", "st", "nd", "rd", "th"}) == 1):
            return {month for sure, month in found if sure} or {month for _, month in found}
    return set()


@cache
def _calendar(language: str) -> tuple[dict[str, int], set[str]]:
    from babel import Locale

    locale = Locale(language)
    styles = [(context, width) for context in ("format", "stand-alone") for width in ("wide", "abbreviated")]
    months = {words(name)[-1]: k for context, width in styles for k, name in locale.months[context][width].items()}
    weekdays = {words(name)[0] for context, width in styles for name in locale.days[context][width].values()}
    return months | ({"sept": 9} if language == "en" else {}), weekdays
