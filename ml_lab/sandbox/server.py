"""The fork server, for Linux. It imports the libraries once, and forks a process for each notebook.

It never sees a submission or a test, so a forked process finds none in its memory. Each child leads a process group,
which the server kills when the grader asks it to, or when the grader exits. The server also answers its children's
seccomp notifications.
"""

import gc
import json
import os
import select
import signal
import socket
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from ml_lab.sandbox import confine, notifications
from ml_lab.sandbox.roles import serve_requests
from ml_lab.sandbox.start import warm_up
from ml_lab.sandbox.usage import remove_folder

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_NO_LISTENER = (
    "Another program already supervises system calls here, as WSL2 does. The code ran confined, but the number "
    "of its processes and threads was checked only five times a second, and chmod had no effect."
)


def main() -> None:
    grader = socket.socket(fileno=int(sys.argv[1]))
    folder = sys.argv[2]
    modules = sys.argv[3:]
    del sys.argv[1:]
    server = _Server(grader)
    try:
        warm_up(modules)
        confine.why_unconfined()  # imports the bindings once, for every child
        gc.freeze()  # or each garbage collection in a child would copy the memory that it shares with the server
        confine.libc().prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # adopt orphans, so as to be able to wait for them
        with suppress(ConnectionError):
            server.serve()
    except BaseException:
        # Print it now: the grader quotes the log's last line, and on a normal exit the exit handlers would add more.
        traceback.print_exc()
    finally:
        for group in list(server.groups):
            server.kill_group(group)
        remove_folder(Path(folder))
    os._exit(0)


class _Server:
    """An event loop over the grader's socket and the children's seccomp notification descriptors."""

    def __init__(self, grader: socket.socket) -> None:
        self.grader = grader
        self.groups: set[int] = set()  # the ids of the children, each of which is also that of its process group
        self.listeners: dict[int, notifications.Child] = {}  # by the seccomp notification descriptor
        # Once it is confined, a child sends its notification descriptor to the server through this pair.
        self.from_children, self.to_server = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.events = select.poll()

    def serve(self) -> None:
        """Handle events until the grader closes its socket."""
        for source in (self.grader, self.from_children):
            self.events.register(source, select.POLLIN)
        while True:
            descriptor, event = self.events.poll()[0]
            if descriptor == self.grader.fileno():
                message, pipe_ends, *_ = socket.recv_fds(self.grader, 100, 2)
                if not message:
                    return
                if pipe_ends:  # a request for a new process, which is to use these pipes
                    self.grader.send(b"%d" % self.fork(pipe_ends))
                else:  # the id of a process to kill
                    self.kill_group(int(message))
                    self.grader.send(b"0")
            elif descriptor == self.from_children.fileno():
                message, (listener,), *_ = socket.recv_fds(self.from_children, 10_000, 1)
                self.listeners[listener] = notifications.Child(*json.loads(message))
                self.events.register(listener, select.POLLIN)
            elif event & select.POLLIN:
                notifications.answer(descriptor, self.listeners[descriptor])
                self.events.unregister(descriptor)  # to the back of the queue, so that it cannot starve the others
                self.events.register(descriptor, select.POLLIN)
            else:  # every process under this seccomp filter has exited
                self.events.unregister(descriptor)
                del self.listeners[descriptor]
                os.close(descriptor)

    def fork(self, pipe_ends: list[int]) -> int:
        """Start a child in a process group of its own, and return its id."""
        if (child := os.fork()) == 0:
            self.run_child(pipe_ends)
        with suppress(OSError):  # the child does the same, and either may come first
            os.setpgid(child, child)
        self.groups.add(child)
        for end in pipe_ends:
            os.close(end)
        return child

    def kill_group(self, group: int) -> None:
        """Kill every process of a child's group, and wait until they have all gone."""
        if group in self.groups:
            self.groups.remove(group)
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
            with suppress(ChildProcessError):
                while True:
                    os.waitpid(-group, 0)

    def run_child(self, pipe_ends: list[int]) -> NoReturn:
        """In a new child, close the server's file descriptors, and then serve the grader's requests."""
        try:
            os.setpgid(0, 0)
            confine.libc().prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)  # die if the server does
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self.grader.close()
            self.from_children.close()
            for listener in self.listeners:
                os.close(listener)
            control: Connection = Connection(pipe_ends[0])
            channel: Connection = Connection(pipe_ends[1])
            for end in pipe_ends:
                os.set_inheritable(end, False)
            os.register_at_fork(after_in_child=control.close)
            os.register_at_fork(after_in_child=channel.close)
            serve_requests(control, channel, self.restrict)
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(0)

    def restrict(self, settings: dict[str, Any]) -> dict[str, Any]:
        """In a child, confine it if it is the student's. Return whether it is "confined", and any "gap" in that."""
        with suppress(OSError):  # if the machine runs out of memory, the kernel kills this process first
            Path("/proc/self/oom_score_adj").write_text("1000")
        devnull = os.open(os.devnull, os.O_WRONLY)
        confined = "readable" in settings and not confine.why_unconfined()
        listener = (
            confine.confine(folder=settings["folder"], **settings["readable"]) if "readable" in settings else None
        )
        if listener is not None:
            socket.send_fds(self.to_server, [json.dumps([os.getpid(), settings["folder"]]).encode()], [listener])
            os.close(listener)
        self.to_server.close()
        os.dup2(devnull, 2)  # until now stderr was the server's log, so that a failure to confine would be reported
        return {"confined": confined, "gap": _NO_LISTENER if confined and listener is None else ""}
