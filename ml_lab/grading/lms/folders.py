"""A plain folder, in which each file or subfolder is one student."""

import re
import unicodedata
from collections.abc import Iterable

from ml_lab.grading.lms.file_names import gather
from ml_lab.grading.lms.records import HandedIn, Submission
from ml_lab.grading.parsing.normalise import plain

_COPY = re.compile(r" ?\(\d+\)$| - Copy$| copy( \d+)?$")
_COLLECTIONS = {"submissions", "submitted", "download", "downloads"}


def plain_folder(entries: Iterable[str], assignment: str) -> list[Submission]:
    """Sort the entries by the first part of their paths, below any folder that wraps the whole class."""
    paths = {entry: entry for entry in entries}
    while _is_wrapped(list(paths.values()), plain(assignment)):
        paths = {entry: path.partition("/")[2] for entry, path in paths.items()}
    owners = {_owner(path) for path in paths.values()}
    singles = []
    for entry, path in paths.items():
        owner = _owner(path)
        name = uncopied if (uncopied := _COPY.sub("", owner)) in owners else owner
        singles.append(Submission(name, "", (HandedIn(entry, path.partition("/")[2] or path),), readings=((name, ""),)))
    return gather(singles)


def _owner(path: str) -> str:
    """Return the name of the top folder, or the stem of a file that is in none."""
    top, slash, _ = path.partition("/")
    stem = top if slash else re.sub(r"(?<=.)(\.ipynb|\.tar)?\.\w+$", "", top, flags=re.IGNORECASE)
    return unicodedata.normalize("NFC", stem).strip() or "unnamed"  # macOS stores accents apart from their letters


def _is_wrapped(paths: list[str], assignment: str) -> bool:
    """Tell a folder around the whole class from the folder of the only student."""
    tops = {path.partition("/")[0] for path in paths}
    if len(tops) != 1 or not all("/" in path for path in paths):
        return False
    if plain(tops.pop()) in {assignment, *_COLLECTIONS}:
        return True
    inside = [path.partition("/")[2] for path in paths]
    work = [path for path in inside if path.lower().endswith((".ipynb", ".zip"))] or inside
    if {plain(re.sub(r"-\d+$", "", _COPY.sub("", _owner(path)))) for path in work} != {assignment}:
        return True
    # All is named after the assignment, as in ann/ID/ID.ipynb. But week3/ID/ann/ID.ipynb is a class.
    named = any(plain(_owner(path.split("/", 1)[-1])) == assignment for path in work)
    return not named and all(path.count("/") > 1 for path in work)
