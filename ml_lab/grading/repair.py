"""Rebuilding a submission from the original, so that only the student's own work counts."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from ml_lab.grading import code
from ml_lab.grading.align import align
from ml_lab.grading.cells import Cell
from ml_lab.grading.original import Original
from ml_lab.grading.rejoin import rejoined
from ml_lab.grading.wording import listed


@dataclass(frozen=True, eq=False)
class Part:
    """One cell of the repaired notebook."""

    cell: Cell
    label: str  # how a message refers to it
    is_own: bool  # the student wrote it, or was meant to
    is_blank: bool = False  # an answer that was not given
    is_elsewhere: bool = False  # an answer that may stand in an added cell instead


def repair(submitted: list[Cell], original: Original) -> tuple[list[Part], list[str]]:
    """Return the original with the student's answers and added cells in it, and a note on each kind of repair.

    The order, the tests, the locked cells and all metadata are the original's. An added cell follows the cell
    that it followed.
    """
    given = original.cells
    numbers, cells = rejoined(submitted)
    origins, in_order = align(cells, given)
    # Each of the original's cells is stood for by the one that is in order, or else by its first copy.
    stand_ins = {origin: position for position, origin in [*sorted(origins.items(), reverse=True), *in_order.items()]}

    faults: dict[str, list[str]] = defaultdict(list)
    own: dict[int, Cell] = {}  # what the student has put in the original's editable cells
    before: dict[int, list[Part]] = defaultdict(list)  # added cells, by the original's cell that they precede
    anchor = -1
    for position, cell in enumerate(cells):
        origin, label = origins.get(position), _label(cell)
        model = None if origin is None else given[origin]
        if origin is None or model is None:
            if cell.source.strip():
                before[anchor + 1].append(_added(cell, label))
            continue
        is_stand_in, is_changed = stand_ins[origin] == position, cell.source.strip() != model.source.strip()
        anchor = in_order.get(position, anchor)
        if model.is_answer or (model.kind == "code" and not model.is_locked):
            if is_changed and is_stand_in:
                own[origin] = cell
            elif is_changed and cell.source.strip():
                copy = replace(cell, kind=model.kind) if model.is_answer and cell.name else cell
                before[origin + 1 if model.kind == "markdown" else anchor + 1].append(_added(copy, label))
        elif is_changed and not _is_earlier_release(cell):
            faults["edited"].append(model.name)
            if news := _news(cell, model):
                # New code goes first, so that the original has the last word.
                place = origin + (cell.kind == "markdown") if is_stand_in else anchor + 1
                before[place].append(_added(replace(cell, source=news), label))
        if is_stand_in and position not in in_order:
            faults["moved"].append(model.name)
        if model.name and cell.name != model.name:
            faults["without their metadata"].append(model.name)

    faults["missing"] = [cell.name for k, cell in enumerate(given) if k not in stand_ins]
    counts = Counter([origins[k] for k in origins] + [origins[k] for k in origins if _was_split(k, numbers)])
    faults["copied or split"] = [given[origin].name for origin, count in counts.items() if count > 1]
    named = {fault: dict.fromkeys(filter(None, names)) for fault, names in faults.items()}
    notes = [f"Some cells were {fault}: {listed(names)}." for fault, names in named.items() if names]
    notes += ["That costs no marks: your work is run in a fresh copy of the assignment."] * bool(notes)
    parts, retyped = _assemble(given, own, before)
    if retyped:
        notes.append(f"These answers' cells are blank, so added cells are taken for them: {listed(retyped)}.")
    return parts, notes


def _assemble(given: list[Cell], own: dict[int, Cell], before: dict[int, list[Part]]) -> tuple[list[Part], list[str]]:
    """Put the cells in order. Return them, and the names of answers that stand in added cells."""
    added = [part for parts in before.values() for part in parts]
    defined = {name for part in added if part.cell.kind == "code" for name in code.names(part.cell.source, "binds")}
    parts, retyped = [], []
    for k, model in enumerate(given):
        parts += before[k]
        text = own[k].source if k in own else model.source
        cell = replace(model, source=text, attachments=own[k].attachments) if k in own else model
        is_blank = model.is_answer and (k not in own or not text.strip())
        is_elsewhere = is_blank and bool(
            _nearby_work(k, given, before) if model.is_graded else code.functions(model.source) & defined
        )
        retyped += [model.name] * is_elsewhere
        label, is_own = model.name or "a given cell", model.is_answer or k in own
        parts.append(Part(cell, label, is_own, is_blank and not is_elsewhere, is_elsewhere))
    return parts + before[len(given)], retyped


def _nearby_work(k: int, given: list[Cell], before: dict[int, list[Part]]) -> bool:
    """Say whether an added cell may be the answer to a question that is marked by hand. If so, a marker must look."""
    start = max((j for j in range(k) if given[j].name), default=-1) + 1
    near = [part.cell for j in range(min(start + 1, k), k + 2) for part in before[j]]
    last = [part.cell for part in before[len(given)]]
    anywhere = [part.cell for parts in before.values() for part in parts]
    if given[k].kind == "code":
        return any(cell.kind == "code" for cell in near + last)
    return any(cell.kind == "markdown" or not code.is_code(cell.source) for cell in near + last) or any(
        cell.kind == "markdown" and len(cell.source.split()) >= 15 for cell in anywhere
    )


def _was_split(position: int, numbers: list[int]) -> bool:
    return numbers[position + 1] - numbers[position] > 1


def _news(cell: Cell, model: Cell) -> str:
    """Return what the student has added to a cell that was not theirs to edit: an import, say, or a whole answer."""
    if cell.kind == "markdown":
        known = {line.strip() for line in model.source.splitlines()}
        return "\n".join(line for line in cell.source.splitlines() if line.strip() not in known or not line).strip()
    known = {statement.text for statement in code.statements(model.source)}
    new = [statement for statement in code.statements(cell.source) if statement.text not in known]
    return "\n".join(statement.text for statement in new if statement.binds or not model.is_test)


def _is_earlier_release(cell: Cell) -> bool:
    """Say whether the cell is as it was handed out, by nbgrader's checksum: then the instructor changed it since."""
    flags = [bool(cell.role.get("grade")), False, True]
    points = str(float(cell.role["points"])) if flags[0] and isinstance(cell.role.get("points"), int | float) else ""
    text = "".join([cell.source, cell.kind, *map(str, flags), cell.name, points])
    return hashlib.md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest() == cell.role.get("checksum")


def _label(cell: Cell) -> str:
    """Name an added cell by its first line, since Jupyter shows no position."""
    start = cell.source.strip()[:40].partition("\n")[0]
    return f"the cell that begins `{start}`"


def _added(cell: Cell, label: str) -> Part:
    return Part(Cell(cell.kind, cell.source, attachments=cell.attachments), label, is_own=True)
