"""One student's process with its checker, seen from the grader, which trusts neither to answer or to stop."""

import errno
import json
import multiprocessing
import shutil
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ml_lab._support.files import MB
from ml_lab.sandbox import usage
from ml_lab.sandbox.launch import Launcher, LaunchError, launcher_for
from ml_lab.sandbox.limits import CELL_TIMES, DISK_BYTES, MESSAGE_BYTES, TASKS, Limits
from ml_lab.sandbox.readable import readable_paths

_LIBRARIES = ("scipy.linalg", "scipy.optimize", "scipy.special", "scipy.stats")
_TICK = 0.2  # seconds between the watchdog's rounds
_CRASHED = "It ended or crashed Python."


class SessionAborted(Exception):
    """The processes had to be given up. The message tells the student why."""


@dataclass(frozen=True)
class SessionConfig:
    """Everything about a run but the code."""

    limits: Limits
    files: Mapping[str, bytes]  # what the working folder holds at the start
    allowed: tuple[str, ...]  # subpackages of ml_lab
    preloaded: tuple[str, ...]  # other modules that the notebook will want
    private: tuple[str, ...]  # folders to keep unreadable even if they lie among the libraries
    has_checker: bool
    figures: bool


class _Process:
    def __init__(self, launcher: Launcher, channel: Any, files: Mapping[str, bytes], cleanup: ExitStack) -> None:
        self.launcher = launcher
        self.control, theirs = multiprocessing.Pipe()
        cleanup.callback(self.control.close)
        with theirs, channel:
            self.id = launcher.start(theirs, channel)
        self.folder = Path(tempfile.mkdtemp(dir=launcher.folder))
        cleanup.callback(usage.remove_folder, self.folder)
        cleanup.callback(launcher.end, self.id)
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)

    def send(self, request: Mapping[str, Any]) -> None:
        with suppress(OSError):  # if it has died, the next receive says so
            self.control.send_bytes(json.dumps(request).encode())

    def receive(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.control.recv_bytes(MESSAGE_BYTES)))
        except (EOFError, ConnectionError):
            raise SessionAborted(_CRASHED) from None
        except (OSError, ValueError, TypeError, RecursionError):
            raise SessionAborted("Its reply could not be read, or was too large.") from None


class Session:
    """Use it in a `with`. After `SessionAborted`, start another."""

    def __init__(self, setting: SessionConfig, checker_files: Mapping[str, bytes]) -> None:
        self._setting, self._checker_files = setting, checker_files
        self._breach = ""  # why the watchdog ended the processes
        self._clock: tuple[float, float, float] | None = None  # the arguments of `_over_time`, during a request
        self._lock, self._closed = threading.Lock(), threading.Event()

    def __enter__(self) -> "Session":
        setting = self._setting
        shared = (*_LIBRARIES, *setting.preloaded)
        launchers = [launcher_for((*shared, "matplotlib.pyplot", *(f"ml_lab.{name}" for name in setting.allowed)))]
        if setting.has_checker:
            launchers.append(launcher_for((*shared, "ml_lab.checks")))
        ends = multiprocessing.Pipe()
        with ExitStack() as cleanup:
            for end in ends:
                cleanup.callback(end.close)
            self._student = _Process(launchers[0], ends[0], setting.files, cleanup)
            self._processes = [self._student]
            if setting.has_checker:
                self._processes.append(_Process(launchers[1], ends[1], self._checker_files, cleanup))
            self.confined = self._introduce()
            self._resident = usage.resident_bytes(self._student.id)
            self._disk = usage.disk_bytes(self._student.folder)
            watchdog = threading.Thread(target=self._watch, daemon=True)
            watchdog.start()
            cleanup.callback(watchdog.join)
            cleanup.callback(self._closed.set)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: Any) -> None:
        with self._cleanup:
            is_full = self._student.folder.exists() and shutil.disk_usage(self._student.folder).free < MB
        # Whatever failed in these circumstances may not have been the student's doing.
        if not all(process.launcher.is_alive() for process in self._processes):
            raise LaunchError("the fork server has stopped")
        if is_full and shutil.disk_usage(self._student.launcher.folder).free < DISK_BYTES:
            raise OSError(errno.ENOSPC, "No space left on device", tempfile.gettempdir())

    def run(self, request: Mapping[str, Any], seconds: float, *, in_checker: bool = False) -> dict[str, Any]:
        """Return the student's reply to a request or, if it is `in_checker`, the checker's."""
        with self._lock:
            self._clock = (time.monotonic(), self._queued(), seconds)
        try:
            if in_checker:
                checker = self._processes[1]
                self._student.send({"kind": "serve", "uses": request["uses"], "wanted": request["wanted"]})
                checker.send(request)
                reply = checker.receive()
                if reply["broken"]:
                    raise SessionAborted(reply["broken"])
                self._student.receive()
            else:
                self._student.send(request)
                reply = self._student.receive()
        except SessionAborted as loss:
            raise SessionAborted(self._breach or str(loss)) from None
        finally:
            with self._lock:
                self._clock = None
        if breach := self._breach or self._over_disk([]):
            raise SessionAborted(breach)
        return reply

    def _introduce(self) -> bool:
        """Give each process its role and its limits, and say whether the student's is then confined."""
        setting = self._setting
        common = {"memory": setting.limits.memory, "cpu_seconds": setting.limits.seconds * CELL_TIMES}
        private = (*setting.private, *(str(process.launcher.folder) for process in self._processes))
        roles: list[dict[str, Any]] = [
            {"role": "student", "allowed": setting.allowed, "readable": readable_paths(private, setting.allowed)},
            {"role": "checker"},
        ]
        for process, role in zip(self._processes, roles, strict=False):
            process.send(common | role | {"folder": str(process.folder), "figures": setting.figures})
        try:
            replies = [process.receive() for process in self._processes]
        except SessionAborted:
            raise LaunchError(f"a process did not start. {self._student.launcher.last_log_line()}") from None
        return bool(replies[0]["confined"])

    def _watch(self) -> None:
        while not self._closed.wait(_TICK):
            breach = self._over_limits()
            with self._lock:
                if self._clock and (breach := breach or self._over_time(*self._clock)):
                    self._breach = breach
                    for process in self._processes:
                        process.launcher.end(process.id)
                    return

    def _over_time(self, start: float, queued: float, seconds: float) -> str:
        """Judge the time. Waiting for a processor does not count, up to a point: a busy machine must cost no marks."""
        elapsed = time.monotonic() - start
        if elapsed - (self._queued() - queued) > seconds or elapsed > 10 * seconds:
            return f"It ran for more than {seconds:g} s and was stopped. Is there a loop that never ends?"
        return ""

    def _over_limits(self) -> str:
        members, memory = usage.group_members(self._student.id), self._setting.limits.memory
        if sum(max(usage.resident_bytes(member) - self._resident, 0) for member in members) > memory:
            return f"It needed more than {memory // MB} MB of memory and was stopped."
        if len(members) > 2 * TASKS:
            return f"It started more than {TASKS} processes and was stopped."
        return self._over_disk(members)

    def _over_disk(self, members: list[int]) -> str:
        if usage.disk_bytes(self._student.folder, members) - self._disk >= DISK_BYTES:
            return f"It wrote more than {DISK_BYTES // MB} MB, or too many files, and was stopped."
        return ""

    def _queued(self) -> float:
        return sum(usage.seconds_queued(process.id) for process in self._processes)
