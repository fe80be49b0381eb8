"""A student's folder in `autograded`, which the formgrader and our reports show beside the gradebook's marks."""

import hashlib
import unicodedata
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from nbgrader.utils import rmtree
from pathvalidate import is_valid_filename

from ml_lab._support.errors import UserError
from ml_lab._support.files import write_files
from ml_lab.grading.assignment import Assignment

EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")  # what `nbgrader submit` adds to a submission


def require_own_folders(assignment: Assignment) -> None:
    """Refuse a layout in which replacing one student's folder would remove anything but their graded work."""
    folder = assignment.folder("autograded", "one").resolve()
    others = [("autograded", "another"), ("submitted", "one"), ("source", "."), ("release", ".")]
    if any(assignment.folder(*other).resolve().is_relative_to(folder) for other in others):
        raise UserError("The course's settings give graded work no folder of its own. Check c.CourseDirectory.")


def folder_contents(assignment: Assignment, student: str, graded: dict[str, bytes]) -> dict[str, bytes]:
    """Return all that belongs in the folder: the files that grading gave, the assignment's, and the exchange's."""
    notebooks = [
        f"{folder}{original.name}.ipynb" for original in assignment.originals for folder in ("", ".handed-in/")
    ]
    contents = {name: graded[name] for name in notebooks if name in graded}
    for name in EXCHANGE_FILES:
        path = assignment.folder("submitted", student) / name
        if path.is_file() and not path.is_symlink() and path.stat().st_size < 1000:
            contents[name] = path.read_bytes()
    others = {name: content for name, content in assignment.files.items() if name not in assignment.editable} | graded
    return contents | {name: others[name] for name in _safe_paths(others)}


def replace_folder(folder: Path, contents: dict[str, bytes]) -> dict[str, str]:
    """Make these the folder's only files, and return their fingerprints. If the disk is full, the old ones stay."""
    folder = folder.resolve()
    fresh = folder.with_name(f".{folder.name}.partial")
    _remove(fresh)
    try:
        write_files(fresh, contents)
        _remove(folder)
        fresh.rename(folder)
    finally:
        _remove(fresh)
    return {name: _fingerprint(folder / name) for name in contents}


def damaged_files(folder: Path, fingerprints: dict[str, str]) -> list[str]:
    """List the files that are missing, or are no longer as they were stored."""
    return [name for name, fingerprint in fingerprints.items() if _fingerprint(folder / name) != fingerprint]


def _fingerprint(path: Path) -> str:
    """Return a notebook's hash, or any other file's size: data can be too large to read again on every run."""
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.suffix == ".ipynb" else str(path.stat().st_size)
    except OSError:
        return ""


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        rmtree(str(path))  # nbgrader's, which can remove the read-only files that nbgrader leaves on Windows
    else:
        path.unlink(missing_ok=True)


def _safe_paths(names: Collection[str]) -> list[str]:
    """Keep the paths that stay in the folder, and that replace none of our files nor each other on any system.

    nbgrader's commands take every notebook at the top of the folder for one of the assignment's.
    """
    files: set[tuple[str, ...]] = set()
    folders: set[tuple[str, ...]] = set()
    safe = []
    for name in names:
        parts = tuple(unicodedata.normalize("NFC", name).casefold().split("/"))
        parents = {parts[:k] for k in range(1, len(parts))}
        is_ours = parts[0] in EXCHANGE_FILES or PurePosixPath(parts[0]).suffix == ".ipynb"
        is_taken = parts in files or parts in folders or not parents.isdisjoint(files)
        if not is_ours and not is_taken and len(name) < 500 and all(map(_is_plain_name, name.split("/"))):
            files.add(parts)
            folders |= parents
            safe.append(name)
    return safe


def _is_plain_name(name: str) -> bool:
    if name.startswith(".") or name != name.encode(errors="replace").decode():
        return False
    return len(name.encode()) <= 255 and is_valid_filename(name, platform="auto")
