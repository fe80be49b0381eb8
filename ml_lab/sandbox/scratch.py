"""Filling and reading the folder in which a notebook runs. A name that ends in a slash stands for an empty folder."""

import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_PROGRAMS = (b"#!", b"\x7fELF")  # how files that are meant to be run begin


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the files in order. Where names that differ in case are one file, the last one wins."""
    folder.mkdir()
    for name, content in files.items():
        path = folder / name
        if name.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
            continue
        if sys.platform == "win32":
            from pathvalidate import is_valid_filepath  # not above: Colab, which lacks it, runs `check` too

            if not is_valid_filepath(name, platform="Windows"):  # such as aux.py
                continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if content.startswith(_PROGRAMS):
            path.chmod(0o755)


def read_folder(folder: Path) -> dict[str, bytes]:
    """Return what a folder holds, without following links. No process that could change it may still be running."""
    if folder.is_symlink():
        return {}
    files = {}
    for parent, folders, names in os.walk(folder):
        if not folders and not names and Path(parent) != folder:
            files[f"{Path(parent).relative_to(folder).as_posix()}/"] = b""
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if stat.S_ISREG(path.lstat().st_mode):
                    files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return files
