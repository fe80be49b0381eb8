"""Looking people up in a roster."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ml_lab.grading.lms.records import Person
from ml_lab.grading.parsing.normalise import id_without_zeros, name_forms, normalise_id, plain_words, words

_MOST_SUGGESTED = 20  # a word that more people share says nothing about whose a file is


class Directory:
    """An index of a roster. Each look-up returns everybody who fits, so the caller has to check for ambiguity."""

    def __init__(self, people: Sequence[Person]) -> None:
        self.people = people
        self._keys = self._index(lambda person: [normalise_id(person.key)])
        self._keys_without_zeros = self._index(lambda person: [id_without_zeros(person.key)])
        self._identifiers = self._index(lambda person: map(normalise_id, person.identifiers))
        # Without leading zeros, and without the domain of an email address.
        self._short_identifiers = self._index(
            lambda person: (id_without_zeros(text.partition("@")[0]) for text in person.identifiers)
        )
        self._names = self._index(lambda person: name_forms(person.name))
        self._words = self._index(lambda person: _search_words(person.name, *person.identifiers))

    def _index(self, labels: Callable[[Person], Iterable[str]]) -> dict[str, list[Person]]:
        index = defaultdict(list)
        for person in self.people:
            for label in set(labels(person)) - {""}:
                index[label].append(person)
        return dict(index)

    def with_key(self, key: str) -> list[Person]:
        return self._keys.get(normalise_id(key)) or self._keys_without_zeros.get(id_without_zeros(key), [])

    def with_identifier(self, identifier: str) -> list[Person]:
        return self._identifiers.get(normalise_id(identifier)) or self._short_identifiers.get(
            id_without_zeros(identifier), []
        )

    def with_name(self, name: str) -> list[Person]:
        return self._names.get("".join(words(name)), [])

    def with_identifier_or_name(self, text: str) -> list[Person]:
        return self.with_identifier(text) or self.with_name(text)

    def resembling(self, text: str) -> list[Person]:
        """Return the people who share most words with the text. They are only suggested, never matched."""
        counts: dict[Person, int] = defaultdict(int)
        for word in sorted(_search_words(text)):
            people = self._words.get(word, [])
            for person in people if len(people) <= _MOST_SUGGESTED else ():
                counts[person] += 1
        most = max(counts.values(), default=0)
        return [person for person, count in counts.items() if count == most]


def _search_words(*texts: str) -> set[str]:
    """Return the words of the texts, without accents, initials and the domains of email addresses."""
    return {word for text in texts for word in plain_words(text.partition("@")[0]) if len(word) > 1}
