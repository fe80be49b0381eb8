"""Writing numbers, making a question from a family, and choosing the families of a paper."""

from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_lab._support.errors import UserError
from ml_lab.course.exams.markup import breakable
from ml_lab.exams import Draw, family
from ml_lab.exams.__main__ import practice, swap
from ml_lab.exams._loading import BANK, families_of, versions
from ml_lab.exams._selection import select
from ml_lab.exams._text import fill, written
from tests.exams.arithmetic import sums, value_of
from tests.exams.bank import CHAPTERS


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("3 + <<-2>>", "3 - 2"),
        ("3 + <<-2>>^2", "3 + (-2)^2"),
        (r"3 - <<-2>> \times <<-1>>", r"3 - (-2) \times (-1)"),
        (r"<<1>>x^{<<1>>} + <<-1>>\theta", r"x - \theta"),
        ("<<0.1 + 0.2>> <<-0.0>> <<2 / 3>> <<1e-5 / 3>> <<123456>>", "0.3 0 0.6667 0.000003333 123456"),
        ("<<0.25 + 8e-11>> <<0.25 - 8e-11>> <<-8e-11>>", "0.25 0.25 0"),
        ("<<[1, 2.0]>> <<[[1, 2], [3, 4]]>>", r"(1, 2) \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}"),
    ],
)
def test_numbers_are_written_as_by_hand(template, text):
    assert fill(template, {})[0] == text


@given(st.tuples(*[st.integers(-9, 9)] * 4))
def test_signs_never_change_what_a_formula_means(numbers):
    a, b, c, d = numbers
    text, _ = fill(r"<<a>>^2 + <<b>> \times <<c>> - <<d>> + <<c>>^2", {"a": a, "b": b, "c": c, "d": d})
    assert value_of(text) == a**2 + b * c - d + c**2


def test_a_long_formula_is_cut_only_outside_braces_and_code():
    text = r"`$a + b$` and $a + b$, but $e^{-100 + 200} + 300 \times 400 = 5$"
    assert breakable(text) == r"`$a + b$` and $a + b$, but $e^{-100 + 200} + {}\!$ $300 \times 400 = {}\!$ $5$"


def test_a_half_is_rounded_up():
    assert [written(x, 3) for x in (0.3125, -0.3125, 1.005, 0.99996)] == ["0.313", "-0.313", "1.01", "1"]


def test_the_check_of_printed_sums_sees_a_wrong_one():
    assert [pair for _, *pair in sums(r"$p(y = 1) = 2 \log(e^{3})/\sqrt{4} = 5$")] == [[pytest.approx(3), 5]]


def test_draws_reach_both_ends_and_stay_on_the_steps():
    assert set(Draw("seed")(0.1, 0.4, 0.1, size=200)) == {0.1, 0.2, 0.3, 0.4}
    assert set(Draw("seed").signed(1, 2, size=(20, 10)).flat) == {-2, -1, 1, 2}


def test_degenerate_numbers_are_drawn_again():
    @family("choose", minutes=1)
    def question(draw):
        """Double <<x>>.

        Solution:
        - It is <<answer>>.
        """
        x = draw.pick(0, 2, 2.01, 1 / 3, 5)
        answer, mistakes = 2 * x, {"This squares it.": x**2}
        return locals()

    assert {question.case(str(seed)).question.text for seed in range(30)} == {"Double 5."}


@pytest.mark.parametrize("exact", [0.1, 1.0, 0.5, 3.0, -10.0])
def test_the_noise_of_arithmetic_changes_nothing_in_a_key(exact):
    def key(noise):
        @family("work", minutes=1)
        def question(draw):
            """Find it.

            Solution:
            - It is <<answer>>.
            """
            answer = exact * (1 + noise)
            return locals()

        return question.case("seed").question

    assert key(-1e-15) == key(0) == key(1e-15)


def test_versions_have_different_answers_and_depend_only_on_the_seed():
    for one in [one for one in CHAPTERS["ridge"] if one.kind != "figure"]:
        questions = versions(one, 4, "secret")
        assert len({question.answer for question in questions}) == 4
        assert questions[:2] == versions(one, 2, "secret")
        assert questions != versions(one, 4, "another")


def test_an_exam_never_repeats_a_practice_question():
    (paper,) = practice({"ridge": CHAPTERS["ridge"]}, [["ridge"]], 19)
    (code,) = [one for one in CHAPTERS["ridge"] if one.kind == "bug"]
    (public,) = [question["text"] for question in paper if question["family"] == code.name]
    texts = {question.text for question in versions(code, 8, "secret")}
    assert (len(texts), public in texts) == (len(code.lines) - 1, False)


