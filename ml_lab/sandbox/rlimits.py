"""The limits that the operating system enforces. The grader's watchdog enforces the others."""

import sys
from contextlib import suppress
from typing import Any

import psutil

from ml_lab.sandbox.limits import DISK_BYTES, OPEN_FILES


def set_limits(settings: dict[str, Any]) -> None:
    """Set those that this system supports."""
    if sys.platform == "win32":
        return
    import resource

    # RLIMIT_AS would also count libraries' code, and addresses that are only reserved.
    in_use = psutil.Process().memory_info()
    for limit, value in [
        (resource.RLIMIT_DATA, getattr(in_use, "data", in_use.vms) + settings["memory"]),
        (resource.RLIMIT_CPU, int(settings["cpu_seconds"]) + 1),
        (resource.RLIMIT_FSIZE, DISK_BYTES),
        (resource.RLIMIT_NOFILE, OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ]:
        with suppress(ValueError, OSError):  # already lower, or not supported on macOS
            resource.setrlimit(limit, (value, value))
