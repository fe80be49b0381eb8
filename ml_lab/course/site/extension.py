"""The Sphinx hooks that help a reader to find things: links, search, downloads and the site's look."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util.typing import ExtensionMetadata

from ml_lab.course.contents import DECK_ENDING, Contents
from ml_lab.course.folder import Course
from ml_lab.course.references import find_targets, parse_html
from ml_lab.course.site import cells, chapter_map, downloads, launch, links, navigation, search
from ml_lab.course.site.build import WITH_LITE, WITH_SLIDES
from ml_lab.course.term import load_term

_THEME = "ml_lab"
_MAP = "book/map"
_LAST = 900  # a priority: after the course's calendar has decided what is published


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_html_theme(_THEME, str(Path(__file__).with_name("theme")))
    app.add_event(links.CLOSED_PAGE)
    site = _Site()
    app.connect("config-inited", _configure, priority=_LAST)
    app.connect("builder-inited", _turn_off_sphinx_search)
    app.connect("doctree-read", cells.fold_set_up)
    app.connect("env-updated", site.survey, priority=_LAST)
    app.connect("html-collect-pages", _search_page)
    app.connect("html-page-context", site.finish_page, priority=400)  # before the theme tries out its templates
    app.connect("build-finished", site.write_files, priority=_LAST)
    return {"parallel_read_safe": True, "parallel_write_safe": True}


class _Site:
    """The hooks that need to know the whole book."""

    def survey(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        """Note what the book holds. Any page may refer to any other, so all are to be written again."""
        self.contents = Contents.of(Course(Path(app.srcdir)))
        self.term = load_term(Path(app.srcdir))
        self.targets = find_targets(self.contents)
        self.notebooks = downloads.notebook_pages(self.contents)
        self.parts = navigation.parts_under(env, app.config.root_doc)
        return sorted(env.found_docs)

    def finish_page(self, app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object) -> None:
        context["parts"] = self.parts
        context["notebook"] = f"{page}.ipynb" if page in self.notebooks else None
        context["slides"] = self.contents.slides(page) if os.environ.get(WITH_SLIDES) else None
        context["course_download"] = downloads.DOWNLOAD
        context["fetches_library"] = bool(self.term and self.term.url)
        if "body" not in context:
            return
        body, linker = parse_html(context["body"]), links.Linker(app, page, self.targets)
        links.add_anchors(body)
        links.add_links(body, linker)
        if page == _MAP:
            links.link_chapter_numbers(body, linker)
            chapter_map.link_boxes(body, Path(app.srcdir, "book/_static/map.svg"), linker)
        if page in self.notebooks:
            launch.add_buttons(body, page, self.contents, self.term, lite=bool(os.environ.get(WITH_LITE)))
        cells.name_folds(body)
        cells.label_sliders(body)
        context["body"] = body.inner_html

    def write_files(self, app: Sphinx, error: Exception | None) -> None:
        if error is not None or app.builder.format != "html":
            return
        site = Path(app.outdir)
        downloads.write_notebooks(self.contents, site)
        if _has_our_theme(app):
            search.write_search(site, [f"{page}.html" for page in sorted(app.env.found_docs)])
            _give_redirect_an_icon(site / "index.html")


def _give_redirect_an_icon(path: Path) -> None:
    """Jupyter Book's redirect to the first page names none, so a browser may ask for /favicon.ico and get a 404."""
    text = path.read_text(encoding="utf-8")
    if text.startswith("<meta") and 'rel="icon"' not in text:
        path.write_text(f'{text}<link rel="icon" href="data:,">\n', encoding="utf-8")


def _configure(app: Sphinx, config: Config) -> None:
    """Make the settings here and not in `_config.yml`, so that a course copied from any release gets them."""
    config.exclude_patterns = [*config.exclude_patterns, f"**{DECK_ENDING}"]
    if config.html_theme != "sphinx_book_theme":  # the course has chosen a look of its own
        return
    config.html_theme = _THEME
    config.html_context.setdefault("default_mode", "auto")
    # Jupyter Book forgets the licence line when _config.yml also sets html_theme_options.
    file = Path(app.srcdir, "_config.yml")
    settings = (yaml.safe_load(file.read_bytes()) if file.is_file() else None) or {}
    licence = (settings.get("html") or {}).get("extra_footer", "")
    defaults = {"extra_footer": licence, "use_fullscreen_button": False, "back_to_top_button": False}
    config.html_theme_options = defaults | config.html_theme_options
    mathjax = config.mathjax3_config = config.mathjax3_config or {}
    mathjax.setdefault("options", {}).setdefault("menuOptions", {"settings": {"inTabOrder": False}})
    # The scale gives a formula's x the height of the text's. MathJax would measure that, before the typeface loads.
    mathjax.setdefault("chtml", {"matchFontHeight": False, "scale": 1.07})


def _has_our_theme(app: Sphinx) -> bool:
    return app.config.html_theme == _THEME and app.builder.name == "html"


def _turn_off_sphinx_search(app: Sphinx) -> None:
    if _has_our_theme(app) and isinstance(app.builder, StandaloneHTMLBuilder):
        app.builder.search = False
        Path(app.outdir, app.builder.searchindex_filename).unlink(missing_ok=True)


def _search_page(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    if _has_our_theme(app):
        yield "search", {"title": "Search"}, "search.html"