def test_new_numbers_avoid_the_earlier_forms():
    (code,) = [one for one in CHAPTERS["ridge"] if one.kind == "bug"]
    for seed in "abcde":
        earlier = versions(code, 2, seed)
        assert len({question.text for question in earlier + versions(code, 2, "resit", earlier)}) == 4


def test_versions_differ_even_if_the_answer_is_always_the_same():
    @family("choose", minutes=1)
    def question(draw):
        """Is <<x>> positive?

        Solution:
        - Yes.
        """
        x, answer, mistakes = draw(1, 8), "Yes", {"It is above zero.": "No"}
        return locals()

    assert len({one.text for one in versions(question, 8, "seed")}) == 8


def test_a_swap_leaves_a_named_family_for_the_question_that_names_it():
    *old, spare, wanted = CHAPTERS["ridge"]
    first, second = ([asdict(one.case("seed").question)] for one in old[:2])
    names = [one.name for one in old]
    for seed in "abcde":
        drawn = swap(CHAPTERS, names, [("", first), (wanted.name, second)], seed)
        assert [one["family"] for (one,) in drawn] == [spare.name, wanted.name]
    with pytest.raises(UserError, match="asked for twice"):
        swap(CHAPTERS, names, [(wanted.name, first), (wanted.name, second)], "seed")


@pytest.mark.parametrize(("n_chapters", "minutes"), [(1, 10), (2, 15), (3, 50), (9, 60), (9, 25), (20, 60), (20, 180)])
def test_a_paper_fits_its_minutes_and_shares_them_evenly(n_chapters, minutes):
    bank = dict(list(CHAPTERS.items())[:n_chapters])
    paper = select(bank, minutes, "seed")
    shares = [sum(one.minutes for one in paper if one.chapter == chapter) for chapter in bank]
    assert 0.9 * minutes <= sum(shares) <= minutes
    assert min(shares) > 0
    assert np.ptp(shares) <= 3
    assert len(set(paper)) == len(paper)
    assert minutes > 12 * n_chapters or not any(one.clashes_with(paper) for one in paper)
    assert minutes < 50 or len({one.kind for one in paper}) >= 5


@pytest.mark.parametrize(("minutes", "words"), [(3, "takes at least 4 minutes"), (90, "cannot fill 90 minutes")])
def test_minutes_that_cannot_be_met_are_refused(minutes, words):
    with pytest.raises(UserError, match=words):
        select({name: CHAPTERS[name] for name in ("ridge", "lasso")}, minutes, "seed")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("draw(1, 9)", "1 / 0", r"line 9: The family ridge.mine failed. ZeroDivisionError"),
        ("draw(1, 9)", "0", "within 0.01 of zero"),
        ("draw(1, 9)", "(", "cannot be loaded. SyntaxError"),
        ("draw(1, 9)", "[1, 2]", "single number"),
        ("<<answer>>", "<<anser>>", "anser"),
        ("Solution:", "", "needs a docstring"),
        ("Copy", r"Copy $2\theta$", "loses its backslashes. Start the string on line 4"),
        ("Copy", r"Copy $\nu$", "loses its backslashes. Start the string on line 4"),
        ("return locals()", r'return {"why": "$\frac12$"}', "loses its backslashes. Start the string on line 10"),
        ("return locals()", "", "return locals"),
        ('"work"', '"essay"', "must be one of"),
        ('"work"', '"choose"', "`mistakes`"),
        ('"work"', '"bug"', "numbered lines"),
    ],
)
def test_a_fault_in_an_instructors_family_is_named(tmp_path, old, new, words):
    source = (
        'from ml_lab.exams import family\n@family("work", minutes=2)\ndef mine(draw):\n'
        '    """Copy <<answer>>.\n\n    Solution:\n    - Done.\n    """\n    answer = draw(1, 9)\n    return locals()\n'
    )
    (tmp_path / "ridge.py").write_text(source.replace(old, new))
    with pytest.raises(UserError, match=words):
        versions(families_of("ridge", tmp_path)[-1], 2, "seed")


def test_the_banks_files_serve_as_an_instructors_own_even_with_tabs(tmp_path):
    for chapter, families in CHAPTERS.items():
        source = (BANK / f"{chapter}.py").read_text(encoding="utf-8").replace("    ", "\t")
        (tmp_path / f"{chapter}.py").write_text(source, encoding="utf-8")
        assert [one.name for one in families_of(chapter, tmp_path)] == [one.name for one in families]
