from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_lab._support.errors import UserError
from ml_lab.grading.lms import HandedIn, feedback_names, sort_download
from tests.helpers.lms_samples import (
    ADA,
    BLACKBOARD,
    BRIGHTSPACE,
    CANVAS,
    MOODLE,
    PLAIN,
    ROSTERS,
    class_of,
    matches,
    roster_of,
)

UUID = "0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f"


def october(*clock):
    return {"time": datetime(2026, 10, 1, *clock)}


SPELLINGS = [
    ("Canvas", "quillada_101_9001_r.ipynb", "101", "r.ipynb", {"order": 9001}),
    ("Canvas", "fennbo_LATE_102_9002_r.ipynb", "102", "r.ipynb", {"order": 9002, "late": True}),
    ("Canvas", "fennbo_late_102_9002_r.ipynb", "102", "r.ipynb", {"order": 9002, "late": True}),
    ("Canvas", "mosscy_103_9003_r-1.ipynb", "103", "r-1.ipynb", {"order": 9003}),
    ("Canvas", f"mosscy_103_9003_r-{UUID}.ipynb", "103", f"r-{UUID}.ipynb", {"order": 9003}),
    ("Canvas", "anon_x7Kq2_9004_r.ipynb", "anon_x7Kq2", "r.ipynb", {"order": 9004}),
    ("Canvas", "LATE_anon_x7Kq2_9004_r.ipynb", "anon_x7Kq2", "r.ipynb", {"order": 9004, "late": True}),
    ("Canvas", "reeddi_104_text.html", "104", "text.html", {}),
    ("Canvas", "reeddi_LATE_104_link.html", "104", "link.html", {"late": True}),
    ("Canvas", "李明_de_la2_105_9005_3_4_r.ipynb", "105", "3_4_r.ipynb", {"order": 9005}),
    ("Moodle", "Ada Quill_4401_assignsubmission_file/r.ipynb", "4401", "r.ipynb", {}),
    ("Moodle", "Ada Quill_4401_assignsubmission_file_/a/r.ipynb", "4401", "a/r.ipynb", {}),
    ("Moodle", "Ada Quill_4401_assignsubmission_file_my_r.ipynb", "4401", "my_r.ipynb", {}),
    ("Moodle", "aquill_Ada Quill_4401_assignsubmission_file/r.ipynb", "4401", "r.ipynb", {}),
    ("Moodle", "Participant_4401_assignsubmission_file/r.ipynb", "4401", "r.ipynb", {}),
    ("Moodle", "Ada Quill_4401_assignsubmission_onlinetext/onlinetext.html", "4401", "onlinetext.html", {}),
    ("Blackboard", "Ridge_aquill_attempt_2026-10-01-23-20-05_r.ipynb", "aquill", "r.ipynb", october(23, 20, 5)),
    ("Blackboard", "ridge_lasso_a_q_attempt_2026-10-01-23-20-05_r.txt", "a_q", "r.txt", october(23, 20, 5)),
    ("Brightspace", "50101-7701 - Ada Quill - Oct 1, 2026 1120 PM/r.ipynb", "50101", "r.ipynb", october(23, 20)),
    ("Brightspace", "50101-7701 - Ada Quill - Oct 1, 2026 905 PM - a - r.py", "50101", "a - r.py", october(21, 5)),
    ("Brightspace", "50101-7701 - aq - Ada Quill - Oct 1, 2026 115 PM/r.ipynb", "50101", "r.ipynb", october(13, 15)),
    ("Brightspace", "50101-7701 - Ada Quill - Oct 1, 2026 120 AM/r.ipynb", "50101", "r.ipynb", october(1, 20)),
    ("Brightspace", "50101-7701 - Ada Quill - 1 octobre 2026 2320/r.ipynb", "50101", "r.ipynb", october(23, 20)),
    ("Brightspace", "50101-7701 - Ada Quill - 01-10-2026 2320/r.ipynb", "50101", "r.ipynb", {}),
    ("", "ann.lee.ipynb", "ann.lee", "ann.lee.ipynb", {}),
    ("", "ann/ridge_lasso.ipynb", "ann", "ridge_lasso.ipynb", {}),
    ("", "ann/ridge_lasso/ridge_lasso.ipynb", "ann", "ridge_lasso/ridge_lasso.ipynb", {}),
]


