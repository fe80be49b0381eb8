"""Helpers for tests that fill in notebooks and run commands."""

import os
import subprocess
import sys
import sysconfig

from ml_lab._support.files import replace_file
from ml_lab.course.notebooks import notebook_bytes, read_notebook, role
from tests.helpers.support import COURSE


def run(*arguments, cwd, **environment):
    """Run this Python, as a user runs a command."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, encoding="utf-8")


def ml_lab(*arguments, cwd, **environment):
    return run("-m", "ml_lab", *arguments, cwd=cwd, **environment)


def cell(notebook, name):
    return next(cell for cell in notebook.cells if role(cell).get("grade_id") == name)


def completed(assignment):
    """Return the student copy with the model answers typed in."""
    notebook, solution = read_notebook(COURSE.student_copy(assignment)), read_notebook(COURSE.solution(assignment))
    for answer in notebook.cells:
        if role(answer).get("solution"):
            answer.source = cell(solution, role(answer)["grade_id"]).source
    return notebook


def save(notebook, path):
    replace_file(path, notebook_bytes(notebook))
    return path


def edit(path, name, old, new):
    notebook = read_notebook(path)
    assert old in cell(notebook, name).source
    cell(notebook, name).source = cell(notebook, name).source.replace(old, new)
    save(notebook, path)


def nbgrader(*arguments, cwd):
    """Run a stock command, which must succeed. It starts alembic by name."""
    result = run(
        "-m", "nbgrader", *arguments, cwd=cwd, PATH=sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    )
    assert result.returncode == 0, result.stderr
