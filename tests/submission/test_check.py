"""`ml-lab check`, on notebooks as students really leave them."""

import copy
import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from ml_lab._support.errors import UserError
from ml_lab._support.files import write_files
from ml_lab.course.editions import student_files
from ml_lab.course.notebooks import notebook_bytes, read_notebook
from ml_lab.sandbox import launch
from ml_lab.sandbox.confine import why_unconfined
from ml_lab.submission.check import check_notebook, find_handout
from ml_lab.submission.notebook.cells import parse_cells
from tests.helpers.notebooks import cell, completed, ml_lab, save
from tests.helpers.support import COURSE

BLANK = read_notebook(COURSE.student_copy("ridge_lasso"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_renamed_notebook_in_another_encoding_is_read_and_recognised(tmp_path, encoding):
    notebook = copy.deepcopy(BLANK)
    cell(notebook, "ridge").source = "# Zoë's answer, déjà vu"
    text = notebook_bytes(notebook).decode().replace("\n", "\r\n")
    path = tmp_path / "Copy of homework (1).ipynb"
    path.write_bytes(text.encode(encoding, errors="replace"))
    assert cell(read_notebook(path), "ridge").source == "# Zoë's answer, déjà vu"
    assert find_handout(parse_cells(path.read_bytes()), path).original.name == "ridge_lasso"


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"<html>Sign in</html>",
        b"%PDF-1.7\x81\x8d",
        b"[]",
        b"{}",
        b'{"nbformat": 9}',
        b'{"nbformat": 4, "cells": [3]}',
    ],
)
def test_what_is_not_a_notebook_is_refused_by_name(tmp_path, content):
    (tmp_path / "work.ipynb").write_bytes(content)
    with pytest.raises(UserError, match=r"work\.ipynb is not a notebook"):
        check_notebook(tmp_path / "work.ipynb")


def test_another_notebook_is_refused(tmp_path):
    with pytest.raises(UserError, match="not one of this course's assignments"):
        check_notebook(save(new_notebook(cells=[new_code_cell("1")]), tmp_path / "ridge_lasso.ipynb"))


@pytest.mark.slow
def test_a_right_notebook_exits_with_0_and_is_not_changed(tmp_path):
    notebook = completed("least_squares")
    notebook.metadata.kernelspec.name = "a-kernel-we-lack"
    path = save(notebook, tmp_path / "mine.ipynb")
    before = path.read_bytes()
    result = ml_lab("check", path.name, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert "least_squares: 9 of 9 visible tests pass" in result.stdout
    assert path.read_bytes() == before


@pytest.mark.slow
def test_a_slip_exits_with_1_and_shows_its_hint_whatever_the_tags_say(tmp_path):
    notebook = completed("ridge_lasso")
    cell(notebook, "ridge").source = cell(notebook, "ridge").source.replace("penalty * identity", "penalty")
    cell(notebook, "ridge_visible").metadata.tags = ["skip-execution"]
    result = ml_lab("check", save(notebook, tmp_path / "mine.ipynb"), cwd=tmp_path)
    assert result.returncode == 1
    assert "adds the penalty to every entry" in result.stdout
    assert "7 of 8 visible tests pass" in result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("whose", ["instructor", "student"])
def test_a_loop_is_stopped_at_the_courses_limit_and_no_failure_costs_another_test(course, tmp_path, whose):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("c.ExecutePreprocessor.timeout = 2\n")
    folder = course.root
    if whose == "student":
        folder = tmp_path / "download"
        write_files(folder, student_files(course))
    notebook = completed("ridge_lasso")
    cell(notebook, "ridge").source = "def ridge(X, y, *, penalty):\n    while True:\n        pass"
    cell(notebook, "map_weights").source = "import os\ndef map_weights(*args, **kwargs):\n    os._exit(1)"
    notebook.cells.insert(2, new_code_cell("exit()"))
    report = check_notebook(save(notebook, folder / "mine.ipynb"))
    failed = {name: failure for name, failure in report.tests.items() if failure}
    assert list(failed) == ["ridge_visible", "map_weights_visible"]
    assert "more than 2 s" in failed["ridge_visible"]
    assert "Running the cell that begins `exit()` failed. SystemExit. The line was: exit()" in report.notes


@pytest.mark.slow
def test_answers_count_when_all_metadata_is_lost(tmp_path):
    stripped = json.loads(nbformat.writes(completed("ridge_lasso")))
    for part in stripped["cells"]:
        part["metadata"] = {}
    (tmp_path / "mine.ipynb").write_text(json.dumps(stripped))
    report = check_notebook(tmp_path / "mine.ipynb")
    assert set(report.tests.values()) == {None}
    assert "without their metadata" in report.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize("can_fork", [True, False])
def test_a_check_says_so_only_if_the_code_ran_unconfined(tmp_path, monkeypatch, can_fork):
    if can_fork and (not launch.CAN_FORK or why_unconfined()):
        pytest.skip("this machine cannot confine a process")
    monkeypatch.setattr(launch, "CAN_FORK", can_fork)
    report = check_notebook(save(completed("ridge_lasso"), tmp_path / "mine.ipynb"))
    assert report.tests
    assert report.passed
    assert sum("unconfined" in line for line, _ in report.lines()) == (0 if can_fork else 1)


@pytest.mark.slow
def test_the_download_checks_a_notebook_with_only_what_a_notebook_service_has(tmp_path):
    write_files(tmp_path / "download", student_files(COURSE))
    lacking = ["nbgrader", "nbformat", "nbclient", "typer", "rich", "yaml", "jinja2", "py_landlock", "pyseccomp"]
    lacking += ["dateparser", "msgspec", "pathvalidate"]
    write_files(
        tmp_path / "site", {"sitecustomize.py": f"import sys; sys.modules |= dict.fromkeys({lacking})".encode()}
    )
    path = save(completed("ridge_lasso"), tmp_path / "mine.ipynb")
    result = ml_lab("check", path, cwd=tmp_path / "download", PYTHONPATH=str(tmp_path / "site"))
    assert (result.returncode, result.stderr) == (0, "")
    assert "ran unconfined" in result.stdout
