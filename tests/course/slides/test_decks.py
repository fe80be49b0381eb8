import re
from datetime import date
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from ml_lab._support.errors import UserError
from ml_lab.course.calendar.publication import Publication
from ml_lab.course.calendar.schedule import schedule_page
from ml_lab.course.contents import Contents
from ml_lab.course.slides.build import slide_files, stray_decks
from ml_lab.course.slides.chapter import read_chapter
from ml_lab.course.slides.deck import read_deck
from ml_lab.course.slides.derivations import read_display
from tests.helpers.support import ROOT
from tests.helpers.terms import with_term

RIDGE = read_chapter(ROOT / "book/regression/ridge.ipynb")


@pytest.fixture
def deck(tmp_path):
    def read(text):
        (tmp_path / "ridge.slides.md").write_bytes(text.encode())
        return read_deck(tmp_path / "ridge.slides.md", "3. Ridge", RIDGE)

    return read


def parsed(html):
    return BeautifulSoup(html, "html.parser")


def in_week_2(course):
    return Publication.of(with_term(course), date(2027, 3, 22))


def test_a_deck_has_slides_parts_pauses_and_notes(deck):
    slides = deck(
        "\ufeffHello\r\n# Part\r\n## One\r\na\r\n. . .\r\nb\r\nNotes: c\r\n\r\nd\r\n## Two\r\n@figure 3.2\r\n"
    )
    assert [(slide.title, slide.part) for slide in slides] == [("3. Ridge", ""), ("One", "Part"), ("Two", "Part")]
    assert [parsed(step).text.strip() for step in slides[1].steps] == ["a", "b"]
    assert parsed(slides[1].notes).text.split() == ["c", "d"]
    assert len(slides[2].figure.figure.slider[0]["frames"]) > 1


def test_a_derivation_unfolds_at_each_reason(deck):
    html = parsed(deck("## A\n$$\na &= 5\\% % first\n&= c\n(3.2) % second % third\n$$")[1].steps[0])
    assert [[reason.text for reason in step.select(".reason")] for step in html.select(".display > div")] == [
        ["first", ""],
        ["second"],
        ["third"],
    ]
    assert len(html.select(".fragment")) == 2
    assert r"\lambda = \frac{\sigma^2}{\tau^2}" in html.select(".math")[-1].text
    assert html.select(".number")[-1].text == "(3.2)"


@pytest.mark.parametrize(
    ("tex", "lines"),
    [
        (r"&f(x) \\ &\quad = a \\ &\qquad + b \\ &\quad = c", ["f(x)=a+b", r"\quad=c"]),
        (r"&\sum_{i=1}^n x_i \\ &\quad = a", [r"\sum_{i=1}^nx_i=a"]),
        (
            r"g &= \begin{cases} 1 & x \\ 0 & y \end{cases}, \\[2pt] h &= 2.",
            [r"g=\begin{cases}1&x\\0&y\end{cases}", "h=2"],
        ),
        (r"y &= \left. f \right.", [r"y=\left.f\right."]),
        (r"&p(y = 1) \\ &= a \\ &= b", ["p(y=1)=a", r"\quad=b"]),
        (r"H &\gets a \\ H &\gets b && \text{why}", [r"H\getsa", r"H\getsb"]),
        (r"y = 1\,", [r"y=1\,"]),
    ],
)
def test_lines_that_were_broken_for_a_phone_are_joined(tex, lines):
    assert [line.tex.replace(" ", "") for line in read_display("(1.1)", lambda _: tex)] == lines


@given(st.lists(st.sampled_from(["x", "+1", r"\{", r"\%", r"\&", "{a\n b}", r"\begin{m}1&2\\3\end{m}"]), min_size=1))
def test_one_formula_stays_whole(pieces):
    assert [line.tex for line in read_display("".join(pieces), str)] == ["".join(pieces)]


