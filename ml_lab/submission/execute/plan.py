"""Turning a repaired notebook into the requests that the sandbox runs, in `sandbox/roles.py`.

Every request has a "kind" and the "source" to run. One of kind "own" runs one of the student's statements, and has:

- "ends_cell": whether it is the last of its cell, so that its value and any figures are displayed.
- "changes": the names whose values it may change in place.
- "answers": the names that it binds, among those of the functions that the assignment asks for.

One of kind "given" runs one of the instructor's cells, and has:

- "uses": the global names that it reads.
- "protects": the names that it binds, whose values later given cells still get if the student reuses the names.
- "wanted", only in the checker: the names whose values must be fetched from the student's process.
"""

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
# A visible test that the student copied into a cell of their own is skipped. Their process may not import the checks,
# so it would fail, and be reported as an attempt to use the reference solution.
_COPIED_TEST = re.compile(r"from ml_lab\.checks import (exercises|problems)(, problems)?\Z|exercises\.\w+\.check\(")


@dataclass(frozen=True, eq=False)
class Step:
    """One of the student's statements, or one of the instructor's cells."""

    part: int | None  # the index of the part that gets its output, or None if the output is discarded
    request: dict[str, Any]
    in_checker: bool = False  # it runs in the checker's process, not in the student's


def plan(parts: list[Part], original: Original, *, to_last_test: bool) -> list[Step]:
    """List the steps in order. A student's cell runs statement by statement, so a failure does not stop the rest."""
    last_test = max((k for k, part in enumerate(parts) if part.cell.is_test), default=-1)
    own_statements = [
        (k, statement)
        for k, part in enumerate(parts)
        if part.is_own and part.cell.kind == "code"
        for statement in statements.split(part.cell.source)
    ]
    planner = _Planner(original, own_statements)
    steps: list[Step] = []
    for k, part in enumerate(parts[: last_test + 1] if to_last_test else parts):
        if part.cell.kind == "code" and part.is_own:
            steps += planner.own_cell(k, part)
        elif part.cell.kind == "code":
            steps += planner.given_cell(k, part, is_before_a_test=k < last_test)
    return steps


class _Planner:
    """Makes the steps for one cell after another, and keeps track of the names that are defined so far."""

    def __init__(self, original: Original, own_statements: list[tuple[int, Statement]]) -> None:
        self.original = original
        self.own_statements = own_statements  # all of the student's, each with the index of its part
        # For each name, the student's statement that last bound it, or None if an instructor's cell did.
        self.bound: dict[str, Statement | None] = {}
        self.known_to_checker: set[str] = set()
        self.implemented = {
            name for _, statement in own_statements if not statement.is_stub for name in statement.binds
        }

    def own_cell(self, k: int, part: Part) -> Iterator[Step]:
        """Yield the steps for one of the student's cells."""
        may_hold_copied_test = self.original.has_checker and ".check(" in part.cell.source
        # Skip a leftover stub of a function that is implemented elsewhere, or it could replace the implementation.
        kept = [
            statement
            for statement in statements.split(part.cell.source)
            if not (statement.is_stub and statement.function in self.implemented)
            and not (may_hold_copied_test and _COPIED_TEST.match(statement.text))
        ]
        for number, statement in enumerate(kept, start=1):
            if part.cell.is_answer:
                yield from self._hoist_definitions(statement.uses - statement.binds, k, set())
            yield self._own_step(k, statement, ends_cell=number == len(kept))

    def given_cell(self, k: int, part: Part, *, is_before_a_test: bool) -> Iterator[Step]:
        """Yield the steps for one of the instructor's cells.

        With no checker, it runs in the student's process. With one, a test runs only in the checker, and any other
        cell runs in the student's process and, if a test follows, in the checker too.
        """
        source = self.original.source(part.cell)
        uses = statements.uses(source)
        binds = statements.binds(source)
        if not statements.split(source):  # in a student's copy, a hidden test is only a comment
            return
        answers = self.original.answer_names
        yield from self._hoist_definitions((uses - binds) & self.original.signature.functions, k, set())
        request = {"kind": "given", "source": statements.as_python(source), "uses": sorted(uses)}
        request["protects"] = sorted(binds - answers)
        if not (self.original.has_checker and part.cell.is_test):
            self.bound |= dict.fromkeys(binds)
            yield Step(k, request)
        if self.original.has_checker and (part.cell.is_test or is_before_a_test):
            self.known_to_checker |= binds
            wanted = (uses - self.known_to_checker - _BUILTINS) | (uses & answers - binds)
            yield Step(k if part.cell.is_test else None, request | {"wanted": sorted(wanted)}, in_checker=True)

    def _hoist_definitions(self, needed: frozenset[str], k: int, seen: set[str]) -> Iterator[Step]:
        """Yield steps that define the `needed` names early, if the student defines them only after part `k`.

        Jupyter runs cells in any order, so a helper function at the bottom of the notebook worked for the student.
        The names that those definitions use are treated likewise. `seen` holds the names that are dealt with already.
        """
        for name in sorted(needed - _BUILTINS):
            if name in seen:
                continue
            seen.add(name)
            if name in self.bound:
                if (earlier := self.bound[name]) is not None and earlier.function:
                    yield from self._hoist_definitions(earlier.uses, k, seen)
            elif later := [s for j, s in self.own_statements if j > k and name in s.binds and not s.is_stub]:
                chosen = [statement for statement in later if statement.function][-1:] or later[:1]
                yield from self._hoist_definitions(chosen[0].uses, k, seen)
                yield self._own_step(None, chosen[0], ends_cell=False)

    def _own_step(self, k: int | None, statement: Statement, *, ends_cell: bool) -> Step:
        self.bound |= dict.fromkeys(statement.binds, statement)
        request = {"kind": "own", "source": statement.text, "ends_cell": ends_cell}
        answers = sorted(statement.binds & self.original.signature.functions)
        return Step(k, request | {"changes": sorted(statement.changes), "answers": answers})
