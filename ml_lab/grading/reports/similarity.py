"""Finding pairs of submissions that share unusually much code. A pair is worth a look, but is not proof of copying.

The method is known as winnowing:

1. copydetect normalises the code, so that renaming variables or changing comments makes no difference.
2. Every k-gram, a substring of fixed length, is hashed. A sample of the hashes is kept as the text's fingerprints.
3. An inverted index, from each fingerprint to the texts that have it, finds the pairs without comparing them all.

Lengths below are in characters of normalised code. A line has about 25.
"""

import builtins
import heapq
import keyword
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
_KGRAM = 25  # the length of each substring that is hashed
_WINDOW = 5  # winnowing keeps the smallest hash in each window of this many consecutive hashes
_MIN_SHARED = 150  # to report two students: the length that they share, beyond what either shares with others
_MIN_PASSAGE = 70  # to report a student and a source: the length of one continuous passage that they share
_SPACING = (_WINDOW + 1) / 2  # the mean distance between fingerprints

_SPECIAL_NAMES = {*keyword.kwlist, *keyword.softkwlist, *vars(builtins), "self", "cls", "x"}
_NAME = re.compile(r"(def |class |\.|)((?!__)[A-Za-z_]\w*)")
_WORD = re.compile(
    r"""\#.* | (?s:"{3}.*?(?:"{3}|\Z) | '{3}.*?(?:'{3}|\Z))  # a comment or a docstring
    | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'?  # a string
    | (?:def[ ]+|class[ ]+|\.)?\w+ | \S  # a name, with any def, class or dot before it, or a symbol""",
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
class _Fingerprints:
    """A text's fingerprints and where each starts. Arrays save memory, as a class has about half a million."""

    hashes: Sequence[int]
    starts: Sequence[int]

    def covered(self, wanted: set[int]) -> set[int]:
        """Return the positions in the normalised code that lie within any of the `wanted` fingerprints."""
        starts = (start for value, start in zip(self.hashes, self.starts, strict=True) if value in wanted)
        return {position for start in starts for position in range(start, start + _KGRAM)}


def similar_pairs(work: Mapping[str, str], *, given: str, sources: Mapping[str, str]) -> list[Pair]:
    """Return at most `MAX_PAIRS` pairs, the most similar first.

    `work` is each student's code, `given` is the code that was handed out, and `sources` are the model answers and the
    library's code. A fingerprint is ignored if it is in `given`, or if more than `max_holders` students have it: a
    quarter of the class, but at least 6 and at most 12. For a source, that limit is at least a tenth of the class.
    """
    if not work:
        return []
    labels = [*sorted(work), *sorted(sources)]
    n = len(work)  # the first n texts are the students', and the rest are the sources
    texts = [(work if k < n else sources)[label][:_MAX_CHARACTERS] for k, label in enumerate(labels)]
    handed_out = set(_kgram_hashes(_normalise(given[:_MAX_CHARACTERS])))
    fingerprints = [_fingerprint(text, handed_out) for text in texts]
    max_holders = min(max(n // 4, 6), 12)
    found = [
        *_between_students(fingerprints[:n], max_holders),
        *_from_sources(fingerprints, n, max(max_holders, n // 10)),
    ]
    pairs = []
    for a, b in _shortlist(found, n):
        shared = set(fingerprints[a].hashes) & set(fingerprints[b].hashes)
        left_share, left = _highlight_shared(texts[a], fingerprints[a], shared)
        right_share, right = _highlight_shared(texts[b], fingerprints[b], shared)
        pairs.append(Pair(labels[a], labels[b], left_share, right_share, left, right, right_is_source=b >= n))
    return pairs


def _normalise(code: str) -> str:
    return "".join(map(_normalise_word, _WORD.findall(code)))


@lru_cache(maxsize=10_000)
def _normalise_word(word: str) -> str:
    """Normalise one word with copydetect. Its lexer takes 15 s on a class's whole code, so cache it word by word."""
    from copydetect.utils import filter_code

    if word.startswith(("#", '"""', "'''")):
        return ""  # a docstring is as easily added or removed as a comment
    found = _NAME.fullmatch(word)
    if found and found[2] not in _SPECIAL_NAMES:
        return _normalise_word(f"{found[1]}x")  # most words are ordinary names, which all come out the same
    return word if word[0].isdigit() else filter_code(word, "", language="python")[0]


def _kgram_hashes(tokens: str) -> list[int]:
    """Hash each k-gram. copydetect's own function uses hash(), which differs from run to run."""
    data = tokens.encode("ascii", errors="replace")
    return [zlib.crc32(data[k : k + _KGRAM]) for k in range(len(data) - _KGRAM + 1)]


def _fingerprint(code: str, handed_out: set[int]) -> _Fingerprints:
    import numpy as np
    from copydetect.utils import winnow

    tokens = _normalise(code)
    hashes = _kgram_hashes(tokens)
    # Skip the k-grams that run on into the next function: they can be rare even if both functions are common.
    # In normalised code, every function begins with "defF(".
    across_functions = {
        k for found in re.finditer(r"defF\(", tokens) for k in range(found.start() - _KGRAM + 1, found.start())
    }
    _, selected = winnow(np.array(hashes, dtype=np.int64), _WINDOW, remove_duplicates=False)
    starts = [k for k in selected.tolist() if k not in across_functions and hashes[k] not in handed_out]
    return _Fingerprints(array("I", (hashes[k] for k in starts)), array("I", starts))


def _inverted_index(fingerprints: Sequence[_Fingerprints]) -> Iterator[tuple[int, list[int]]]:
    """Yield each fingerprint with the indices of the texts that have it.

    To save memory, each (fingerprint, index) pair is packed into 64 bits, and they are sorted one bucket at a time.
    """
    buckets = [array("Q") for _ in range(64)]
    for k, own in enumerate(fingerprints):
        for value in set(own.hashes):
            buckets[value % 64].append(value << 32 | k)
    for bucket in buckets:
        for value, group in groupby(sorted(bucket), key=lambda posting: posting >> 32):
            yield value, [posting & 0xFFFFFFFF for posting in group]


def _between_students(fingerprints: Sequence[_Fingerprints], max_holders: int) -> Iterator[tuple[float, int, int]]:
    """Yield (length shared beyond the baseline, a, b) for each pair of students a < b that is to be reported."""
    partners = [array("I") for _ in fingerprints]  # for each student, the others, once per shared fingerprint
    for _, holders in _inverted_index(fingerprints):
        if 1 < len(holders) <= max_holders:
            for k in holders:
                partners[k].extend(other for other in holders if other != k)
    best = [Counter(others).most_common(max_holders) for others in partners]
    # A student who writes the obvious answers resembles many others. So a pair counts only what it shares beyond
    # twice the baseline, which is what a student shares with the last of their `max_holders` closest matches.
    baseline = [top[-1][1] if len(top) == max_holders else 0 for top in best]
    for a, top in enumerate(best):
        for b, count in top:
            excess = (count - 2 * max(baseline[a], baseline[b])) * _SPACING
            if a < b and excess >= _MIN_SHARED:
                yield excess, a, b


def _from_sources(fingerprints: Sequence[_Fingerprints], n: int, max_holders: int) -> Iterator[tuple[float, int, int]]:
    """Yield (length, student, source) for each student whose code has a passage of a source that few others have.

    Only the source with the longest such passage is yielded. The first `n` texts are the students'.
    """
    sources = [set(source.hashes) for source in fingerprints[n:]]
    known = set().union(*sources)
    counts = Counter(value for own in fingerprints[:n] for value in known.intersection(own.hashes))
    rare = {value for value, count in counts.items() if count <= max_holders}
    for a, own in enumerate(fingerprints[:n]):
        hits = [(start, value) for start, value in zip(own.starts, own.hashes, strict=True) if value in known]
        lengths = [
            (_longest_passage([hit for hit in hits if hit[1] in source], rare), -k) for k, source in enumerate(sources)
        ]
        length, k = max(lengths, default=(0.0, 0))
        if length >= _MIN_PASSAGE:
            yield length, a, n - k


def _longest_passage(hits: list[tuple[int, int]], rare: set[int]) -> float:
    """Estimate how much rare code each continuous passage holds, and return the largest amount.

    `hits` are (start, fingerprint), in order of start.
    """
    longest = 0
    previous = 0
    run: set[int] = set()
    for start, value in hits:
        if start - previous > _KGRAM + _WINDOW:
            run = set()
        if value in rare:
            run.add(value)
        longest = max(longest, len(run))
        previous = start
    return longest * _SPACING


def _shortlist(found: list[tuple[float, int, int]], n: int) -> list[tuple[int, int]]:
    """Choose at most `MAX_PAIRS` of the (length, a, b) that were found, and return them as (a, b), the longest first.

    Prefer a pair with a student who does not appear in any higher-ranked pair. Otherwise five students with the same
    code would take ten places in the list.
    """
    seen: set[int] = set()
    ranked = []
    for rank, (_, a, b) in enumerate(sorted(found, key=lambda pair: (-pair[0], pair[1:]))):
        students = {a, b} if b < n else {a}
        ranked.append((students <= seen, rank, a, b))
        seen |= students
    return [(a, b) for _, _, a, b in sorted(heapq.nsmallest(MAX_PAIRS, ranked), key=lambda pair: pair[1])]


def _highlight_shared(code: str, fingerprints: _Fingerprints, shared: set[int]) -> tuple[float, _Pieces]:
    """Return the fraction of the fingerprinted code that is `shared`, and the code in pieces, as (text, is_shared)."""
    covered = fingerprints.covered(shared)
    cuts = [0]  # the pieces between the cuts alternate: not shared, shared, not shared, and so on
    position = 0  # in the normalised code
    end = 0  # of the previous word, in `code`
    for word in _WORD.finditer(code):
        if length := len(_normalise_word(word[0])):
            if (position in covered) == len(cuts) % 2:
                cuts.append(word.start() if position in covered else end)
            position += length
            end = word.end()
    pieces = [(code[start:stop], bool(k % 2)) for k, (start, stop) in enumerate(pairwise([*cuts, len(code)]))]
    fraction = len(covered) / len(fingerprints.covered(set(fingerprints.hashes)))
    return fraction, tuple(piece for piece in pieces if piece[0])