@pytest.mark.parametrize("wrapper", ["", "week 3/", "submissions/ridge_lasso/"])
@pytest.mark.parametrize(("system", "entry", "student", "name", "rest"), SPELLINGS)
def test_each_spelling_of_a_download(wrapper, system, entry, student, name, rest):
    download = sort_download([wrapper + entry], None, None, assignment="ridge_lasso")
    (found,) = download.students
    assert (download.system, found.id, found.unmatched) == (system, student, "")
    assert found.files == (HandedIn(wrapper + entry, name, **rest),)


@pytest.mark.parametrize("system", ROSTERS)
@pytest.mark.parametrize("own_sheet", [True, False])
def test_work_finds_its_row_and_keeps_its_id(tmp_path, system, own_sheet):
    students = class_of([ADA[system]], roster_of(tmp_path, ROSTERS[system] if own_sheet else PLAIN))
    (alone,) = class_of([ADA[system]])
    assert not students[alone].unmatched
    assert {"aquill", "Ada Quill", "Quill, Ada"} <= students[alone].aliases
    assert sorted(len(student.files) for student in students.values()) == [0, 0, 1]


def test_clutter_is_nobodys_work():
    assert len(class_of([ADA["Blackboard"], "Ridge_aquill_attempt_2026-10-01-23-20-05.txt"])["aquill"].files) == 1
    assert list(class_of([ADA["Brightspace"], "index.html"])) == ["50101"]


def test_a_copy_joins_its_original_only_if_there_is_one():
    students = class_of(["ann.ipynb", "ann (1).ipynb", "bob (1).ipynb", "cy/a.ipynb", "cy/b.csv"])
    assert {name: len(student.files) for name, student in students.items()} == {"ann": 2, "bob (1)": 1, "cy": 2}


def test_dated_names_are_not_taken_for_canvas():
    assert sort_download(["ann_2026_10_12_r.ipynb", "bob_2026_10_12_r.ipynb"], None, None).system == ""


def test_the_roster_splits_a_canvas_name_with_a_number(tmp_path):
    roster = roster_of(tmp_path, CANVAS.replace("Quill, Ada", "Team_102"))
    (student,) = (s for s in class_of(["team_102_101_9001_r.ipynb"], roster).values() if s.files)
    assert "aquill" in student.aliases
    assert list(class_of(["a_2_101_9001_r.ipynb", "b_2_102_9002_r.ipynb"])) == ["101", "102"]


def test_blackboard_usernames_and_titles_may_hold_underscores(tmp_path):
    entries = [f"Lab_3_{name}_attempt_2026-10-01-23-20-05_r.ipynb" for name in ("b_fenn", "aquill")]
    assert list(class_of(entries)) == ["aquill", "b_fenn"]
    assert class_of(entries[:1], roster_of(tmp_path, BLACKBOARD))["fenn"].name == "Bö Fenn"


@pytest.mark.parametrize("who", ["bfenn Bö Fenn", "bfenn - Bö Fenn", "Fenn, Bo\u0308"])
def test_brightspace_names_with_a_username_or_in_another_order(tmp_path, who):
    students = class_of([f"7-1 - {who} - Oct 1, 2026 905 PM/r.ipynb"], roster_of(tmp_path, BRIGHTSPACE))
    assert "bfenn" in students["7"].aliases


@pytest.mark.parametrize("stem", ["1", "0001", "AQuill", "quill_ada", "aquill@example.edu"])
def test_a_plain_file_is_matched_by_any_identifier(tmp_path, stem):
    assert class_of([f"{stem}.ipynb"], roster_of(tmp_path, PLAIN))[stem].name == "Ada Quill"


def test_moodles_worksheet_gives_the_time_or_the_problem(tmp_path):
    assert class_of([ADA["Moodle"]], roster_of(tmp_path, MOODLE))["4401"].files[0].time == october(23, 20)["time"]
    unclear = roster_of(tmp_path, MOODLE.replace("Thursday, 1 October 2026", "01/10/2026"))
    student = class_of([ADA["Moodle"]], unclear)["4401"]
    assert student.files[0].time is None
    assert "without a guess" in student.time_problem


def test_a_moodle_team_is_not_the_participant_with_its_number(tmp_path):
    roster = roster_of(tmp_path, MOODLE.replace("Status", "Group").replace("Submitted", "Owls"))
    students = class_of(["Owls_4403_assignsubmission_file/r.ipynb"], roster)
    assert {student.name: student.rows for student in students.values()} == {"Owls": (0, 1), "Cy Moss": (2,)}
    assert not students["4403"].unsettled


