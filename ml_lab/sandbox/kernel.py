"""A real IPython kernel in the student's process, for notebooks whose tests need live objects.

The kernel runs in the main thread, as it does under Jupyter. Its client is another thread of the same process, and
they talk through ZeroMQ's in-process transport, because a confined process may open no socket.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import zmq
from ipykernel import kernelapp
from ipykernel.iostream import IOPubThread
from ipykernel.zmqshell import ZMQInteractiveShell
from traitlets.config.loader import Config

from ml_lab.sandbox import magics
from ml_lab.sandbox.kernel_outputs import CellOutputs, StderrWatch
from ml_lab.sandbox.reporting import describe, score_value

# What a kernel imports only as it starts, or for its first magic.
LATE_IMPORTS = (
    *("ipykernel.debugger", "IPython.core.debugger", "IPython.core.pylabtools", "IPython.extensions.storemagic"),
    *(f"IPython.core.magics.{name}" for name in ("execution", "osm", "pylab", "script")),
)
# Nobody reads the kernel's tracebacks, and the usual ones take a tenth of a second to format.
_SETTINGS = {"HistoryManager": {"hist_file": ":memory:"}, "InteractiveShell": {"xmode": "Minimal"}}


@contextmanager
def as_if_in_a_kernel() -> Iterator[None]:
    """Give libraries that are imported in advance a kernel's shell to find. pandas chooses its defaults by it."""
    shell: Any = ZMQInteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    with shell.builtin_trap:
        yield
    shell.cleanup()
    ZMQInteractiveShell.clear_instance()


def run_kernel(client: Callable[["Kernel"], None]) -> None:
    """Start a kernel, and call `client` in another thread. The process exits when that returns."""
    app: Any = _App.instance(config=Config(_SETTINGS), transport="ipc")
    app.initialize([])
    kernel = Kernel(app)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=app.reset_io)  # the kernel passes on what is written to descriptors 1 and 2

    def run_client() -> None:
        try:
            client(kernel)
        finally:
            os._exit(0)

    threading.Thread(target=run_client, daemon=True).start()
    app.start()


class _App(kernelapp.IPKernelApp):
    """ipykernel's application, with in-process sockets, and so with no heartbeat and no connection file."""

    def _bind_socket(self, s: Any, port: int) -> int:
        s.bind(f"inproc://kernel-{id(s)}")
        return 0

    def init_sockets(self) -> None:
        super().init_sockets()  # type: ignore[no-untyped-call]
        self.requests = self._connect(zmq.DEALER, self.shell_socket)
        self.broadcasts = self._connect(zmq.SUB, self.iopub_thread.socket)
        self.broadcasts.subscribe(b"")

    def init_iopub(self, context: Any) -> None:
        # It would also open a TCP port for the output of forked processes. ZeroMQ aborts if that is refused.
        thread_class: Any = IOPubThread
        vars(kernelapp)["IOPubThread"] = lambda socket, pipe, **options: thread_class(socket, **options)
        super().init_iopub(context)  # type: ignore[no-untyped-call]

    def _connect(self, kind: int, to: Any) -> Any:
        socket = to.context.socket(kind)
        socket.rcvhwm = 0  # no limit, or a flood of output could push out an error
        socket.connect(f"inproc://kernel-{id(to)}")
        return socket

    def init_path(self) -> None:
        """Import from the working folder before any installed package, as IPython does unless Python has -P."""
        installed = [k for k, folder in enumerate(sys.path) if folder.endswith(("site-packages", "dist-packages"))]
        sys.path.insert(min(installed, default=0), "")

    def init_heartbeat(self) -> None:
        pass

    def init_connection_file(self) -> None:
        pass

    def write_connection_file(self, **_: Any) -> None:
        pass


class Kernel:
    """The client, which runs one cell at a time as nbgrader does."""

    def __init__(self, app: Any) -> None:
        self._app = app
        self._session = app.session.clone()
        self._shell = app.shell
        self._students_lines: set[tuple[str, int]] = set()
        self._stderr = StderrWatch(self._students_lines)
        self.user_ns: dict[str, Any] = app.shell.user_ns
        magics.adapt(app.shell)

    def run(self, source: str, *, ends_cell: bool, own_lines: list[int] | None = None) -> dict[str, Any]:
        """Run code. Return its "error", its "outputs", its last "value" as a score, and any "complaint" on stderr."""
        name = self._shell.compile.get_code_name(source, source, 0)
        self._students_lines.update((name, number) for number in own_lines or ())
        self._stderr.start(is_instructors_cell=own_lines is None)
        cell = CellOutputs(shows_value=ends_cell)
        for kind, content in self._execute(source, store_history=ends_cell):
            cell.add(kind, content)
        last_value = self._shell.last_execution_result.result if len(cell.values) == 1 else None
        return {
            "error": cell.failure and self._describe(cell.failure, name),
            "value": score_value(last_value, cell.values[0]) if cell.values else None,
            "outputs": cell.outputs.take(),
            "complaint": self._stderr.finish(is_shown=cell.has_stderr),
        }

    def _execute(self, source: str, *, store_history: bool) -> Iterator[tuple[str, dict[str, Any]]]:
        """Send a request, and yield the type and the content of each message that answers it."""
        content = {"code": source, "silent": False, "store_history": store_history, "user_expressions": {}}
        content |= {"allow_stdin": False, "stop_on_error": False}
        request = self._session.send(self._app.requests, "execute_request", content)["header"]["msg_id"]
        while True:
            message = self._session.recv(self._app.broadcasts, mode=0)[1]
            if message["parent_header"].get("msg_id") != request:
                continue
            if message["msg_type"] == "status" and message["content"]["execution_state"] == "idle":
                break
            yield message["msg_type"], message["content"]
        yield "execute_reply", self._session.recv(self._app.requests, mode=0)[1]["content"]

    def _describe(self, failure: dict[str, Any], cell: str) -> dict[str, Any]:
        """Describe the error that ended the cell, or else the one that it showed, as `showtraceback` does."""
        result = self._shell.last_execution_result
        for error in (result.error_before_exec, result.error_in_exec):
            if error is not None:
                return describe(error, cell, self._students_lines)
        return describe(Exception(failure.get("evalue", "")), cell) | {"name": failure.get("ename", "Error")}
