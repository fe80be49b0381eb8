"""Giving up rights on Linux, for good and without root: Landlock for files, seccomp for the rest."""

import ctypes
import errno
import os
import stat
from contextlib import suppress
from functools import cache
from typing import Any

_LIBC = ctypes.CDLL(None, use_errno=True)
_CAP_DAC_READ_SEARCH = 2
_SECCOMP_SET_MODE_FILTER = 1
_SECCOMP_FILTER_FLAG_NEW_LISTENER = 8
_BPF_INSTRUCTION_BYTES = 8
_NEW_NAMESPACE = 0x10000000  # CLONE_NEWUSER, without which no other namespace can be had

_REFUSED = """
    socket connect bind io_uring_setup ptrace process_vm_readv process_vm_writev process_madvise pidfd_open pidfd_getfd
    pidfd_send_signal tkill rt_sigqueueinfo rt_tgsigqueueinfo setpriority ioprio_set sched_setscheduler sched_setparam
    sched_setattr migrate_pages move_pages shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop
    semctl mq_open mq_unlink keyctl add_key request_key unshare setns bpf perf_event_open userfaultfd open_by_handle_at
    memfd_create memfd_secret fallocate truncate chown fchown lchown fchownat inotify_init inotify_init1
    fanotify_init syslog
"""
# The C library and Python fall back on older calls, which the rules here can see into.
_ABSENT = "clone3 openat2"
# Landlock does not cover a file's mode and times, and a new process group would outlive the run. Honest code,
# such as shutil.copy, does these in passing, so they seem to succeed.
_IGNORED = """
    chmod fchmod fchmodat utime utimes utimensat futimesat setxattr lsetxattr fsetxattr removexattr lremovexattr
    fremovexattr setsid setpgid
"""
# fchmodat2, setxattrat, removexattrat and file_setattr, which an older libseccomp cannot name. Calls this
# new have one number on all processors.
_NEWER = (452, 463, 466, 469)


@cache
def why_unconfined() -> str:
    """Say why this machine cannot confine a process, or return an empty string."""
    try:
        import py_landlock

        py_landlock.get_abi_version()
    except Exception:
        return "this system has no Landlock"
    try:
        import pyseccomp

        if pyseccomp.get_api() < 5:
            return "this system's seccomp is too old"
    except Exception:
        return "libseccomp is not installed"
    return ""


def confine(*, folder: str, read: list[str], listed: list[str]) -> int:
    """Confine this process and all that it starts. Return the descriptor on which it asks to start one."""
    _drop_capabilities()
    _restrict_files(folder, read, listed)
    return _restrict_calls()


def _drop_capabilities() -> None:
    """Make root an ordinary user, except that it can still read a Python that lies in somebody's home."""
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    _LIBC.capget(header, sets)
    kept = sets[0] & (1 << _CAP_DAC_READ_SEARCH)
    if _LIBC.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "capabilities could not be dropped")


def _restrict_files(folder: str, read: list[str], listed: list[str]) -> None:
    """Use the binding's lower layer: its upper one takes a tenth of a second to resolve our 500 paths again."""
    import py_landlock as landlock
    from py_landlock import AccessFs, abi, prctl

    version = landlock.get_abi_version()
    handled = landlock.RulesetAttr()
    handled.handled_access_fs = everything = abi.get_supported_fs(version)
    handled.handled_access_net, handled.scoped = abi.get_supported_net(version), abi.get_supported_scope(version)
    rules = landlock.create_ruleset(handled)

    reading, writing = AccessFs.READ_FILE | AccessFs.EXECUTE, AccessFs.WRITE_FILE | AccessFs.TRUNCATE
    special = AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.MAKE_SOCK | AccessFs.MAKE_FIFO
    for paths, for_a_file, for_a_folder in [
        ([*read, "/proc/self"], reading, reading | AccessFs.READ_DIR),
        (listed, reading, AccessFs.READ_DIR),
        ([os.devnull], reading | writing, reading),
        ([folder], reading, everything & ~special),
    ]:
        rights = {False: int(for_a_file & everything), True: int(for_a_folder)}
        for path in paths:
            with suppress(FileNotFoundError, PermissionError):
                rule = landlock.PathBeneathAttr()
                rule.parent_fd = os.open(path, os.O_PATH)
                rule.allowed_access = rights[stat.S_ISDIR(os.fstat(rule.parent_fd).st_mode)]
                landlock.add_rule(rules, rule)
                os.close(rule.parent_fd)
    prctl.set_no_new_privs()
    landlock.restrict_self(rules, None)
    os.close(rules)


