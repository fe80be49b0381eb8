"""What the student's process and the checker do with each request from the grader.

`submission/execute/plan.py` makes the requests, and describes their fields. A request's "kind" is one of these:

- "own": run one of the student's statements.
- "given": run one of the instructor's cells.
- "serve": send the student's answers to the checker, and serve its calls until it has finished its cell.
"""

import copy
import json
import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any

import numpy as np

from ml_lab.sandbox.remote import ChannelBroken, Peer
from ml_lab.sandbox.shell import OUTPUTS, Shell, get_shell

_Request = dict[str, Any]


def serve_requests(control: Connection, channel: Connection, restrict: Callable[[_Request], bool]) -> None:
    """Read the settings, restrict this process, and answer requests until the grader closes the connection.

    `restrict` applies the limits in the settings, and returns whether the process is then confined.
    """
    settings = json.loads(control.recv_bytes())
    folder = settings["folder"]
    os.chdir(folder)
    sys.path.insert(0, folder)
    os.environ.update(HOME=folder, TMPDIR=folder, NBGRADER_EXECUTION="autograde")
    tempfile.tempdir = folder
    sys.dont_write_bytecode = True
    # A fixed seed gives an answer that uses the global generators the same mark on every run.
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    shell = get_shell()
    confined = restrict(settings)
    shell.prepare(confined=confined, figures=settings["figures"])
    if settings["role"] == "student":
        sys.meta_path.insert(0, _ImportGate(settings["allowed"]))
    handle = _Student(shell, channel) if settings["role"] == "student" else _Checker(shell, channel)

    own_id = os.getpid()
    reply = {"confined": confined}
    with suppress(EOFError, OSError, ChannelBroken):
        while os.getpid() == own_id:  # if a cell calls os.fork(), the child must not reply too
            control.send_bytes(json.dumps(reply).encode())
            reply = handle(json.loads(control.recv_bytes()))


class _ImportGate:
    """An import hook that refuses the subpackages of ml_lab that are not allowed.

    It is there to give the student a clear message. What enforces the rule is that the files cannot be read.
    """

    def __init__(self, allowed: Sequence[str]) -> None:
        self.allowed = allowed

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        package, _dot, rest = name.partition(".")
        subpackage = rest.partition(".")[0]
        if package == "ml_lab" and rest and subpackage not in self.allowed:
            raise ImportError(f"answers may not import ml_lab.{subpackage}")
        return None


class _Student:
    """Runs cells in one namespace, and keeps the student's scratch work from changing what the tests rely on."""

    def __init__(self, shell: Shell, channel: Connection) -> None:
        self.shell = shell
        self.names = shell.user_ns
        self.peer = Peer(channel, OUTPUTS.take_text)
        self.given: dict[str, Any] = {}  # the values that the instructor's cells gave to their names
        self.functions: dict[str, Any] = {}  # the last function that each answer's name held
        self.folder = os.getcwd()  # noqa: PTH109

    def __call__(self, request: _Request) -> Any:
        if request["kind"] == "own":
            return self._run_student_statement(request)
        os.chdir(self.folder)
        with self._given_names_restored(request["uses"]):
            if request["kind"] == "serve":
                answers = {name: self.names[name] for name in request["wanted"] if name in self.names}
                self.peer.send({"answers": answers})
                self.peer.wait()
                OUTPUTS.take()
                return {}
            result = self.shell.run(request["source"], ends_cell=True)
            self.given |= {name: self.names[name] for name in request["protects"] if name in self.names}
        self.folder = os.getcwd()  # noqa: PTH109
        return result

    def _run_student_statement(self, request: _Request) -> Any:
        # The statement may change these values in place, as X -= 1 does. So keep a copy of each given one.
        for name in request["changes"]:
            if name in self.given and self.given[name] is self.names.get(name):
                with suppress(Exception):
                    self.given[name] = copy.deepcopy(self.given[name])
        result = self.shell.run(request["source"], ends_cell=request["ends_cell"])
        self.functions |= {name: self.names[name] for name in request["answers"] if callable(self.names.get(name))}
        return result

    @contextmanager
    def _given_names_restored(self, uses: Sequence[str]) -> Iterator[None]:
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


class _Checker:
    """Runs the instructor's cells, with proxies for the student's answers."""

    def __init__(self, shell: Shell, channel: Connection) -> None:
        self.shell = shell
        self.peer = Peer(channel)

    def __call__(self, request: _Request) -> Any:
        result = {}
        names = self.shell.user_ns
        with suppress(ChannelBroken):
            answers = self.peer.wait().get("answers")
            if not isinstance(answers, dict):
                raise self.peer.mark_broken()
            for name in request["wanted"]:
                names.pop(name, None)
            names.update({name: answers[name] for name in request["wanted"] if name in answers})
            result = self.shell.run(request["source"], ends_cell=True)
            self.peer.send({"done": True})
        return result | {"broken": self.peer.failure}
