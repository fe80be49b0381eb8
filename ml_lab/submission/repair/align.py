"""Matching a submission's cells to the original's, even if their metadata is lost.

Here `cells` are the submission's and `given` are the original's. A `position` is an index into `cells`, and an
`origin` is an index into `given`.
"""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from ml_lab.submission.notebook import statements
from ml_lab.submission.notebook.cells import Cell


@dataclass(frozen=True)
class Alignment:
    """Which of a submission's cells corresponds to which of the original's."""

    origins: dict[int, int]  # position to origin, for every matched cell, including copies and moved cells
    in_order: dict[int, int]  # the largest subset of `origins` that is in the original's order and repeats no origin
    primary: dict[int, int]  # origin to the position of its main match: the one in `in_order`, or else the first


def align(cells: list[Cell], given: list[Cell]) -> Alignment:
    """Match the cells that can be identified exactly, then match approximately within each gap between those."""
    origins = _match_exactly(cells, given)
    bounds = [(-1, -1), *_longest_in_order(origins).items(), (len(cells), len(given))]
    for (after, given_after), (before, given_before) in pairwise(bounds):
        unmatched = [k for k in range(after + 1, before) if k not in origins]
        missing = [k for k in range(given_after + 1, given_before) if k not in origins.values()]
        origins |= _match_approximately(unmatched, missing, cells, given)
    in_order = _longest_in_order(origins)
    primary = {origin: position for position, origin in in_order.items()}
    for position, origin in sorted(origins.items()):
        primary.setdefault(origin, position)
    return Alignment(origins, in_order, primary)


def _match_exactly(cells: list[Cell], given: list[Cell]) -> dict[int, int]:
    """Match cells by nbgrader's id, their exact text, Jupyter's cell id, or a function that they define."""
    by_name = {cell.name: k for k, cell in enumerate(given) if cell.name}
    by_id = {cell.id: k for k, cell in enumerate(given) if cell.id}
    by_text = defaultdict(list)
    for k, cell in enumerate(given):
        by_text[cell.source.strip()].append(k)
    by_function = {
        name: k
        for k, cell in enumerate(given)
        if cell.is_answer and cell.kind == "code"
        for name in statements.functions(cell.source)
    }

    origins = {}
    last = -1
    for position, cell in enumerate(cells):
        same_text = by_text.get(cell.source.strip(), []) if cell.source.strip() else []
        if cell.name in by_name:
            origins[position] = by_name[cell.name]
        elif same_text:
            origins[position] = next((k for k in same_text if k > last), same_text[-1])
        elif cell.id in by_id and given[by_id[cell.id]].kind == cell.kind:
            origins[position] = by_id[cell.id]
        last = origins.get(position, last)
    claimed = set(origins.values())
    for position, cell in enumerate(cells):
        if position not in origins and cell.kind == "code":
            defined = [by_function[name] for name in statements.functions(cell.source) if name in by_function]
            if unclaimed := [k for k in defined if k not in claimed]:
                origins[position] = min(unclaimed)
    return origins


def _longest_in_order(origins: dict[int, int]) -> dict[int, int]:
    """Return a longest subsequence whose origins increase. Between a cell and its copy, prefer the earlier one."""
    ends: list[int] = []  # for each length, the last position of the subsequence that ends at the smallest origin
    previous: dict[int, int | None] = {}  # for each position, the one before it in its subsequence
    for position, origin in sorted(origins.items()):
        length = bisect_left(ends, origin, key=origins.__getitem__)
        if length == len(ends) or origins[ends[length]] != origin:
            previous[position] = ends[length - 1] if length else None
            ends[length : length + 1] = [position]
    subsequence = []
    last = ends[-1] if ends else None
    while last is not None:
        subsequence.append(last)
        last = previous[last]
    return {position: origins[position] for position in reversed(subsequence)}


def _match_approximately(
    unmatched: list[int], missing: list[int], cells: list[Cell], given: list[Cell]
) -> dict[int, int]:
    """Match the `unmatched` positions in one gap to the origins that are `missing` from it.

    A cell that is not an answer is matched by the similarity of its words. An answer may share no words with the
    original, so it is matched to the first remaining cell of the same kind that is in the right place and not blank.
    """
    found: dict[int, int] = {}
    for origin in missing:
        if not given[origin].is_answer:
            candidates = [k for k in unmatched if k not in found and cells[k].kind == given[origin].kind]
            similarity = {k: _similarity(given[origin].source, cells[k].source) for k in candidates}
            if similarity and max(similarity.values()) >= 0.6:
                found[max(similarity, key=similarity.__getitem__)] = origin
    for origin in missing:
        if given[origin].is_answer:
            after = max((k for k, other in found.items() if other < origin), default=-1)
            before = min((k for k, other in found.items() if other > origin), default=len(cells))
            candidates = [k for k in unmatched if after < k < before and cells[k].kind == given[origin].kind]
            if candidates := [k for k in candidates if k not in found and cells[k].source.strip()]:
                found[candidates[0]] = origin
    return found


def _similarity(original: str, edited: str) -> float:
    """Return the fraction of the original's words that are still in the edited text, in the same order."""
    words = original.split()
    blocks = SequenceMatcher(None, words, edited.split()[:2000], autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / max(len(words), 1)
