"""The fork server, for Linux. It imports the libraries once, and forks a process for each notebook.

It never sees a submission or a test, so a forked process finds none in its memory. It ends every process that
it has started, and all of theirs, when the grader asks or goes away.
"""

import ctypes
import errno
import fcntl
import gc
import os
import select
import signal
import socket
import struct
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from ml_lab.sandbox import confine
from ml_lab.sandbox.limits import TASKS
from ml_lab.sandbox.start import set_limits, warm_up
from ml_lab.sandbox.usage import group_members, remove_folder, thread_count

_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_RECEIVE_REQUEST, _SEND_RESPONSE = 0xC0502100, 0xC0182101  # seccomp's ioctls
_prctl = ctypes.CDLL(None).prctl


def main() -> None:
    grader, folder, modules = socket.socket(fileno=int(sys.argv[1])), sys.argv[2], sys.argv[3:]
    del sys.argv[1:]
    server = _Server(grader)
    try:
        warm_up(modules)
        confine.why_unconfined()  # imports the bindings once, for every child
        gc.freeze()  # or each collection would copy the shared pages
        _prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        with suppress(ConnectionError):
            server.serve()
    except BaseException:
        traceback.print_exc()  # now, since the grader quotes the log's last line and exit handlers would add more
    finally:
        for group in list(server.groups):
            server.end(group)
        remove_folder(Path(folder))
    os._exit(0)


class _Server:
    def __init__(self, grader: socket.socket) -> None:
        self.grader = grader
        self.groups: set[int] = set()
        self.askers: dict[int, int] = {}  # the group that asks on each descriptor
        self.inbox, self.outbox = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.events = select.poll()

    def serve(self) -> None:
        for source in (self.grader, self.inbox):
            self.events.register(source, select.POLLIN)
        while True:
            descriptor, event = self.events.poll()[0]
            if descriptor == self.grader.fileno():
                message, ends, *_ = socket.recv_fds(self.grader, 100, 2)
                if not message:
                    return
                if ends:
                    self.grader.send(b"%d" % self.fork(ends))
                else:
                    self.end(int(message))
                    self.grader.send(b"0")
            elif descriptor == self.inbox.fileno():
                message, (asker,), *_ = socket.recv_fds(self.inbox, 100, 1)
                self.askers[asker] = int(message)
                self.events.register(asker, select.POLLIN)
            elif event & select.POLLIN:
                self.decide(descriptor)
                self.events.unregister(descriptor)  # to the back of the queue, so that it cannot starve the others
                self.events.register(descriptor, select.POLLIN)
            else:
                self.events.unregister(descriptor)
                del self.askers[descriptor]
                os.close(descriptor)

    def fork(self, ends: list[int]) -> int:
        if (child := os.fork()) == 0:
            self.become_child(ends)
        with suppress(OSError):  # the child does the same, and either may come first
            os.setpgid(child, child)
        self.groups.add(child)
        for end in ends:
            os.close(end)
        return child

    def end(self, group: int) -> None:
        if group in self.groups:
            self.groups.remove(group)
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
            with suppress(ChildProcessError):
                while True:
                    os.waitpid(-group, 0)

    def decide(self, asker: int) -> None:
        """Let a confined process start a process or a thread, unless it has its fill."""
        with suppress(OSError):  # it may have died meanwhile
            request = bytearray(80)
            fcntl.ioctl(asker, _RECEIVE_REQUEST, request)
            has_room = sum(map(thread_count, group_members(self.askers[asker]))) < TASKS
            answer = struct.pack("qiI", 0, 0, 1) if has_room else struct.pack("qiI", 0, -errno.EAGAIN, 0)
            fcntl.ioctl(asker, _SEND_RESPONSE, bytes(request[:8]) + answer)

    def become_child(self, ends: list[int]) -> NoReturn:
        from ml_lab.sandbox.roles import work

        try:
            os.setpgid(0, 0)
            _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self.grader.close()
            self.inbox.close()
            for asker in self.askers:
                os.close(asker)
            control: Connection = Connection(ends[0])
            channel: Connection = Connection(ends[1])
            for end in ends:
                os.set_inheritable(end, False)
            os.register_at_fork(after_in_child=control.close)
            os.register_at_fork(after_in_child=channel.close)
            work(control, channel, self.restrict)
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(0)

    def restrict(self, settings: dict[str, Any]) -> bool:
        set_limits(settings)
        with suppress(OSError):  # if the machine runs out of memory, this process goes first
            Path("/proc/self/oom_score_adj").write_text("1000")
        nowhere = os.open(os.devnull, os.O_WRONLY)
        if confined := "readable" in settings and not confine.why_unconfined():
            asker = confine.confine(folder=settings["folder"], **settings["readable"])
            socket.send_fds(self.outbox, [str(os.getpid()).encode()], [asker])
            os.close(asker)
        self.outbox.close()
        os.dup2(nowhere, 2)  # until now the server's log, in case confinement failed
        return confined
