"""From a repaired notebook to the requests that run it."""

import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ml_lab.submission.notebook import statements
from ml_lab.submission.notebook.original import Original
from ml_lab.submission.notebook.statements import Statement
from ml_lab.submission.repair.rebuild import Part

_BUILTINS = frozenset(vars(builtins)) | {"get_ipython", "display"}
# A copy of a visible test would only fail to import the checks, and look like an attempt at the reference.
_COPIED_TEST = re.compile(r"from ml_lab\.checks import (exercises|problems)(, problems)?\Z|exercises\.\w+\.check\(")


@dataclass(frozen=True, eq=False)
class Step:
    """One of the student's statements, or one of the instructor's cells."""

    part: int | None  # the cell whose output it is; None for a step that runs unseen
    request: dict[str, Any]
    in_checker: bool = False  # it runs in the checker


def plan(parts: list[Part], original: Original, *, to_last_test: bool) -> list[Step]:
    """List the steps in order. A student's cell runs statement by statement, so a failure loses no later one."""
    last_test = max((k for k, part in enumerate(parts) if part.cell.is_test), default=-1)
    own = [
        (k, statement)
        for k, part in enumerate(parts)
        if part.is_own and part.cell.kind == "code"
        for statement in statements.split(part.cell.source)
    ]
    planner = _Planner(original, own)
    steps: list[Step] = []
    for k, part in enumerate(parts[: last_test + 1] if to_last_test else parts):
        if part.cell.kind == "code" and part.is_own:
            steps += planner.own_cell(k, part)
        elif part.cell.kind == "code":
            steps += planner.given_cell(k, part, is_before_a_test=k < last_test)
    return steps


class _Planner:
    def __init__(self, original: Original, own: list[tuple[int, Statement]]) -> None:
        self.original, self.own = original, own
        self.bound: dict[str, Statement | None] = {}  # the student's statement that last bound each name so far
        self.known_to_checker: set[str] = set()
        self.answered = {name for _, statement in own if not statement.is_stub for name in statement.binds}

    def own_cell(self, k: int, part: Part) -> Iterator[Step]:
        has_test = self.original.has_checker and ".check(" in part.cell.source
        # A blank copy of an answer's cell must not replace the answer.
        kept = [
            statement
            for statement in statements.split(part.cell.source)
            if not (statement.is_stub and statement.function in self.answered)
            and not (has_test and _COPIED_TEST.match(statement.text))
        ]
        for number, statement in enumerate(kept, start=1):
            if part.cell.is_answer:
                yield from self._brought_forward(statement.uses - statement.binds, k, set())
            yield self._own_step(k, statement, ends_cell=number == len(kept))

    def given_cell(self, k: int, part: Part, *, is_before_a_test: bool) -> Iterator[Step]:
        source = self.original.source(part.cell)
        uses, binds = statements.uses(source), statements.binds(source)
        if not statements.split(source):  # in a student's copy, a hidden test is only a comment
            return
        answers = self.original.answer_names
        yield from self._brought_forward((uses - binds) & self.original.signature.functions, k, set())
        request = {"kind": "given", "source": statements.as_python(source), "uses": sorted(uses)}
        request["protects"] = sorted(binds - answers)
        if not (self.original.has_checker and part.cell.is_test):
            self.bound |= dict.fromkeys(binds)
            yield Step(k, request)
        if self.original.has_checker and (part.cell.is_test or is_before_a_test):
            self.known_to_checker |= binds
            wanted = (uses - self.known_to_checker - _BUILTINS) | (uses & answers - binds)
            yield Step(k if part.cell.is_test else None, request | {"wanted": sorted(wanted)}, in_checker=True)

    def _brought_forward(self, needed: frozenset[str], k: int, seen: set[str]) -> Iterator[Step]:
        """Run, ahead of their turn, later definitions of names that are needed now.

        In the student's own kernel a helper at the bottom of the notebook worked, since cells ran in any order.
        """
        for name in sorted(needed - _BUILTINS):
            if name in seen:
                continue
            seen.add(name)
            if name in self.bound:
                if (earlier := self.bound[name]) is not None and earlier.function:
                    yield from self._brought_forward(earlier.uses, k, seen)
            elif later := [s for j, s in self.own if j > k and name in s.binds and not s.is_stub]:
                chosen = [statement for statement in later if statement.function][-1:] or later[:1]
                yield from self._brought_forward(chosen[0].uses, k, seen)
                yield self._own_step(None, chosen[0], ends_cell=False)

    def _own_step(self, k: int | None, statement: Statement, *, ends_cell: bool) -> Step:
        self.bound |= dict.fromkeys(statement.binds, statement)
        request = {"kind": "own", "source": statement.text, "ends_cell": ends_cell}
        answers = sorted(statement.binds & self.original.signature.functions)
        return Step(k, request | {"changes": sorted(statement.changes), "answers": answers})