def _restrict_calls() -> int:
    import fcntl
    import socket

    import py_landlock
    import pyseccomp as seccomp
    from pyseccomp import MASKED_EQ, NE, Arg

    rules, refuse = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.EPERM)

    def add(action: int, names: str, *conditions: Any) -> None:
        for name in names.split():
            if (number := seccomp.resolve_syscall(seccomp.Arch.NATIVE, name)) >= 0:  # not on every processor
                rules.add_rule(action, number, *conditions)

    add(refuse, _REFUSED)
    add(seccomp.ERRNO(errno.ENOSYS), _ABSENT)
    add(seccomp.ERRNO(0), _IGNORED)
    for number in _NEWER:
        rules.add_rule(seccomp.ERRNO(errno.ENOSYS), number)
    add(refuse, "prlimit64 sched_setaffinity", Arg(0, NE, 0))  # on any process but itself
    # A pair of datagram sockets could send to any named socket. asyncio needs a pair of streams.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        add(refuse, "socketpair", Arg(1, MASKED_EQ, 0xF, kind))
    add(refuse, "clone", Arg(0, MASKED_EQ, _NEW_NAMESPACE, _NEW_NAMESPACE))
    # The limit on processes does not bind root, and is shared by a user's programs. So the server counts instead.
    add(seccomp.NOTIFY, "clone", Arg(0, MASKED_EQ, _NEW_NAMESPACE, 0))
    add(seccomp.NOTIFY, "fork vfork")

    version = py_landlock.get_abi_version()
    if version < 3:  # Landlock lets a file that is opened for reading be emptied
        for name, position in [("open", 1), ("openat", 2)]:
            for mode in (os.O_RDONLY, os.O_ACCMODE):
                add(refuse, name, Arg(position, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC))
    if version < 6:  # Landlock does not scope signals
        add(refuse, "kill tgkill", Arg(0, NE, os.getpid()))
        for command in (fcntl.F_SETOWN, 15):  # and F_SETOWN_EX
            add(refuse, "fcntl", Arg(1, MASKED_EQ, 0xFFFFFFFF, command))
        for command in (0x8901, 0x8902):  # FIOSETOWN and SIOCSPGRP
            add(refuse, "ioctl", Arg(1, MASKED_EQ, 0xFFFFFFFF, command))
    return _load_filter(rules)


class _FilterProgram(ctypes.Structure):
    """The kernel's `struct sock_fprog`: a compiled BPF program."""

    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def _load_filter(rules: Any) -> int:
    """Install a seccomp filter, and return the file descriptor on which its notifications arrive.

    pyseccomp's own `load` has no public way to get that descriptor. So pyseccomp only compiles the filter, and we
    pass it to the seccomp system call, which returns the descriptor.
    """
    import pyseccomp as seccomp

    read_end, write_end = os.pipe()  # the program has about 1 kB, and a pipe holds at least 4 kB without blocking
    with os.fdopen(read_end, "rb") as reader:
        with os.fdopen(write_end, "wb") as writer:
            rules.export_bpf(writer)
        instructions = reader.read()
    program = _FilterProgram(len(instructions) // _BPF_INSTRUCTION_BYTES, instructions)
    descriptor = _LIBC.syscall(
        ctypes.c_long(seccomp.resolve_syscall(seccomp.Arch.NATIVE, "seccomp")),
        ctypes.c_ulong(_SECCOMP_SET_MODE_FILTER),
        ctypes.c_ulong(_SECCOMP_FILTER_FLAG_NEW_LISTENER),
        ctypes.byref(program),
    )
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "the seccomp filter could not be loaded")
    return int(descriptor)
