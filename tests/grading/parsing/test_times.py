from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_lab.grading.parsing.times import read_date, read_time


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
    assert read_time(text) == datetime(2026, 10, 1, 23, 20)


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


@pytest.mark.parametrize(
    ("text", "month"),
    [("13/11/2026", 11), ("11/13/2026", 11), ("13. listopadu 2026", 11), ("mar, 13 ene 2026", 1), ("13 Mar 2026", 3)],
)
def test_a_date_with_only_one_possible_meaning_is_read(text, month):
    assert read_date(text) == date(2026, month, 13)


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2100, 1, 1)),
    st.sampled_from(["%A, %d %B %Y, %I:%M %p", "%b %d, %Y %I:%M %p", "%d.%m.%Y %H:%M", "%Y-%m-%d %H:%M"]),
)
def test_a_written_time_is_read_back(moment, style):
    assert read_time(moment.strftime(style)) == moment.replace(second=0, microsecond=0)


@given(st.text("0123456789 :-./+TZapmOct²٣"))
def test_no_text_raises(text):
    read_time(text)
