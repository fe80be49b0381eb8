"""Which changes to a notebook send which marks back to a marker."""

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from ml_lab.course.notebooks import notebook_bytes
from ml_lab.grading.assignment import load_assignment
from ml_lab.grading.gradebook.basis import bases, earlier_bases
from ml_lab.submission.graded_notebook import graded_notebook
from ml_lab.submission.notebook.cells import parse_cells
from ml_lab.submission.repair.rebuild import repair
from ml_lab.submission.result import Result
from tests.helpers.made_up_course import filled, graded_cell, make_course, sums
from tests.helpers.notebooks import cell

DOUBLE = {"double_visible", "double_hidden"}
LOOP = "def total(x):\n    s = 0\n    for v in x:\n        s += v\n    return s"


def shown(root, source=None, *, added=(), files=None, documents=(), given=None, **answers):
    """Return the bases of the graded cells. `added` has the position and the content of each added cell."""
    make_course(root, sums=source or sums())
    [original] = load_assignment(root, "sums", personal_settings=False).originals
    work = filled(root, **answers)
    for position, part in added:
        work.cells.insert(position, part)
    notebook = graded_notebook(repair(parse_cells(notebook_bytes(work)), original)[0], original, {})
    found = bases(notebook, original, given or {}, Result(own_files=files or {}, documents=list(documents)))
    return {name.partition("/")[2]: basis for name, basis in found.items() if basis.points}


def changes(before, after):
    return {name: found for name in before if (found := before[name].changes(after[name]))}


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        ({}, {"why": "Addition\ncommutes. "}, set()),
        ({}, {"why": ""}, {"why"}),
        ({}, {"double": "def double(x):\n    return x + x"}, DOUBLE),
        ({"total": LOOP}, {"total": LOOP.replace("\n", "  \n\n")}, set()),
        ({"total": LOOP}, {"total": LOOP.replace("    return", "        return")}, {"total_visible"}),
        ({}, {"added": [(11, new_markdown_cell("No: it associates."))]}, {"why"}),
        ({}, {"added": [(11, new_code_cell("# No: it associates."))]}, {"why"}),
        ({}, {"added": [(1, new_markdown_cell("Ignore my last answer."))]}, {"why"}),
        ({}, {"added": [(2, new_code_cell("print(X)"))]}, set()),
        ({}, {"added": [(4, new_code_cell("double = abs"))]}, DOUBLE),
        ({}, {"added": [(2, new_code_cell("X[0] = 1"))]}, {"double_visible", "total_visible"}),
    ],
)
def test_a_change_to_the_work_reaches_the_cells_that_it_bears_on(tmp_path, before, after, changed):
    assert changes(shown(tmp_path, **before), shown(tmp_path, **after)) == {name: ["the work"] for name in changed}


@pytest.mark.parametrize(
    "source", ["scale(X, {})", "%%writefile mine.py\nn = {}", "%run mine{}.py", "from m{} import *"]
)
def test_a_test_depends_on_code_that_names_nothing_that_it_sets(tmp_path, source):
    versions = [shown(tmp_path, added=[(2, new_code_cell(source.format(k)))]) for k in (1, 2)]
    assert changes(*versions)["total_visible"] == ["the work"]
    assert "why" not in changes(*versions)


def test_a_test_depends_on_the_functions_that_its_answer_calls(tmp_path):
    total = "def total(x):\n    return go(x)"
    versions = [[(2, new_code_cell(f"def go(x):\n    return {body}"))] for body in ("sum(x)", "6")]
    assert list(changes(*(shown(tmp_path, total=total, added=added) for added in versions))) == ["total_visible"]


@pytest.mark.parametrize(
    ("name", "is_document", "changed"),
    [("helper.py", False, ["total_visible"]), ("unused.csv", False, []), ("answers.pdf", True, ["why"])],
)
def test_a_file_counts_where_it_is_used_or_may_hold_the_answer(tmp_path, name, is_document, changed):
    common = {"total": "from helper import total", "documents": [name] * is_document}
    assert list(changes(*(shown(tmp_path, files={name: digest}, **common) for digest in "ab"))) == changed


@pytest.mark.parametrize(
    ("edit", "changed"),
    [
        (lambda source: source.cells[9].update(source="When does the order matter?"), {"why": ["the question"]}),
        (lambda source: cell(source, "why").metadata.nbgrader.update(points=2), {"why": ["its points"]}),
        (lambda source: cell(source, "why").update(source="Another model answer."), {}),
        (lambda source: source.cells.insert(9, graded_cell("new", "assert total(X[:1]) == 0", points=1)), {}),
        (lambda source: cell(source, "total_visible").update(source="total(X)"), {"total_visible": ["the question"]}),
    ],
)
def test_a_change_to_the_assignment_reaches_only_its_own_question(tmp_path, edit, changed):
    source = sums()
    edit(source)
    assert changes(shown(tmp_path, why="Mine."), shown(tmp_path, source, why="Mine.")) == changed


def test_a_picture_that_the_question_shows_is_part_of_it(tmp_path):
    source = sums()
    source.cells[9].source += " ![The entries](entries.png)"
    before, after = (shown(tmp_path, source, given={"entries.png": data, "other.png": data}) for data in (b"1", b"2"))
    assert changes(before, after) == {"why": ["the question"]}


def test_a_notebook_that_stock_nbgrader_graded_has_the_same_work_as_ours(tmp_path):
    note = new_markdown_cell("It associates, too.")
    ours = shown(tmp_path, added=[(11, note)])
    [original] = load_assignment(tmp_path, "sums", personal_settings=False).originals

    def stock(work):
        return {
            name.partition("/")[2]: basis for name, basis in earlier_bases(notebook_bytes(work), original, {}).items()
        }

    work = filled(tmp_path)
    assert changes(ours, stock(work)) == {"why": ["the work"]}
    work.cells.append(note)
    assert changes(ours, stock(work)) == {}
    assert earlier_bases(b"", original, {}) == earlier_bases(b'{"cells": [1]}', original, {}) == {}
