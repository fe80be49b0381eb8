"""The gradebook's due date and extensions, and the course's late plugin, hold as in stock nbgrader."""

import shutil
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from nbgrader.api import Gradebook

from ml_lab._support.errors import UserError
from ml_lab.course.late_plugin import late_plugin
from ml_lab.course.settings import load_settings
from ml_lab.grading.gradebook.class_member import ClassMember
from ml_lab.grading.marks.course_lateness import about_times, with_course_rules
from ml_lab.grading.marks.late_options import read_policy
from tests.helpers.made_up_course import grade_class, hand_in, make_course, sums
from tests.helpers.notebooks import nbgrader

DUE = datetime(2026, 10, 1, 10, tzinfo=UTC)
NO_FLAGS = dict.fromkeys(["due", "timezone", "grace", "late_penalty", "late_cap", "extensions"])
ZERO = "c.LateSubmissionPlugin.penalty_method = 'zero'"
OWN = "c.AssignLatePenalties.plugin_class = 'made_up_late.Hourly'\nc.Hourly.rate = 2"
PLUGIN = """
from nbgrader.plugins import BasePlugin
from traitlets import Float

class Hourly(BasePlugin):
    rate = Float(1).tag(config=True)

    def late_submission_penalty(self, student_id, score, total_seconds_late):
        special = {"waived": None, "negative": -5, "nan": float("nan"), "text": "all"}
        return special.get(student_id, self.rate * total_seconds_late / 3600)
"""


@pytest.fixture(autouse=True)
def forget_the_plugin():
    yield
    sys.modules.pop("made_up_late", None)


def configure(root, config):
    (root / "made_up_late.py").write_text(PLUGIN)
    (root / "nbgrader_config.py").write_text(config)


def rules(root, config, *, in_gradebook=DUE, granted=None, **flags):
    configure(root, config)
    typed = read_policy(**NO_FLAGS | flags, gradebook_due=lambda: in_gradebook)
    return with_course_rules(typed, in_gradebook, granted or {}, late_plugin(load_settings(root), "sums"))


def student(key="ann", **late_by):
    return ClassMember(key, key, "", (key,), "submitted", time=DUE + timedelta(**late_by) if late_by else None)


def assess(policy, member):
    return policy.assess(member, 10, {"one/a": 1, "one/b": 2, "two/c": 6})


@pytest.mark.parametrize(
    ("config", "member", "penalty"),
    [
        (ZERO, student(seconds=0), 0),
        (ZERO, student(seconds=1), 9),
        (ZERO, student("extended", hours=48), 0),
        (ZERO, student("extended", hours=49), 9),
        (f"{ZERO}\nc.AssignLatePenalties.enabled = False", student(hours=1), 0),
        ("", student(hours=1), 0),
        (OWN, student(hours=1), 2 + 2),
        (OWN, student(hours=2), 3 + 4),  # no notebook loses more than its score
        (OWN, student("extended", hours=49), 2 + 2),
        (OWN, student("waived", hours=1), 0),
        (OWN, student("negative", hours=1), 0),
    ],
)
def test_the_plugin_is_asked_about_each_notebook(tmp_path, config, member, penalty):
    policy, warnings = rules(tmp_path, config, granted={"extended": timedelta(days=2)})
    result = assess(policy, member)
    assert (result.penalty, result.unsettled, warnings) == (penalty, (), [])


@pytest.mark.parametrize("key", ["nan", "text"])
def test_a_plugin_that_fails_holds_the_mark(tmp_path, key):
    assert "Hourly, failed" in assess(rules(tmp_path, OWN)[0], student(key, hours=1)).unsettled[0]


