"""The folder of results. A file that we did not write, or that was changed since, is moved aside and never lost."""

import hashlib
import json
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from ml_lab._support.errors import UserError

# One line of JSON for each file written: [name, what it was made from, its digest]. Lines are
# appended before the file is replaced, so an interrupted run leaves nothing that the next one cannot place.
_JOURNAL = ".ml-lab-marks.jsonl"


class OutFolder:
    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise UserError(f"{path} is a file. Give --out a folder.")
        self.path = path
        self.warnings: list[str] = []
        self._written: dict[str, dict[str, str]] = {}  # by name, then by digest: what it was made from
        self._current: dict[str, tuple[str, str]] = {}
        path.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            for line in (path / _JOURNAL).read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    name, key, digest = json.loads(line)
                    if (path / name).resolve().is_relative_to(path.resolve()):
                        self._written.setdefault(name, {})[digest] = key

    def keep(self, name: str, key: str) -> bool:
        """Keep the file if it is there and was made from `key`, and say whether it was."""
        digest = _digest(self.path / name)
        if is_current := self._written.get(name, {}).get(digest) == key:
            self._current[name] = (key, digest)
        return is_current

    def write(self, name: str, content: bytes | Callable[[BinaryIO], object], key: str = "") -> None:
        path = self.path / name
        path.parent.mkdir(exist_ok=True)
        partial = self.path / ".partial"
        try:
            with partial.open("wb") as file:
                file.write(content) if isinstance(content, bytes) else content(file)
            digest = _digest(partial)
            with (self.path / _JOURNAL).open("a", encoding="ascii") as journal:
                journal.write(f"\n{json.dumps([name, key, digest])}")
            if path.exists() and _digest(path) not in {digest, *self._written.get(name, ())}:
                self._move_aside(path)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        self._current[name] = (key, digest)

    def finish(self, spare: Collection[Path]) -> None:
        """Remove what an earlier run wrote and this one did not, since it may be out of date."""
        for name, digests in self._written.items():
            path = self.path / name
            if name not in self._current and _digest(path) in digests and path.resolve() not in spare:
                path.unlink()
        lines = [json.dumps([name, *entry]) for name, entry in self._current.items()]
        (self.path / ".partial").write_text("\n".join(lines), encoding="ascii")
        (self.path / ".partial").replace(self.path / _JOURNAL)

    def _move_aside(self, path: Path) -> None:
        names = (path.with_stem(f"{path.stem}.kept-{k}") for k in count(1))
        aside = next(name for name in names if not name.exists())
        path.rename(aside)
        self.warnings.append(f"{path} was not as the grader had left it. It is kept as {aside.name}.")


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
