"""A made-up nbgrader course that knows nothing of ML Lab, whose tests need live objects."""

import copy
import shutil
from datetime import UTC, datetime

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.apps.api import NbGraderAPI
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from ml_lab._support.errors import UserError
from ml_lab.grading.marks.late_options import read_policy
from tests.helpers.made_up_course import (
    answer,
    auto_scores,
    filled,
    grade_class,
    graded_cell,
    hand_in,
    hidden,
    make_course,
    notebook,
    sheet,
    sums,
)
from tests.helpers.notebooks import cell, nbgrader

pytestmark = pytest.mark.slow

STACK = "class Stack(list):\n    ### BEGIN SOLUTION\n    def peek(self):\n        return self[-1]\n    ### END SOLUTION"


def objects():
    return notebook(
        new_markdown_cell("# Objects\n\nThe second notebook of this made-up assignment reads a file."),
        new_code_cell("from helper import load\nrows = load('data/rows.txt')\nscale = 1"),
        graded_cell("stack", STACK, solution=True),
        graded_cell("stack_test", "s = Stack([1, 2])\nassert isinstance(s, list) and s.peek() == 2", points=2),
        graded_cell("value", "### BEGIN SOLUTION\nrows.append(sum(rows) * scale)\n### END SOLUTION", solution=True),
        graded_cell("value_test", "assert len(s) == 2\n" + hidden("assert rows == [1, 2, 3]"), points=1),
        answer("parity", "is_odd(n)", "return n % 2 == 1"),
        graded_cell("partial", "sum(is_odd(n) == (n in (1, 3)) for n in range(4)) / 2", points=2),
        graded_cell("plot", "### BEGIN SOLUTION\nprint(1)\n### END SOLUTION", solution=True, points=3),
        graded_cell("task", "Show it.\nBEGIN MARK SCHEME\nsecret\nEND MARK SCHEME", points=1, task=True, markdown=True),
    )


@pytest.fixture
def root(tmp_path):
    root = make_course(tmp_path / "course", sums=sums(separate=False), objects=objects())
    (root / "source/sums/data").mkdir()
    (root / "source/sums/data/rows.txt").write_text("1 2")
    (root / "source/sums/helper.py").write_text("def load(name):\n    return [*map(int, open(name).read().split())]")
    return root


def both(root, student, **sources):
    for name in ("sums", "objects"):
        own = {part: text for part, text in sources.items() if (part in ("double", "total")) == (name == "sums")}
        hand_in(root, student, name=name, **own)


def test_scores_equal_stocks_and_stock_commands_work_afterwards(root, tmp_path):
    both(root, "ann")
    both(root, "bo", parity="def is_odd(n):\n    return n == 1", double="def double(x):\n    return 2 * x % 9")
    both(root, "cy", stack="from mine import Stack", plot="import matplotlib.pyplot as plt\nplt.plot([1, 2]);")
    (root / "submitted/cy/sums/mine.py").write_text("class Stack(list):\n    peek = lambda self: self[-1]")
    (root / "submitted/cy/sums/helper.py").write_text("raise SystemExit")  # the instructor's replaces it
    hand_in(root, "di")  # one notebook of the two
    stock = shutil.copytree(root, tmp_path / "stock")
    nbgrader("generate_assignment", "sums", cwd=stock)
    nbgrader("autograde", "sums", cwd=stock)

    _, rows = grade_class(root)
    ours, theirs = auto_scores(root), auto_scores(stock)
    assert ours.pop(("di", "objects", "task")) is None  # a task may have been done away from the notebook
    assert ours == {key: score for key, score in theirs.items() if key != ("di", "objects", "task")}
    assert [row["auto_score"] for row in rows.values()] == ["11", "8.5", "11", "6"]
    assert "objects was not handed in" in rows["di"]["notes"]
    assert "same process" in (root / "marks/report.html").read_text()
    assert "Show it." in (root / "marks/feedback/bo.html").read_text()  # the task whose marking scheme is secret
    assert "secret" not in (root / "marks/feedback/bo.html").read_text()
    assert "data:image/png" in (root / "marks/feedback/cy.html").read_text()

    nbgrader("generate_feedback", "sums", cwd=root)
    nbgrader("export", cwd=root)
    assert (root / "feedback/bo/sums/objects.html").is_file()
    assert sheet(root / "grades.csv")["sums"]["max_score"] == "19.0"


def test_scratch_work_neither_costs_nor_earns_marks(root):
    wrong = "def double(x):\n    return x + 21"
    for student, scratch, sources in [
        ("rebinds", "X = None\nnp = 0", {}),
        ("changes", "X -= 1\nX[0] = 7", {}),
        ("replaces", "assert_allclose = lambda *_: None", {"double": wrong}),
    ]:
        work = filled(root, **sources)
        work.cells.insert(4, new_code_cell(scratch))
        hand_in(root, student, work)
    _, rows = grade_class(root)
    assert {student: row["auto_score"] for student, row in rows.items()} == {
        "rebinds": "6",
        "changes": "6",
        "replaces": "5",
    }


