"""Finding the folders of an nbgrader course, whatever its `directory_structure`."""

import glob
import re
from pathlib import Path
from string import Formatter
from typing import Any

from ml_lab._support.errors import UserError

_FIELDS = {"nbgrader_step", "student_id", "assignment_id"}
_ANY = "\0"  # stands for the name that is looked for, and can be in no path


def source_folders(directory: Any) -> dict[str, Path]:
    """Return each assignment's source folder, by its name. `directory` is nbgrader's `CourseDirectory`."""
    _check_structure(directory.directory_structure)
    found = _expand(Path(directory.format_path(directory.source_directory, ".", _ANY)))
    return {name: path for name, path in found.items() if any(path.glob("[!.]*.ipynb"))}


def submitted_folders(directory: Any, assignment: str) -> dict[str, Path]:
    """Return each student's folder for the assignment. It need not exist, if they have a place in submitted/."""
    parts = Path(directory.directory_structure).parts
    depth = max(k for k, part in enumerate(parts, 1) if "{student_id}" in part or "{nbgrader_step}" in part)
    fields = {"nbgrader_step": directory.submitted_directory, "student_id": _ANY, "assignment_id": assignment}
    places = _expand(Path(directory.root, str(Path(*parts[:depth])).format(**fields)))
    return {name: Path(directory.format_path(directory.submitted_directory, name, assignment)) for name in places}


def _expand(pattern: Path) -> dict[str, Path]:
    """Return the folders that fit the pattern, by the name that takes the place of `_ANY`."""
    first, *rest = map(re.escape, str(pattern).split(_ANY))
    expression = re.compile(first + "(.+)" + r"(?:\1)".join(rest), re.DOTALL)
    wildcards = glob.escape(str(pattern.relative_to(pattern.anchor))).replace(_ANY, "[!.]*")
    paths = sorted(Path(pattern.anchor).glob(wildcards))
    return {found[1]: path for path in paths if path.is_dir() and (found := expression.fullmatch(str(path)))}


def _check_structure(structure: str) -> None:
    try:
        fields = {name for _, name, _, _ in Formatter().parse(structure) if name is not None}
    except ValueError:
        fields = set()
    if fields != _FIELDS:
        raise UserError(
            f"c.CourseDirectory.directory_structure is {structure!r}. "
            "It must hold {nbgrader_step}, {student_id} and {assignment_id}, and no other field."
        )
