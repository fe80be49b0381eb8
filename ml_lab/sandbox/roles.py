"""What the student's process and the checker do with each request from the grader."""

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

from ml_lab.sandbox.remote import Broken, Peer
from ml_lab.sandbox.shell import OUTPUTS, Shell, the_shell

_Request = dict[str, Any]


def work(control: Connection, channel: Connection, restrict: Callable[[_Request], bool]) -> None:
    """Take the settings, give up what `restrict` takes away, and answer requests until the grader hangs up."""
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
    shell = the_shell()
    confined = restrict(settings)
    shell.prepare(confined=confined, figures=settings["figures"])
    if settings["role"] == "student":
        sys.meta_path.insert(0, _ImportGate(settings["allowed"]))
    handle = _Student(shell, channel) if settings["role"] == "student" else _Checker(shell, channel)

    own_id, reply = os.getpid(), {"confined": confined}
    with suppress(EOFError, OSError, Broken):
        while os.getpid() == own_id:  # a copy made by os.fork() in a cell must not answer too
            control.send_bytes(json.dumps(reply).encode())
            reply = handle(json.loads(control.recv_bytes()))


class _ImportGate:
    """Refuses the rest of ml_lab in words that a student understands. Confinement is what enforces it."""

    def __init__(self, allowed: Sequence[str]) -> None:
        self.allowed = allowed

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        package, _dot, rest = name.partition(".")
        if package == "ml_lab" and rest and (part := rest.partition(".")[0]) not in self.allowed:
            raise ImportError(f"answers may not import ml_lab.{part}")
        return None


class _Student:
    """Runs cells in one namespace, and keeps a scratch cell from spoiling what the tests rely on."""

    def __init__(self, shell: Shell, channel: Connection) -> None:
        self.shell, self.names = shell, shell.user_ns
        self.peer = Peer(channel, OUTPUTS.take_text)
        self.given: dict[str, Any] = {}  # names as the instructor's cells left them
        self.functions: dict[str, Any] = {}  # the last function that each answer's name held
        self.folder = os.getcwd()  # noqa: PTH109

    def __call__(self, request: _Request) -> Any:
        if request["kind"] == "own":
            return self._run_own(request)
        os.chdir(self.folder)
        with self._restored(request["uses"]):
            if request["kind"] == "serve":
                self.peer.send(
                    {"answers": {name: self.names[name] for name in request["wanted"] if name in self.names}}
                )
                self.peer.wait()
                OUTPUTS.take()
                return {}
            result = self.shell.run(request["source"], ends_cell=True)
            self.given |= {name: self.names[name] for name in request["protects"] if name in self.names}
        self.folder = os.getcwd()  # noqa: PTH109
        return result

    def _run_own(self, request: _Request) -> Any:
        for name in request["changes"]:  # it may change these in place, as X -= 1 does
            if name in self.given and self.given[name] is self.names.get(name):
                with suppress(Exception):
                    self.given[name] = copy.deepcopy(self.given[name])
        result = self.shell.run(request["source"], ends_cell=request["ends_cell"])
        self.functions |= {name: self.names[name] for name in request["answers"] if callable(self.names.get(name))}
        return result

    @contextmanager
    def _restored(self, uses: Sequence[str]) -> Iterator[None]:
        """While an instructor's cell runs, give back the names that the student has reused for something else."""
        names = self.names
        swaps = {
            name: self.functions[name] for name in uses if name in self.functions and not callable(names.get(name))
        }
        for name, value in self.given.items():
            lost_module = isinstance(value, ModuleType) and not isinstance(names.get(name), ModuleType)
            if lost_module or name in uses:
                swaps[name] = value
        theirs = {name: names[name] for name in swaps if name in names}
        names.update(swaps)
        yield
        names.update({name: value for name, value in theirs.items() if names.get(name) is swaps[name]})


class _Checker:
    """Runs the instructor's cells, with stand-ins for the student's answers."""

    def __init__(self, shell: Shell, channel: Connection) -> None:
        self.shell, self.peer = shell, Peer(channel)

    def __call__(self, request: _Request) -> Any:
        result, names = {}, self.shell.user_ns
        with suppress(Broken):
            answers = self.peer.wait().get("answers")
            if not isinstance(answers, dict):
                raise self.peer.break_off()
            for name in request["wanted"]:
                names.pop(name, None)
            names.update({name: answers[name] for name in request["wanted"] if name in answers})
            result = self.shell.run(request["source"], ends_cell=True)
            self.peer.send({"done": True})
        return result | {"broken": self.peer.broken}
