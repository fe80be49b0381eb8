"""Confining a process on Linux: Landlock limits its files, and seccomp its other system calls.

Neither needs root, and neither can be undone by the process or by its children.
"""

import ctypes
import errno
import os
import stat
from contextlib import suppress
from functools import cache
from typing import Any

_LINUX_CAPABILITY_VERSION_3 = 0x20080522
_CAP_DAC_READ_SEARCH = 2
_SECCOMP_SET_MODE_FILTER = 1
_SECCOMP_FILTER_FLAG_NEW_LISTENER = 8
_BPF_INSTRUCTION_BYTES = 8
_CLONE_NEWUSER = 0x10000000  # an unprivileged process needs a new user namespace to create any other namespace
_F_SETOWN_EX = 15
_FIOSETOWN = 0x8901
_SIOCSPGRP = 0x8902

# These system calls fail with EPERM.
_REFUSED_CALLS = """
    socket connect bind io_uring_setup ptrace process_vm_readv process_vm_writev process_madvise pidfd_open pidfd_getfd
    pidfd_send_signal tkill rt_sigqueueinfo rt_tgsigqueueinfo ioprio_set
    sched_setattr migrate_pages move_pages shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop
    semctl mq_open mq_unlink keyctl add_key request_key unshare setns bpf perf_event_open userfaultfd open_by_handle_at
    memfd_create memfd_secret fallocate inotify_init inotify_init1
    fanotify_init syslog
"""
# These fail with ENOSYS, as on an old kernel, because seccomp cannot inspect their arguments. The C library and
# Python then fall back on older calls, whose arguments it can inspect.
_UNSUPPORTED_CALLS = "clone3 openat2"
# These do nothing, but report success. Landlock does not cover a file's owner and times, and a new process group
# would outlive the run. They must not fail, because honest code such as shutil.copy and ZeroMQ calls them in passing.
_IGNORED_CALLS = """
    utime utimes utimensat futimesat setxattr lsetxattr fsetxattr removexattr lremovexattr
    fremovexattr setsid setpgid sched_setscheduler sched_setparam setpriority chown fchown lchown fchownat
"""
# fchmodat2, setxattrat, removexattrat and file_setattr also fail with ENOSYS. They are given by number, because an
# older libseccomp does not know their names. Calls this recent have the same number on every architecture.
_UNSUPPORTED_CALL_NUMBERS = (452, 463, 466, 469)


@cache
def libc() -> Any:
    """Return the C library. Windows cannot load it this way, so it is not done on import."""
    return ctypes.CDLL(None, use_errno=True)


@cache
def why_unconfined() -> str:
    """Say why this machine cannot confine a process, or return an empty string."""
    if not _landlock_version():
        return "this system has no Landlock"
    try:
        import pyseccomp

        if pyseccomp.get_api() < 5:
            return "this system's seccomp is too old"
    except Exception:
        return "libseccomp is not installed"
    return ""


def confine(*, folder: str, read: list[str], listed: list[str]) -> int | None:
    """Confine this process and all its future children, as far as the system can. Return a descriptor, or None.

    The process may write in `folder`, read everything under the paths in `read`, and list the folders in `listed`.
    Each attempt to start a process or a thread waits until the holder of the descriptor allows or refuses it. Linux
    allows only one such holder, and under WSL2 the system is that one already.
    """
    if _landlock_version():
        _drop_capabilities()
        _restrict_files(folder, read, listed)
    if why_unconfined():
        return None
    try:
        return _load_filter(_system_call_rules(notify=True), _SECCOMP_FILTER_FLAG_NEW_LISTENER)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
    _load_filter(_system_call_rules(notify=False), 0)
    return None


@cache
def _landlock_version() -> int:
    """Return 0 if there is no Landlock."""
    try:
        import py_landlock

        return int(py_landlock.get_abi_version())
    except Exception:
        return 0


def _drop_capabilities() -> None:
    """Drop root's capabilities, except that of reading any file: Python may be installed in somebody's home."""
    header = (ctypes.c_uint32 * 2)(_LINUX_CAPABILITY_VERSION_3, 0)  # 0 means this process
    sets = (ctypes.c_uint32 * 6)()  # effective, permitted and inheritable: their low 32 bits, then their high ones
    libc().capget(header, sets)
    kept = sets[0] & (1 << _CAP_DAC_READ_SEARCH)
    if libc().capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "capabilities could not be dropped")


