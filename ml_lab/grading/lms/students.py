"""The class as the rest of the grader sees it: everybody with work, then everybody without."""

from collections import Counter, defaultdict
from dataclasses import replace

from ml_lab._support.text import listed
from ml_lab.grading.lms.matching import Tie
from ml_lab.grading.lms.records import BRIGHTSPACE, MOODLE, Person, Roster, Student
from ml_lab.grading.parsing.normalise import exact, split_name
from ml_lab.grading.parsing.times import read_time


def students_of(ties: list[Tie], system: str, roster: Roster | None) -> tuple[Student, ...]:
    doubts: dict[int, list[str]] = defaultdict(list)
    owners = {person.row for tie in ties for person in tie.owners}
    for tie in ties:
        # Work that could be anybody's is worth a note only to those who seem to have none.
        anybody = len(tie.candidates) >= len(roster.people if roster else owners)
        for person in tie.candidates:
            if not (anybody and person.row in owners):
                doubts[person.row].append(tie.work.id)
    students = [_with_work(tie, system, roster, doubts) for tie in ties]
    taken = {student.id.casefold() for student in students}
    for person in roster.people if roster else ():
        if person.row not in owners and not person.practice:
            notes = _doubt(doubts[person.row])
            name = take_unused(person.key, taken)
            students.append(Student(name, person.name, notes=notes, aliases=_aliases(person), rows=(person.row,)))
    return _with_own_aliases(sorted(students, key=lambda student: student.id))


def take_unused(wanted: str, taken: set[str]) -> str:
    """Return an id that is not yet taken, in any letter case, and take it."""
    name, count = wanted, 1
    while name.casefold() in taken:
        count += 1
        name = f"{wanted}-{count}"
    taken.add(name.casefold())
    return name


def _with_work(tie: Tie, system: str, roster: Roster | None, doubts: dict[int, list[str]]) -> Student:
    work, owners = tie.work, tie.owners
    files = work.files
    notes = _doubt([other for person in owners for other in doubts[person.row]])
    if tie.settled or len(owners) > 1:
        how = "Given by --match to" if tie.settled else "The work of a team:"
        notes += (f"{how} {listed((person.name or person.key for person in owners), most=10)}.",)
    if system == MOODLE and owners and (written := owners[0].submitted):
        if moment := read_time(written):
            files = tuple(replace(file, time=moment.replace(tzinfo=None)) for file in files)
        else:
            notes += (f"The time in Moodle's worksheet, {written!r}, cannot be read without a guess.",)
    if system == BRIGHTSPACE and not work.stray and not any(file.time for file in files):
        notes += ("The time in Brightspace's name for the file cannot be read without a guess.",)
    advice = f"Give --match a sheet headed submission,student with a row for {work.id}: whose it is, or ignore."
    return Student(
        work.id,
        (owners[0].name if len(owners) == 1 else "") or work.name,
        files,
        notes,
        unmatched=f"{tie.problem}. {advice}" if tie.problem else "",
        aliases=frozenset({work.name} - {""}).union(*map(_aliases, owners)),
        rows=tuple(person.row for person in owners) if roster else (),
        prefix=work.prefix,
    )


def _doubt(ids: list[str]) -> tuple[str, ...]:
    return (f"Unmatched work might be this student's: {listed(ids)}.",) if ids else ()


def _aliases(person: Person) -> frozenset[str]:
    given, family = split_name(person.name)
    names = {f"{given} {family}", f"{family}, {given}", f"{family} {given}"} if given else {person.name}
    return frozenset({*person.identifiers, *(text.partition("@")[0] for text in person.identifiers), *names} - {""})


def _with_own_aliases(students: list[Student]) -> tuple[Student, ...]:
    """Drop the aliases that two students share, so that one's extension cannot go to the other too."""
    counts = Counter(label for student in students for label in set(map(exact, {student.id, *student.aliases})))
    return tuple(
        replace(student, aliases=frozenset({student.id, *(a for a in student.aliases if counts[exact(a)] == 1)}))
        for student in students
    )
