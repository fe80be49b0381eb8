"""Making the list of students: everybody who handed in work, and everybody on the roster who did not."""

from collections import Counter, defaultdict
from dataclasses import replace

from ml_lab._support.text import listed
from ml_lab.grading.lms.matching import Match
from ml_lab.grading.lms.records import BRIGHTSPACE, MOODLE, Person, Roster, Student
from ml_lab.grading.parsing.normalise import normalise_id, split_name
from ml_lab.grading.parsing.times import read_time


def students_of(matches: list[Match], system: str, roster: Roster | None) -> tuple[Student, ...]:
    unmatched: dict[int, list[str]] = defaultdict(list)  # by roster row: the work that may be theirs
    owners = {person.row for match in matches for person in match.owners}
    for match in matches:
        # If the work could be anybody's, mention it only for the students who have no matched work.
        could_be_anybody = len(match.candidates) >= len(roster.people if roster else owners)
        for person in match.candidates:
            if not (could_be_anybody and person.row in owners):
                unmatched[person.row].append(match.work.id)
    students = [_student_with_work(match, system, roster, unmatched) for match in matches]
    taken = {student.id.casefold() for student in students}
    for person in roster.people if roster else ():
        if person.row not in owners and not person.is_test_student:
            notes = _unmatched_note(unmatched[person.row])
            name = reserve_unique_id(person.key, taken)
            students.append(Student(name, person.name, notes=notes, aliases=_aliases(person), rows=(person.row,)))
    return _without_shared_aliases(sorted(students, key=lambda student: student.id))


def reserve_unique_id(wanted: str, taken: set[str]) -> str:
    """Return `wanted`, with a number appended if it is in `taken` in any letter case, and add it to `taken`."""
    name = wanted
    count = 1
    while name.casefold() in taken:
        count += 1
        name = f"{wanted}-{count}"
    taken.add(name.casefold())
    return name


def _student_with_work(match: Match, system: str, roster: Roster | None, unmatched: dict[int, list[str]]) -> Student:
    work = match.work
    owners = match.owners
    files = work.files
    notes = _unmatched_note([other for person in owners for other in unmatched[person.row]])
    if match.is_override or len(owners) > 1:
        how = "Given by --match to" if match.is_override else "The work of a team:"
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
        unmatched=f"{match.problem}. {advice}" if match.problem else "",
        aliases=frozenset({work.name} - {""}).union(*map(_aliases, owners)),
        rows=tuple(person.row for person in owners) if roster else (),
        prefix=work.prefix,
    )


def _unmatched_note(ids: list[str]) -> tuple[str, ...]:
    return (f"Unmatched work might be this student's: {listed(ids)}.",) if ids else ()


def _aliases(person: Person) -> frozenset[str]:
    given, family = split_name(person.name)
    names = {f"{given} {family}", f"{family}, {given}", f"{family} {given}"} if given else {person.name}
    return frozenset({*person.identifiers, *(text.partition("@")[0] for text in person.identifiers), *names} - {""})


def _without_shared_aliases(students: list[Student]) -> tuple[Student, ...]:
    """Drop the aliases that two students share, so that one's extension cannot go to the other too."""
    counts = Counter(label for student in students for label in set(map(normalise_id, {student.id, *student.aliases})))
    return tuple(
        replace(student, aliases=frozenset({student.id, *(a for a in student.aliases if counts[normalise_id(a)] == 1)}))
        for student in students
    )