def _restrict_files(folder: str, read: list[str], listed: list[str]) -> None:
    """Apply the Landlock rules.

    This uses py_landlock's low-level functions, because its high-level interface takes a tenth of a second to resolve
    our 500 paths again.
    """
    import py_landlock as landlock
    from py_landlock import AccessFs, abi, prctl

    version = landlock.get_abi_version()
    handled = landlock.RulesetAttr()  # whatever a ruleset handles is denied, unless one of its rules allows it
    everything = abi.get_supported_fs(version)
    handled.handled_access_fs = everything
    handled.handled_access_net = abi.get_supported_net(version)
    handled.scoped = abi.get_supported_scope(version)
    rules = landlock.create_ruleset(handled)

    reading = AccessFs.READ_FILE | AccessFs.EXECUTE
    writing = AccessFs.WRITE_FILE | AccessFs.TRUNCATE
    special_files = AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.MAKE_SOCK
    for paths, for_a_file, for_a_folder in [
        ([*read, "/proc/self"], reading, reading | AccessFs.READ_DIR),
        (listed, reading, AccessFs.READ_DIR),
        ([os.devnull], reading | writing, reading),
        ([folder], reading, everything & ~special_files),
    ]:
        file_rights = int(for_a_file & everything)
        folder_rights = int(for_a_folder)
        for path in paths:
            with suppress(FileNotFoundError, PermissionError):
                rule = landlock.PathBeneathAttr()
                rule.parent_fd = os.open(path, os.O_PATH)
                is_folder = stat.S_ISDIR(os.fstat(rule.parent_fd).st_mode)
                rule.allowed_access = folder_rights if is_folder else file_rights
                landlock.add_rule(rules, rule)
                os.close(rule.parent_fd)
    prctl.set_no_new_privs()  # both Landlock and seccomp require this of an unprivileged process
    landlock.restrict_self(rules, None)
    os.close(rules)


def _system_call_rules(*, notify: bool) -> Any:
    """Return the rules for seccomp. With `notify`, starting a process or a thread needs the fork server's consent."""
    import fcntl
    import socket

    import pyseccomp as seccomp
    from pyseccomp import MASKED_EQ, NE, Arg

    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    refuse = seccomp.ERRNO(errno.EPERM)

    def add(action: int, names: str, *conditions: Any) -> None:
        for name in names.split():
            number = seccomp.resolve_syscall(seccomp.Arch.NATIVE, name)
            if number >= 0:  # some calls do not exist on every architecture
                rules.add_rule(action, number, *conditions)

    add(refuse, _REFUSED_CALLS)
    add(seccomp.ERRNO(errno.ENOSYS), _UNSUPPORTED_CALLS)
    add(seccomp.ERRNO(0), _IGNORED_CALLS)
    for number in _UNSUPPORTED_CALL_NUMBERS:
        rules.add_rule(seccomp.ERRNO(errno.ENOSYS), number)
    add(refuse, "prlimit64 sched_setaffinity", Arg(0, NE, 0))  # on any process but itself
    # A pair of datagram sockets could send to any named socket. Pairs of stream sockets stay, for asyncio.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        add(refuse, "socketpair", Arg(1, MASKED_EQ, 0xF, kind))
    add(refuse, "clone", Arg(0, MASKED_EQ, _CLONE_NEWUSER, _CLONE_NEWUSER))
    # RLIMIT_NPROC does not apply to root, and is shared by all of a user's programs. So the fork server is notified
    # of each new process or thread, and counts them itself.
    if notify:
        add(seccomp.NOTIFY, "clone", Arg(0, MASKED_EQ, _CLONE_NEWUSER, 0))
        add(seccomp.NOTIFY, "fork vfork")
    # Landlock does not cover a file's mode either. The fork server changes it, if the file is the process's own.
    add(seccomp.NOTIFY if notify else seccomp.ERRNO(0), "chmod fchmod fchmodat")

    version = _landlock_version()
    if version < 3:  # such a Landlock lets O_TRUNC empty a file that is opened only for reading
        add(refuse, "truncate")
        for name, position in [("open", 1), ("openat", 2)]:
            for mode in (os.O_RDONLY, os.O_ACCMODE):
                add(refuse, name, Arg(position, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC))
    if version < 6:  # such a Landlock lets signals reach processes outside the sandbox
        add(refuse, "kill tgkill", Arg(0, NE, os.getpid()))
        # These commands choose the process to which a file descriptor sends SIGIO.
        for command in (fcntl.F_SETOWN, _F_SETOWN_EX):
            add(refuse, "fcntl", Arg(1, MASKED_EQ, 0xFFFFFFFF, command))
        for command in (_FIOSETOWN, _SIOCSPGRP):
            add(refuse, "ioctl", Arg(1, MASKED_EQ, 0xFFFFFFFF, command))
    return rules


class _FilterProgram(ctypes.Structure):
    """The kernel's `struct sock_fprog`: a compiled BPF program."""

    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def _load_filter(rules: Any, flags: int) -> int:
    """Install a seccomp filter. If the flags ask for a listener, return the descriptor on which notifications arrive.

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
    descriptor = libc().syscall(
        ctypes.c_long(seccomp.resolve_syscall(seccomp.Arch.NATIVE, "seccomp")),
        ctypes.c_ulong(_SECCOMP_SET_MODE_FILTER),
        ctypes.c_ulong(flags),
        ctypes.byref(program),
    )
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "the seccomp filter could not be loaded")
    return int(descriptor)
