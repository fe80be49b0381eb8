"""Tying work to the rows of a roster: by identifier, by name where there is nothing else, never by a guess."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from ml_lab._support.text import listed
from ml_lab.grading.lms.lookup import Directory
from ml_lab.grading.lms.overrides import read_matches
from ml_lab.grading.lms.records import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, Person, Roster, Submission
from ml_lab.grading.parsing.normalise import plain


@dataclass
class Tie:
    """A submission with its owners, or else with the reason for having none and those whose it might be."""

    work: Submission
    owners: list[Person] = field(default_factory=list)
    problem: str = ""
    candidates: list[Person] = field(default_factory=list)
    settled: bool = False  # by the instructor


def match(system: str, submissions: list[Submission], roster: Roster | None, matches: Path | None) -> list[Tie]:
    # Without a roster the download is its own, so that a stray file can still be given to its student.
    own = [Person(k, work.id, work.name, (work.id,)) for k, work in enumerate(submissions) if not work.stray]
    directory = Directory(roster.people if roster else own)
    settled = read_matches(matches, submissions, directory) if matches else {}
    themselves = {person.key: person for person in own}
    ties = []
    for work in submissions:
        if work.id in settled:
            ties += [Tie(work, settled[work.id], settled=True)] if settled[work.id] else []
        elif work.stray:
            problem = f"{work.id} is not named as {system} names its files"
            ties.append(Tie(work, problem=problem, candidates=_suspects(work.id.rpartition(".")[0], directory)))
        else:
            ties.append(_find(system, work, roster, directory) if roster else Tie(work, [themselves[work.id]]))
    ties = _with_loose_files_joined(ties, plain_folder=not system)
    _refuse_second_claims(ties)
    return ties


def _find(system: str, work: Submission, roster: Roster, directory: Directory) -> Tie:
    if system == CANVAS and work.id.startswith("anon_"):
        return Tie(work, problem="Canvas hid the name for anonymous grading", candidates=list(directory.people))
    if system == roster.system == MOODLE and (team := _team(work, roster, directory)):
        return Tie(work, team)
    found = _look_up(system, work, roster, directory)
    if len(found) == 1:
        return Tie(work, found)
    label = work.name or work.id
    if found:
        return Tie(work, problem=f"{label} could be {listed(person.key for person in found)}", candidates=found)
    if system == BRIGHTSPACE and not roster.layout.names:
        problem = f"Brightspace's files carry only a name, and {roster.path.name} was exported without names"
        return Tie(work, problem=problem, candidates=list(directory.people))
    # An LMS's own identifier that is missing from its own sheet is somebody who left, or is in another section.
    identified = bool(system) and system == roster.system != BRIGHTSPACE
    candidates = directory.with_name(work.name) if identified else _suspects(label, directory)
    return Tie(work, problem=f"{label} is not in {roster.path.name}", candidates=candidates)


def _look_up(system: str, work: Submission, roster: Roster, directory: Directory) -> list[Person]:
    if not system:
        return directory.called(work.id)
    if system == BLACKBOARD:
        find = directory.with_key if roster.system else directory.with_identifier
        return list(dict.fromkeys(person for username, _ in work.readings for person in find(username)))
    agreed = [
        person
        for identifier, name in work.readings
        for person in directory.with_identifier(identifier)
        if person in directory.with_name(name)
    ]
    if system == BRIGHTSPACE:  # some sites put the username in front of the name
        username, rest = work.readings[0]
        no_first_name = " - " in work.name or (" " in rest and not username.istitle())
        return directory.with_name(work.name) or agreed or (directory.with_key(username) if no_first_name else [])
    if roster.system:
        return agreed or directory.with_key(work.id)
    # The numbers in a plain list need not be the LMS's, so a name that is there has to agree.
    unnamed = [person for person in directory.with_identifier(work.id) if not person.name]
    return agreed or directory.with_name(work.name) or unnamed


def _team(work: Submission, roster: Roster, directory: Directory) -> list[Person]:
    """Find the members of a Moodle group, whose number may happen to be some participant's too."""
    if not work.name or directory.with_name(work.name):
        return []
    name, columns = plain(work.name), range(1, roster.layout.mark or 0)
    return [person for person in roster.people if any(plain(roster.cells[person.row][k]) == name for k in columns)]


def _suspects(text: str, directory: Directory) -> list[Person]:
    return directory.resembling(text) or list(directory.people)


def _with_loose_files_joined(ties: list[Tie], *, plain_folder: bool) -> list[Tie]:
    """Join loose files to the work of the student that they were given to."""
    hosts: dict[tuple[Person, ...], Tie] = {}
    kept = []
    for tie in sorted(ties, key=lambda tie: (tie.work.stray, tie.settled)):
        host = hosts.setdefault(tuple(tie.owners), tie)
        if host is not tie and tie.settled and (tie.work.stray or plain_folder):
            host.work = replace(host.work, files=host.work.files + tie.work.files)
        else:
            kept.append(tie)
    return kept


def _refuse_second_claims(ties: list[Tie]) -> None:
    """Where several submissions lead to one person, only one that the instructor has settled keeps its owners."""
    claims = defaultdict(list)
    for tie in ties:
        for person in tie.owners:
            claims[person].append(tie)
    for person, rivals in claims.items():
        winners = [tie for tie in rivals if tie.settled] or rivals
        for tie in rivals:
            if len(winners) > 1 or tie is not winners[0]:
                tie.problem = f"{listed(rival.work.id for rival in rivals)} all lead to {person.name or person.key}"
                tie.owners, tie.candidates = [], tie.owners or tie.candidates
