"""Starting and ending processes: through a warm fork server on Linux, and afresh elsewhere."""

import atexit
import multiprocessing
import os
import site
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from ml_lab._support.package import PACKAGE
from ml_lab.sandbox.start import spawned
from ml_lab.sandbox.usage import descendants, group_members, remove_folder

CAN_FORK = sys.platform == "linux"  # macOS's own libraries do not survive a fork

_PASSED_ON = ("LD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT", "WINDIR")
# The server must import this very copy of ml_lab, even if only the working directory led to it.
_BOOT = """import sys
sys.path.insert(0, sys.argv.pop(1))
import ml_lab
del sys.path[0]
from ml_lab.sandbox.server import main
main()"""


class LaunchError(RuntimeError):
    """A process could not be started. That is no student's fault."""


class _Spawner:
    """Starts each process as a new interpreter."""

    def __init__(self, modules: tuple[str, ...]) -> None:
        self.modules = modules
        self.folder = Path(tempfile.mkdtemp(prefix="ml-lab-")).resolve()
        self.closed = False
        self._lock = threading.Lock()
        self._running: dict[int, Any] = {}

    def start(self, control: Connection, channel: Connection) -> int:
        arguments = (control, channel, _environment(self.folder), self.modules)
        process = multiprocessing.get_context("spawn").Process(target=spawned, args=arguments)
        with self._lock:
            if self.closed:
                raise LaunchError("grading was stopped")
            process.start()
            self._running[process.pid or 0] = process
        return process.pid or 0

    def end(self, process: int) -> None:
        with self._lock:
            if running := self._running.pop(process, None):
                _kill([*descendants(process), *group_members(process)])
                running.join()

    def is_alive(self) -> bool:
        return not self.closed

    def last_log_line(self) -> str:
        return ""  # its processes write to the terminal

    def close(self) -> None:
        self.closed = True
        for process in list(self._running):
            self.end(process)
        remove_folder(self.folder)


class _ForkServer:
    """The grader's handle on a fork server. Popen starts it, since a Dask worker may not have children of its own."""

    def __init__(self, modules: tuple[str, ...]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="ml-lab-")).resolve()
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._lock = threading.Lock()
        self._closed = False
        root = str(PACKAGE.parent)
        # It stays open, and so readable, after a server that fails has removed its folder.
        self._log = (self.folder / "log").open("ab+")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, root, str(theirs.fileno()), str(self.folder), *modules],
                cwd=self.folder,
                env=_environment(self.folder),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # so that it lives through Ctrl-C, to clear up
            )

    def start(self, control: Connection, channel: Connection) -> int:
        return self._ask(b"fork", [control.fileno(), channel.fileno()])

    def end(self, process: int) -> None:
        with suppress(LaunchError):
            self._ask(str(process).encode(), [])

    def is_alive(self) -> bool:
        return not self._closed and self._process.poll() is None

    def last_log_line(self) -> str:
        """Return the last line of the server's log, if it has one."""
        with suppress(ValueError, IndexError):  # closed, or empty
            self._log.seek(0)
            return self._log.read().decode(errors="replace").strip().splitlines()[-1]
        return ""

    def close(self) -> None:
        self._closed = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._process.wait()
        self._socket.close()
        self._log.close()
        remove_folder(self.folder)

    def _ask(self, message: bytes, descriptors: list[int]) -> int:
        with self._lock:
            try:
                socket.send_fds(self._socket, [message], descriptors)
                return int(self._socket.recv(100))
            except (OSError, ValueError):
                self._closed = True
                raise LaunchError(f"the fork server has stopped. {self.last_log_line()}") from None


Launcher = _Spawner | _ForkServer

_launchers: dict[tuple[bool, tuple[str, ...]], Launcher] = {}
_lock = threading.Lock()


def launcher_for(modules: tuple[str, ...]) -> Launcher:
    """Return a launcher whose processes have these modules imported. It is kept for later notebooks."""
    with _lock:
        known = _launchers.get((CAN_FORK, modules))
        if known is None or not known.is_alive():
            known = _launchers[CAN_FORK, modules] = _ForkServer(modules) if CAN_FORK else _Spawner(modules)
        return known


@atexit.register
def close_launchers() -> None:
    """End every process that is running a notebook."""
    with _lock:
        while _launchers:
            _launchers.popitem()[1].close()


def _environment(folder: Path) -> dict[str, str]:
    """Return an environment that holds none of the instructor's own variables."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    path = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join(str(Path(entry).resolve()) for entry in path),
        "PYTHONUSERBASE": site.getuserbase(),
        "HOME": str(folder),
        "USERPROFILE": str(folder),
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONBREAKPOINT": "0",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "MPLCONFIGDIR": str(cache / "ml-lab" / "matplotlib"),  # finding the fonts anew takes seconds
        **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
    }


def _kill(processes: list[int]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            psutil.Process(process).kill()
