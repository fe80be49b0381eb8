from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_lab.grading.parsing.times import read_date, read_time, read_typed_date, read_typed_time


@pytest.mark.parametrize(
    "text",
    [
        "2026-10-01T23:20",
        "2026-10-01 11:20 pm",
        "2026/10/1 23:20",
        "1. 10. 2026 23:20",
        "October 1st, 2026 at 11:20\u202fp.m.",
        "Donnerstag, 1. Oktober 2026, 23:20",
        "jueves, 1 de octubre de 2026, 23:20",
        "Čtvrtek, 1. října 2026, 23:20",
        "četvrtak, 1. listopada 2026., 23:20",
        "четверг, 1 октября 2026, 23:20",
        "2026年 10月 1日(木曜日) 23:20",
    ],
)
def test_a_time_is_read_in_many_spellings(text):
    assert read_time(text) == read_typed_time(text) == datetime(2026, 10, 1, 23, 20)


@pytest.mark.parametrize(
    "text",
    [
        "01/10/2026 23:20",
        "1 listopada 2026, 23:20",  # October in Croatian, November in Polish
        "2026年10月1日 下午11:20",
        "2026-10-01",
        "1 October 23:20",
        "2026-02-30 10:00",
        "1 Oct 2026 13:00 AM",
        "2026-10-01 23:20 EST",
        "1 October 2026 CET 23:20",
        "1 Oct 2026 23:5",
        "1 Oct 26 23:20",
        "October 2026 23:20",
        "2026/13/01 23:20",
        "tomorrow 23:20",
        "1 day ago 2026 23:20",
    ],
)
def test_what_is_incomplete_or_ambiguous_is_not_read(text):
    assert read_time(text) is None
    assert read_typed_time(text) is None


@pytest.mark.parametrize(
    ("text", "month"),
    [("13/11/2026", 11), ("11/13/2026", 11), ("13. listopadu 2026", 11), ("mar, 13 ene 2026", 1), ("13 Mar 2026", 3)],
)
def test_a_date_with_only_one_possible_meaning_is_read(text, month):
    assert read_date(text) == read_typed_date(text) == date(2026, month, 13)


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2100, 1, 1)),
    st.sampled_from(["%A, %d %B %Y, %I:%M %p", "%b %d, %Y %I:%M %p", "%d.%m.%Y %H:%M", "%Y-%m-%d %H:%M"]),
)
def test_a_written_time_is_read_back(moment, style):
    text = moment.strftime(style)
    assert read_time(text) == read_typed_time(text) == moment.replace(second=0, microsecond=0)


@given(st.text("0123456789 :-./+TZapmOct²٣"))
def test_no_text_raises(text):
    read_time(text)
    read_typed_time(text, ZoneInfo("UTC"))


@pytest.mark.parametrize("day", ["2026-10-05", "5.10.2026", "5 October 2026", "Oct 5, 2026", "5. Oktober 2026"])
@pytest.mark.parametrize(
    "words",
    [
        *("{} noon", "{} midnight", "{} EST", "{} ET", "{} PT", "{} AoE", "{} EOD", "{} morning", "{} pm", "{}?"),
        *("{} (if approved)", "{} or later", "before {}", "not {}", "Friday after {}", "Friday {}", "next Monday {}"),
    ],
)
def test_a_typed_word_that_is_not_understood_is_not_passed_over(day, words):
    text = words.format(day)
    assert read_typed_date(day) == read_typed_date(f"{day}.") == date(2026, 10, 5)
    assert read_typed_date(text) is None
    assert read_typed_time(f"{text} 11:00") is None
    assert words == "{} pm" or read_typed_time(words.format(f"{day} 11:00")) is None


def test_a_weekday_that_only_an_lms_would_write_is_passed_over_only_for_it():
    assert read_time("Déardaoin, 1 October 2026, 23:20") == datetime(2026, 10, 1, 23, 20)
    assert read_typed_time("Déardaoin, 1 October 2026, 23:20") is None


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2026-10-01 23:59 EDT", "2026-10-02 03:59Z"),
        ("1 Dec 2026 11:59 PM EST", "2026-12-02 04:59Z"),
        ("2026-11-01 01:30 EDT", "2026-11-01 05:30Z"),  # this hour occurs twice
        ("2026-11-01 01:30 EST", "2026-11-01 06:30Z"),
        ("2026-10-01 23:59:00.5 America/Los_Angeles", "2026-10-02 06:59:00.5Z"),
        ("2026-10-01 23:59 UTC", "2026-10-01 23:59Z"),
        ("2026-10-01 23:59 EST", None),  # New York is on EDT then, so either may be meant
        ("2026-10-01 23:59 CEST", None),
        ("2026-11-01 01:30 America/New_York", None),
        ("2026-10-01 23:59 +02:00 EDT", None),
        ("2026-10-01 23:59 and/or", None),
    ],
)
def test_a_zone_is_used_only_if_it_has_one_meaning(text, meant):
    moment = read_typed_time(text, ZoneInfo("America/New_York"))
    assert (moment and moment.timestamp()) == (meant and datetime.fromisoformat(meant).timestamp())
