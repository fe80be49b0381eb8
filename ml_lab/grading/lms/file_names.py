"""Parsing the names that each LMS gives to the files of a download."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from ml_lab.grading.lms.records import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, HandedIn, Submission
from ml_lab.grading.parsing.normalise import words
from ml_lab.grading.parsing.times import read_time

# A reader takes a mapping from each entry to its path, without any folder that encloses the whole download. For each
# entry that it recognises, it returns a submission of that one file, or None for the LMS's own index or receipt.
_Found = dict[str, Submission | None]
_Reader = Callable[[Mapping[str, str], str], _Found]

_CANVAS_TAIL = re.compile(
    r"(?P<late>(?:LATE|late)_)?(?P<id>[1-9]\d{0,19})_(?:(?P<attachment>[1-9]\d{0,19})_(?=.)|(?=(?:text|link)\.html$))"
)
_CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>(?:LATE|late)_)?(?P<id>anon_[A-Za-z0-9]{5})_(?:(?P<attachment>\d{1,20})_(?=.)|(?=(?:text|link)\.html$))"
)
_MOODLE = re.compile(r"(?P<name>[^/]*?)_(?P<id>\d+)_assignsubmission_[a-z0-9]+(?:_?/|_)(?=.)")
_BLACKBOARD = re.compile(r"(?P<head>[^/]+?_[^/]+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|[_/](?P<name>.+))")
_ANY_BLACKBOARD_TIME = re.compile(r"_(?P<time>\d{4}(?:-\d\d){5})(?:(?P<receipt>\.txt$)|[_/])")
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>[^/]+?) - (?P<time>(?=(?:(?! - )[^/])*\d{4})(?:(?! - )[^/])+)(?:/| - )(?=.)"
)


@dataclass(frozen=True)
class _Split:
    """One way to divide a Canvas file name into the student's name and the ids that follow it."""

    name: str
    found: re.Match[str]


def _canvas(paths: Mapping[str, str], assignment: str) -> _Found:
    splits = {entry: ways for entry, path in paths.items() if (ways := _canvas_splits(path))}
    # Each user id has one name. So in ann_2026_10_x and bob_2026_10_x, 2026 is not the id: either they have to be
    # split at a later underscore, or they are not from Canvas.
    while shared := _ids_with_several_names(ways[0] for ways in splits.values()):
        has_other_split = {ways[0].found["id"] for ways in splits.values() if ways[1:]}
        for entry, ways in splits.items():
            if (user := ways[0].found["id"]) in shared and (ways[1:] or user not in has_other_split):
                splits[entry] = ways[1:]
        splits = {entry: ways for entry, ways in splits.items() if ways}
    result: _Found = {}
    for entry, ways in splits.items():
        path = paths[entry]
        found = ways[0].found
        file = HandedIn(entry, path[found.end() :], order=int(found["attachment"] or 0), late=bool(found["late"]))
        identities = tuple((way.found["id"], way.name) for way in ways)
        result[entry] = Submission(found["id"], ways[0].name, (file,), path[: found.end()], identities)
    return result


def _canvas_splits(path: str) -> list[_Split]:
    """Return every way to read the path, since both the student's name and the file's may hold _12_."""
    if found := _CANVAS_ANONYMOUS.match(path):
        return [_Split("", found)]
    ways = [
        _Split(path[:k], found)
        for k, character in enumerate(path.partition("/")[0])
        if character == "_" and (found := _CANVAS_TAIL.match(path, k + 1))
        if path[:k] == path[:k].lower() and " " not in path[:k]
    ]
    return [way for way in ways if way.found["late"]][:1] or ways


def _ids_with_several_names(splits: Iterable[_Split]) -> set[str]:
    counts = Counter(user for user, _ in {(split.found["id"], split.name) for split in splits})
    return {user for user, count in counts.items() if count > 1}