def test_two_students_of_one_name_are_reported_and_can_be_settled(tmp_path):
    roster = roster_of(tmp_path, BRIGHTSPACE.replace("Moss,Cy", "Quill,Ada"))
    students = class_of([ADA["Brightspace"]], roster)
    assert "could be aquill, cmoss. Give --match" in students["50101"].unmatched
    assert not students["50101"].rows
    assert [name for name, student in students.items() if "50101" in str(student.notes)] == ["aquill", "cmoss"]
    assert "Bö Fenn" in students["bfenn"].aliases
    assert not any("Ada Quill" in student.aliases for student in students.values())
    students = class_of([ADA["Brightspace"]], roster, matches(tmp_path, "50101,cmoss"))
    assert (students["50101"].rows, students["50101"].unmatched, students["aquill"].notes) == ((2,), "", ())


def test_two_submissions_do_not_share_a_row(tmp_path):
    entries, roster = [ADA["Brightspace"], ADA["Brightspace"].replace("50101", "6")], roster_of(tmp_path, BRIGHTSPACE)
    assert [name for name, student in class_of(entries, roster).items() if student.unmatched] == ["50101", "6"]
    settled = class_of(entries, roster, matches(tmp_path, "6,aquill"))
    assert [name for name, student in settled.items() if student.unmatched] == ["50101"]


@pytest.mark.parametrize("entry", ["final.ipynb", "anon_x7Kq2_9004_r.ipynb"])
def test_work_that_could_be_anybodys_is_noted_for_those_with_none(tmp_path, entry):
    students = class_of([ADA["Canvas"], entry], roster_of(tmp_path, CANVAS))
    assert sum(bool(student.unmatched) for student in students.values()) == 1
    assert [name for name, student in students.items() if student.notes] == ["102", "103"]


@pytest.mark.parametrize("with_roster", [True, False])
def test_a_stray_file_can_be_given_to_a_student_or_ignored(tmp_path, with_roster):
    roster = roster_of(tmp_path, CANVAS) if with_roster else None
    sheet = matches(tmp_path, "final.ipynb,101", "notes.txt,ignore")
    students = class_of([ADA["Canvas"], "final.ipynb", "notes.txt"], roster, sheet)
    assert {name: len(student.files) for name, student in students.items() if student.files} == {"101": 2}


def test_several_rows_give_a_groups_work_to_each_member(tmp_path):
    students = class_of([ADA["Canvas"]], roster_of(tmp_path, CANVAS), matches(tmp_path, "101,aquill", "101,bfenn"))
    assert {name: student.rows for name, student in students.items()} == {"101": (2, 3), "103": (4,)}


@pytest.mark.parametrize(
    ("rows", "message"),
    [(["7,aquill"], "not in the download"), (["101,zed"], "no student"), (["101,ignore", "101,102"], "both")],
)
def test_a_wrong_match_is_refused(tmp_path, rows, message):
    with pytest.raises(UserError, match=rf"match\.csv, line \d: .*{message}"):
        class_of([ADA["Canvas"]], roster_of(tmp_path, CANVAS), matches(tmp_path, *rows))


def test_another_systems_roster_is_refused(tmp_path):
    with pytest.raises(UserError, match="from Moodle, but the submissions are from Canvas"):
        class_of([ADA["Canvas"]], roster_of(tmp_path, MOODLE))


PARTS = ["_", "/", " - ", "..", "\\", ":", "a", "A", "é", "12", "LATE_", "_1_2_", "_3_assignsubmission_file", ".ipynb"]


@given(st.lists(st.lists(st.sampled_from([*PARTS, *ADA.values()]), min_size=1).map("".join), min_size=1, max_size=6))
def test_no_file_is_lost_and_ids_and_feedback_names_are_distinct_and_safe(entries):
    download = sort_download(entries, None, None)
    kept = [file.entry for student in download.students for file in student.files]
    assert sorted(kept) == sorted({entry for entry in entries if not entry.endswith("/")})
    names = {name.casefold() for name in feedback_names(download).values()}
    assert len(names) == len({student.id for student in download.students}) == len(download.students)
    assert not any("\\" in name or {"", ".."} & set(name.split("/")) for name in names)
