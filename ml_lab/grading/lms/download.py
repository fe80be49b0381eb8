"""From the names in a download to its students."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ml_lab._support.errors import UserError
from ml_lab.grading.lms.file_names import READERS, gather
from ml_lab.grading.lms.folders import plain_folder
from ml_lab.grading.lms.matching import match
from ml_lab.grading.lms.records import Download, HandedIn, Roster, Submission
from ml_lab.grading.lms.students import students_of, take_unused

_MAX_DEPTH = 4  # of the folders around an LMS's download
_MAX_NAME = 1000  # characters in a path; no LMS writes a longer one


def sort_download(
    entries: Sequence[str], roster: Roster | None, matches: Path | None, *, assignment: str = ""
) -> Download:
    """Say whose each file is. `entries` are POSIX paths, and `matches` is the sheet that --match names."""
    files = sorted({entry for entry in entries if entry and not entry.endswith("/")})
    system, submissions = _recognise(files, assignment)
    if roster and system and roster.system not in ("", system):
        raise UserError(
            f"{roster.path} is a sheet from {roster.system}, but the submissions are from {system}. "
            f"Give --roster the sheet that {system} exports."
        )
    return Download(system, students_of(match(system, submissions, roster, matches), system, roster))


def _recognise(entries: list[str], assignment: str) -> tuple[str, list[Submission]]:
    paths = {entry: entry for entry in entries if len(entry) <= _MAX_NAME}
    for _ in range(_MAX_DEPTH + 1):
        for system, reader in READERS.items():
            found = reader(paths, assignment)
            others = {entry: paths.get(entry, entry) for entry in entries if entry not in found}
            # One name that happens to fit does not make a download, and a few strays do not spoil one.
            if found and 2 * len(found) >= len({path.partition("/")[0] for path in others.values()}):
                submissions = gather(single for single in found.values() if single)
                return system, submissions + _strays(others, {submission.id.casefold() for submission in submissions})
        folders = Counter(path.partition("/")[0] + "/" for path in paths.values() if "/" in path)
        if not folders or 2 * max(folders.values()) <= len(paths):
            break
        folder = folders.most_common(1)[0][0]
        paths = {entry: path.removeprefix(folder) for entry, path in paths.items() if path.startswith(folder)}
    return "", plain_folder(entries, assignment)


def _strays(paths: dict[str, str], taken: set[str]) -> list[Submission]:
    groups: dict[str, list[HandedIn]] = {}
    for entry, path in paths.items():
        top, _, rest = path.partition("/")
        groups.setdefault(top, []).append(HandedIn(entry, rest or path))
    strays = [Submission(top, "", tuple(files), stray=True) for top, files in groups.items()]
    return [replace(stray, id=take_unused(stray.id or "unnamed", taken)) for stray in strays]
