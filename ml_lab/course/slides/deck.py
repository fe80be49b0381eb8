"""Reading a deck's source into slides of HTML. The format is described in book/guides/slides.md."""

import mimetypes
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from string import ascii_uppercase
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from ml_lab._support.decoding import decode
from ml_lab._support.errors import UserError
from ml_lab._support.text import listed
from ml_lab.course.references import parse_html
from ml_lab.course.slides.chapter import Chapter, Figure, Question
from ml_lab.course.slides.derivations import Line, read_display

T = TypeVar("T")

# Code comes first, so that nothing in it is taken for one of the others. What lies between these is plain Markdown.
_BLOCK = re.compile(
    r"""^(?: (?P<code>(?P<fence>```+|~~~+) (?s:.*?) ^(?P=fence))
           | \$\$ (?P<display>(?:(?!\n\#|\$\$)(?s:.))*) (?P<closed>\$\$)?
           | \#[ ]+ (?P<part>.+)
           | \#\#[ ]+ (?P<title>.+)
           | (?P<command>@.*)
           | (?P<pause>\.[ ]\.[ ]\.)[ ]*$
           | (?P<notes>(?i:Notes:)) )""",
    re.MULTILINE | re.VERBOSE,
)
_FIGURE = re.compile(r"@figure +(?P<number>\S+)(?P<bands>(?: +\d+-\d+%)*)(?: +left +(?P<width>100|[1-9]\d?)%)?")
_QUESTION = re.compile(r"@question +(\S+)")


def _highlighted(code: str, language: str, _: str) -> str:
    return highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)) if language == "python" else ""


_MARKDOWN = MarkdownIt("commonmark", {"html": False, "typographer": True, "highlight": _highlighted})
_MARKDOWN.enable(["table", "smartquotes"]).use(dollarmath_plugin)


@dataclass
class ShownFigure:
    number: str
    figure: Figure
    bands: list[tuple[int, int]]  # the top and bottom of each strip that is shown, in per cent of its height
    width: int  # how much is shown, from the left, in per cent

    @property
    def aspect(self) -> float:
        return self.figure.aspect * self.width / sum(bottom - top for top, bottom in self.bands)

    @property
    def address(self) -> str:
        return _data_address("image/svg+xml", self.figure.svg)


@dataclass
class Slide:
    """Every text here is HTML."""

    title: str
    part: str
    steps: list[str] = field(default_factory=lambda: [""])  # each pause begins another
    notes: str = ""
    figure: ShownFigure | None = None


def read_deck(source: Path, title: str, chapter: Chapter) -> list[Slide]:
    """Return the title slide, which gets whatever stands before the first heading, and then the others."""
    text = decode(source.read_bytes()).text.replace("\r\n", "\n")
    reader, done = _Reader(source.parent, title, chapter), 0
    try:
        for block in _BLOCK.finditer(text):
            reader.add_prose(text[done : block.start()])
            done = block.start()
            reader.add_block(block)
            done = block.end()
        reader.add_prose(text[done:])
    except UserError as error:
        line = text.count("\n", 0, len(text) - len(text[done:].lstrip())) + 1
        raise UserError(f"{source}, line {line}: {error}.") from None
    return reader.slides


