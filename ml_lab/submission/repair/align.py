"""Finding which of a submission's cells stands for which of the original's, however much metadata is lost."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from ml_lab.submission.notebook import statements
from ml_lab.submission.notebook.cells import Cell


@dataclass(frozen=True)
class Alignment:
    """`origins` and `in_order` map a submission's positions to the original's, and `stand_ins` maps them back."""

    origins: dict[int, int]  # every cell that was recognised, copies and moved cells included
    in_order: dict[int, int]  # the longest run of them that is in the original's order, with one cell for each
    stand_ins: dict[int, int]  # the cell that is in order, or else the first copy


def align(cells: list[Cell], given: list[Cell]) -> Alignment:
    origins = _by_identity(cells, given)
    bounds = [(-1, -1), *_longest_in_order(origins).items(), (len(cells), len(given))]
    for (after, given_after), (before, given_before) in pairwise(bounds):
        loose = [k for k in range(after + 1, before) if k not in origins]
        lacking = [k for k in range(given_after + 1, given_before) if k not in origins.values()]
        origins |= _by_likeness(loose, lacking, cells, given)
    in_order = _longest_in_order(origins)
    stand_ins = {origin: position for position, origin in in_order.items()}
    for position, origin in sorted(origins.items()):
        stand_ins.setdefault(origin, position)
    return Alignment(origins, in_order, stand_ins)


def _by_identity(cells: list[Cell], given: list[Cell]) -> dict[int, int]:
    """Recognise cells by nbgrader's id, the notebook's id, their exact text, or the function that they define."""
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

    origins, last = {}, -1
    for position, cell in enumerate(cells):
        twins = by_text.get(cell.source.strip(), []) if cell.source.strip() else []
        if cell.name in by_name:
            origins[position] = by_name[cell.name]
        elif twins:
            origins[position] = next((k for k in twins if k > last), twins[-1])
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
    """Return a longest increasing subsequence. Of a cell and its copy, it prefers the first."""
    ends: list[int] = []  # for each length, the last cell of the run that ends earliest in the original
    previous: dict[int, int | None] = {}  # the cell before each one in its run
    for position, origin in sorted(origins.items()):
        length = bisect_left(ends, origin, key=origins.__getitem__)
        if length == len(ends) or origins[ends[length]] != origin:
            previous[position] = ends[length - 1] if length else None
            ends[length : length + 1] = [position]
    run, last = [], ends[-1] if ends else None
    while last is not None:
        run.append(last)
        last = previous[last]
    return {position: origins[position] for position in reversed(run)}


def _by_likeness(loose: list[int], lacking: list[int], cells: list[Cell], given: list[Cell]) -> dict[int, int]:
    """Pair the cells that are left between two recognised ones: edited cells by their words, then answers by kind."""
    found: dict[int, int] = {}
    for origin in lacking:
        if not given[origin].is_answer:
            free = [k for k in loose if k not in found and cells[k].kind == given[origin].kind]
            likeness = {k: _likeness(given[origin].source, cells[k].source) for k in free}
            if likeness and max(likeness.values()) >= 0.6:
                found[max(likeness, key=likeness.__getitem__)] = origin
    for origin in lacking:
        if given[origin].is_answer:
            after = max((k for k, other in found.items() if other < origin), default=-1)
            before = min((k for k, other in found.items() if other > origin), default=len(cells))
            free = [k for k in loose if after < k < before and cells[k].kind == given[origin].kind]
            if free := [k for k in free if k not in found and cells[k].source.strip()]:
                found[free[0]] = origin
    return found


def _likeness(original: str, edited: str) -> float:
    """Return the share of the original's words that are still there, in order."""
    words = original.split()
    blocks = SequenceMatcher(None, words, edited.split()[:2000], autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / max(len(words), 1)
