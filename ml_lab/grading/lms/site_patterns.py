"""Finding students in file names that follow no LMS's pattern, such as hw3_s1234567_final.ipynb."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ml_lab.grading.lms.records import Person, Submission
from ml_lab.grading.parsing.normalise import name_forms, plain_words

_MOST_WORDS = 8  # in an identifier or a name
_Index = dict[str, frozenset[Person]]


class _Mention(NamedTuple):
    """Some adjacent words of a file's name, and the people whose identifier or name they are."""

    start: int
    end: int
    people: frozenset[Person]
    is_identifier: bool
    is_distinctive: bool  # it would hardly be there by chance, as "max" or "101" might


class Mentions:
    """An index of the identifiers and full names by which a file's name may mention a student."""

    def __init__(self, people: Sequence[Person], assignment: str, *, without_keys: bool) -> None:
        """`without_keys` leaves out the LMS's own numbers, where a number in a file's name may be a group's."""
        self._expected = {*plain_words(assignment), "ipynb", "zip"}  # words that mention nobody
        self._names = _index(people, lambda person: name_forms(" ".join(plain_words(person.name))))
        self._identifiers = _index(
            people,
            lambda person: (
                _label(plain_words(form))
                for text in person.identifiers[without_keys:]
                for form in (text, text.partition("@")[0])
            ),
        )

    def owners(self, submissions: Sequence[Submission], *, are_the_class: bool) -> dict[str, list[Person]]:
        """Return, by id, whom each submission's name mentions. More than one person means that it is ambiguous.

        `are_the_class` says that these are all the submissions, not a few strays. If most of them mention somebody,
        the site names its files that way, and a mention counts even if it is short or deep in a folder.
        """
        found = {work.id: self._mentions(work.id) for work in submissions}
        rest = {name: _other_words(name, mentions) for name, mentions in found.items()}
        for work in submissions:
            found[work.id] = found[work.id] or self._in_files(work)
        is_pattern = are_the_class and 2 * sum(bool(found[name] and rest[name]) for name in found) > len(found)
        constants = _beside_several_others(found.values())
        counts = Counter(word for words in rest.values() for word in set(words.values()))
        owners = {}
        for name, mentions in found.items():
            others = {k: word for k, word in rest[name].items() if word not in self._expected}
            sure = [m for m in mentions if m.is_distinctive or not others or (is_pattern and m.people not in constants)]
            # "Anna Maria Lee" need not be Maria Lee, unless Anna is in other files' names too, as "final" might be.
            unexplained = {k for k, word in others.items() if word.isalpha() and counts[word] == 1}
            is_longer_name = all(not m.is_identifier and unexplained & {m.start - 1, m.end} for m in sure)
            owners[name] = [] if is_longer_name else _common_people(sure)
        return owners

    def identified_in(self, text: str) -> list[Person]:
        """Return whom the text mentions, if it holds an identifier. A name alone may be part of a longer name."""
        mentions = [mention for mention in self._mentions(text) if mention.is_distinctive]
        return _common_people(mentions) if any(mention.is_identifier for mention in mentions) else []

    def _in_files(self, work: Submission) -> list[_Mention]:
        mentions = (mention for file in work.files for mention in self._mentions(file.name))
        return [mention._replace(is_distinctive=False) for mention in mentions if mention.is_identifier]

    def _mentions(self, text: str) -> list[_Mention]:
        words = plain_words(text)
        found = []
        for start, word in enumerate(words):
            for end in range(start + 1, min(start + _MOST_WORDS, len(words)) + 1):
                found += self._look_up(words[start:end], start)
            if not any(mention.start == start for mention in found):  # s1234567 holds the number 1234567
                found += [m for number in re.findall(r"\d{5,}", word) for m in self._look_up((number,), start)]
        # In "Max Quill", and in the username max_q, max is not a username of its own.
        return [
            m
            for m in found
            if not any(o.start <= m.start and m.end <= o.end and o.end - o.start > m.end - m.start for o in found)
        ]

    def _look_up(self, words: tuple[str, ...], start: int) -> list[_Mention]:
        text = "".join(words)
        if set(words) <= self._expected or (text.isdigit() and len(text) < 3):
            return []
        is_distinctive = len(text) >= (6 if text.isalpha() else 5)
        if people := self._identifiers.get(_label(words)):
            return [_Mention(start, start + len(words), people, True, is_distinctive)]
        if people := self._names.get(text):
            return [_Mention(start, start + len(words), people, False, is_distinctive or len(words) > 1)]
        return []


def _index(people: Sequence[Person], labels: Callable[[Person], Iterable[str]]) -> _Index:
    index = defaultdict(set)
    for person in people:
        for label in labels(person):
            index[label].add(person)
    return {label: frozenset(found) for label, found in index.items() if label}


def _other_words(name: str, mentions: list[_Mention]) -> dict[int, str]:
    """Return the words that are in no mention, by their positions."""
    return {k: word for k, word in enumerate(plain_words(name)) if not any(m.start <= k < m.end for m in mentions)}


def _label(words: tuple[str, ...]) -> str:
    """Join the words of an identifier. A spreadsheet may have dropped the leading zeros of a long number."""
    return re.sub(r"^0+(?=\d{4,}$)", "", " ".join(words))


def _beside_several_others(names: Iterable[list[_Mention]]) -> set[frozenset[Person]]:
    """Find what only looks like an id and is part of the site's pattern, as 2026 in hw_2026_1041 and hw_2026_1042."""
    companions: dict[frozenset[Person], set[frozenset[Person]]] = defaultdict(set)
    for mentions in names:
        for mention in mentions:
            companions[mention.people] |= {other.people for other in mentions if not other.people & mention.people}
    return {people for people, others in companions.items() if len(others) > 1}


def _common_people(mentions: list[_Mention]) -> list[Person]:
    """Return those whom every mention fits, or else all who are mentioned."""
    groups = [mention.people for mention in mentions]
    people = frozenset.intersection(*groups) or frozenset.union(*groups) if groups else ()
    return sorted(people, key=lambda person: person.row)
