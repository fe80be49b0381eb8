"""Random edits of a right notebook that keep the student's code never change the score."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml_lab.course.notebooks import notebook_bytes
from ml_lab.grading.assignment import load_assignment
from ml_lab.sandbox.limits import Limits
from ml_lab.submission.execute.run_settings import RunSettings
from ml_lab.submission.grade import grade_files
from ml_lab.submission.intake.student_file import SubmittedFile
from tests.helpers.notebooks import completed
from tests.helpers.support import ROOT

pytestmark = pytest.mark.slow

SCRATCH = ["X = y = None", "1 / 0", "%pip install x", "print(", "exit()", "", "import nothing", "np = 3", "del np"]


def is_answer(cell):
    return cell["is_answer"]


def new(kind, source):
    return {"cell_type": kind, "source": source, "metadata": {}, "is_answer": False}


def move(cells, k, draw):
    if not cells[k].get("is_half") and not cells[(k + 1) % len(cells)].get("is_half"):
        cells.insert(boundary(cells[:k] + cells[k + 1 :], draw), cells.pop(k))


def duplicate(cells, k, draw):
    if not cells[k].get("is_half") and not cells[(k + 1) % len(cells)].get("is_half"):
        cells.insert(boundary(cells, draw), copy.deepcopy(cells[k]))


def split(cells, k, draw):
    lines = cells[k]["source"].split("\n")
    if len(lines) > 1 and cells[k]["metadata"].get("nbgrader"):
        at = draw(st.integers(1, len(lines) - 1))
        cells.insert(k + 1, copy.deepcopy(cells[k]) | {"source": "\n".join(lines[at:]), "is_half": True})
        cells[k]["source"] = "\n".join(lines[:at])


def delete(cells, k, draw):
    if not is_answer(cells[k]):
        del cells[k]


def overwrite(cells, k, draw):
    if not is_answer(cells[k]):
        cells[k]["source"] = draw(st.sampled_from(SCRATCH))


def lose_metadata(cells, k, draw):
    for cell in cells[k : k + draw(st.sampled_from([1, 5, 100]))]:
        cell["metadata"] = draw(st.sampled_from([{}, {"tags": ["skip-execution"]}, {"nbgrader": 7}]))
        cell.pop("id", None)


def retype(cells, k, draw):
    if is_answer(cells[k]) and not cells[k].get("is_half") and not cells[(k + 1) % len(cells)].get("is_half"):
        twin = new(cells[k]["cell_type"], cells[k]["source"]) | {"is_answer": True}
        cells[k] |= {"source": "", "is_answer": False}
        cells.insert(boundary(cells, draw), twin)


def add(cells, k, draw):
    cells.insert(
        boundary(cells, draw), new(draw(st.sampled_from(["code", "markdown", "raw"])), draw(st.sampled_from(SCRATCH)))
    )


def boundary(cells, draw):
    """Choose a place that is not between the halves of a split cell."""
    return draw(st.sampled_from([k for k, cell in enumerate([*cells, {}]) if not cell.get("is_half")]))


@pytest.fixture(scope="module")
def spec():
    assignment = load_assignment(ROOT, "ridge_lasso", personal_settings=False)
    return assignment.spec(RunSettings(Limits(assignment.seconds), scores_only=True))


@pytest.fixture(scope="module")
def right():
    cells = json.loads(notebook_bytes(completed("ridge_lasso")))["cells"]
    solution = [cell["metadata"].get("nbgrader", {}).get("solution", False) for cell in cells]
    return [
        cell | {"source": "".join(cell["source"]), "is_answer": flag}
        for cell, flag in zip(cells, solution, strict=True)
    ]


@settings(max_examples=40)
@given(st.data())
def test_edits_that_keep_the_code_keep_the_score(spec, right, data):
    cells = copy.deepcopy(right)
    edits = st.sampled_from([move, duplicate, split, delete, overwrite, lose_metadata, retype, add])
    for edit in data.draw(st.lists(edits, min_size=5, max_size=30)):
        among = (
            [k for k, cell in enumerate(cells) if is_answer(cell)] if data.draw(st.booleans()) else range(len(cells))
        )
        edit(cells, data.draw(st.sampled_from(among)), data.draw)
    result, _ = grade_files(spec, [SubmittedFile("a.ipynb", json.dumps({"cells": cells}).encode())])
    assert result.score == 82, [verdict.feedback for verdict in result.tests.values() if verdict.feedback]
