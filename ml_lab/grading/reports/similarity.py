"""Pairs of submissions that share unusually much code: something to look at, never a verdict.

copydetect reduces code to tokens, so that new names and comments hide nothing, and winnows the hashes of short
stretches into fingerprints. An index from fingerprint to holders then finds the pairs without trying them all.
Lengths below are in characters of that reduced code, of which a line has about 25.
"""

import heapq
import re
import zlib
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

MAX_PAIRS = 20
_MAX_CHARACTERS = 50_000  # of each text; the rest is not compared
_STRETCH = 25  # the length of what is hashed
_WINDOW = 5  # one hash is kept from every so many in a row
_MIN_SHARED = 150  # between two students, beyond what either shares with others
_MIN_PASTED = 70  # in one passage of a source
_SPACING = (_WINDOW + 1) / 2  # the mean distance between fingerprints

_WORD = re.compile(
    r"""\#.* | (?s:"{3}.*?(?:"{3}|\Z) | '{3}.*?(?:'{3}|\Z))  # a comment or a docstring
    | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'?  # a string
    | (?:def[ ]+|class[ ]+|\.)?\w+ | \S  # a name, with what decides its kind, or a sign""",
    re.VERBOSE,
)

_Pieces = tuple[tuple[str, bool], ...]


@dataclass(frozen=True)
class Pair:
    """A student on the left, and another student or a source on the right."""

    left: str
    right: str
    left_share: float  # from 0 to 1: how much of this side's code is in the other, leaving out what was given
    right_share: float
    left_pieces: _Pieces  # the code, as (text, is_shared)
    right_pieces: _Pieces
    right_is_source: bool


@dataclass(frozen=True)
class _Prints:
    """A text's fingerprints and where they start, in arrays because a class has about half a million."""

    hashes: Sequence[int]
    starts: Sequence[int]

    def covered(self, wanted: set[int]) -> set[int]:
        starts = (start for value, start in zip(self.hashes, self.starts, strict=True) if value in wanted)
        return {position for start in starts for position in range(start, start + _STRETCH)}


