"""One made-up class of troublesome submissions, graded in one run."""

import psutil
import pytest

from ml_lab._support.files import files_under, replace_file, write_files
from ml_lab.course.notebooks import notebook_bytes, read_notebook
from tests.helpers.made_up_course import grade_class
from tests.helpers.notebooks import completed
from tests.helpers.troubles import TROUBLES

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nbformat.warnings.DuplicateCellId")]


@pytest.fixture(scope="module")
def graded(tmp_path_factory, course_files):
    root = tmp_path_factory.mktemp("troubles")
    write_files(root, course_files)
    for student, trouble in TROUBLES.items():
        work = completed("ridge_lasso")
        for name, content in (trouble.make(work) or {"ridge_lasso.ipynb": notebook_bytes(work)}).items():
            replace_file(root / "in" / student / name, content)
    before = {path: path.read_bytes() for path in files_under(root / "in")}
    _, rows = grade_class(
        root, "ridge_lasso", submissions=root / "in", seconds=2, memory=2**29, scores_only=True, jobs=2
    )
    assert {path: path.read_bytes() for path in files_under(root / "in")} == before
    return root, rows


@pytest.mark.parametrize("student", TROUBLES)
def test_each_gets_its_right_result(graded, student):
    row, trouble = graded[1][student], TROUBLES[student]
    expected = ("unreadable", "") if trouble.score is None else ("needs_marking", str(trouble.score))
    assert (row["status"], row["auto_score"]) == expected, row["notes"]
    assert row["total"] == ""
    assert trouble.note in row["notes"]


def test_every_autograded_notebook_is_valid_and_small(graded):
    import nbformat

    paths = list(graded[0].glob("autograded/*/ridge_lasso/*.ipynb"))
    readable = {student for student, trouble in TROUBLES.items() if trouble.score is not None}
    assert {path.parent.parent.name for path in paths} == readable != set()
    for path in paths:
        nbformat.validate(read_notebook(path))
        assert path.stat().st_size < 200_000


def test_the_bytes_that_were_graded_are_kept(graded):
    kept = graded[0] / "autograded/encoded_cp1252/ridge_lasso/.handed-in/ridge_lasso.ipynb"
    assert kept.read_bytes() == (graded[0] / "in/encoded_cp1252/a.ipynb").read_bytes()


def test_no_child_process_is_left(graded):
    assert "['sleep', '987']" in (graded[0] / "autograded/child_process/ridge_lasso/ridge_lasso.ipynb").read_text()
    assert not [process for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == ["sleep", "987"]]
