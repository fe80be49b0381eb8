import contextlib
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_lab._support.errors import UserError
from ml_lab.grading.cohort import parse_timestamp
from ml_lab.grading.gradebook.class_member import ClassMember
from ml_lab.grading.marks.late_options import read_policy
from ml_lab.grading.marks.lateness import Lateness

NONE = dict.fromkeys(["due", "timezone", "grace", "late_penalty", "late_cap", "extensions"])
FLAGS = NONE | {"due": "2026-10-01 23:59", "timezone": "Europe/Prague", "late_penalty": "10"}


def assess(time, *, late=False, **flags):
    moment = time and datetime.fromisoformat(time)
    aliases = {"007", "Ada Quill"}
    policy = read_policy(**FLAGS | flags).with_zeros_restored(aliases)
    student = ClassMember("007", "007", "Ada Quill", tuple(aliases), "submitted", time=moment, flagged_late=late)
    return policy.assess(student, 20)


def sheet(folder, text):
    (folder / "extensions.csv").write_text(text)
    return folder / "extensions.csv"


@pytest.mark.parametrize(
    ("time", "flags", "penalty"),
    [
        ("2026-10-01 23:59:59", {}, 0),
        ("2026-10-02 00:00", {}, 2),
        ("2026-10-02 23:59", {}, 2),
        ("2026-10-03 00:00", {}, 4),
        ("2026-10-01 22:00Z", {}, 2),
        ("2026-10-02 00:14", {"grace": "15m"}, 0),
        ("2026-10-02 00:15", {"grace": "15 minutes"}, 2),
        ("2026-10-02 01:29", {"grace": "1h30m"}, 0),
        ("2026-12-01 00:00", {}, 20),
        ("2026-12-01 00:00", {"late_cap": "50%"}, 10),
        ("2026-10-02 00:00", {"late_penalty": "2,5"}, 0.5),
        ("2026-10-02 00:00", {"due": "2026-10-01 23:59 +02:00", "timezone": None}, 2),
        ("2026-10-02 05:00", {"due": "2026-10-01 23:59 -0400"}, 0),
        ("2026-10-25 23:30", {"due": "2026-10-24 23:59"}, 2),  # a day of 25 hours
        ("2026-03-30 00:30", {"due": "2026-03-28 23:59"}, 4),  # and one of 23
        ("2026-03-29 03:30", {"due": "2026-03-29 01:45", "grace": "1h"}, 0),
        ("2026-10-25 02:10+01:00", {"due": "2026-10-25 02:30+02:00"}, 2),
    ],
)
def test_each_day_begun_costs_its_share(time, flags, penalty):
    result = assess(time, **flags)
    assert (result.penalty, bool(result.explanation), result.attention) == (penalty, bool(penalty), "")


def test_the_student_sees_the_arithmetic():
    assert assess("2026-10-04 10:00", late_cap="25").explanation == (
        "Handed in 2026-10-04 10:00 CEST. It was due 2026-10-01 23:59 CEST. "
        "3 days begun × 10% = 30%, capped at 25%, and 25% of 20 points is 5."
    )


def test_an_offset_alone_cannot_settle_a_close_case():
    assert "--timezone" in assess("2026-10-26 23:30", due="2026-10-24 23:59+02:00", timezone=None).attention


def test_canvas_flag_costs_nothing_until_the_sheet_gives_a_time(tmp_path):
    assert assess(None) == Lateness()
    for flags in (FLAGS, NONE):
        result = assess(None, late=True, **flags)
        assert (result.penalty, result.explanation) == (0, "")
        assert "Canvas marked this late" in result.attention
    assert assess(None, late=True, extensions=sheet(tmp_path, "student,submitted\n007,2026-10-03 09:00")).penalty == 4


@pytest.mark.parametrize(
    "row", ["007;2d", "7;48 hours", "ada quill;2026-10-03", "007;3.10.2026 23:59", "007;+1,5 days"]
)
def test_an_extension_moves_the_due_date(tmp_path, row):
    result = assess("2026-10-04 08:00", extensions=sheet(tmp_path, f"Extensions\n\nStudent;Due\n{row}\nbob;9d"))
    assert result.penalty == 2
    assert "with your extension" in result.explanation


def test_rows_that_disagree_or_name_nobody_are_reported(tmp_path):
    path = sheet(tmp_path, "student,extra time\n007,1d\nAda Quill,3d\nzed,1d")
    assert assess("2026-10-04 08:00", extensions=path).penalty == 0
    assert "disagree" in assess("2026-10-04 08:00", extensions=path).attention
    (line,) = read_policy(**FLAGS | {"extensions": path}).unknown_student_warnings({"007", "Ada Quill"})
    assert "line 4: 'zed'" in line


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"due": None}, "--late-penalty needs a due date"),
        ({"timezone": None}, "no time zone"),
        ({"timezone": "prague"}, "such as Europe/Prague"),
        ({"due": "2026-10-01"}, "date with a time"),
        ({"due": "01/10/2026 23:59"}, "not clearly"),
        ({"due": "2026-10-25 02:30"}, "clocks change"),
        ({"due": "2026-03-29 02:30"}, "clocks change"),
        ({"grace": "15"}, "like 15m"),
        ({"grace": "1 month"}, "like 15m"),
        ({"grace": "999d"}, "up to 366 days"),
        ({"late_penalty": "nan"}, "0 to 100"),
        ({"late_cap": "150"}, "0 to 100"),
        ({"late_cap": "50", "late_penalty": None}, "Add --late-penalty"),
    ],
)
def test_a_wrong_flag_is_refused(flags, message):
    with pytest.raises(UserError, match=message):
        read_policy(**FLAGS | flags)


@pytest.mark.parametrize(
    ("cell", "message"), [("2", "neither"), ("03/10/2026", "not clearly"), ("2026-09-01", "before")]
)
def test_an_unclear_extension_is_refused(tmp_path, cell, message):
    with pytest.raises(UserError, match=rf"extensions\.csv, line 2: .*{message}"):
        assess(None, extensions=sheet(tmp_path, f"student,due\n007,{cell}"))


@pytest.mark.parametrize("text", ["23:20:05 -0400", "23:20:05-04:00", "23:20:05.000000 UTC-4", "23:20:05 -04\n"])
def test_a_timestamps_offset_is_in_hours(text):
    assert parse_timestamp(f"2026-10-01 {text}") == datetime(2026, 10, 2, 3, 20, 5, tzinfo=UTC)


@pytest.mark.parametrize("zone", ["", " UTC", "Z", " GMT"])
def test_a_timestamp_with_no_zone_is_utc(zone):
    assert parse_timestamp(f"2026-10-01 23:20:05{zone}") == datetime(2026, 10, 1, 23, 20, 5, tzinfo=UTC)


@given(st.datetimes(datetime(1971, 1, 1), datetime(2100, 1, 1)), st.integers(-48, 56))
def test_a_written_timestamp_is_read_back(moment, quarters):
    moment = moment.replace(tzinfo=timezone(timedelta(minutes=15 * quarters)))
    assert parse_timestamp(f"{moment:%Y-%m-%d %H:%M:%S.%f %z}") == moment


@given(st.sampled_from(["due", "timezone", "grace", "late_penalty", "late_cap"]), st.text("0129 :-.,+%/dhmZ\0"))
def test_any_flag_is_read_or_refused(flag, text):
    with contextlib.suppress(UserError):
        assert 0 <= assess("2026-10-04 08:00", **{flag: text}).penalty <= 20
