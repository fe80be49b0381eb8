"""The site's pages joined into one HTML document for print."""

import json
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import quote, unquote, urlsplit

import yaml
from bs4 import BeautifulSoup, Tag
from sphinx_external_toc.parsing import parse_toc_yaml

from ml_lab import __version__
from ml_lab.course.folder import TEMPLATES, Course

_LEFT_OUT = ("book/api/", "book/guides/instructors", "book/guides/grading", "book/guides/safety")
_FURNITURE = (
    "script, .headerlink, .toctree-wrapper, .ml-site-only, "
    "details.above-input, "  # the code behind a figure
    ".sd-container-fluid:has(.sd-stretched-link)"  # cards that only lead elsewhere
)


@dataclass(frozen=True)
class Entry:
    """A line of the contents, and a bookmark."""

    title: str
    anchor: str
    children: tuple["Entry", ...] = ()


@dataclass(frozen=True)
class Book:
    html: str  # its addresses are relative to the site's root
    contents: list[Entry]


def join_pages(course: Course, site: Path) -> Book:
    """Return the pages that a reader needs, in the order of `_toc.yml`, behind a title page and the contents."""
    parts = _parts(course)
    articles = {page: _article(site, page) for _, pages in parts for page in pages}
    anchors = {str(tag["id"]) for article in articles.values() for tag in [article, *article.select("[id]")]}
    contents: list[Entry] = []
    running_heads: list[str] = []
    for caption, pages in parts:
        entries = tuple(_entry(articles[page]) for page in pages)
        contents += [Entry(caption, entries[0].anchor, entries)] if caption else entries
        for page, entry in zip(pages, entries, strict=True):
            _link_within(articles[page], page, anchors)
            name = f"page-{len(running_heads)}"
            articles[page].attrs = {"id": entry.anchor, "style": f"page: {name}"}
            title = json.dumps(entry.title, ensure_ascii=False).replace("<", r"\3c ")
            running_heads.append(f"@page {name} {{ @bottom-left {{ content: {title} }} }}")
        if caption:
            articles[pages[0]].insert(0, _parse(f'<p class="part">{escape(caption)}</p>'))

    # The front page's heading is the book's title, and in the contents that page is the preface.
    book_title, contents[0] = contents[0].title, Entry("Preface", contents[0].anchor)
    settings = yaml.safe_load((course.root / "_config.yml").read_bytes())
    html = Template((TEMPLATES / "book.html").read_text(encoding="utf-8")).substitute(
        title=escape(book_title),
        author=escape(str(settings.get("author", ""))),
        licence=(settings.get("html") or {}).get("extra_footer", ""),
        version=__version__,
        style=(TEMPLATES / "book.css").read_text(encoding="utf-8") + "\n".join(running_heads),
        script=(TEMPLATES / "book.js").read_text(encoding="utf-8"),
        contents=_list(contents),
        articles="\n".join(map(str, articles.values())),
    )
    return Book(html, contents)


def _parts(course: Course) -> list[tuple[str | None, list[str]]]:
    """Return each part's caption and pages. The site's front page comes first, with no caption."""
    toc = parse_toc_yaml(course.root / "_toc.yml")

    def below(files: list[str]) -> list[str]:
        return [page for file in files for page in [file, *below(toc[file].child_files())]]

    parts = [(None, [toc.root.docname]), *((tree.caption, below(tree.files())) for tree in toc.root.subtrees)]
    return [
        (caption, pages)
        for caption, files in parts
        if (pages := [re.sub(r"\.(md|ipynb)$", "", file) for file in files if not file.startswith(_LEFT_OUT)])
    ]


def _article(site: Path, page: str) -> Tag:
    """Return a page's own content, with every fold open and with ids that no other page has."""
    html = (site / f"{page}.html").read_text(encoding="utf-8")
    article = _parse(html[html.index("<article") : html.rindex("</article>")])
    for tag in article.select(_FURNITURE):
        tag.decompose()
    for fold in article.select("details"):
        fold["open"] = ""
    for slider in article.select(".ml-slider:has(iframe)"):
        slider.replace_with(_stills(slider))
    for image in article.select("img[src]"):
        if not re.match(r"\w+:", source := str(image["src"])):
            image["src"] = _resolve(page, source)
    for tag in article.select("[id]"):
        tag["id"] = _anchor(page, str(tag["id"]))
    article["id"] = _anchor(page)
    return article


def _stills(slider: Tag) -> Tag:
    """Return the frame at which a slider starts and, smaller, two others that show its range."""
    source = str(slider.select("iframe")[0]["srcdoc"])
    data = json.loads(re.findall(r"const data = (.*);", source)[0])
    start, last = int(re.findall(r"<input .* value='(\d+)'", source)[0]), len(data["frames"]) - 1
    others = sorted([k for k in dict.fromkeys([0, last, last // 2]) if k != start][:2])
    stills = []
    for k in [start, *others]:
        svg = quote("<".join(data["pieces"][piece] for piece in data["frames"][k]))
        stills.append(f'<div><img src="data:image/svg+xml,{svg}" alt="">{escape(data["labels"][k])}</div>')
    return _parse(f'<div class="stills">{"".join(stills)}</div>')


def _link_within(article: Tag, page: str, anchors: set[str]) -> None:
    """Point links at their place in the book. One whose target is not in the book becomes plain text."""
    for link in article.select("a[href]"):
        address = urlsplit(str(link["href"]))
        if address.scheme in ("http", "https", "mailto"):
            continue
        target = _resolve(page, unquote(address.path)).removesuffix(".html") if address.path else page
        if found := [name for name in (_anchor(target, unquote(address.fragment)), _anchor(target)) if name in anchors]:
            link["href"] = f"#{found[0]}"
        else:
            link.unwrap()


def _entry(article: Tag) -> Entry:
    """Return a page's line in the contents. Only a numbered chapter lists its sections."""
    title = _plain(article.select("h1")[0])
    headings = article.select("section[id] > h2") if title[:1].isdigit() else []
    sections = tuple(Entry(_plain(heading), str(heading.parent["id"])) for heading in headings if heading.parent)
    return Entry(title, str(article["id"]), sections)


def _list(entries: Sequence[Entry]) -> str:
    lines = (
        f'<li><a href="#{entry.anchor}"><span>{escape(entry.title)}</span><span class="folio"></span></a>'
        f"{_list(entry.children)}</li>"
        for entry in entries
    )
    return f"<ul>{''.join(lines)}</ul>" if entries else ""


def _plain(heading: Tag) -> str:
    """Return a heading's text. A bookmark cannot hold a formula, so TeX loses its backslashes."""
    return re.sub(r"\\[()]?", "", heading.get_text()).strip()


def _anchor(page: str, name: str = "") -> str:
    return re.sub(r"[^\w-]", lambda character: f".{ord(character[0]):x}", f"{page}--{name}", flags=re.ASCII)


def _resolve(page: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), path))


def _parse(html: str) -> Tag:
    return next(tag for tag in BeautifulSoup(html, "html.parser").children if isinstance(tag, Tag))
