import json
import re
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest

from ml_lab.plots import SERIES, figure, show, show_source, slider

MARKUP = """</script></figcaption><script>alert("it's")</script> &amp; $alt <!--"""
WORDS = {"caption": "The point.", "alt": "A line."}


class Page(HTMLParser):
    """The tags, their attributes and the text, as a browser would read them."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], {}, ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes[tag] = dict(attributes)

    def handle_data(self, data):
        self.text += data

    @property
    def svg(self):
        return b64decode(self.attributes["img"]["src"].removeprefix("data:image/svg+xml;base64,")).decode()

    @property
    def inner(self):
        return Page(self.attributes["iframe"]["srcdoc"])

    @property
    def data(self):
        return json.loads(re.search(r"const data = (.*);", self.inner.text)[1])


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    """What the notebook was handed. Matplotlib's settings are put back afterwards."""
    outputs = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: outputs.append(bundle))
    with mpl.rc_context():
        yield outputs


def draw(slope):
    fig, ax = figure()
    ax.plot([0, 1], [0, slope], "o-")
    ax.set(xticks=[0], yticks=[0], ylim=(0, 3))
    return fig


def test_a_figure_has_the_books_width_and_colours():
    fig, axes = figure(2, 1, height=5, sharex=True)
    assert fig.get_size_inches().tolist() == [5.4, 5]
    assert axes[0].get_shared_x_axes().joined(*axes)
    assert [axes[0].plot([0])[0].get_color() for _ in SERIES] == list(SERIES)


def test_a_figure_is_valid_svg_with_a_caption_in_html_and_in_plain_text(shown):
    fig = draw(1)
    fig.axes[0].set_title("""<a> & "b" 'c' $\\theta$""")
    show(fig, number="3.1", **WORDS)
    (output,) = shown
    page = Page(output["text/html"])
    assert output["text/plain"] == page.text == "Figure 3.1. The point."
    assert ElementTree.fromstring(page.svg).tag == "{http://www.w3.org/2000/svg}svg"
    assert set() < set(re.findall(r"(?:href='|url\()#([^')]+)", page.svg)) <= set(re.findall(r"id='([^']+)", page.svg))


def test_markup_in_a_caption_a_number_or_alt_text_stays_text(shown):
    show(draw(1), caption=MARKUP, alt=MARKUP, number=MARKUP)
    page = Page(shown[0]["text/html"])
    assert page.tags == ["figure", "img", "figcaption", "b"]
    assert (page.text, page.attributes["img"]["alt"]) == (f"Figure {MARKUP}. {MARKUP}", MARKUP)


def test_markup_in_a_sliders_label_stays_text(shown):
    slider(draw, [1, 2], label=lambda _: MARKUP, caption=MARKUP, alt=MARKUP)
    page = Page(shown[0]["text/html"])
    assert page.tags == ["figure", "div", "img", "iframe", "figcaption", "b"]
    assert page.inner.tags.count("script") == 1
    assert page.data["labels"] == [MARKUP, MARKUP]
    assert page.text == page.inner.attributes["img"]["alt"] == MARKUP
    assert page.attributes["iframe"]["sandbox"] == "allow-scripts"


def test_the_same_drawing_gives_the_same_bytes(shown):
    for _ in range(2):
        show(draw(1), **WORDS)
        slider(draw, [1, 2], label=str, **WORDS)
    assert shown[:2] == shown[2:]


def test_a_slider_holds_one_whole_frame_for_each_value_and_starts_where_asked(shown):
    slider(draw, iter(np.array([1, 2, 1])), label=lambda value: value, start=np.int64(1), **WORDS)
    show(draw(2), **WORDS)
    page, still = (Page(output["text/html"]) for output in shown)
    frames = ["<".join(page.data["pieces"][piece] for piece in frame) for frame in page.data["frames"]]
    assert all(ElementTree.fromstring(frame).tag.endswith("svg") for frame in frames)
    assert frames[0] == frames[2] != frames[1]
    assert page.svg == still.svg
    assert page.data["labels"] == ["1", "2", "1"]
    assert (page.inner.attributes["input"]["value"], page.inner.attributes["input"]["max"]) == ("1", "2")


def test_panels_do_not_jump_when_a_label_grows():
    figures = {name: draw(1) for name in ("short", "two\nlines")}
    for name, fig in figures.items():
        fig.axes[0].set_ylabel(name)
    slider(figures.get, figures, label=str, **WORDS)
    assert np.allclose(*(fig.axes[0].get_position().bounds for fig in figures.values()))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: figure(height=0), "height must be a positive"),
        (lambda: figure(height=np.nan), "height must be a positive"),
        (lambda: show(figure(), **WORDS), "fig must be a matplotlib Figure, but is of type tuple"),
        (lambda: show(draw(1), caption="The point.", alt=" "), "alt must describe"),
        (lambda: slider(draw, [1], label=str, **WORDS), "values must hold from 2 to 100"),
        (lambda: slider(draw, range(101), label=str, **WORDS), "values must hold from 2 to 100"),
        (lambda: slider(draw, [1, 2], label=str, start=2, **WORDS), "start must be an index"),
        (lambda: slider(draw, [1, 2], label=str, start=0.5, **WORDS), "start must be an index"),
        (lambda: slider(lambda _: None, [1, 2], label=str, **WORDS), r"draw\(value\) must be a matplotlib"),
        (lambda: slider({1: draw(1)}.get, [1, 2], label=str, **WORDS), r"draw\(value\) must be a matplotlib"),
        (lambda: slider(lambda n: figure(n)[0], [1, 2], label=str, **WORDS), "draw must return the same panels"),
        (lambda: show_source(len), "function must be written in Python"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_shown(shown, call, message):
    with pytest.raises(ValueError, match=message):
        call()
    assert not shown


def test_source_is_shown_as_text_without_its_docstring(shown):
    def example():
        """A summary.

        And more.
        """
        return "<script>"  # kept

    show_source(example)
    page = Page(shown[0]["text/html"])
    assert shown[0]["text/plain"] == page.text.strip() == 'def example():\n    return "<script>"  # kept'
    assert "script" not in page.tags
