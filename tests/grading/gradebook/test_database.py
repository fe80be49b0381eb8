"""A gradebook that cannot be opened gets one true line."""

import os
import sqlite3
import sys
import sysconfig
from contextlib import closing

import pytest
from nbgrader.api import Gradebook

from ml_lab._support.errors import UserError
from ml_lab.grading.gradebook.database import Database


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql+psycopg2://me:secret@/course", "driver psycopg2 is not installed"),
        ("postgres://me:secret@/course", "db_url cannot be used.*postgres"),
        ("me:secret", "no database URL"),
        ("sqlite://", "names no file"),
        ("sqlite:///nowhere/gradebook.db", "nowhere/gradebook.db: unable to open"),
        ("sqlite:///notes.txt", "notes.txt: file is not a database"),
    ],
)
def test_the_cause_is_named_and_the_password_is_not(tmp_path, monkeypatch, url, message):
    monkeypatch.setitem(sys.modules, "psycopg2", None)  # as if it were not installed, so nothing is connected to
    (tmp_path / "notes.txt").write_text("not a gradebook\n" * 50)
    with pytest.raises(UserError, match=message) as refusal:
        Database(url, tmp_path, on_wait=pytest.fail)
    assert "secret" not in str(refusal.value)


def test_an_older_nbgraders_gradebook_is_left_as_its_upgrade_needs_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)  # nbgrader runs alembic
    path = tmp_path / "gradebook.db"
    Gradebook(f"sqlite:///{path}").close()
    with closing(sqlite3.connect(path)) as database:
        database.executescript("alter table student drop column lms_user_id; drop table task_cells")
    before = path.read_bytes()
    with pytest.raises(UserError, match=r"older nbgrader.*nbgrader db upgrade"):
        Database("sqlite:///gradebook.db", tmp_path, on_wait=pytest.fail)
    assert path.read_bytes() == before
