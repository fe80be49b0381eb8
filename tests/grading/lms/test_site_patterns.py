import sys
from datetime import datetime

import pytest

from ml_lab.grading.lms import feedback_names, sort_download, upload_sheet
from tests.helpers.lms_samples import ADA, BLACKBOARD, CANVAS, MOODLE, class_of, matches, roster_of

CLASS = """\
Student ID,Username,Name,Email
1234501,aquill,Ada Quill,ada.quill@example.edu
1234502,b_fenn,Bö Fenn,bo@example.edu
1234503,fenn,Max Fenn,mf@example.edu
1234504,max,Di Reed,di@example.edu
"""


def owners(students):
    return {name: student.rows for name, student in students.items() if student.files}


@pytest.mark.parametrize(
    ("entry", "row"),
    [
        ("hw3_1234501_final.ipynb", 0),
        ("S1234501-hw3.ipynb", 0),
        ("ridge_lasso (AQuill).ipynb", 0),
        ("ada.quill@example.edu_2026-10-01/ridge_lasso.ipynb", 0),
        ("Quill, Ada - ridge.ipynb", 0),
        ("upload 77/aquill_ridge.ipynb", 0),
        ("Bo Fenn hw3.ipynb", 1),
        ("hw-b_fenn-v2.ipynb", 1),
        ("hw-fenn-v2.ipynb", 2),
        ("Max_Fenn_ridge.ipynb", 2),
        ("ridge_lasso_1234504_2_final.ipynb", 3),
        ("max_77_2_final.ipynb", 3),
        ("b_fenn B Fenn_9_assignsubmission_file/r.ipynb", None),
        ("aquill A Quill_9_assignsubmission_file/r.ipynb", 0),
        ("aquill_and_b_fenn.ipynb", None),
        ("Di Reed 1234501.ipynb", None),
        ("Anna Di Reed.ipynb", None),
        ("aquiller_hw.ipynb", None),
        ("hw_91234501.ipynb", None),
    ],
)
def test_a_name_that_holds_one_students_identifier_is_theirs_and_keeps_its_id(tmp_path, entry, row):
    (alone,) = class_of([entry])
    assert owners(class_of([entry], roster_of(tmp_path, CLASS))) == {alone: () if row is None else (row,)}


def test_a_short_identifier_counts_only_if_that_is_how_the_files_are_named(tmp_path):
    roster = roster_of(tmp_path, CLASS)
    assert owners(class_of(["max likelihood.ipynb", "x.ipynb", "y.ipynb"], roster))["max likelihood"] == ()
    roster = roster_of(tmp_path, CANVAS)
    assert owners(class_of([ADA["Canvas"], "CS 102 final.ipynb"], roster))["CS 102 final.ipynb"] == ()


def test_among_files_named_by_username_a_longer_one_is_somebody_elses(tmp_path):
    students = class_of(["aquill.ipynb", "b_fenn.ipynb", "jo.fenn.ipynb"], roster_of(tmp_path, CLASS))
    assert owners(students) == {"aquill": (0,), "b_fenn": (1,), "jo.fenn": ()}


def test_a_word_beside_a_name_is_no_part_of_it_if_other_files_have_it_too(tmp_path):
    students = class_of(["Ada Quill final.ipynb", "final Di Reed.ipynb"], roster_of(tmp_path, CLASS))
    assert owners(students) == {"Ada Quill final": (0,), "final Di Reed": (3,)}


def test_a_small_number_or_a_year_in_every_name_is_no_student(tmp_path):
    roster = roster_of(tmp_path, "ID\n2026\n2041\n2042\n3\n")
    students = class_of(["hw-2026-2041.ipynb", "hw-2026-2042.ipynb", "hw-2026-team-3.ipynb"], roster)
    assert owners(students) == {"hw-2026-2041": (1,), "hw-2026-2042": (2,), "hw-2026-team-3": ()}


def test_a_participants_number_counts_unless_it_could_be_a_groups(tmp_path):
    entry = "Owls-4403/ridge_lasso.ipynb"
    assert owners(class_of([entry], roster_of(tmp_path, MOODLE))) == {"Owls-4403": (2,)}
    assert owners(class_of([entry], roster_of(tmp_path, MOODLE.replace("Status", "Group")))) == {"Owls-4403": ()}


