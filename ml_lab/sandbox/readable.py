"""The files that a student's process may read: Python and its libraries, less everything private."""

import os
import site
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from ml_lab._support.package import PACKAGE

_SYSTEM = (
    *("/usr/lib", "/usr/lib64", "/usr/bin", "/usr/share", "/usr/local/lib", "/lib", "/lib64", "/bin"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/fonts", "/etc/mime.types", "/etc/alternatives"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"),
    *("/dev/urandom", "/dev/random", "/dev/zero"),
)


@lru_cache(maxsize=8)
def readable_paths(private: tuple[str, ...], allowed: tuple[str, ...]) -> dict[str, list[str]]:
    """Return the paths to `read`, with all that is below them, and the folders that may only be `listed`.

    Landlock can only allow. So a folder with something private inside is replaced by its other children.
    """
    secrets = {Path(path).resolve() for path in private}
    prefixes = {Path(path).resolve() for path in (sys.prefix, sys.base_prefix)}
    installed = [prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "share", "pyvenv.cfg")]
    installed += [Path(folder).resolve() for folder in (*site.getsitepackages(), site.getusersitepackages())]
    # Python's own entry, the script's folder or the working directory, is no library.
    imported = [Path(folder).resolve() for folder in sys.path[0 if sys.flags.safe_path else 1 :] if folder]
    copies = {(folder / "ml_lab").resolve() for folder in imported + installed} | {PACKAGE}
    copies = {copy for copy in copies if os.access(copy, os.X_OK) and copy.is_dir()}
    secrets |= {copy.parent for copy in copies if (copy.parent / "solutions").is_dir()}  # a checkout

    # A virtual environment may lie inside the course folder. Nothing else in there counts as a library.
    libraries = [
        folder
        for folder in imported
        if any(map(folder.is_relative_to, installed)) or not any(map(folder.is_relative_to, secrets))
    ]
    read = set(_without([*map(Path, _SYSTEM), *installed, *libraries], secrets | copies, set()))
    read |= {PACKAGE / name for name in allowed if (PACKAGE / name).is_dir()}
    # Imports list a library's folder, which shows the names of ml_lab's files at most.
    listed = [
        folder
        for folder in libraries
        if os.access(folder, os.X_OK) and not any(s.is_relative_to(folder) for s in secrets)
    ]
    return {"read": sorted(map(str, read)), "listed": sorted(map(str, [*listed, PACKAGE]))}


def _without(paths: Iterable[Path], secrets: set[Path], seen: set[Path]) -> Iterator[Path]:
    for given in paths:
        path = Path(os.path.realpath(given))
        if path in seen or path in secrets or not os.access(path, os.R_OK):
            continue
        seen.add(path)
        if any(secret.is_relative_to(path) for secret in secrets):
            yield from _without(path.iterdir(), secrets, seen)
        else:
            yield path
