"""What a process does before it runs any cell, whether it was forked or started as a new interpreter."""

import importlib
import io
import multiprocessing
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from ml_lab.sandbox.limits import DISK_BYTES, OPEN_FILES


def warm_up(modules: Sequence[str]) -> None:
    """Import what notebooks need, and draw a figure, so that matplotlib's slow first use is behind it."""
    from ml_lab.sandbox import roles, shell  # noqa: F401

    shell.get_shell()
    for name in modules:
        with suppress(ImportError):
            importlib.import_module(name)
    if "matplotlib.pyplot" in sys.modules:
        pyplot = sys.modules["matplotlib.pyplot"]
        figure, axes = pyplot.subplots(layout="constrained")
        axes.semilogx([1, 100], [0, 1])
        figure.savefig(io.BytesIO(), format="svg")
        pyplot.close(figure)


def set_limits(settings: dict[str, Any]) -> None:
    """Set the rlimits that this system supports. The grader's watchdog enforces the other limits."""
    if sys.platform == "win32":
        return
    import resource

    import psutil

    for limit, value in [
        (resource.RLIMIT_AS, psutil.Process().memory_info().vms + settings["memory"]),
        (resource.RLIMIT_CPU, int(settings["cpu_seconds"]) + 1),
        (resource.RLIMIT_FSIZE, DISK_BYTES),
        (resource.RLIMIT_NOFILE, OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ]:
        with suppress(ValueError, OSError):  # already lower, or not supported on macOS
            resource.setrlimit(limit, (value, value))


def run_spawned(control: Connection, channel: Connection, environment: dict[str, str], modules: Sequence[str]) -> None:
    """Serve requests, unconfined, in a new interpreter. This is a process's entry point on Windows and macOS."""
    os.environ.clear()
    os.environ.update(environment)
    if sys.platform != "win32":
        os.setsid()
    devnull = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(devnull, descriptor)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    warm_up(modules)
    from ml_lab.sandbox.roles import serve_requests

    def restrict(settings: dict[str, Any]) -> bool:
        set_limits(settings)
        return False

    serve_requests(control, channel, restrict)
    os._exit(0)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
