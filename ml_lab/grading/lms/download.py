"""Working out from the file names in a download which LMS made it, and which student each file belongs to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ml_lab._support.errors import UserError
from ml_lab.grading.lms.file_names import READERS, merge_by_student
from ml_lab.grading.lms.folders import plain_folder
from ml_lab.grading.lms.matching import match_submissions
from ml_lab.grading.lms.records import CANVAS, MOODLE, Download, HandedIn, Roster, Submission
from ml_lab.grading.lms.roster import in_code_page_of, roster_warnings
from ml_lab.grading.lms.site_patterns import Mentions
from ml_lab.grading.lms.students import reserve_unique_id, students_of
from ml_lab.grading.lms.worksheet import Worksheet

_MAX_DEPTH = 4  # of the folders around an LMS's download
_MAX_NAME = 1000  # characters in a path; no LMS writes a longer one


def sort_download(
    entries: Sequence[str], roster: Roster | None, matches: Path | None, *, assignment: str = ""
) -> Download:
    """Group the files by student. `entries` are POSIX paths, and `matches` is the sheet given with --match."""
    files = sorted({entry for entry in entries if entry and not entry.endswith("/")})
    system, submissions = _recognise(files, assignment)
    if roster is None:
        return Download(
            system, students_of(match_submissions(system, submissions, None, None, matches), system, None, None)
        )
    if system and roster.system not in ("", system):
        submissions = plain_folder(files, assignment)
        if system != CANVAS or not _mostly_mention_students(submissions, roster):
            raise UserError(
                f"{roster.path} is a sheet from {roster.system}, but the submissions are from {system}. "
                f"Give --roster the sheet that {system} exports."
            )
        system = ""
    names = [work.name if system else work.id for work in submissions]
    roster = in_code_page_of(roster, " ".join(names))
    worksheet = Worksheet(roster, names) if roster.system == MOODLE else None
    matched = match_submissions(system, submissions, roster, worksheet, matches)
    students = students_of(matched, system, roster, worksheet)
    warnings = roster_warnings(roster, system) + (worksheet.warnings(students) if worksheet else [])
    return Download(system, students, tuple(warnings))


def _mostly_mention_students(submissions: list[Submission], roster: Roster) -> bool:
    """Say whether names such as hw_1234567_2_final.ipynb only look like Canvas's, and hold the roster's ids."""
    mentions = Mentions(roster.people, roster.wanted.assignment, without_keys=roster.system == MOODLE)
    return 2 * sum(bool(mentions.identified_in(work.id)) for work in submissions) > len(submissions)


def _recognise(entries: list[str], assignment: str) -> tuple[str, list[Submission]]:
    """Try each LMS's naming pattern, then again inside the folder that holds most files, and so on."""
    paths = {entry: entry for entry in entries if len(entry) <= _MAX_NAME}
    for _ in range(_MAX_DEPTH + 1):
        for system, reader in READERS.items():
            found = reader(paths, assignment)
            others = {entry: paths.get(entry, entry) for entry in entries if entry not in found}
            # Allow two other files or folders for each name that fits, since one name alone may fit by chance.
            if found and 2 * len(found) >= len({path.partition("/")[0] for path in others.values()}):
                submissions = merge_by_student(submission for submission in found.values() if submission)
                return system, submissions + _strays(others, {submission.id.casefold() for submission in submissions})
        folders = Counter(path.partition("/")[0] + "/" for path in paths.values() if "/" in path)
        if not folders or 2 * max(folders.values()) <= len(paths):
            break
        folder = folders.most_common(1)[0][0]
        paths = {entry: path.removeprefix(folder) for entry, path in paths.items() if path.startswith(folder)}
    return "", plain_folder(entries, assignment)


def _strays(paths: dict[str, str], taken: set[str]) -> list[Submission]:
    """Make a submission of each file or folder whose name does not follow the LMS's pattern."""
    groups: dict[str, list[HandedIn]] = {}
    for entry, path in paths.items():
        top, _, rest = path.partition("/")
        groups.setdefault(top, []).append(HandedIn(entry, rest or path))
    strays = [Submission(top, "", tuple(files), stray=True) for top, files in groups.items()]
    return [replace(stray, id=reserve_unique_id(stray.id or "unnamed", taken)) for stray in strays]