def test_names_that_only_look_like_canvass_are_matched_to_another_systems_roster(tmp_path):
    students = class_of(["aquill_2026_10_r.ipynb"], roster_of(tmp_path, BLACKBOARD))
    assert owners(students) == {"aquill_2026_10_r": (0,)}


def test_a_students_several_files_are_one_submission(tmp_path):
    students = class_of(["hw-aquill-data.csv", "hw-aquill-p1.ipynb", "hw-aquill-p2.ipynb"], roster_of(tmp_path, CLASS))
    assert owners(students) == {"hw-aquill-p1": (0,)}
    assert len(students["hw-aquill-p1"].files) == 3


def test_a_second_notebook_beside_a_students_own_puts_the_mark_on_hold_until_it_is_settled(tmp_path):
    roster = roster_of(tmp_path, CANVAS)
    entries = [ADA["Canvas"], "aquill corrected.ipynb", "bfenn.ipynb"]
    students = class_of(entries, roster)
    assert owners(students) == {"101": (2,), "aquill corrected.ipynb": (), "bfenn.ipynb": (3,)}
    assert "aquill corrected.ipynb may be this student's work too" in students["101"].unsettled[0]
    assert not class_of(entries, roster, matches(tmp_path, "aquill corrected.ipynb,ignore"))["101"].unsettled


def test_translated_blackboard_names_give_their_times_and_lose_their_receipts(tmp_path):
    start = "Ridge_aquill_intento_2026-10-01-23-20-05"
    students = class_of([f"{start}.txt", f"{start}_r.ipynb"], roster_of(tmp_path, BLACKBOARD))
    assert owners(students) == {f"{start}_r": (0,)}
    assert [(f.name, f.time) for f in students[f"{start}_r"].files] == [("r.ipynb", datetime(2026, 10, 1, 23, 20, 5))]


def test_canvass_work_under_another_name_is_noted_as_perhaps_a_groups(tmp_path):
    student = class_of(["owls_101_9001_r.ipynb"], roster_of(tmp_path, CANVAS))["101"]
    assert student.rows == (2,)
    assert "If 'owls' is a group" in student.notes[0]


WORKSHEET = "Identifier,Full name,Status,Group,Grade,Maximum grade,Last modified (submission),Last modified (grade)"
LARGE_CLASSES = {
    "teams": (WORKSHEET, "Participant {0},Made Up{0},Submitted,G{1},,10,-,-", "G{1}_{1}_assignsubmission_file/r.ipynb"),
    "Moodle": (WORKSHEET, "Participant {0},Made Up{0},Submitted,,,10,-,-", "Made Up{0}_{0}_assignsubmission_file/r"),
    "plain": ("Username,Name", "u{0},Made Up{0}", "u{0}.ipynb"),
    "a site's pattern": ("Username,Name", "u{0},Made Up{0}", "hw-u{0}-final.ipynb"),
    "nobody's": ("Username,Name", "u{0},Made Up{0}", "x{0}.ipynb"),
    "like everybody's": ("Username,Name", "u{0},Made Up{0}", "made x{0}.ipynb"),
    "all one person's": ("Username,Name", "u{0},Made Up{0}", "{0}-1 - Made Up100 - 2026-10-01 2320/r.ipynb"),
    "anonymous": ("Username,Name", "u{0},Made Up{0}", "anon_a0{0}_9{0}_r.ipynb"),
}


@pytest.mark.parametrize(("header", "row", "entry"), LARGE_CLASSES.values(), ids=LARGE_CLASSES)
def test_the_steps_taken_grow_in_proportion_to_the_class(tmp_path, header, row, entry):
    def steps(size):
        numbers = [(100 + k, 100 + k // 2) for k in range(size)]
        roster = roster_of(tmp_path, "\n".join([header, *(row.format(*pair) for pair in numbers)]))
        count = 0

        def profile(*_):
            nonlocal count
            count += 1

        sys.setprofile(profile)  # it is called at each call of a function, built-in ones included
        try:
            download = sort_download([entry.format(*pair) for pair in numbers], roster, None)
            feedback_names(download)
            upload_sheet(roster, dict.fromkeys(download.students, 1.0), maximum=2)
        finally:
            sys.setprofile(None)
        return count

    steps(2)  # loads the libraries
    assert steps(200) < 4.1 * steps(50)
