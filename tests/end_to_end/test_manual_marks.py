"""A person's mark is tied to what the person saw."""

import pytest
from nbformat.v4 import new_markdown_cell
from nbgrader.api import Gradebook

from ml_lab._support.errors import UserError
from ml_lab.cli.summary import summary_lines
from ml_lab.course.notebooks import read_notebook
from tests.helpers.made_up_course import filled, grade_class, hand_in, make_course
from tests.helpers.notebooks import cell, nbgrader, save

pytestmark = pytest.mark.slow

WRONG = "def total(x):\n    return 0"


@pytest.fixture
def root(tmp_path):
    hand_in(make_course(tmp_path), "ann", why="Mine.")
    return tmp_path


def enter(root, name, comment=None, **values):
    """Save a cell's score as the formgrader does. With no values, that is what stepping past it with Ctrl+. does."""
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}", "made_up") as gradebook:
        if comment:
            gradebook.find_comment(name, "sums", "sums", "ann").manual_comment = comment
        if values or not comment:
            grade = gradebook.find_grade(name, "sums", "sums", "ann")
            for column, value in values.items():
                setattr(grade, column, value)
            grade.needs_manual_grade = grade.manual_score is None and grade.auto_score is None
        gradebook.db.commit()


def graded(root, **options):
    """Return Ann's total or else her status, what both the terminal and the report say of her, and her feedback."""
    summary, rows = grade_class(root, **options)
    lines = [line.partition(": ")[2] for line, style in summary_lines("sums", summary) if style == "yellow"]
    needs_you = (root / "marks/report.html").read_text(encoding="utf-8").partition("Every student")[0]
    page = root / "marks/feedback/ann.html"
    said = " ".join(line for line in lines if line[-30:].replace("'", "&#39;") in needs_you)
    return rows["ann"]["total"] or rows["ann"]["status"], said, page.exists() and page.read_text(encoding="utf-8")


def change_source(root, change):
    source = read_notebook(root / "source/sums/sums.ipynb")
    change(source)
    save(source, root / "source/sums/sums.ipynb")


@pytest.mark.parametrize("answer", ["", "Something else."])
def test_stepping_past_a_changed_answer_does_not_confirm_its_mark_but_typing_it_does(root, answer):
    graded(root)
    enter(root, "why", "Well argued.", manual_score=4, extra_credit=1)
    hand_in(root, "ann", why=answer)
    graded(root)
    enter(root, "why")
    status, said, page = graded(root)
    assert status == "needs_marking"
    assert "Mark why again: the work changed since it was given 4 of 4 and 1 of extra credit." in said
    assert "6 points so far" in page
    assert "Well argued." not in page

    enter(root, "why", manual_score=4)
    total, said, page = graded(root)
    assert (total, said, graded(root, force=True)[0]) == ("10", "", "10")
    assert "on an earlier version</b><p>Well argued." in page


def test_a_mark_counts_again_when_the_work_that_it_was_given_for_returns(root):
    graded(root)
    enter(root, "why", "Well argued.", manual_score=3)
    work = filled(root, why="Mine.")
    work.cells.append(new_markdown_cell("Correction: it associates."))
    hand_in(root, "ann", work)
    assert graded(root)[0] == "needs_marking"
    hand_in(root, "ann", why="Mine.")
    total, _, page = graded(root)
    assert total == "9"
    assert "From your marker</b><p>Well argued." in page


@pytest.mark.parametrize(("entered", "before"), [({"manual_score": 1}, "4"), ({"extra_credit": 2}, "5")])
def test_a_change_to_a_tests_score_does_not_outlive_the_code(root, entered, before):
    hand_in(root, "ann", total=WRONG)
    graded(root, auto_only=True)
    enter(root, "total_visible", **entered)
    enter(root, "total", "You return zero.")
    hand_in(root, "ann", total=WRONG, double="double = lambda x: x + x")
    assert graded(root, auto_only=True)[0] == before
    hand_in(root, "ann")
    graded(root, auto_only=True)
    enter(root, "total_visible")
    status, said, page = graded(root, auto_only=True)
    assert (status, said[:43]) == ("needs_marking", "Mark total_visible again: the work changed ")
    assert "on an earlier version</b><p>You return zero." in page
    enter(root, "total_visible", manual_score=3)
    assert graded(root, auto_only=True)[0] == "6"