def _moodle(paths: Mapping[str, str], assignment: str) -> _Found:
    matches = {entry: found for entry, path in paths.items() if (found := _MOODLE.match(path))}
    people = {found["id"]: found["name"] for found in matches.values()}
    blind = len(people) > 2 and len(set(people.values())) == 1  # blind marking gives everybody the same name
    result: _Found = {}
    for entry, found in matches.items():
        name = "" if blind or found["name"] == "Participant" else found["name"]
        file = HandedIn(entry, paths[entry][found.end() :])
        result[entry] = Submission(found["id"], name, (file,), found[0], ((found["id"], name),))
    return result


def _blackboard(paths: Mapping[str, str], assignment: str) -> _Found:
    """Read TITLE_USERNAME_attempt_TIME. Both may hold underscores, so take the files' common start as the title."""
    matches = {entry: found for entry, path in paths.items() if (found := _BLACKBOARD.fullmatch(path))}
    if not matches:
        return {}
    starts = Counter(head.partition("_")[0] for head in sorted({found["head"] for found in matches.values()}))
    start = starts.most_common(1)[0][0] + "_"
    matches = {entry: found for entry, found in matches.items() if found["head"].startswith(start)}
    heads = sorted({found["head"] for found in matches.values()})
    ends = [k + 1 for k, character in enumerate(heads[0]) if character == "_"]
    title_lengths = [k for k in reversed(ends) if all(head[:-1].startswith(heads[0][:k]) for head in heads)] or [0]
    if len(heads) == 1:  # with one student there is no common start, so prefer a title that is the assignment's id
        title_lengths.sort(key=lambda k: words(heads[0][:k]) != words(assignment) or not heads[0][k:].islower())
    result: _Found = dict.fromkeys(matches)
    for entry, found in matches.items():
        if found["name"]:
            file = HandedIn(entry, found["name"], _blackboard_time(found["time"]))
            identities = tuple((found["head"][length:], "") for length in title_lengths)
            result[entry] = Submission(identities[0][0], "", (file,), identities=identities)
    return result


def with_blackboard_times(work: Submission) -> Submission:
    """Read the times in a download whose names Blackboard has translated, and leave out its receipts."""
    files = []
    for file in work.files:
        if not (found := _ANY_BLACKBOARD_TIME.search(file.entry)):
            files.append(file)
        elif not found["receipt"]:
            files.append(replace(file, name=file.entry[found.end() :], time=_blackboard_time(found["time"])))
    return replace(work, files=tuple(files))


def _blackboard_time(text: str) -> datetime | None:
    return read_time(f"{text[:10]} {text[11:].replace('-', ':')}")


def _brightspace(paths: Mapping[str, str], assignment: str) -> _Found:
    result: _Found = {}
    for entry, path in paths.items():
        if found := _BRIGHTSPACE.match(path):
            file = HandedIn(entry, path[found.end() :], _brightspace_time(found["time"]))
            username, _, name = found["name"].partition(" - " if " - " in found["name"] else " ")
            result[entry] = Submission(found["id"], found["name"], (file,), found[0], ((username, name),))
    return result | {entry: None for entry, path in paths.items() if result and path.lower() == "index.html"}


def _brightspace_time(text: str) -> datetime | None:
    """Read a time that lacks its colon, because a file name cannot hold one: 115 PM means 1:15 PM."""
    moment = read_time(re.sub(r"(?<=\s)(\d{1,2})[_.]?(\d\d)(?=\s*(?:[AaPp]\.?\s?[Mm]\.?)?$)", r"\1:\2", text))
    return moment and moment.replace(tzinfo=None)


# Canvas comes last, because its names are the least distinctive.
READERS: dict[str, _Reader] = {MOODLE: _moodle, BLACKBOARD: _blackboard, BRIGHTSPACE: _brightspace, CANVAS: _canvas}


def merge_by_student(submissions: Iterable[Submission]) -> list[Submission]:
    """Merge submissions that have the same id. Keep the latest one's prefix, so feedback goes to the last attempt."""
    groups = defaultdict(list)
    for submission in submissions:
        groups[submission.id].append(submission)
    return [
        replace(max(group, key=_recency), files=tuple(file for submission in group for file in submission.files))
        for group in groups.values()
    ]


def _recency(submission: Submission) -> tuple[bool, datetime, int]:
    file = submission.files[0]
    return "_assignsubmission_file" in submission.prefix, file.time or datetime.min, file.order
