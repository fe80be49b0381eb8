"""A claim fails when the book changes under it, and only then."""

import pytest

from tests.claims import printed
from tests.claims.printed import complaint, fingerprint
from tests.helpers.notebooks import run
from tests.helpers.support import ROOT

PAGE = r"""
\begin{align*}
f &= \sigma n + 1 \tag{1.1} \\
&= 2\ x && \text{by parts} \\
&= y. \tag{1.2}
\end{align*}

$$ g = 3. \tag{1.10} $$

**Exercise 1.1.** Take 4 coins with $\theta = 1/2$.

<details><summary>Solution</summary>

It takes twelve flips, and gives 0.25:

$$ h = 5. $$

</details>

Chapter 6 comes next.
"""
CLAIMS = [("equation", "1.1"), ("equation", "1.2"), ("equation", "1.10"), ("solution", "1.1")]

RUN_WITH_A_MISPRINT = r"""
import pytest
from tests.claims import printed

[right] = printed.equation("3.4")
book = printed.chapters().replace(right, right.replace(r"+ \lambda I", r"- \lambda I"))
printed.chapters = lambda: book
pytest.main(["tests/claims/test_ridge.py", "-k", "closed_form or gradient", "-p", "no:cacheprovider"])
"""


@pytest.fixture
def book(monkeypatch):
    """Let a test say what the chapters print."""

    def set_text(text):
        monkeypatch.setattr(printed, "chapters", lambda: text)

    set_text(PAGE)
    return set_text


def test_a_misprint_fails_its_own_claim_and_is_shown():
    output = run("-c", RUN_WITH_A_MISPRINT, cwd=ROOT, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").stdout
    assert "1 failed, 1 passed" in output
    assert "FAILED tests/claims/test_ridge.py::test_the_closed_form_is_the_minimum" in output
    assert r"X - \lambda I" in output


@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        ("n + 1", "n - 1", CLAIMS[:2]),
        ("= y.", "= z.", CLAIMS[:2]),
        (r"\sigma n", r"\sigman", CLAIMS[:2]),
        (r"2\ x", r"2\x", CLAIMS[:2]),
        ("by parts", "byparts", CLAIMS[:2]),
        ("g = 3", "g = 8", [("equation", "1.10")]),
        ("4 coins", "5 coins", [("solution", "1.1")]),
        ("1/2", "1/3", [("solution", "1.1")]),
        ("twelve", "eleven", [("solution", "1.1")]),
        ("0.25", "-0.25", [("solution", "1.1")]),
        ("h = 5", "h < 5", [("solution", "1.1")]),
        ("n + 1", "n\n  +1", []),
        (r"2\ x", "2\\\nx", []),
        ("by parts", "by\n  parts", []),
        (r"\theta = 1/2", "\\theta\n=1/2", []),
        ("and gives", "which\nyields", []),
        ("Chapter 6", "Chapter 7", []),
    ],
)
def test_mathematics_and_numbers_count_but_wording_and_wrapping_do_not(book, old, new, failing):
    checked = {(kind, name): fingerprint(*printed.FINDERS[kind](name)) for kind, name in CLAIMS}
    assert PAGE.count(old) == 1
    book(PAGE.replace(old, new))
    assert [claim for claim in CLAIMS if complaint(*claim, printed=checked[claim])] == failing


def test_a_marker_without_a_fingerprint_fails_and_is_told_the_right_one(book):
    right = fingerprint(r"$$ g = 3. \tag{1.10} $$")
    assert f'@pytest.mark.equation("1.10", printed="{right}")' in complaint("equation", "1.10")
    assert complaint("equation", "1.10", printed=right) is None


@pytest.mark.parametrize("copies", [0, 2])
@pytest.mark.parametrize(("kind", "name"), CLAIMS)
def test_a_claim_fails_if_its_subject_is_missing_or_repeated(book, kind, name, copies):
    book(copies * PAGE)
    assert f"has it {copies} times" in complaint(kind, name, printed="00000000")
