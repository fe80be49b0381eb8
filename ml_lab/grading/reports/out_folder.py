"""The results folder. A file that we did not write, or that was edited since, is renamed and never overwritten."""

import hashlib
import json
import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from ml_lab._support.errors import UserError
from ml_lab._support.files import atomic_write, replace_file
from ml_lab._support.text import listed
from ml_lab.grading.assignment import Assignment
from ml_lab.grading.gradebook.record import Record
from ml_lab.grading.reports.released_results import other_released_results

log = logging.getLogger(__name__)

# One line of JSON for each file written: [name, key, digest]. The key is a hash of what the file was made from, and
# the digest a hash of its bytes. The line is added before the file is replaced, so after an interruption the next
# run still recognises both the old file and the new one as ours. One more line names the assignment, as
# {"version": 2, "owner": "COURSE/ID"}. Version 1, which release 491c792 wrote, lacks it.
_JOURNAL = ".ml-lab-marks.jsonl"


class OutFolder:
    """Writes files to the results folder, with a journal by which a later run can tell which files are ours."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise UserError(f"{path} is a file. Give --out a folder.")
        self.path = path
        self._owner = ""
        self._kept: list[Path] = []  # the files that were moved aside, under their new names
        self._earlier: dict[str, dict[str, str]] = {}  # what earlier runs wrote: the key, by name and then by digest
        self._current: dict[str, tuple[str, str]] = {}  # what this run wrote or kept: the key and the digest, by name
        path.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            for line in (path / _JOURNAL).read_bytes().splitlines():
                with suppress(ValueError, TypeError, RecursionError):
                    match json.loads(line):
                        case {"owner": str(owner)}:
                            self._owner = owner
                        case [str(name), str(key), str(digest)] if self._holds(name):
                            self._earlier.setdefault(name, {})[digest] = key

    @property
    def warnings(self) -> list[str]:
        if not self._kept:
            return []
        names = listed(path.name for path in self._kept)
        return [f"Some files in {self.path} were not as the grader had left them. They are kept as {names}."]

    def claim(self, assignment: Assignment, records: Callable[[], dict[str, Record]]) -> None:
        """Make this the assignment's folder, or refuse if it holds another assignment's results."""
        owner = f"{assignment.directory.course_id}/{assignment.name}"
        if self._owner == owner:
            return
        if other := self._owner.lstrip("/") or other_released_results(self.path, assignment, records()):
            raise UserError(
                f"{self.path} holds the results of {other}. Give --out another folder for {assignment.name}, "
                "or move that one away."
            )
        self._owner = owner
        self._add_to_journal({"version": 2, "owner": owner})

    def keep(self, name: str, key: str) -> bool:
        """Say whether the file is unedited and was made from `key`. If so, it is up to date and `finish` keeps it."""
        digest = _digest(self.path / name)
        if is_current := self._earlier.get(name, {}).get(digest) == key:
            self._current[name] = (key, digest)
        return is_current

    def write(self, name: str, content: bytes | Callable[[BinaryIO], object], key: str = "") -> None:
        """Write a file. If it is large, `content` can be a function that writes to the open file."""
        path = self.path / name
        with atomic_write(path) as file:
            if isinstance(content, bytes):
                file.write(content)
            else:
                content(file)
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            self._add_to_journal([name, key, digest])
            if path.exists() and _digest(path) not in {digest, *self._earlier.get(name, ())}:
                self._move_aside(path)
        self._current[name] = (key, digest)
        log.info("Wrote %s.", path)

    def finish(self, keep: Collection[Path]) -> None:
        """Remove the outdated files: those that an earlier run wrote and this one did not, except those in `keep`."""
        for name, digests in self._earlier.items():
            path = self.path / name
            if name not in self._current and _digest(path) in digests and path.resolve() not in keep:
                path.unlink()
                log.info("Removed %s, which this run did not write.", path)
        lines = [json.dumps({"version": 2, "owner": self._owner})]
        lines += [json.dumps([name, *entry]) for name, entry in self._current.items()]
        replace_file(self.path / _JOURNAL, "\n".join(lines).encode("ascii"))

    def _holds(self, name: str) -> bool:
        return (self.path / name).resolve().is_relative_to(self.path.resolve())

    def _add_to_journal(self, line: object) -> None:
        with (self.path / _JOURNAL).open("a", encoding="ascii") as journal:
            journal.write(f"\n{json.dumps(line)}")

    def _move_aside(self, path: Path) -> None:
        """Rename a file that we must not overwrite, such as grades.csv to grades.kept-1.csv, and warn about it."""
        names = (path.with_stem(f"{path.stem}.kept-{k}") for k in count(1))
        aside = next(name for name in names if not name.exists())
        path.rename(aside)
        self._kept.append(aside)


def _digest(path: Path) -> str:
    """Return the hash of a file's bytes, or "" if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
