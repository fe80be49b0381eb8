"""The two rounds, with a made-up clock and a stand-in for the grader, in which each test takes a known time."""

from types import SimpleNamespace

import pytest

from ml_lab.grading.assignment import load_assignment
from ml_lab.grading.gradescope import rounds
from ml_lab.grading.gradescope.results import Run, results
from ml_lab.sandbox.limits import Limits
from ml_lab.submission.execute.run_settings import RunSettings
from ml_lab.submission.execute.verdicts import Verdict
from ml_lab.submission.result import Result
from tests.helpers.made_up_course import graded_cell, hidden, make_course, notebook

SECONDS = 540
FOREVER = float("inf")
NAMES = [f"{kind}_{k}" for k in range(8) for kind in ("visible", "hidden")]


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    sources = {name: hidden("assert 1") if "hidden" in name else "assert 1" for name in NAMES}
    source = notebook(*(graded_cell(name, code, points=1) for name, code in sources.items()))
    root = make_course(tmp_path_factory.mktemp("course"), sums=source)
    return load_assignment(root, "sums", personal_settings=False).spec(RunSettings(Limits(60)))


@pytest.fixture
def grade(spec, monkeypatch):
    """Grade on half a processor. Return the results that were there at the deadline, and each run's time limit."""

    def grade(needs, **findings):
        clock = SimpleNamespace(now=0.0)
        limits = []
        in_time = []

        def grade_files(spec, handed_in, on_verdict):
            limits.append(limit := spec.settings.limits.seconds)
            result = Result(**findings)
            for name in NAMES:
                has_code = "visible" in name or spec.originals[0].with_hidden
                needed = needs.get(name, 0.01) if has_code else 0
                clock.now += 2 * min(needed, limit)
                result.tests[f"sums/{name}"] = Verdict(1.0) if needed <= limit else Verdict(0.0, "It was stopped.")
                on_verdict(f"sums/{name}", result.tests[f"sums/{name}"])
            return result, {}

        monkeypatch.setattr(rounds, "grade_files", grade_files)
        monkeypatch.setattr(rounds, "time", SimpleNamespace(monotonic=lambda: clock.now))
        rounds.grade_in_rounds(spec, [], SECONDS, lambda shown: clock.now < SECONDS and in_time.append(shown))
        return in_time, limits

    return grade


def failed(shown):
    return {test["name"]: test["output"] for test in shown["tests"] if test["score"] < test["max_score"]}


def test_quick_answers_need_one_round_and_each_test_is_published_as_it_ends(grade):
    published, limits = grade({})
    assert limits == [4, 4]
    assert sorted({len(failed(shown)) for shown in published}) == list(range(len(NAMES) + 1))
    assert "Not final" in published[0]["output"]
    assert "Not final" not in published[-1]["output"]


def test_a_slow_answer_gets_the_courses_limit_even_after_a_loop(grade):
    published, _ = grade({"visible_0": FOREVER, "hidden_0": FOREVER, "hidden_7": 40})
    assert failed(published[-1]) == {"visible_0": "It was stopped.", "hidden_0": "It was stopped."}
    assert "Not final" not in published[-1]["output"]


def test_loops_in_all_other_answers_leave_time_for_the_last_one(grade):
    published, _ = grade(dict.fromkeys(NAMES[:-2], FOREVER))
    assert list(failed(published[-1])) == NAMES[:-2]
    assert "short time limit" in failed(published[-1])["hidden_6"]
    assert "Not final" in published[-1]["output"]


def test_passes_are_confirmed_if_the_short_limit_may_have_stopped_another_cell(grade):
    assert grade({"visible_0": 3})[1] == [4, 4]
    assert grade({"visible_0": 3}, notes=["Running setup failed."])[1] == [4, 4, 60, 60]


def test_an_unsettled_result_says_so_to_the_student_and_in_the_log(grade, capsys):
    published, _ = grade({}, unsettled=["answers.pdf may hold written answers."])
    assert "Not final, so show this to your instructor: answers.pdf may" in published[-1]["output"]
    assert "answers.pdf may" in capsys.readouterr().err


def test_a_doubt_about_a_hidden_test_is_mentioned_but_not_quoted(spec):
    shown = results(Run(spec, set()), Run(spec, set(), Result(unsettled=["It needs /data/secret.csv."])))
    assert "Not final" in shown["output"]
    assert "secret" not in str(shown)