class _Reader:
    def __init__(self, folder: Path, title: str, chapter: Chapter) -> None:
        self.folder, self.chapter = folder, chapter
        self.slides = [Slide(_MARKDOWN.renderInline(title), part="")]
        self.part, self.in_notes = "", False

    def add_block(self, block: re.Match[str]) -> None:
        if block["code"]:
            self.add_prose(block["code"])
        elif block["display"] is not None:
            if not block["closed"]:
                raise UserError("this $$ is never closed. End the formula with another")
            lines = read_display(block["display"], lambda number: _take("equation", number, self.chapter.equations))
            self._add(_display(lines, unfold=not self.in_notes))
        elif block["part"]:
            self.part = _MARKDOWN.renderInline(block["part"])
        elif block["title"]:
            self.slides.append(Slide(_MARKDOWN.renderInline(block["title"]), self.part))
            self.in_notes = False
        elif block["notes"]:
            self.in_notes = True
        elif self.in_notes:
            raise UserError(f"{block[0].strip()} stands in the speaker's notes. Move it above Notes:")
        elif block["pause"]:
            self._add("")
            self.slides[-1].steps.append("")
        else:
            self._run(block["command"].strip())

    def add_prose(self, markdown: str) -> None:
        if markdown.strip():
            self._add(self._html(markdown))

    def _add(self, html: str) -> None:
        slide = self.slides[-1]
        if slide.part != self.part:
            raise UserError("this is on no slide, since # only names a part of the lecture. Begin a slide with ##")
        if self.in_notes:
            slide.notes += html
        else:
            slide.steps[-1] += html

    def _run(self, command: str) -> None:
        slide = self.slides[-1]
        if found := _QUESTION.fullmatch(command):
            self._vote(_take("quick question", found[1], self.chapter.questions))
        elif found := _FIGURE.fullmatch(command):
            bands = [(int(top), int(bottom)) for top, bottom in re.findall(r"(\d+)-(\d+)", found["bands"] or "0-100")]
            if not all(top < bottom <= 100 for top, bottom in bands):
                raise UserError(f"{found['bands'].strip()} is not a band of the figure. Its upper half is 0-50%")
            if slide.figure or slide is self.slides[0] or slide.part != self.part:
                raise UserError("each figure needs a slide of its own. Begin one with ##")
            figure = _take("figure", found["number"], self.chapter.figures)
            slide.figure = ShownFigure(found["number"], figure, bands, int(found["width"] or 100))
        else:
            raise UserError(f"{command} is not understood. Write @figure 3.2, @figure 3.2 0-50% or @question 1")

    def _vote(self, question: Question) -> None:
        """Show the options, and then the right one with its reason. Why the others are wrong goes in the notes."""
        options, answers = "", ""
        for letter, option in zip(ascii_uppercase, question.options, strict=False):
            options += f'<li class="{"right" if option.is_right else "wrong"}">{self._html(option.text)}</li>'
            explanation = self._html(f"**{letter}{'.' if option.is_right else ' is wrong.'}** {option.explanation}")
            if option.is_right:
                answers += explanation
            else:
                self.slides[-1].notes += explanation
        answer = f'<div class="answer fragment">{answers}</div>'
        self._add(f'<div class="vote">{self._html(question.text)}<ol>{options}</ol>{answer}</div>')

    def _html(self, markdown: str) -> str:
        """Render Markdown. Pictures are embedded, and links to the course's files become plain words."""
        body = parse_html(_MARKDOWN.render(markdown))
        for image in body.css("img"):
            name = unquote(image.attributes["src"] or "")
            kind = mimetypes.guess_type(name)[0] or ""
            if not (kind.startswith("image/") and (self.folder / name).is_file()):
                raise UserError(f"the picture {name} is not an image file in {self.folder}. Save it there")
            image.attrs["src"] = _data_address(kind, (self.folder / name).read_bytes())
        for link in body.css("a"):
            if not urlsplit(link.attributes["href"] or "").scheme:
                link.unwrap()
        return body.inner_html or ""


def _take(kind: str, number: str, items: Mapping[str, T]) -> T:
    if number not in items:
        raise UserError(f"the chapter has no {kind} {number}. It has {listed(list(items), most=30) or 'none'}")
    return items[number]


def _display(lines: list[Line], *, unfold: bool) -> str:
    """Each line with a reason is a step, except the first. A line without one appears with the line above."""
    steps: list[str] = []
    for line in lines:
        if line.reason or not steps:
            steps.append("")
        steps[-1] += (
            rf'<span class="math">\displaystyle {escape(line.tex)}</span>'
            f'<span class="reason">{_MARKDOWN.renderInline(line.reason)}</span>'
            f'<span class="number">{f"({line.number})" if line.number else ""}</span>'
        )
    rows = "".join(f'<div class="{"fragment" if k and unfold else ""}">{step}</div>' for k, step in enumerate(steps))
    return f'<div class="display{" derivation" if any(line.reason for line in lines) else ""}">{rows}</div>'


def _data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
