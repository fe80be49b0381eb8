"""Small made-up courses, and grading them without the command line, so that the fork servers stay warm."""

import csv
import re
import sqlite3
from contextlib import closing

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ml_lab.course.notebooks import read_notebook, role
from ml_lab.grading.assignment import load_assignment
from ml_lab.grading.marks.lateness import Policy
from ml_lab.grading.marks.rules import Rules
from ml_lab.grading.options import Options
from ml_lab.grading.pipeline import grade
from ml_lab.sandbox.limits import Limits
from ml_lab.submission.execute.run_settings import RunSettings
from tests.helpers.notebooks import cell, save


def graded_cell(name, source, *, solution=False, points=None, task=False, markdown=False):
    is_graded = points is not None and not task
    role = {"grade_id": name, "grade": is_graded, "solution": solution, "locked": not solution, "task": task}
    role |= {"schema_version": 3} | ({} if points is None else {"points": points})
    return (new_markdown_cell if markdown else new_code_cell)(source, metadata={"nbgrader": role})


def answer(name, signature, body):
    return graded_cell(
        name, f"def {signature}:\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION", solution=True
    )


def hidden(source):
    return f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS"


def notebook(*cells, **metadata):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=list(cells), metadata={"kernelspec": kernel} | metadata)


def sums(*, separate=True):
    """An assignment of 10 points: 1 and 2 for `double`, 3 for `total`, and 4 for a written answer."""
    return notebook(
        new_markdown_cell("# Sums\n\nThis made-up assignment asks for two functions and for one reason."),
        graded_cell("setup", "import numpy as np\nfrom numpy.testing import assert_allclose\n\nX = np.arange(4.0)"),
        new_markdown_cell("Write a function that returns $2x$, for a number or for an array."),
        answer("double", "double(x)", "return 2 * x"),
        graded_cell("double_visible", "assert_allclose(double(X), [0, 2, 4, 6])", points=1),
        graded_cell("double_hidden", hidden("print('secret')\nassert double(21) == 42, 'secret'"), points=2),
        new_markdown_cell("Write a function that adds up the entries of an array."),
        answer("total", "total(x)", "return np.sum(x)"),
        graded_cell("total_visible", "assert total(X) == 6", points=3),
        new_markdown_cell("Why does the order of the entries not matter?"),
        graded_cell("why", "Addition commutes.", solution=True, points=4, markdown=True),
        **({"ml_lab": {"separate_checker": True}} if separate else {}),
    )


def make_course(root, **notebooks):
    """Write a plain nbgrader course with one assignment, `sums`."""
    for name, source in (notebooks or {"sums": sums()}).items():
        save(source, root / "source" / "sums" / f"{name}.ipynb")
    (root / "nbgrader_config.py").write_text("c = get_config()\nc.CourseDirectory.course_id = 'made_up'\n")
    return root


def filled(root, name="sums", **sources):
    """Return the notebook with the model answers in it, and these in place of some."""
    work = read_notebook(root / "source" / "sums" / f"{name}.ipynb")
    for part in work.cells:
        if not role(part).get("solution"):
            part.source = re.split("### BEGIN HIDDEN|BEGIN MARK", part.source)[0]
    for part, source in sources.items():
        cell(work, part).source = source
    return work


def hand_in(root, student, work=None, name="sums", **sources):
    return save(work or filled(root, name, **sources), root / "submitted" / student / "sums" / f"{name}.ipynb")


def grade_class(
    root,
    assignment="sums",
    *,
    seconds=20,
    memory=Limits.memory,
    scores_only=False,
    auto_only=False,
    policy=None,
    **options,
):
    """Return the summary, and the rows of grades.csv by student."""
    loaded = load_assignment(root, assignment, personal_settings=False)
    settings = RunSettings(Limits(seconds, memory), scores_only=scores_only)
    rules = Rules.of(loaded, policy or Policy(), auto_only=auto_only)
    summary = grade(loaded, Options(root / "marks", settings, rules, **options), progress=lambda *_: None)
    return summary, sheet(root / "marks" / "grades.csv")


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}


def auto_scores(root):
    """Read every cell's score straight from the gradebook."""
    query = """
        select student_id, notebook.name, base_cell.name, auto_score from grade
        join base_cell on base_cell.id = cell_id join notebook on notebook.id = base_cell.notebook_id
        join submitted_notebook on submitted_notebook.id = grade.notebook_id
        join submitted_assignment on submitted_assignment.id = submitted_notebook.assignment_id
    """
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
        return {tuple(key): score for *key, score in database.execute(query)}
