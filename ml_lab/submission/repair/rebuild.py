"""Rebuilding a submission from the original, so that only the student's own work counts."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from ml_lab._support.text import listed
from ml_lab.submission.notebook import statements
from ml_lab.submission.notebook.cells import Cell
from ml_lab.submission.notebook.original import Original
from ml_lab.submission.repair.align import Alignment, align
from ml_lab.submission.repair.rejoin import rejoined


@dataclass(frozen=True, eq=False)
class Part:
    """One cell of the repaired notebook."""

    cell: Cell
    label: str  # how a message refers to it
    is_own: bool  # the student wrote it, or was meant to
    is_blank: bool = False  # an answer that was not given
    is_in_added_cell: bool = False  # an answer that may stand in an added cell instead


def repair(submitted: list[Cell], original: Original) -> tuple[list[Part], list[str]]:
    """Return the original with the student's answers and added cells in it, and a note on each kind of repair.

    The order, the tests, the locked cells and all metadata are the original's. An added cell follows the cell
    that it followed.
    """
    given = original.cells
    cells, were_split = rejoined(submitted)
    alignment = align(cells, given)
    parts = _assemble(given, *_own_work(cells, given, alignment))

    faults = _faults(cells, given, alignment, were_split)
    notes = [f"Some cells were {fault}: {listed(names)}." for fault, names in faults.items()]
    if notes:
        notes.append("That costs no marks: your work is run in a fresh copy of the assignment.")
    if retyped := [part.cell.name for part in parts if part.is_in_added_cell]:
        notes.append(f"These answers' cells are blank, so added cells are taken for them: {listed(retyped)}.")
    return parts, notes


def _own_work(
    cells: list[Cell], given: list[Cell], alignment: Alignment
) -> tuple[dict[int, Cell], dict[int, list[Part]]]:
    """Return what the student has put in the original's editable cells, and what they have added before each cell."""
    own: dict[int, Cell] = {}
    before: dict[int, list[Part]] = defaultdict(list)
    here = 0  # the original's cell that follows the last one met in order
    for position, cell in enumerate(cells):
        label = _label(cell)
        if (origin := alignment.origins.get(position)) is None:
            if cell.source.strip():
                before[here].append(_added(cell, label))
            continue
        if position in alignment.in_order:
            here = origin + 1
        handed_out, is_stand_in = given[origin], alignment.stand_ins[origin] == position
        if _is_editable(handed_out) and _differs(cell, handed_out):
            if is_stand_in:
                own[origin] = cell
            elif cell.source.strip():
                copy = replace(cell, kind=handed_out.kind) if handed_out.is_answer and cell.name else cell
                before[origin + 1 if handed_out.kind == "markdown" else here].append(_added(copy, label))
        elif _is_wrongly_edited(cell, handed_out) and (additions := _additions(cell, handed_out)):
            # New code goes first, so that the original has the last word.
            beside = origin if cell.kind == "code" else origin + 1
            before[beside if is_stand_in else here].append(_added(replace(cell, source=additions), label))
    return own, before


def _faults(cells: list[Cell], given: list[Cell], alignment: Alignment, were_split: list[int]) -> dict[str, list[str]]:
    """Return the names of the original's cells by what has befallen them. Cells with no name go unmentioned."""
    found = []
    for position, origin in sorted(alignment.origins.items()):
        if _is_wrongly_edited(cells[position], given[origin]):
            found.append(("edited", origin))
        if alignment.stand_ins[origin] == position and position not in alignment.in_order:
            found.append(("moved", origin))
        if cells[position].name != given[origin].name:
            found.append(("without their metadata", origin))
    found += [("missing", origin) for origin in range(len(given)) if origin not in alignment.stand_ins]
    pieces = Counter(alignment.origins.values())
    pieces.update(alignment.origins[position] for position in were_split if position in alignment.origins)
    found += [("copied or split", origin) for origin, count in pieces.items() if count > 1]

    faults: dict[str, list[str]] = {fault: [] for fault, _ in found}
    for fault, origin in dict.fromkeys(found):
        if given[origin].name:
            faults[fault].append(given[origin].name)
    return {fault: names for fault, names in faults.items() if names}