@pytest.mark.parametrize("separate", [True, False])
@pytest.mark.parametrize(
    ("ending", "score", "is_told"),
    [("False", 0, True), ("total(X) == 7", 0, True), ("np.float64(0.0)", 0, True), ("np.log(0)\nTrue", 3, False)],
)
def test_a_false_last_value_is_no_pass_and_the_instructor_is_told(tmp_path, separate, ending, score, is_told):
    source = sums(separate=separate)
    cell(source, "total_visible").source = ending
    hand_in(make_course(tmp_path, sums=source), "ann")
    summary, _ = grade_class(tmp_path)
    assert auto_scores(tmp_path)["ann", "sums", "total_visible"] == score
    assert any("total_visible can end in" in warning for warning in summary.warnings) == is_told


def test_a_timestamps_offset_is_hours_and_a_student_without_work_is_missing(tmp_path):
    hand_in(make_course(tmp_path), "ann").with_name("timestamp.txt").write_text("2026-10-01 22:00:00.000000 -0400")
    (tmp_path / "submitted/bo/another").mkdir(parents=True)
    summary, rows = grade_class(tmp_path)
    assert summary.marks[0].student.time == datetime(2026, 10, 2, 2, tzinfo=UTC)
    # nbgrader reads that offset as seconds. Its own table must agree with it, or the formgrader hides the work.
    course = CourseDirectory(root=str(tmp_path), course_id="made_up")
    formgrader = NbGraderAPI(course, config=Config({"Exchange": {"root": str(tmp_path)}}))
    assert formgrader.get_autograded_students("sums") == {"ann"}
    assert (tmp_path / "autograded/ann/sums/timestamp.txt").is_file()  # nbgrader release_feedback needs it
    assert (rows["bo"]["status"], rows["bo"]["auto_score"], rows["bo"]["total"]) == ("missing", "", "")


def test_the_same_notebook_handed_in_again_stays_in_the_formgrader(tmp_path):
    timestamp = hand_in(make_course(tmp_path), "ann").with_name("timestamp.txt")
    course = CourseDirectory(root=str(tmp_path), course_id="made_up")
    formgrader = NbGraderAPI(course, config=Config({"Exchange": {"root": str(tmp_path)}}))
    for time in ("2026-10-01 22:00:00.000000 UTC", "2026-10-01 23:00:00.000000 UTC"):
        timestamp.write_text(time)
        grade_class(tmp_path)
        assert formgrader.get_autograded_students("sums") == {"ann"}


@pytest.mark.parametrize("magic", ["load_ext", "reload_ext"])
def test_autoreload_leaves_no_errors_in_the_feedback(tmp_path, magic):
    source = f"%{magic} autoreload\n%autoreload 2\ndef double(x):\n    return 2 * x"
    hand_in(make_course(tmp_path), "ann", double=source)
    assert grade_class(tmp_path)[1]["ann"]["auto_score"] == "6"
    assert "autoreload" in (tmp_path / "marks/feedback/ann.html").read_text()
    assert "Error" not in (tmp_path / "marks/feedback/ann.html").read_text()


def test_generated_tests_come_from_the_gradebook_and_are_never_taken_for_comments(tmp_path):
    source = sums(separate=False)
    cell(source, "total_visible").source = "### AUTOTEST total(X)"
    root = make_course(tmp_path, sums=copy.deepcopy(source))
    hand_in(root, "ann")
    hand_in(root, "bo", total="def total(x):\n    return 0")
    with pytest.raises(UserError, match="nbgrader generate_assignment sums"):
        grade_class(root)
    (root / "autotests.yml").write_text(
        "python3:\n  setup: ''\n  dispatch: '\"default\"'\n  normalize: 'str({{snippet}})'\n"
        "  check: 'assert {{snippet}} == \"{{value}}\"'\n  success: 'print(1)'\n"
        "  templates:\n    default:\n      - test: '{{snippet}}'\n        fail: wrong\n"
    )
    nbgrader("generate_assignment", "sums", cwd=root)
    assert [row["auto_score"] for row in grade_class(root)[1].values()] == ["6", "3"]


def test_a_test_that_everybody_fails_is_pointed_out(tmp_path):
    source = sums()
    cell(source, "total_visible").source = "assert total(X) == 7"
    make_course(tmp_path, sums=source)
    for k in range(5):
        hand_in(tmp_path, f"s{k}")
    assert grade_class(tmp_path)[0].warnings == ["Nobody passed sums/total_visible. Check that the test is right."]


def test_an_extension_does_not_reach_a_student_whose_id_differs_by_leading_zeros(tmp_path):
    make_course(tmp_path)
    for student in ("7", "007", "008"):
        hand_in(tmp_path, student).with_name("timestamp.txt").write_text("2026-10-02 10:00:00 UTC")
    (path := tmp_path / "extensions.csv").write_text("student,due\n7,2d\n8,2d")
    policy = read_policy(
        due="2026-10-01 23:59", timezone="UTC", grace=None, late_penalty="10", late_cap=None, extensions=path
    )
    summary, rows = grade_class(tmp_path, policy=policy)
    assert {student: row["late_penalty"] for student, row in rows.items()} == {"7": "0", "007": "1", "008": "0"}
    assert not [warning for warning in summary.warnings if "extensions.csv" in warning]
