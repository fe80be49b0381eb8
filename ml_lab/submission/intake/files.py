"""Listing the files in a folder or a zip, without unpacking anything or following any link."""

import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections import Counter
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

_IGNORED_NAMES = {"__macosx", "__pycache__", "site-packages", "thumbs.db", "desktop.ini"}
_LINK_REFUSAL = "it is a link or a device, and only plain files are read"


@dataclass(frozen=True)
class Entry:
    """A file that has not been read yet."""

    name: str  # a relative POSIX path
    modified: float
    size: int
    open: Callable[[], bytes]
    refusal: str = ""  # why the file must not be read, if so

    @classmethod
    def of(cls, path: Path) -> "Entry":
        """Return the entry for a file that the user has named, which may be a link."""
        return cls(path.name, 0.0, path.stat().st_size, path.read_bytes)

    def read(self, bytes_left: int = MAX_STUDENT_BYTES) -> bytes:
        """Return the content, or raise `Unreadable`. `bytes_left` is what remains of the student's size limit."""
        if self.refusal:
            raise Unreadable(self.refusal)
        if self.size > _MAX_FILE_BYTES:
            raise Unreadable(f"it is larger than {_MAX_FILE_BYTES // MB} MB")
        if self.size > bytes_left:
            raise Unreadable(f"one student's files may hold {MAX_STUDENT_BYTES // MB} MB in all")
        try:
            return self.open()
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError):
            raise Unreadable("it is damaged inside its zip") from None
        except OSError as error:
            raise Unreadable(f"it cannot be opened ({error.strerror})") from None


def in_folder(folder: Path, *, leave_out: Collection[Path] = ()) -> Iterator[Entry]:
    """Yield the files below a folder, without hidden and system files. A link or a device gets a refusal."""
    waiting = [folder.resolve()]
    root = waiting[0]
    while waiting:
        for path in sorted(waiting.pop().iterdir()):
            status = path.lstat()
            if _is_ignored(path.name) or path in leave_out:
                continue
            if stat.S_ISDIR(status.st_mode) and os.access(path, os.R_OK | os.X_OK):
                waiting.append(path)
            else:
                refusal = "" if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode) else _LINK_REFUSAL
                name = _normalise_name(path.relative_to(root).as_posix())
                yield Entry(name, status.st_mtime, status.st_size, path.read_bytes, refusal)


def in_zip(archive: zipfile.ZipFile) -> tuple[list[Entry], list[str]]:
    """Return the entries, and a message for each one that was refused because its path leads out of the zip."""
    entries = []
    refused = []
    taken = set()
    copies: Counter[PurePosixPath] = Counter()
    for member in archive.infolist():
        name = _normalise_name(_decoded_name(member).replace("\\", "/"))
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:", name):
            refused.append(f"{name[:200]} was refused: its path leads out of the zip.")
        elif path.parts and not name.endswith("/") and not any(map(_is_ignored, path.parts)):
            unique = path
            while unique in taken:  # a zip can hold two files of one name
                copies[path] += 1
                unique = path.with_stem(f"{path.stem} ({copies[path] + 1})")
            taken.add(unique)
            read = partial(_read_member, archive, member)
            entries.append(Entry(str(unique), _modified(member), member.file_size, read, _refusal(member)))
    return entries, refused


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as file:
        return file.read(member.file_size + 1)  # without a limit, a zip bomb would be unpacked in full


def _refusal(member: zipfile.ZipInfo) -> str:
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
        return _LINK_REFUSAL
    if member.flag_bits & 1:
        return "it is protected by a password"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "it is compressed by an unusual method"
    return ""


def _decoded_name(member: zipfile.ZipInfo) -> str:
    """Return the member's name. Many programs write it in UTF-8 without setting the zip's flag for that."""
    if not member.flag_bits & 0x800:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _modified(member: zipfile.ZipInfo) -> float:
    with suppress(ValueError, OverflowError):
        return datetime(*member.date_time).timestamp()
    return 0.0


def _normalise_name(name: str) -> str:
    """Replace undecodable bytes with "?", and compose the accents that macOS stores apart from their letters."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


def _is_ignored(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _IGNORED_NAMES