@pytest.mark.parametrize(
    ("flags", "penalty", "warning"),
    [
        ({"late_penalty": "10"}, 2, "in place of the course's late plugin"),
        ({"late_penalty": "0"}, 0, "in place of the course's late plugin"),
        ({"due": "2026-10-03 10:00 UTC"}, 0, "in place of the gradebook's due date, 2026-10-01 10:00 UTC"),
        ({"in_gradebook": None}, 0, "has no due date"),
        ({"due": "2026-10-01 12:00", "timezone": "Europe/Prague"}, 9, ""),
        ({"grace": "2d"}, 0, ""),
    ],
)
def test_a_flag_wins_and_says_so(tmp_path, flags, penalty, warning):
    policy, warnings = rules(tmp_path, ZERO, **flags)
    assert assess(policy, student(hours=25)).penalty == penalty
    assert [warning in text for text in warnings] == [True] * bool(warning)


def test_the_gradebooks_due_date_does_not_say_in_which_zone_the_lms_is(tmp_path):
    close = replace(student(), time=datetime(2026, 10, 1, 11))
    assert "--timezone" in assess(rules(tmp_path, ZERO)[0], close).unsettled[0]
    assert assess(rules(tmp_path, ZERO)[0], replace(close, time=datetime(2026, 10, 3))).penalty == 9
    for zone, penalty in [("Europe/Prague", 0), ("America/Chicago", 9)]:
        result = assess(rules(tmp_path, ZERO, timezone=zone)[0], close)
        assert (result.penalty, result.unsettled) == (penalty, ())
    with pytest.raises(UserError, match="needs the course's time zone"):
        rules(tmp_path, ZERO, extensions=tmp_path / "extensions.csv")


@pytest.mark.parametrize(
    ("members", "is_canvas", "warning"),
    [
        ([student("ann", hours=1), student("bo")], False, "no late penalty was taken, for: bo."),
        ([student("ann", hours=1), replace(student("bo"), status="missing")], False, ""),
        ([student("ann"), student("bo")], True, "marked nothing late"),
        ([student("ann"), replace(student("bo"), flagged_late=True)], True, ""),
        ([replace(student("ann", hours=1), due=datetime(2026, 10, 2))], False, "later due time than yours"),
        ([replace(student("ann"), time=datetime(2026, 10, 2))], False, "taken to be in UTC"),
    ],
)
def test_a_penalty_without_times_or_with_other_times_is_reported(tmp_path, members, is_canvas, warning):
    policy, _ = rules(tmp_path, "", due="2026-10-01 10:00 UTC", late_penalty="10")
    warnings = about_times(members, policy, lms_flags_late_work=is_canvas)
    assert [warning in text for text in warnings] == [True] * bool(warning)
    assert about_times(members, replace(policy, per_day=None), lms_flags_late_work=is_canvas) == []


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")  # from nbgrader's add_submission
def test_totals_equal_stocks_and_the_report_names_what_is_not_honoured(tmp_path):
    root = make_course(tmp_path / "course", sums=sums(separate=False), more=sums(separate=False))
    configure(root, f"{OWN}\nc.Autograde.post_convert_hook = dict")
    for name, time in [("ann", "2026-10-01 11:00:00 UTC"), ("bo", "2026-10-02 05:30:00 America/Chicago")]:
        hand_in(root, name, name="more", total="total = len")
        hand_in(root, name).with_name("timestamp.txt").write_text(time)
    nbgrader("generate_assignment", "sums", cwd=root)
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}") as gradebook:
        gradebook.update_or_create_assignment("sums", duedate="2026-10-01 09:00:00 UTC")
        gradebook.add_student("bo")
        gradebook.add_submission("sums", "bo")
        gradebook.grant_extension("sums", "bo", days=1)
    stock = shutil.copytree(root, tmp_path / "stock")
    nbgrader("autograde", "sums", cwd=stock)

    _, rows = grade_class(root, auto_only=True)
    for folder in (stock, root):
        with Gradebook(f"sqlite:///{folder / 'gradebook.db'}") as gradebook:
            submissions = [gradebook.find_submission("sums", name) for name in rows]
            assert [found.score - found.late_submission_penalty for found in submissions] == [2, 3]
    assert [row["total"] for row in rows.values()] == ["2", "3"]
    assert "post_convert_hook is not honoured" in (root / "marks/report.html").read_text()
