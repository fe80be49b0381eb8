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

from ml_lab.sandbox.roles import serve_requests

KERNEL = "ml_lab.sandbox.kernel"  # among the modules to import, this asks for a process that will run a kernel


def warm_up(modules: Sequence[str]) -> None:
    """Import what notebooks need, and draw a figure, so that matplotlib's slow first use is behind it."""
    if KERNEL in modules:
        from ml_lab.sandbox import kernel, pools  # noqa: F401

        with kernel.as_if_in_a_kernel():
            _import([*kernel.LATE_IMPORTS, *modules])
    else:
        from ml_lab.sandbox import checker, shell  # noqa: F401

        shell.get_shell().display_formatter.format(0)  # type: ignore[union-attr]  # which makes its formatters
        _import(modules)
    if "matplotlib.pyplot" in sys.modules:
        # Not through pyplot, which would tie itself to the shell that exists now.
        figure = sys.modules["matplotlib.figure"].Figure(layout="constrained")
        figure.subplots().semilogx([1, 100], [0, 1])
        for kind in ("svg", "png"):
            figure.savefig(io.BytesIO(), format=kind)


def _import(modules: Sequence[str]) -> None:
    for name in modules:
        with suppress(ImportError):
            importlib.import_module(name)


def run_spawned(control: Connection, channel: Connection, environment: dict[str, str], modules: Sequence[str]) -> None:
    """Serve requests, unconfined, in a new interpreter. This is a process's entry point on Windows and macOS."""
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment["PYTHONPATH"].split(os.pathsep))
    if sys.platform != "win32":
        os.setsid()
    devnull = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(devnull, descriptor)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    warm_up(modules)
    serve_requests(control, channel, lambda _: {"confined": False, "gap": ""})
    os._exit(0)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
