"""Generating the students' copy of an assignment from its solution notebook, with nbgrader's preprocessors."""

import copy
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.nbgraderformat import ValidationError
from nbgrader.utils import compute_checksum
from traitlets.config.loader import Config, PyFileConfigLoader

from ml_lab._support.errors import UserError
from ml_lab._support.files import replace_file
from ml_lab.course.folder import Course
from ml_lab.course.notebooks import notebook_bytes, read_notebook, role

SETTINGS = "nbgrader_config.py"

# The steps of `nbgrader generate_assignment`, without the one that writes to the gradebook.
_REMOVE_ANSWERS = (
    preprocessors.IncludeHeaderFooter,
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearOutput,
    preprocessors.CheckCellMetadata,
    preprocessors.ComputeChecksums,
)
_REMOVE_HIDDEN_PARTS = (
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
    preprocessors.ComputeChecksums,
)


def load_settings(root: Path, *, defaults_from: Sequence[Path] = ()) -> Config:
    """Load a course's nbgrader_config.py. Its settings override those of any such files in `defaults_from`."""
    config = Config()
    for path in [folder / SETTINGS for folder in [*defaults_from, root]]:
        if path.is_file():
            try:
                with chdir(root):
                    config.merge(PyFileConfigLoader(str(path)).load_config())
            except Exception as error:
                raise UserError(f"{path} cannot be loaded: {type(error).__name__}: {error}. Correct it.") from None
    return config


def student_notebook(course: Course, assignment: str) -> NotebookNode:
    """Return the assignment without its answers, hidden tests, marking schemes and outputs."""
    _, blank = release(course.solution(assignment), load_settings(course.root), course.root)
    return blank


def release(path: Path, config: Config, root: Path) -> tuple[NotebookNode, NotebookNode]:
    """Return two versions of a solution notebook without its answers.

    The first still has the hidden tests and marking schemes. The second does not, and is the one for students.
    """
    solution = read_notebook(path)
    try:
        with chdir(root):  # a header's path is relative to the course
            with_hidden = _preprocess(solution, _REMOVE_ANSWERS, config)
            return with_hidden, _preprocess(with_hidden, _REMOVE_HIDDEN_PARTS, config)
    except (RuntimeError, ValueError, ValidationError) as error:
        cause = str(error).strip().splitlines()[0].rstrip(".")
        raise UserError(f"nbgrader cannot release {path}: {cause}.") from None


def is_current(course: Course, assignment: str, fresh: NotebookNode | None = None) -> bool:
    """Say whether the stored student copy matches its solution. Pass `fresh` if a new copy is already generated."""
    path = course.student_copy(assignment)
    return path.is_file() and read_notebook(path) == (fresh or student_notebook(course, assignment))


def write_student_copy(course: Course, assignment: str) -> None:
    """Regenerate the stored student copy, unless somebody has written answers in it."""
    path = course.student_copy(assignment)
    if path.is_file() and any(map(_is_answered, read_notebook(path).cells)):
        raise UserError(f"{path} holds somebody's answers. Move it out of the course folder, then run this again.")
    replace_file(path, notebook_bytes(student_notebook(course, assignment)))


def _preprocess(notebook: NotebookNode, steps: Sequence[type], config: Config) -> NotebookNode:
    notebook = copy.deepcopy(notebook)
    for step in steps:
        notebook, _ = step(config=config).preprocess(notebook, {})
    return notebook


def _is_answered(cell: NotebookNode) -> bool:
    """Say whether this is an answer cell that has been edited since it was generated."""
    return bool(role(cell).get("solution")) and role(cell).get("checksum") != compute_checksum(cell)
