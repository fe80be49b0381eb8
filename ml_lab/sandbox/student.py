"""Running cells in the student's namespace, so that their scratch work does not change what the tests rely on."""

import copy
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any, Protocol

Request = dict[str, Any]


class Interpreter(Protocol):
    """A `Kernel` or a `Shell`."""

    user_ns: dict[str, Any]

    def run(self, source: str, *, ends_cell: bool, own_lines: list[int] | None = None) -> dict[str, Any]:
        """Run code. If it is the student's, `own_lines` has the numbers of the lines that were not handed out."""


class Student:
    """Answers requests of the kinds "own" and "given". It restores only what the requests ask it to protect."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.names = interpreter.user_ns
        self.given: dict[str, Any] = {}  # the values that the instructor's cells gave to their names
        self.functions: dict[str, Any] = {}  # the last function that each answer's name held
        self.folder = os.getcwd()  # noqa: PTH109

    def __call__(self, request: Request) -> Any:
        return self._run_own(request) if request["kind"] == "own" else self._run_given(request)

    def _run_own(self, request: Request) -> Any:
        # The code may change these values in place, as X -= 1 does. So keep a copy of each given one.
        for name in request["changes"]:
            if name in self.given and self.given[name] is self.names.get(name):
                with suppress(Exception):
                    self.given[name] = copy.deepcopy(self.given[name])
        result = self.interpreter.run(request["source"], ends_cell=request["ends_cell"], own_lines=request["own_lines"])
        self.functions |= {name: self.names[name] for name in request["answers"] if callable(self.names.get(name))}
        return result

    def _run_given(self, request: Request) -> Any:
        if request["restores_folder"]:
            os.chdir(self.folder)
        with self.given_names_restored(request["uses"]):
            result = self.interpreter.run(request["source"], ends_cell=True)
            self.given |= {name: self.names[name] for name in request["protects"] if name in self.names}
        if request["restores_folder"]:
            self.folder = os.getcwd()  # noqa: PTH109
        return result

    @contextmanager
    def given_names_restored(self, uses: Sequence[str]) -> Iterator[None]:
        """While an instructor's cell runs, restore the names that the student has reused for something else.

        These are the given names that the cell `uses`, the answers that it uses and that are no longer functions, and
        any imported module that was overwritten. Afterwards the student's values return, unless the cell has assigned
        to those names itself.
        """
        names = self.names
        restored = {
            name: self.functions[name] for name in uses if name in self.functions and not callable(names.get(name))
        }
        for name, value in self.given.items():
            is_overwritten_module = isinstance(value, ModuleType) and not isinstance(names.get(name), ModuleType)
            if is_overwritten_module or name in uses:
                restored[name] = value
        student_values = {name: names[name] for name in restored if name in names}
        names.update(restored)
        yield
        names.update({name: value for name, value in student_values.items() if names.get(name) is restored[name]})