def test_a_vote_holds_its_answer_back(deck):
    slide = deck("## A\n@question 1")[1]
    html = parsed(slide.steps[0])
    assert html.select_one(".right").text.strip() == "It doubles."
    assert "Noisier data say less" in html.select_one(".answer.fragment").extract().text
    assert "Noisier" not in html.text
    assert re.findall(r"(\w) is wrong", slide.notes) == ["A", "C"]


def test_text_stays_text_and_code_is_not_read_as_slides(deck, tmp_path):
    (tmp_path / "my plot.png").write_bytes(b"png")
    slides = deck("## <b>\n<script>x</script> $a<b$ ![p](<my plot.png>)\n```python\n# no\n## no\n@no\n```")
    html = parsed(slides[1].title + slides[1].steps[0])
    assert len(slides) == 2
    assert html.select("b, script") == []
    assert html.pre.text == "# no\n## no\n@no\n"
    assert html.img["src"] == "data:image/png;base64,cG5n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("$$ (3.99) $$", "line 3: the chapter has no equation 3.99. It has 3.1, "),
        ("$$ (4.1) $$", "no equation 4.1"),
        ("$$ (3.99). $$", "no equation 3.99"),
        ("$$\n( 3.99 ), \\\\ % why\n$$", "no equation 3.99"),
        ("notes: x\n@figure 3.1", "Move it above Notes:"),
        ("@figure 3.9", "line 3: the chapter has no figure 3.9"),
        ("@question 0", "no quick question 0"),
        ("@figur 3.1", "not understood"),
        ("@figure 3.1 60-40%", "not a band"),
        ("@figure 3.1\n@figure 3.2", "line 4: each figure needs a slide"),
        ("$$ (3.4) % a % b $$", "more reasons"),
        ("$$ x\n## B\n$$ y $$", "line 3: this $$ is never closed"),
        ("$$\n\\frac{a}{b % why\nc\n$$", "line 3: the braces"),
        ("Notes: x\n@figure 3.1", "Move it above Notes:"),
        ("# Part\n\nlost", "line 5: this is on no slide"),
        ("![x](missing.png)", "missing.png is not an image file"),
    ],
)
def test_a_mistake_is_named_with_its_line(deck, text, message):
    with pytest.raises(UserError, match=rf"ridge\.slides\.md, .*{re.escape(message)}"):
        deck(f"## A\n\n{text}")


def test_only_open_chapters_have_slides_and_figures(course):
    (course.root / "book/regression/three_ways.slides.md").unlink()
    (course.root / "book/regression/ridge.slides.md").write_text("## A\nSee (2.4) and (4.2).")
    (course.root / "book/regression/lasso.slides.md").write_text("## A draft\n@figure 4.99")
    publication = in_week_2(course)
    files = slide_files(publication.contents, publication)
    assert {name for name in files if name.endswith(".html")} == {"slides/least_squares.html", "slides/ridge.html"}
    assert {name.partition(".")[0] for name in files if name.startswith("figures/")} == {f"figures/{k}" for k in "123"}
    assert ElementTree.fromstring(files["figures/3.2.svg"]).tag == "{http://www.w3.org/2000/svg}svg"
    links = [link["href"] for link in parsed(files["slides/ridge.html"]).select(".text a")]
    assert links == ["../book/regression/least_squares.html#equation-2-4"]
    assert re.findall(r"slides/(\w+)", schedule_page(publication, slides=True)) == ["least_squares", "ridge"]
    assert "slides/" not in schedule_page(publication)


def test_a_deck_is_not_a_page_even_where_a_pattern_fits_it(course):
    toc = "format: jb-book\nroot: book/intro\nchapters:\n  - glob: book/regression/r*\n"
    (course.root / "_toc.yml").write_text(toc)
    assert Contents.of(course).pages == ("book/intro", "book/regression/ridge")


def test_a_misnamed_deck_is_reported(course):
    (course.root / "book/regression/rigde.slides.md").touch()
    assert ["rigde.slides.md was left out" in warning for warning in stray_decks(course)] == [True]
