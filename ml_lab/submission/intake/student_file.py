"""A file that a student handed in, read into memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from ml_lab.submission.intake import files
from ml_lab.submission.notebook.cells import Unreadable

_TIME_TOLERANCE = 5  # seconds: files that were copied together differ by less


@dataclass(frozen=True)
class SubmittedFile:
    """One file as it was handed in."""

    name: str
    content: bytes = b""
    refusal: str = ""  # why it was not read
    order: tuple[float, ...] = ()  # from the LMS: a later attempt has a greater value
    modified: float = 0.0
    handed_in_as: str = ""  # its entry in the download, or that of the zip that held it


def read_files(entries: Sequence[files.Entry], bytes_left: int = files.MAX_STUDENT_BYTES) -> list[SubmittedFile]:
    """Read one student's entries, notebooks first so that other files cannot use up the size limit."""
    found = []
    ordered = sorted(entries, key=lambda entry: (not entry.name.endswith(".ipynb"), entry.size, entry.name))
    for entry in ordered[: files.MAX_STUDENT_FILES]:
        try:
            found.append(SubmittedFile(entry.name, entry.read(bytes_left), modified=entry.modified))
            bytes_left -= entry.size
        except Unreadable as cause:
            found.append(SubmittedFile(entry.name, refusal=str(cause), modified=entry.modified))
    if extra := ordered[files.MAX_STUDENT_FILES :]:
        found.append(
            SubmittedFile(extra[0].name, refusal=f"only {files.MAX_STUDENT_FILES:,} files are read for one student")
        )
    return found


def newest(found: Sequence[SubmittedFile]) -> list[SubmittedFile]:
    """Return the file that was changed last, with any whose time is too close to tell apart."""
    last = max((file.modified for file in found), default=0)
    return [file for file in found if file.modified > last - _TIME_TOLERANCE]