def _assemble(given: list[Cell], own: dict[int, Cell], before: dict[int, list[Part]]) -> list[Part]:
    added = [part for parts in before.values() for part in parts]
    defined = {name for part in added if part.cell.kind == "code" for name in statements.binds(part.cell.source)}
    parts = []
    for k, cell in enumerate(given):
        is_blank = cell.is_answer and (k not in own or not own[k].source.strip())
        is_in_added_cell = is_blank and bool(
            _nearby_work(k, given, before) if cell.is_graded else statements.functions(cell.source) & defined
        )
        filled = replace(cell, source=own[k].source, attachments=own[k].attachments) if k in own else cell
        label, is_own = cell.name or "a given cell", cell.is_answer or k in own
        parts += [*before[k], Part(filled, label, is_own, is_blank and not is_in_added_cell, is_in_added_cell)]
    return parts + before[len(given)]


def _nearby_work(k: int, given: list[Cell], before: dict[int, list[Part]]) -> bool:
    """Say whether an added cell may be the answer to a question that is marked by hand. If so, a marker must look."""
    start = max((j for j in range(k) if given[j].name), default=-1) + 1
    near = [part.cell for j in range(min(start + 1, k), k + 2) for part in before[j]]
    last = [part.cell for part in before[len(given)]]
    anywhere = [part.cell for parts in before.values() for part in parts]
    if given[k].kind == "code":
        return any(cell.kind == "code" for cell in near + last)
    return any(cell.kind == "markdown" or not statements.is_code(cell.source) for cell in near + last) or any(
        cell.kind == "markdown" and len(cell.source.split()) >= 15 for cell in anywhere
    )


def _is_editable(handed_out: Cell) -> bool:
    return handed_out.is_answer or (handed_out.kind == "code" and not handed_out.is_locked)


def _differs(cell: Cell, handed_out: Cell) -> bool:
    return cell.source.strip() != handed_out.source.strip()


def _is_wrongly_edited(cell: Cell, handed_out: Cell) -> bool:
    return not _is_editable(handed_out) and _differs(cell, handed_out) and not _is_earlier_release(cell)


def _additions(cell: Cell, handed_out: Cell) -> str:
    """Return what the student has added to a cell that was not theirs to edit: an import, say, or a whole answer."""
    if cell.kind == "markdown":
        known = {line.strip() for line in handed_out.source.splitlines()}
        return "\n".join(line for line in cell.source.splitlines() if line.strip() not in known or not line).strip()
    known = {statement.text for statement in statements.split(handed_out.source)}
    new = [statement for statement in statements.split(cell.source) if statement.text not in known]
    return "\n".join(statement.text for statement in new if statement.binds or not handed_out.is_test)


def _is_earlier_release(cell: Cell) -> bool:
    """Say whether the cell is as it was handed out, by nbgrader's checksum: then the instructor changed it since."""
    is_grade, is_solution, is_locked = bool(cell.role.get("grade")), False, True
    points = float(cell.role["points"]) if is_grade and isinstance(cell.role.get("points"), int | float) else ""
    text = f"{cell.source}{cell.kind}{is_grade}{is_solution}{is_locked}{cell.name}{points}"
    return hashlib.md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest() == cell.role.get("checksum")


def _label(cell: Cell) -> str:
    """Name an added cell by its first line, since Jupyter shows no position."""
    start = cell.source.strip()[:40].partition("\n")[0]
    return f"the cell that begins `{start}`"


def _added(cell: Cell, label: str) -> Part:
    return Part(Cell(cell.kind, cell.source, attachments=cell.attachments), label, is_own=True)