def test_a_changed_question_is_marked_again_unless_it_was_only_reworded(root):
    graded(root)
    enter(root, "why", manual_score=4)
    change_source(root, lambda source: source.cells[2].update(source="Write a function that returns $x + x$."))
    assert graded(root)[0] == "10"
    change_source(root, lambda source: source.cells[9].update(source="Why is the order of no importance?"))
    status, said, _ = graded(root)
    assert (status, "the question changed" in said, "--reworded why" in said) == ("needs_marking", True, True)
    with pytest.raises(UserError, match="--reworded how is not the id"):
        graded(root, reworded=("how",))
    assert graded(root, reworded=("why",))[0] == graded(root)[0] == "10"

    change_source(root, lambda source: cell(source, "why").metadata.nbgrader.update(points=2))
    status, said, _ = graded(root, reworded=("why",))
    assert (status, "its points changed since it was given 4 of 4" in said) == ("needs_marking", True)


def test_a_mark_on_the_shelf_does_not_come_back_for_other_work(root):
    graded(root)
    enter(root, "why", "Good.", manual_score=4)
    source = (root / "source/sums/sums.ipynb").read_bytes()
    change_source(root, lambda source: source.cells.remove(cell(source, "why")))
    assert len(grade_class(root)[0].warnings) == 1
    (root / "source/sums/sums.ipynb").write_bytes(source)
    hand_in(root, "ann", why="Other.")
    assert graded(root)[0] == "needs_marking"


def test_a_mark_given_under_stock_nbgrader_stays_only_with_its_work(root):
    nbgrader("generate_assignment", "sums", cwd=root)
    nbgrader("autograde", "sums", cwd=root)
    enter(root, "why", manual_score=4)
    hand_in(root, "ann", why="Other.")
    assert graded(root)[0] == "needs_marking"
    hand_in(root, "ann", why="Mine.")
    assert graded(root)[0] == "10"


def test_scores_above_the_maximum_are_reported_and_extra_credit_is_called_that(root):
    graded(root)
    enter(root, "why", manual_score=5, extra_credit=2)
    total, said, page = graded(root)
    assert total == "13"
    assert "why was given 5, which is above its maximum of 4." in said
    assert "13 points is above the maximum of 10." in said
    assert "plus 2 extra credit" in page
    assert "Includes extra credit: 2 for why." in (root / "marks/grades.csv").read_text()


def test_a_damaged_resubmission_says_that_a_marked_version_exists(root):
    graded(root)
    enter(root, "why", manual_score=3)
    hand_in(root, "ann").write_bytes(b'{"cells": [')
    status, said, _ = graded(root)
    assert (status, "An earlier version was marked, with 9 points." in said) == ("unreadable", True)
    hand_in(root, "ann", why="Mine.")
    assert graded(root)[0] == "9"


def test_a_blank_answer_beside_a_pdf_waits_for_a_marker_whose_mark_is_tied_to_the_pdf(root):
    pdf = hand_in(root, "ann", why="YOUR ANSWER HERE").with_name("answers.pdf")
    assert graded(root)[0] == "6"
    pdf.write_bytes(b"%PDF-1.4 first")
    status, said, _ = graded(root)
    assert (status, "The answers may be in answers.pdf." in said) == ("needs_marking", True)
    assert "beside the notebook: ann." in said
    assert (root / "autograded/ann/sums/answers.pdf").read_bytes() == pdf.read_bytes()
    enter(root, "why", manual_score=4)
    assert graded(root)[0] == "10"
    pdf.write_bytes(b"%PDF-1.4 second")
    assert "a file beside the notebook changed" in graded(root)[1]
    pdf.unlink()
    assert graded(root)[0] == "needs_marking"
    assert not (root / "autograded/ann/sums/answers.pdf").exists()


def test_an_unread_file_holds_a_mark_only_if_it_could_have_cost_points(root):
    archive = hand_in(root, "ann").with_name("final.rar")
    archive.write_bytes(b"Rar!")
    total, said, _ = graded(root, auto_only=True)
    assert (total, "No point is lost so far. sums/final.rar" in said) == ("6", True)
    hand_in(root, "ann", total=WRONG)
    status, said, page = graded(root, auto_only=True)
    assert (status, "final.rar may hold later work" in said, "This is not final" in page) == ("on_hold", True, True)
    archive.unlink()
    assert graded(root, auto_only=True)[0] == "3"


@pytest.mark.parametrize("content", [b"", b'{"cells": []}'])
def test_a_damaged_notebook_in_autograded_is_made_again_and_keeps_its_marks(root, content):
    graded(root)
    enter(root, "why", manual_score=3)
    (root / "autograded/ann/sums/sums.ipynb").write_bytes(content)
    total, said, page = graded(root)
    assert (total, "ann's sums.ipynb" in said, "Mine." in page) == ("9", True, True)


def test_the_feedback_embeds_a_handed_in_picture(root):
    hand_in(root, "ann", why="![A sketch](my%20sketch.png)").with_name("my sketch.png").write_bytes(b"abc")
    assert '<img src="data:image/png;base64,YWJj"' in graded(root)[2]
