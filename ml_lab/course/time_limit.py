"""The time limit for one cell. The course sets it, in nbgrader_config.py, for `grade`, `check` and Gradescope alike.

A student's folder has no nbgrader_config.py, so it gets a copy of the number when it is made.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from ml_lab._support.errors import UserError
from ml_lab.course.folder import ORIGINALS

if TYPE_CHECKING:  # it needs nbgrader, which students do not have
    from ml_lab.course.settings import Settings

STUDENTS_COPY = f"{ORIGINALS}/time_limit.json"

_FORMAT = 1
_IN_PLACE_OF_NO_LIMIT = 3600.0
_IN_FOLDERS_WITHOUT_A_COPY = 60.0  # what `check` allowed when those folders were handed out


def from_config(settings: "Settings") -> float:
    """Return the seconds that a course's nbgrader settings allow."""
    seconds = settings.execute.timeout
    return float(seconds) if seconds and seconds > 0 else _IN_PLACE_OF_NO_LIMIT


def students_copy(settings: "Settings") -> bytes:
    return json.dumps({"format": _FORMAT, "seconds": from_config(settings)}).encode()


def from_students_folder(folder: Path) -> float:
    path = folder / STUDENTS_COPY
    if not path.exists():
        return _IN_FOLDERS_WITHOUT_A_COPY
    try:
        match json.loads(path.read_bytes()):
            case {"format": version, "seconds": int(seconds) | float(seconds)} if version == _FORMAT and seconds > 0:
                return seconds
    except ValueError:
        pass
    raise UserError(f"{path} is damaged, or from a newer ML Lab. Take it from a fresh download of the course.")
