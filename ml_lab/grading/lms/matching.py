"""Matching submissions to the rows of a roster: by identifier, or by name if there is none, but never by a guess."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from ml_lab._support.text import listed
from ml_lab.grading.lms.lookup import Directory
from ml_lab.grading.lms.overrides import read_overrides
from ml_lab.grading.lms.records import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, Person, Roster, Submission
from ml_lab.grading.parsing.normalise import normalise_text


@dataclass
class Match:
    """A submission and its owners. If it has none, `problem` says why, and `candidates` who the owner might be."""

    work: Submission
    owners: list[Person] = field(default_factory=list)
    problem: str = ""
    candidates: list[Person] = field(default_factory=list)
    is_override: bool = False  # the instructor named the owners, with --match


def match_submissions(
    system: str, submissions: list[Submission], roster: Roster | None, sheet: Path | None
) -> list[Match]:
    """Find the owners of each submission. `sheet` is the one given with --match, which overrides everything else."""
    # Without a roster, the submissions serve as one, so that --match can still give a stray file to its student.
    submitters = [Person(k, work.id, work.name, (work.id,)) for k, work in enumerate(submissions) if not work.stray]
    directory = Directory(roster.people if roster else submitters)
    overrides = read_overrides(sheet, submissions, directory) if sheet else {}
    by_id = {person.key: person for person in submitters}
    matches = []
    for work in submissions:
        if work.id in overrides:
            matches += [Match(work, overrides[work.id], is_override=True)] if overrides[work.id] else []
        elif work.stray:
            problem = f"{work.id} is not named as {system} names its files"
            candidates = _possible_owners(work.id.rpartition(".")[0], directory)
            matches.append(Match(work, problem=problem, candidates=candidates))
        else:
            matches.append(_match_one(system, work, roster, directory) if roster else Match(work, [by_id[work.id]]))
    matches = _merge_reassigned_files(matches, plain_folder=not system)
    _unmatch_duplicates(matches)
    return matches


def _match_one(system: str, work: Submission, roster: Roster, directory: Directory) -> Match:
    if system == CANVAS and work.id.startswith("anon_"):
        return Match(work, problem="Canvas hid the name for anonymous grading", candidates=list(directory.people))
    if system == roster.system == MOODLE and (team := _team(work, roster, directory)):
        return Match(work, team)
    found = _look_up(system, work, roster, directory)
    if len(found) == 1:
        return Match(work, found)
    label = work.name or work.id
    if found:
        return Match(work, problem=f"{label} could be {listed(person.key for person in found)}", candidates=found)
    if system == BRIGHTSPACE and not roster.layout.names:
        problem = f"Brightspace's files carry only a name, and {roster.path.name} was exported without names"
        return Match(work, problem=problem, candidates=list(directory.people))
    # If an LMS's id is missing from the same LMS's roster, the student has left or is in another section.
    # So only people of exactly that name are suggested.
    is_same_lms = bool(system) and system == roster.system != BRIGHTSPACE
    candidates = directory.with_name(work.name) if is_same_lms else _possible_owners(label, directory)
    return Match(work, problem=f"{label} is not in {roster.path.name}", candidates=candidates)


def _look_up(system: str, work: Submission, roster: Roster, directory: Directory) -> list[Person]:
    if not system:
        return directory.with_identifier_or_name(work.id)
    if system == BLACKBOARD:
        find = directory.with_key if roster.system else directory.with_identifier
        return list(dict.fromkeys(person for username, _ in work.identities for person in find(username)))
    by_id_and_name = [
        person
        for identifier, name in work.identities
        for person in directory.with_identifier(identifier)
        if person in directory.with_name(name)
    ]
    if system == BRIGHTSPACE:  # some sites put the username in front of the name
        username, rest = work.identities[0]
        no_first_name = " - " in work.name or (" " in rest and not username.istitle())
        by_username = directory.with_key(username) if no_first_name else []
        return directory.with_name(work.name) or by_id_and_name or by_username
    if roster.system:
        return by_id_and_name or directory.with_key(work.id)
    # The ids in a plain list need not be the LMS's, so if the list has a name, that has to match too.
    unnamed = [person for person in directory.with_identifier(work.id) if not person.name]
    return by_id_and_name or directory.with_name(work.name) or unnamed


def _team(work: Submission, roster: Roster, directory: Directory) -> list[Person]:
    """Find the members of a Moodle group by the group's name, since its id may equal some participant's id."""
    if not work.name or directory.with_name(work.name):
        return []
    name = normalise_text(work.name)
    columns = range(1, roster.layout.mark or 0)
    return [
        person for person in roster.people if any(normalise_text(roster.cells[person.row][k]) == name for k in columns)
    ]


def _possible_owners(text: str, directory: Directory) -> list[Person]:
    return directory.resembling(text) or list(directory.people)


def _merge_reassigned_files(matches: list[Match], *, plain_folder: bool) -> list[Match]:
    """Add the files that --match gives to a student to the submission that this student already has."""
    first_by_owners: dict[tuple[Person, ...], Match] = {}
    kept = []
    for match in sorted(matches, key=lambda match: (match.work.stray, match.is_override)):
        first = first_by_owners.setdefault(tuple(match.owners), match)
        if first is not match and match.is_override and (match.work.stray or plain_folder):
            first.work = replace(first.work, files=first.work.files + match.work.files)
        else:
            kept.append(match)
    return kept


def _unmatch_duplicates(matches: list[Match]) -> None:
    """If several submissions match one person, unmatch them all, except one that the instructor chose with --match."""
    by_person = defaultdict(list)
    for match in matches:
        for person in match.owners:
            by_person[person].append(match)
    for person, duplicates in by_person.items():
        preferred = [match for match in duplicates if match.is_override] or duplicates
        for match in duplicates:
            if len(preferred) > 1 or match is not preferred[0]:
                ids = listed(other.work.id for other in duplicates)
                match.problem = f"{ids} all lead to {person.name or person.key}"
                match.candidates = match.owners or match.candidates
                match.owners = []
