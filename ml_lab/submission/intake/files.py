"""The files in a folder or a zip, listed without unpacking anything or following any link."""

import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath

from ml_lab._support.files import MB
from ml_lab.submission.notebook.cells import Unreadable

_MAX_FILE_BYTES = 50 * MB
MAX_STUDENT_BYTES = 100 * MB
MAX_STUDENT_FILES = 2000

_CLUTTER = {"__macosx", "__pycache__", "site-packages", "thumbs.db", "desktop.ini"}
_LINK = "it is a link or a device, and only plain files are read"


@dataclass(frozen=True)
class Entry:
    """A file that has not been read yet."""

    name: str  # a relative POSIX path
    modified: float
    size: int
    open: Callable[[], bytes]
    refusal: str = ""

    @classmethod
    def of(cls, path: Path) -> "Entry":
        """Return the entry for a file that the user has named, which may be a link."""
        return cls(path.name, 0.0, path.stat().st_size, path.read_bytes)

    def read(self, room: int = MAX_STUDENT_BYTES) -> bytes:
        """Return the content, or raise `Unreadable`. `room` is what is left of the student's allowance."""
        if self.refusal:
            raise Unreadable(self.refusal)
        if self.size > _MAX_FILE_BYTES:
            raise Unreadable(f"it is larger than {_MAX_FILE_BYTES // MB} MB")
        if self.size > room:
            raise Unreadable(f"one student's files may hold {MAX_STUDENT_BYTES // MB} MB in all")
        try:
            return self.open()
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError):
            raise Unreadable("it is damaged inside its zip") from None
        except OSError as error:
            raise Unreadable(f"it cannot be opened ({error.strerror})") from None


def in_folder(folder: Path, *, leave_out: Collection[Path] = ()) -> Iterator[Entry]:
    waiting = [folder.resolve()]
    root = waiting[0]
    while waiting:
        for path in sorted(waiting.pop().iterdir()):
            status = path.lstat()
            if _is_clutter(path.name) or path in leave_out:
                continue
            if stat.S_ISDIR(status.st_mode) and os.access(path, os.R_OK | os.X_OK):
                waiting.append(path)
            else:
                refusal = "" if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode) else _LINK
                name = _tidy(path.relative_to(root).as_posix())
                yield Entry(name, status.st_mtime, status.st_size, path.read_bytes, refusal)


def in_zip(archive: zipfile.ZipFile) -> tuple[list[Entry], list[str]]:
    """Return the entries, and a line for each that was refused because its path leads outside."""
    entries, refused, taken = [], [], set()
    for member in archive.infolist():
        name = _tidy(_decoded_name(member).replace("\\", "/"))
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:", name):
            refused.append(f"{name[:200]} was refused: its path leads out of the zip.")
        elif path.parts and not name.endswith("/") and not any(map(_is_clutter, path.parts)):
            count, unique = 1, path
            while unique in taken:  # a zip can hold two files of one name
                unique = path.with_stem(f"{path.stem} ({(count := count + 1)})")
            taken.add(unique)
            read = partial(_read_member, archive, member)
            entries.append(Entry(str(unique), _modified(member), member.file_size, read, _refusal(member)))
    return entries, refused


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as file:
        return file.read(member.file_size + 1)  # with no size, a header that lies would have it all unpacked


def _refusal(member: zipfile.ZipInfo) -> str:
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
        return _LINK
    if member.flag_bits & 1:
        return "it is protected by a password"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "it is compressed by an unusual method"
    return ""


def _decoded_name(member: zipfile.ZipInfo) -> str:
    """Many programs write UTF-8 names without setting the flag that says so."""
    if not member.flag_bits & 0x800:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _modified(member: zipfile.ZipInfo) -> float:
    with suppress(ValueError, OverflowError):
        return datetime(*member.date_time).timestamp()
    return 0.0


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER
