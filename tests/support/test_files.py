from pathlib import Path

import pytest

from ml_lab._support.errors import UserError
from ml_lab._support.files import atomic_write, replace_file


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "new folder" / "marks.csv"
    replace_file(path, b"old")

    def write_half():
        with atomic_write(path) as file:
            file.write(b"ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert {file.name: file.read_bytes() for file in path.parent.iterdir()} == {"marks.csv": b"old"}
    replace_file(path, b"new")
    assert {file.name: file.read_bytes() for file in path.parent.iterdir()} == {"marks.csv": b"new"}


def held_open(monkeypatch, attempts):
    """Refuse this many attempts to replace a file, as Windows does while another program has it open."""
    refusals = [PermissionError(13, "Access is denied")] * attempts
    replace = Path.replace

    def refuse(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refuse)


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path, monkeypatch):
    held_open(monkeypatch, attempts=2)
    replace_file(tmp_path / "grades.csv", b"new")
    assert (tmp_path / "grades.csv").read_bytes() == b"new"


def test_a_file_that_stays_open_is_named_and_kept(tmp_path, monkeypatch):
    replace_file(tmp_path / "grades.csv", b"old")
    held_open(monkeypatch, attempts=100)
    with pytest.raises(UserError, match=r"grades\.csv cannot be replaced\. Close it"):
        replace_file(tmp_path / "grades.csv", b"new")
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"grades.csv": b"old"}
