"""The files that a student's process may read: Python and its libraries, but nothing private."""

import os
import site
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from ml_lab._support.package import PACKAGE

_SYSTEM_PATHS = (
    *("/usr/lib", "/usr/lib64", "/usr/bin", "/usr/share", "/usr/local/lib", "/lib", "/lib64", "/bin"),
    *("/usr/libexec", "/usr/include", "/usr/local/bin", "/usr/local/share"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/fonts", "/etc/mime.types", "/etc/alternatives"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"),
    *("/dev/urandom", "/dev/random", "/dev/zero"),
)


@lru_cache(maxsize=8)
def readable_paths(private: tuple[str, ...], allowed: tuple[str, ...], kernel_path: str = "") -> dict[str, list[str]]:
    """Return the paths to `read`, with all that is below them, and the folders that may only be `listed`.

    The `private` folders are left out, and so is all of ml_lab but the `allowed` subpackages. `kernel_path` is the
    PYTHONPATH that the course's kernel sets.
    """
    secrets = {Path(path).resolve() for path in private}
    prefixes = {Path(path).resolve() for path in (sys.prefix, sys.base_prefix)}
    installed = [prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "share", "pyvenv.cfg")]
    installed += [Path(folder).resolve() for folder in (*site.getsitepackages(), site.getusersitepackages())]
    # Unless Python runs with -P, sys.path[0] is the script's folder or the working directory, and not a library.
    import_path = [Path(folder).resolve() for folder in sys.path[0 if sys.flags.safe_path else 1 :] if folder]
    installed += [Path(folder).resolve() for folder in kernel_path.split(os.pathsep) if Path(folder).is_absolute()]
    package_copies = {(folder / "ml_lab").resolve() for folder in import_path + installed} | {PACKAGE}
    package_copies = {copy for copy in package_copies if os.access(copy, os.X_OK) and copy.is_dir()}
    # A copy of ml_lab with solutions/ beside it is in a checkout of the repository, all of which is private.
    secrets |= {copy.parent for copy in package_copies if (copy.parent / "solutions").is_dir()}

    # A virtual environment may lie inside the course folder. Nothing else in there counts as a library.
    libraries = [
        folder
        for folder in import_path
        if any(map(folder.is_relative_to, installed)) or not any(map(folder.is_relative_to, secrets))
    ]
    read = set(_paths_excluding([*map(Path, _SYSTEM_PATHS), *installed, *libraries], secrets | package_copies, set()))
    read |= {PACKAGE / name for name in allowed if (PACKAGE / name).is_dir()}
    # Python has to list a folder to import from it. That reveals at most the names of ml_lab's files.
    listed = [
        folder
        for folder in libraries
        if os.access(folder, os.X_OK) and not any(secret.is_relative_to(folder) for secret in secrets)
    ]
    return {"read": sorted(map(str, read)), "listed": sorted(map(str, [*listed, PACKAGE]))}


def _paths_excluding(paths: Iterable[Path], secrets: set[Path], seen: set[Path]) -> Iterator[Path]:
    """Yield paths that cover all of `paths` except the `secrets`.

    Landlock has rules that allow, and none that deny. So a folder with a secret inside is replaced by its other
    children.
    """
    for given in paths:
        path = Path(os.path.realpath(given))
        if path in seen or path in secrets or not os.access(path, os.R_OK):
            continue
        seen.add(path)
        if any(secret.is_relative_to(path) for secret in secrets):
            yield from _paths_excluding(path.iterdir(), secrets, seen)
        else:
            yield path
