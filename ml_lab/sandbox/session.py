"""The grader's side of one student's process and its checker. It does not trust either to reply or to stop."""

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
from ml_lab.sandbox.scratch import read_folder, write_folder
from ml_lab.sandbox.start import KERNEL

_WATCHDOG_SECONDS = 0.2  # between two checks of the limits
_CRASHED = "It ended or crashed Python."


class SessionAborted(Exception):
    """A process has crashed, exceeded a limit or sent an unreadable reply. The message tells the student which."""


@dataclass(frozen=True)
class SessionConfig:
    """Everything that a session needs to know, apart from the code to run."""

    limits: Limits
    files: Mapping[str, bytes]  # what the working folder holds at the start
    allowed: tuple[str, ...]  # the subpackages of ml_lab that the student may import
    preloaded: tuple[str, ...]  # other modules for the fork server to import in advance
    private: tuple[str, ...]  # folders to keep unreadable even if they lie among the libraries
    environment: tuple[tuple[str, str], ...]  # variables to set
    checker_files: Mapping[str, bytes] | None  # what the checker's folder holds, or None to run all in one kernel
    figures: bool  # whether to render figures and other rich output, which a kernel always does


class _Process:
    """A started process, with its scratch folder and the pipe that carries its requests and replies."""

    def __init__(self, launcher: Launcher, channel: Any, files: Mapping[str, bytes], cleanup: ExitStack) -> None:
        self.launcher = launcher
        self.control, child_end = multiprocessing.Pipe()
        cleanup.callback(self.control.close)
        with child_end, channel:
            self.id = launcher.start(child_end, channel)
        self.folder = Path(tempfile.mkdtemp(dir=launcher.folder))
        self.work = self.folder / "work"
        self.home = self.folder / "home"
        cleanup.callback(usage.remove_folder, self.folder)
        cleanup.callback(launcher.end, self.id)
        self.home.mkdir()
        write_folder(self.work, files)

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
    """A context manager that starts the processes, runs requests in them within the limits, and kills them.

    A watchdog thread enforces the limits. After `SessionAborted` the session cannot be used again: start another.
    """

    def __init__(self, config: SessionConfig) -> None:
        self._config = config
        self._violation = ""  # the message for the exceeded limit, once the watchdog has killed the processes
        self._timer: tuple[float, float, float] | None = None  # during a request, the arguments of `_time_violation`
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def __enter__(self) -> "Session":
        config = self._config
        if config.checker_files is None:
            imports = [(KERNEL, *config.preloaded)]
        else:
            needless = ("matplotlib", "ml_lab.plots")  # tests draw nothing
            for_tests = [name for name in config.preloaded if not name.startswith(needless)]
            imports = [config.preloaded, (*for_tests, "ml_lab.checks")]
        launchers = [launcher_for(modules, config.environment) for modules in imports]
        # This takes a while the first time, as does starting the launchers, so it comes before waiting for them.
        private = (*config.private, *(str(launcher.folder) for launcher in launchers))
        readable = readable_paths(private, config.allowed, dict(config.environment).get("PYTHONPATH", ""))
        ends = multiprocessing.Pipe()  # of the channel between the student's process and the checker
        with ExitStack() as cleanup:
            for end in ends:
                cleanup.callback(end.close)
            self._student = _Process(launchers[0], ends[0], config.files, cleanup)
            self._processes = [self._student]
            if config.checker_files is not None:
                self._processes.append(_Process(launchers[1], ends[1], config.checker_files, cleanup))
            self.confined, self.confinement_gap = self._send_settings(readable)
            self._initial_memory = usage.resident_bytes(self._student.id)
            self._initial_disk = usage.disk_bytes(self._student.folder)
            watchdog = threading.Thread(target=self._run_watchdog, daemon=True)
            watchdog.start()
            cleanup.callback(watchdog.join)
            cleanup.callback(self._closed.set)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: Any) -> None:
        with self._cleanup:
            is_full = self._student.folder.exists() and shutil.disk_usage(self._student.folder).free < MB
        # With a dead server or a full disk, a failed step may not be the student's fault, so no score may be given.
        if not all(process.launcher.is_alive() for process in self._processes):
            raise LaunchError("the fork server has stopped")
        if is_full and shutil.disk_usage(self._student.launcher.folder).free < DISK_BYTES:
            raise OSError(errno.ENOSPC, "No space left on device", tempfile.gettempdir())

    def run(self, request: Mapping[str, Any], seconds: float, *, in_checker: bool = False) -> dict[str, Any]:
        """Run a request within a time limit. Return the reply of the student's process, or that of the checker."""
        with self._lock:
            self._timer = (time.monotonic(), self._seconds_queued(), seconds)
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
        except SessionAborted as error:
            raise SessionAborted(self._violation or str(error)) from None
        finally:
            with self._lock:
                self._timer = None
        if violation := self._violation or self._disk_violation([]):
            raise SessionAborted(violation)
        return reply

    def finish(self) -> dict[str, bytes]:
        """End the student's process. Return its files by their paths from the working folder, those at home too."""
        self._student.launcher.end(self._student.id)
        if self._disk_violation([]):
            return dict(self._config.files)
        at_home = read_folder(self._student.home)
        return read_folder(self._student.work) | {f"../home/{name}": content for name, content in at_home.items()}

    def _send_settings(self, readable: dict[str, list[str]]) -> tuple[bool, str]:
        """Send each process its role and its limits. Return whether the student's is confined, and any gap in that."""
        config = self._config
        common = {"memory": config.limits.memory, "cpu_seconds": config.limits.seconds * CELL_TIMES}
        students_role = "kernel" if config.checker_files is None else "student"
        roles: list[dict[str, Any]] = [
            {"role": students_role, "allowed": config.allowed, "readable": readable},
            {"role": "checker"},
        ]
        for process, role in zip(self._processes, roles, strict=False):
            folders = {"folder": str(process.folder), "work": str(process.work), "home": str(process.home)}
            process.send(common | role | folders | {"figures": config.figures})
        try:
            replies = [process.receive() for process in self._processes]
        except SessionAborted:
            raise LaunchError(f"a process did not start. {self._student.launcher.last_log_line()}") from None
        if failure := replies[0].get("failure"):
            raise LaunchError(f"the kernel did not start. {failure}")
        return bool(replies[0]["confined"]), str(replies[0]["gap"])

    def _run_watchdog(self) -> None:
        """Check the limits at intervals, and kill the processes if one is exceeded while a request is running."""
        while not self._closed.wait(_WATCHDOG_SECONDS):
            violation = self._resource_violation()
            with self._lock:
                if self._timer is None:
                    continue
                violation = violation or self._time_violation(*self._timer)
                if violation:
                    self._violation = violation
                    for process in self._processes:
                        process.launcher.end(process.id)
                    return

    def _time_violation(self, start: float, queued_at_start: float, seconds: float) -> str:
        """Return a message if the request has taken too long, or else an empty string.

        A busy machine must cost no marks, so time spent waiting for a processor is not counted, up to ten times the
        limit in all.
        """
        elapsed = time.monotonic() - start
        queued = self._seconds_queued() - queued_at_start
        if elapsed - queued > seconds or elapsed > 10 * seconds:
            return f"It ran for more than {seconds:g} s and was stopped. Is there a loop that never ends?"
        return ""

    def _resource_violation(self) -> str:
        """Return a message if the student's code uses too much memory or disk, or too many processes."""
        members = usage.group_members(self._student.id)
        memory = self._config.limits.memory
        if sum(max(usage.resident_bytes(member) - self._initial_memory, 0) for member in members) > memory:
            return f"It needed more than {memory // MB} MB of memory and was stopped."
        if sum(map(usage.thread_count, members)) > 2 * TASKS:
            return f"It started more than {TASKS} processes or threads and was stopped."
        return self._disk_violation(members)

    def _disk_violation(self, members: list[int]) -> str:
        """Return a message if too much was written, counting deleted files that these processes still hold open."""
        if usage.disk_bytes(self._student.folder, members) - self._initial_disk >= DISK_BYTES:
            return f"It wrote more than {DISK_BYTES // MB} MB, or too many files, and was stopped."
        return ""

    def _seconds_queued(self) -> float:
        return sum(usage.seconds_queued(process.id) for process in self._processes)
