"""The Sphinx hook that puts a practice paper where a page says <!-- practice paper: chapters 1-6 -->.

The seed is public, and the course's own families are not used, so nothing in exams/ is read. A paper is drawn for all
its chapters and then cut down to the open ones, so that a question stays the same from week to week.
"""

import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from ml_lab._support.errors import UserError
from ml_lab._support.files import replace_file
from ml_lab._support.package import cache_folder, library_digest
from ml_lab._support.questions import Question
from ml_lab.course.calendar.extension import publication_of
from ml_lab.course.calendar.publication import Publication
from ml_lab.course.contents import Contents
from ml_lab.course.exams.bank import ask_bank, chapter_name, chosen_chapters
from ml_lab.course.exams.markup import breakable, render
from ml_lab.course.folder import Course

_MARKER = re.compile(r"^<!-- practice paper: chapters (.+?) -->\s*?$", re.MULTILINE)
_MINUTES_FOR_A_CHAPTER = 10


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("builder-inited", _start_drawing)
    app.connect("source-read", _fill_page)
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def _start_drawing(app: Sphinx) -> None:
    """Have the papers drawn while the chapters are being read."""
    worker = ThreadPoolExecutor(1)
    vars(app)["ml_lab_papers"] = worker.submit(Papers, Contents.of(Course(Path(app.srcdir))), publication_of(app))
    worker.shutdown(wait=app.parallel > 1)  # Sphinx's other processes could not wait for this one's thread


def _fill_page(app: Sphinx, page: str, source: list[str]) -> None:
    source[0] = _MARKER.sub(lambda found: vars(app)["ml_lab_papers"].result().text(found[1]), source[0])


class Papers:
    """All the papers of a site. They are drawn together, since starting the bank takes longer than the drawing."""

    def __init__(self, contents: Contents, publication: Publication | None) -> None:
        self.contents, self.publication = contents, publication
        paths = [path for page in contents.pages if (path := contents.path(page)).suffix == ".md" and path.is_file()]
        choices = [found for path in paths for found in _MARKER.findall(path.read_text("utf-8-sig", "replace"))]
        self.pages = {choice: chosen_chapters(contents, choice, strict=False) for choice in choices}
        drawn = _draw([list(map(chapter_name, pages)) for pages in self.pages.values()]) if choices else []
        self.questions = dict(zip(self.pages, drawn, strict=True))

    def text(self, choice: str) -> str:
        pages = self.pages.get(choice, [])
        shown = {chapter_name(page) for page in pages if not self.publication or self.publication.is_open(page)}
        questions = [question for question in self.questions.get(choice, []) if question.chapter in shown]
        will_grow = bool(self.publication and any(map(self.publication.note, pages)))
        return breakable(render("practice.md", questions=questions, will_grow=will_grow))


def _draw(papers: list[list[str]]) -> list[list[Question]]:
    """The last result is kept, for the next build."""
    key, kept = hashlib.sha256(f"{library_digest()} {papers}".encode()).hexdigest(), cache_folder() / "practice.json"
    drawn = None
    with suppress(OSError, ValueError):
        drawn = json.loads(kept.read_bytes()).get(key)
    if drawn is None:
        chapters = [chapter for paper in papers for chapter in paper]
        drawn = ask_bank("practice", chapters, None, papers=papers, minutes_each=_MINUTES_FOR_A_CHAPTER)
        with suppress(OSError, UserError):  # a home folder that cannot be written to only costs time
            replace_file(kept, json.dumps({key: drawn}).encode())
    return [[Question(**question) for question in paper] for paper in drawn]
