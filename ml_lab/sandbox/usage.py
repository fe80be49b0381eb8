"""Measuring what a process uses, from outside, and cleaning up after it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from ml_lab.sandbox.limits import DISK_ENTRIES


def group_members(leader: int) -> list[int]:
    """List a process and those that it has started. Where there are process groups, orphans are found too."""
    members = [leader]
    if sys.platform == "win32":
        return members + descendants(leader)
    for candidate in psutil.pids():
        with suppress(OSError):
            if candidate != leader and os.getpgid(candidate) == leader:
                members.append(candidate)
    return members


def descendants(process: int) -> list[int]:
    with suppress(psutil.Error):
        return [child.pid for child in psutil.Process(process).children(recursive=True)]
    return []


def thread_count(process: int) -> int:
    with suppress(psutil.Error):
        return int(psutil.Process(process).num_threads())
    return 0


def resident_bytes(process: int) -> int:
    with suppress(psutil.Error):
        return int(psutil.Process(process).memory_info().rss)
    return 0


def seconds_queued(process: int) -> float:
    """Return how long the process has waited for a processor, or 0 if the system does not report that."""
    with suppress(OSError, ValueError, IndexError):
        return int(Path(f"/proc/{process}/schedstat").read_bytes().split()[1]) / 1e9
    return 0.0


def disk_bytes(folder: Path, processes: Iterable[int] = ()) -> float:
    """Return the size of a folder, plus that of the deleted files that the processes still hold open.

    The size is infinite if the folder cannot be read, or has more than `DISK_ENTRIES` entries.
    """
    total = 0
    count = 0
    folders = [str(folder)]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    count += 1
                    if count > DISK_ENTRIES:
                        return float("inf")
                    total += entry.stat(follow_symlinks=False).st_size
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            return float("inf")
    deleted = {}
    for process in processes:
        with suppress(OSError):
            for link in Path(f"/proc/{process}/fd").iterdir():
                if (status := link.stat()).st_nlink == 0:
                    deleted[status.st_ino] = status.st_size
    return total + sum(deleted.values())


def remove_folder(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists() and sys.platform != "win32":  # it is nested too deeply, or lacks permissions
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, str(folder)], capture_output=True, check=False)
