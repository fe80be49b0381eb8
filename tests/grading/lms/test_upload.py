import pytest

from ml_lab.grading.lms import upload_sheet
from tests.helpers.lms_samples import (
    ADA,
    BLACKBOARD,
    BRIGHTSPACE,
    CANVAS,
    MOODLE,
    ROSTERS,
    cells,
    class_of,
    roster_of,
)

UPLOADS = {
    "Canvas": """\
Student,ID,SIS User ID,SIS Login ID,Section,Ridge (901)
    Points Possible,,,,,10.00
"Quill, Ada",101,0001,aquill,Section A,7.50
""",
    "Moodle": """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade)
Participant 4401,Ada Quill,aquill@example.edu,Submitted,7.50,10.00,Yes,"Thursday, 1 October 2026, 11:20 PM",-
Participant 4402,Bö Fenn,bfenn@example.edu,Submitted,,10.00,Yes,"Friday, 2 October 2026, 12:05 AM",-
Participant 4403,Cy Moss,cmoss@example.edu,No submission,,10.00,No,-,-
""",
    "Blackboard": """\
Last Name,First Name,Username,Student ID,Ridge [Total Pts: 10 Score] |700123
Quill,Ada,aquill,0001,7.50
""",
    "Brightspace": """\
OrgDefinedId,Username,Ridge Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator
#0001,#aquill,7.50,#
""",
}


def upload(folder, text, marks, entries=()):
    roster = roster_of(folder, text)
    students = class_of(entries, roster)
    data, warnings = upload_sheet(roster, {students[name]: mark for name, mark in marks.items()}, maximum=16)
    return cells(data), " ".join(warnings)


@pytest.mark.parametrize("system", UPLOADS)
def test_an_lms_gets_only_the_new_marks_scaled_and_whose_they_are(tmp_path, system):
    marks = dict.fromkeys(class_of([ADA[system]]), 12)
    assert upload(tmp_path, ROSTERS[system], marks, [ADA[system]]) == (cells(UPLOADS[system]), "")


def test_canvas_keeps_the_columns_that_it_counts_and_gets_no_notes_or_overrides(tmp_path):
    identity = "LastName,FirstName,ID,SIS User ID,SIS Login ID,Integration ID,Root Account,Section"
    sheet = f"""{identity},Notes,Ridge (9),Exam (8),Override Score
    Points Possible,,,,,,,,,"20,00",50,
Quill,Ada,101,s,aq,i,x.edu,A,ill,,31,90
"""
    assert upload(tmp_path, sheet, {"101": 8})[0] == [
        [*identity.split(","), "Ridge (9)"],
        ["    Points Possible", *[""] * 7, "20.00"],
        ["Quill", "Ada", "101", "s", "aq", "i", "x.edu", "A", "10.00"],
    ]


@pytest.mark.parametrize(
    ("system", "column", "other"),
    [
        ("Blackboard", '"Ridge [', '"Exam [Total Pts: 50 Score] |7"'),
        ("Brightspace", "Ridge Points", "Exam Points Grade <Numeric MaxPoints:50>"),
    ],
)
def test_another_assignments_column_is_left_out(tmp_path, system, column, other):
    header, *rows = cells(ROSTERS[system].replace(column, f"{other},{column}"))
    k = header.index(other.strip('"'))
    sheet = "\n".join(",".join(row) for row in [header, *([*row[:k], "31", *row[k:]] for row in rows)])
    assert upload(tmp_path, sheet, {"aquill": 12})[0] == cells(UPLOADS[system])


def test_a_plain_list_comes_back_whole_with_a_new_column(tmp_path):
    expected = [["ID", "Quiz", "ridge_lasso"], ["07", "3", "12.00"], ["8", "4", ""]]
    assert upload(tmp_path, "ID,Quiz\n07,3\n8,4\n", {"07": 12}) == (expected, "")


def test_an_excused_mark_stays_and_a_replaced_one_is_reported(tmp_path):
    rows, warnings = upload(tmp_path, CANVAS, {"102": 16, "103": 16})
    assert [(row[1], row[5]) for row in rows[2:]] == [("102", "10.00")]
    assert "left so: Moss, Cy" in warnings
    assert "Fenn, Bö (7.25 to 10)" in warnings


def test_a_word_in_place_of_a_mark_is_not_replaced_in_silence(tmp_path):
    warnings = upload(tmp_path, BLACKBOARD.replace("7.25", "Exento"), {"aquill": 1, "b_fenn": 1})[1]
    assert warnings == "The upload replaces 'Exento', which the roster has in place of a mark: Bö Fenn."


def test_unmatched_work_changes_nothing(tmp_path):
    rows, warnings = upload(tmp_path, CANVAS, {"555": 3}, ["zed_555_9_r.ipynb"])
    assert rows == cells(UPLOADS["Canvas"])[:2]
    assert "want of a roster row: 555" in warnings


def test_what_the_lms_will_not_take_as_meant_is_reported(tmp_path):
    assert "Above the maximum" in upload(tmp_path, MOODLE, {"4401": 17})[1]
    assert "out of 16" in upload(tmp_path, BRIGHTSPACE.replace(" <Numeric MaxPoints:10>", ""), {"aquill": 1})[1]


def test_rounding_does_not_pass_the_maximum(tmp_path):
    assert upload(tmp_path, MOODLE.replace("10.00", "6.66667"), {"4401": 16})[0][1][4] == "6.66667"


@pytest.mark.parametrize(("name", "written"), [("=1+1", "'=1+1"), ("x;=1+1", "x;'=1+1"), ("x\n@A1", "x\n'@A1")])
def test_a_formula_stays_text_and_a_number_a_number(tmp_path, name, written):
    rows, warnings = upload(tmp_path, CANVAS.replace("Quill, Ada", name), {"101": -8})
    assert (rows[2][:2], rows[2][5], warnings) == ([written, "101"], "-5.00", "")
    assert upload(tmp_path, f'ID,Remark,Quiz\n7,"{name}",-1\n', {"7": 1})[0][1] == ["7", written, "-1", "1.00"]


def test_a_username_is_changed_only_if_it_could_run(tmp_path):
    roster = BLACKBOARD.replace("aquill", "-aq").replace("cmoss", "=SUM(1)")
    rows, warnings = upload(tmp_path, roster, {"-aq": 1, "=SUM(1)": 1})
    assert [row[2] for row in rows[1:]] == ["-aq", "'=SUM(1)"]
    assert "=SUM(1)" in warnings
