"""Marks are a function of the gradebook and the rules, and of nothing else."""

import shutil
from contextlib import closing

import pytest

from ml_lab.grading.assignment import load_assignment
from ml_lab.grading.gradebook.database import Database
from ml_lab.grading.gradebook.store import Gradebook
from ml_lab.grading.marks.compute import compute_marks
from ml_lab.grading.marks.late_options import read_policy
from ml_lab.grading.marks.rules import Rules
from tests.helpers.made_up_course import grade_class, hand_in, make_course


def policy(due):
    return read_policy(due=due, timezone="UTC", grace=None, late_penalty="50", late_cap=None, extensions=None)


@pytest.mark.slow
def test_marks_need_no_download_and_write_nothing(tmp_path):
    root = make_course(tmp_path)
    hand_in(root, "ann").with_name("timestamp.txt").write_text("2026-10-01 12:00:00.000000 UTC")
    hand_in(root, "bo").with_name("timestamp.txt").write_text("2026-10-02 12:00:00.000000 UTC")
    hand_in(root, "cy").write_bytes(b"")
    summary, _ = grade_class(root, auto_only=True, policy=policy("2026-10-01 23:59"))
    for folder in ("submitted", "autograded", "marks"):
        shutil.rmtree(root / folder)

    assignment = load_assignment(root, "sums", personal_settings=False)
    stored = (root / "gradebook.db").read_bytes()
    with closing(Database(assignment.directory.db_url, root, on_wait=pytest.fail)) as database:
        gradebook = Gradebook(database, assignment)

        def marks(due, *, auto_only=True):
            rules = Rules.of(assignment, policy(due), auto_only=auto_only)
            found = compute_marks(gradebook.class_list(), gradebook.records(), rules)
            return [(mark.student.id, mark.status, mark.total) for mark in found]

        as_graded = [("ann", "graded", 6), ("bo", "graded", 3), ("cy", "unreadable", None)]
        assert [(mark.student.id, mark.status, mark.total) for mark in summary.marks] == as_graded
        assert marks("2026-10-01 23:59") == as_graded
        assert marks("2026-10-03 23:59")[1] == ("bo", "graded", 6)
        assert marks("2026-10-03 23:59", auto_only=False)[1] == ("bo", "needs_marking", None)
    assert (root / "gradebook.db").read_bytes() == stored
