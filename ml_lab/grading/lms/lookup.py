"""Looking people up in a roster."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ml_lab.grading.lms.records import Person
from ml_lab.grading.parsing.normalise import exact, loose, name_forms, words


class Directory:
    """Each look-up returns everybody who fits, and leaves it to the caller to refuse two."""

    def __init__(self, people: Sequence[Person]) -> None:
        self.people = people
        self._exact_keys = self._index(lambda person: [exact(person.key)])
        self._loose_keys = self._index(lambda person: [loose(person.key)])
        self._exact = self._index(lambda person: map(exact, person.identifiers))
        self._loose = self._index(lambda person: (loose(text.partition("@")[0]) for text in person.identifiers))
        self._names = self._index(lambda person: name_forms(person.name))
        self._clues = self._index(lambda person: _clues(person.name, *person.identifiers))

    def _index(self, labels: Callable[[Person], Iterable[str]]) -> dict[str, list[Person]]:
        index = defaultdict(list)
        for person in self.people:
            for label in set(labels(person)) - {""}:
                index[label].append(person)
        return dict(index)

    def with_key(self, key: str) -> list[Person]:
        return self._exact_keys.get(exact(key)) or self._loose_keys.get(loose(key), [])

    def with_identifier(self, identifier: str) -> list[Person]:
        return self._exact.get(exact(identifier)) or self._loose.get(loose(identifier), [])

    def with_name(self, name: str) -> list[Person]:
        return self._names.get("".join(words(name)), [])

    def called(self, text: str) -> list[Person]:
        return self.with_identifier(text) or self.with_name(text)

    def resembling(self, text: str) -> list[Person]:
        """Return those who share most words with the text. This is for a hint, never for a match."""
        counts: dict[Person, int] = defaultdict(int)
        for clue in sorted(_clues(text)):
            for person in self._clues.get(clue, []):
                counts[person] += 1
        most = max(counts.values(), default=0)
        return [person for person, count in counts.items() if count == most]


def _clues(*texts: str) -> set[str]:
    joined = unicodedata.normalize("NFKD", " ".join(text.partition("@")[0] for text in texts))
    return {word for word in words("".join(c for c in joined if not unicodedata.combining(c))) if len(word) > 1}