def similar_pairs(work: Mapping[str, str], *, given: str, sources: Mapping[str, str]) -> list[Pair]:
    """Return the pairs most worth a look, the most striking first.

    `work` is each student's code, `given` what was handed out, and `sources` the model answers and the reference.
    What more than a crowd share counts for nothing: a crowd is a quarter of the class, but from 6 to 12 students.
    """
    if not work:
        return []
    labels, n = [*sorted(work), *sorted(sources)], len(work)
    texts = [(work if k < n else sources)[label][:_MAX_CHARACTERS] for k, label in enumerate(labels)]
    handed_out = set(_hashes(_tokenise(given[:_MAX_CHARACTERS])))
    prints = [_fingerprint(text, handed_out) for text in texts]
    crowd = min(max(n // 4, 6), 12)
    found = [*_between_students(prints[:n], crowd), *_from_sources(prints, n, max(crowd, n // 10))]
    pairs = []
    for a, b in _shortlist(found, n):
        shared = set(prints[a].hashes) & set(prints[b].hashes)
        (left_share, left), (right_share, right) = (_marked(texts[k], prints[k], shared) for k in (a, b))
        pairs.append(Pair(labels[a], labels[b], left_share, right_share, left, right, right_is_source=b >= n))
    return pairs


def _tokenise(code: str) -> str:
    return "".join(map(_reduced, _WORD.findall(code)))


@lru_cache(maxsize=10_000)
def _reduced(word: str) -> str:
    """Ask copydetect about each word once. Its lexer takes 15 s over a class, which uses few different words."""
    from copydetect.utils import filter_code

    if word.startswith(("#", '"""', "'''")):
        return ""  # a docstring is as easily added or removed as a comment
    return word if word[0].isdigit() else filter_code(word, "", language="python")[0]


def _hashes(tokens: str) -> list[int]:
    """Hash each stretch. copydetect's own function uses hash(), which differs from run to run."""
    data = tokens.encode("ascii", errors="replace")
    return [zlib.crc32(data[k : k + _STRETCH]) for k in range(len(data) - _STRETCH + 1)]


def _fingerprint(code: str, handed_out: set[int]) -> _Prints:
    import numpy as np
    from copydetect.utils import winnow

    tokens = _tokenise(code)
    hashes = _hashes(tokens)
    # Two common answers make a rare stretch where they meet, so no fingerprint runs into the next function.
    joins = {k for found in re.finditer(r"defF\(", tokens) for k in range(found.start() - _STRETCH + 1, found.start())}
    _, selected = winnow(np.array(hashes, dtype=np.int64), _WINDOW, remove_duplicates=False)
    starts = [k for k in selected.tolist() if k not in joins and hashes[k] not in handed_out]
    return _Prints(array("I", (hashes[k] for k in starts)), array("I", starts))


def _holders(prints: Sequence[_Prints]) -> Iterator[tuple[int, list[int]]]:
    """Yield the index: each fingerprint with those who have it. Sorting it in parts keeps it small."""
    parts = [array("Q") for _ in range(64)]
    for k, own in enumerate(prints):
        for value in set(own.hashes):
            parts[value % 64].append(value << 32 | k)
    for part in parts:
        for value, group in groupby(sorted(part), key=lambda posting: posting >> 32):
            yield value, [posting & 0xFFFFFFFF for posting in group]


def _between_students(prints: Sequence[_Prints], crowd: int) -> Iterator[tuple[float, int, int]]:
    partners = [array("I") for _ in prints]  # each once for every rare fingerprint that is shared
    for _, holders in _holders(prints):
        if 1 < len(holders) <= crowd:
            for k in holders:
                partners[k].extend(other for other in holders if other != k)
    best = [Counter(others).most_common(crowd) for others in partners]
    # Who writes the obvious answers resembles many. A pair has to stand out from each one's other matches.
    usual = [top[-1][1] if len(top) == crowd else 0 for top in best]
    for a, top in enumerate(best):
        for b, count in top:
            excess = (count - 2 * max(usual[a], usual[b])) * _SPACING
            if a < b and excess >= _MIN_SHARED:
                yield excess, a, b


def _from_sources(prints: Sequence[_Prints], n: int, crowd: int) -> Iterator[tuple[float, int, int]]:
    """Yield each student's best source, if a passage of it is there that few others have."""
    sources = [set(source.hashes) for source in prints[n:]]
    known = set().union(*sources)
    counts = Counter(value for own in prints[:n] for value in known.intersection(own.hashes))
    rare = {value for value, count in counts.items() if count <= crowd}
    for a, own in enumerate(prints[:n]):
        hits = [(start, value) for start, value in zip(own.starts, own.hashes, strict=True) if value in known]
        lengths = [
            (_longest_passage([hit for hit in hits if hit[1] in source], rare), -k) for k, source in enumerate(sources)
        ]
        length, k = max(lengths, default=(0.0, 0))
        if length >= _MIN_PASTED:
            yield length, a, n - k


def _longest_passage(hits: list[tuple[int, int]], rare: set[int]) -> float:
    """Measure the rare part of the longest run of fingerprints that touch one another."""
    longest, previous = 0, 0
    run: set[int] = set()
    for start, value in hits:
        if start - previous > _STRETCH + _WINDOW:
            run = set()
        if value in rare:
            run.add(value)
        longest, previous = max(longest, len(run)), start
    return longest * _SPACING


def _shortlist(found: list[tuple[float, int, int]], n: int) -> list[tuple[int, int]]:
    """Choose first the pairs that name somebody new, or the ten pairs of a ring of five would crowd out the rest."""
    seen: set[int] = set()
    ranked = []
    for rank, (_, a, b) in enumerate(sorted(found, key=lambda pair: (-pair[0], pair[1:]))):
        students = {a, b} if b < n else {a}
        ranked.append((students <= seen, rank, a, b))
        seen |= students
    return [(a, b) for _, _, a, b in sorted(heapq.nsmallest(MAX_PAIRS, ranked), key=lambda pair: pair[1])]


def _marked(code: str, prints: _Prints, shared: set[int]) -> tuple[float, _Pieces]:
    """Return the share of the code that is in these fingerprints, and the code cut where they start and end."""
    covered = prints.covered(shared)
    cuts, position, end = [0], 0, 0  # the pieces between the cuts are by turns own and shared
    for word in _WORD.finditer(code):
        if length := len(_reduced(word[0])):
            if (position in covered) == len(cuts) % 2:
                cuts.append(word.start() if position in covered else end)
            position, end = position + length, word.end()
    pieces = [(code[start:stop], bool(k % 2)) for k, (start, stop) in enumerate(pairwise([*cuts, len(code)]))]
    return len(covered) / len(prints.covered(set(prints.hashes))), tuple(piece for piece in pieces if piece[0])
