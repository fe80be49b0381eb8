import pytest

from ml_lab.grading.lms import upload_sheet
from tests.helpers.lms_samples import ADA, BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, ROSTERS, cells, class_of, roster_of


def upload(folder, text, marks, entries=()):
    roster = roster_of(folder, text)
    students = class_of(entries, roster)
    data, warnings = upload_sheet(roster, {students[name]: mark for name, mark in marks.items()}, maximum=16)
    return cells(data), " ".join(warnings)


@pytest.mark.parametrize(("system", "row", "column"), [("Canvas", 3, 6), ("Moodle", 1, 4), ("Blackboard", 1, 6)])
def test_only_the_students_cell_changes_and_it_is_scaled(tmp_path, system, row, column):
    expected = cells(ROSTERS[system])
    expected[row][column] = "7.50"
    assert upload(tmp_path, ROSTERS[system], dict.fromkeys(class_of([ADA[system]]), 12), [ADA[system]]) == (
        expected,
        "",
    )


def test_brightspace_gets_its_markers_and_no_names(tmp_path):
    rows, _ = upload(tmp_path, BRIGHTSPACE, {"aquill": 0})
    assert rows[1:3] == [["#0001", "#aquill", "0.00", "#"], ["#0002", "#bfenn", "7.25", "#"]]


def test_a_plain_list_gains_a_column(tmp_path):
    assert upload(tmp_path, "ID\n07\n8\n", {"07": 12}) == ([["ID", "ridge_lasso"], ["07", "12.00"], ["8", ""]], "")


def test_an_excused_mark_stays_and_a_replaced_one_is_reported(tmp_path):
    rows, warnings = upload(tmp_path, CANVAS, {"102": 16, "103": 16})
    assert [row[6] for row in rows[4:6]] == ["10.00", "EX"]
    assert "left so: Moss, Cy" in warnings
    assert "Fenn, Bö (7.25 to 10)" in warnings


def test_unmatched_work_changes_nothing(tmp_path):
    rows, warnings = upload(tmp_path, CANVAS, {"555": 3}, ["zed_555_9_r.ipynb"])
    assert rows == cells(CANVAS)
    assert "want of a roster row: 555" in warnings


def test_what_the_lms_will_not_take_as_meant_is_reported(tmp_path):
    assert "Locked in Moodle" in upload(tmp_path, MOODLE, {"4403": 1})[1]
    assert "Above the maximum" in upload(tmp_path, MOODLE, {"4401": 17})[1]
    assert "out of 16" in upload(tmp_path, BRIGHTSPACE.replace(" <Numeric MaxPoints:10>", ""), {"aquill": 1})[1]


def test_rounding_does_not_pass_the_maximum(tmp_path):
    assert upload(tmp_path, MOODLE.replace("10.00", "6.66667"), {"4401": 16})[0][1][4] == "6.66667"


def test_a_formula_stays_text_and_a_number_a_number(tmp_path):
    rows, warnings = upload(tmp_path, CANVAS.replace("Quill, Ada", "=1+1").replace("4.50", "-4.50"), {})
    assert (rows[3][:2], rows[3][5], warnings) == (["'=1+1", "101"], "-4.50", "")


def test_a_username_is_changed_only_if_it_could_run(tmp_path):
    rows, warnings = upload(tmp_path, BLACKBOARD.replace("aquill", "-aq").replace("cmoss", "=SUM(1)"), {})
    assert [row[2] for row in rows[1:]] == ["-aq", "b_fenn", "'=SUM(1)"]
    assert "=SUM(1)" in warnings
