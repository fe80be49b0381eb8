"""The fork server's answers to the system calls that seccomp asks it about: starting a task, and changing a mode."""

import errno
import fcntl
import os
import struct
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ml_lab.sandbox.limits import TASKS
from ml_lab.sandbox.usage import group_members, thread_count

_SECCOMP_IOCTL_NOTIF_RECV = 0xC0502100
_SECCOMP_IOCTL_NOTIF_SEND = 0xC0182101
_SECCOMP_USER_NOTIF_FLAG_CONTINUE = 1
_NOTIFICATION = struct.Struct("QIIiIQ6Q")  # `struct seccomp_notif`: id, pid, flags, call, arch, address and arguments
_RESPONSE = struct.Struct("QqiI")  # `struct seccomp_notif_resp`: id, return value, error and flags
_AT_FDCWD = -100
_PATH_MAX = 4096


class Child(NamedTuple):
    group: int
    folder: str  # the only one in which it may write


def answer(listener: int, child: Child) -> None:
    """Answer one notification about the child or one of its descendants."""
    with suppress(OSError):  # it may have died meanwhile
        notification = bytearray(_NOTIFICATION.size)
        fcntl.ioctl(listener, _SECCOMP_IOCTL_NOTIF_RECV, notification)
        number, process, _, call, _, _, *arguments = _NOTIFICATION.unpack(notification)
        if name := _mode_calls().get(call):
            with suppress(OSError, ValueError, OverflowError):
                _change_mode(process, name, arguments, child.folder)
            response = _RESPONSE.pack(number, 0, 0, 0)
        elif sum(map(thread_count, group_members(child.group))) < TASKS:
            response = _RESPONSE.pack(number, 0, 0, _SECCOMP_USER_NOTIF_FLAG_CONTINUE)
        else:
            response = _RESPONSE.pack(number, 0, -errno.EAGAIN, 0)
        fcntl.ioctl(listener, _SECCOMP_IOCTL_NOTIF_SEND, response)


@cache
def _mode_calls() -> dict[int, str]:
    import pyseccomp as seccomp

    return {seccomp.resolve_syscall(seccomp.Arch.NATIVE, name): name for name in ("chmod", "fchmod", "fchmodat")}


def _change_mode(process: int, call: str, arguments: list[int], folder: str) -> None:
    """Change a file's mode on a process's behalf, if the file is in its folder. Landlock cannot limit these calls.

    The file is opened first and checked then, so that the process cannot swap it for another in between.
    """
    descriptor = _AT_FDCWD if call == "chmod" else struct.unpack("i", struct.pack("I", arguments.pop(0) % 2**32))[0]
    path = Path(f"/proc/{process}", "cwd" if descriptor == _AT_FDCWD else f"fd/{descriptor}")
    if call != "fchmod":
        with Path(f"/proc/{process}/mem").open("rb", buffering=0) as memory:
            path /= os.fsdecode(os.pread(memory.fileno(), _PATH_MAX, arguments.pop(0)).partition(b"\0")[0])
    file = os.open(path, os.O_PATH)
    try:
        opened = Path(f"/proc/self/fd/{file}")
        if Path(folder) in opened.readlink().parents:
            opened.chmod(arguments[0] & 0o777)
    finally:
        os.close(file)
