"""Printing the built site as one PDF, with the system's Chromium."""

import io
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from playwright.sync_api import Error, Page, Route, sync_playwright
from pypdf import PdfReader, PdfWriter
from pypdf.generic import Fit, IndirectObject

from ml_lab._support.errors import UserError
from ml_lab.course.folder import Course
from ml_lab.course.site.print_html import Book, Entry, join_pages

_ORIGIN = "http://localhost/"  # never contacted: `_load` answers every request itself
_OLDEST_CHROMIUM = 131  # the first that prints page numbers from CSS


def write_pdf(course: Course, site: Path, out: Path, *, chromium: str) -> list[str]:
    """Print the site in the folder `site` to the file `out`, and return any warnings."""
    book = join_pages(course, site)
    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it warns when a copy has more objects than its original
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
            if int(browser.version.partition(".")[0]) < _OLDEST_CHROMIUM:
                raise UserError(f"{chromium} is version {browser.version}. Update it to {_OLDEST_CHROMIUM} or later.")
            page = browser.new_page()
            _load(page, book, site)
            warnings: list[str] = page.evaluate("prepare()")
            body = _print(page)
            writer = PdfWriter(clone_from=body)
            places = {
                name.removeprefix("/"): (body.get_destination_page_number(place) or 0, place.top)
                for name, place in body.named_destinations.items()
            }
            # The page numbers are known only now. Laying them over the contents saves printing the book twice.
            page.evaluate("showOnlyFolios", {anchor: index + 1 for anchor, (index, _) in places.items()})
            for sheet, folios in zip(writer.pages, _print(page).pages, strict=False):
                sheet.merge_page(folios)
                sheet.compress_content_streams()
    except Error as error:
        cause = error.message.splitlines()[0].rstrip(".")
        raise UserError(f"{chromium} could not print the book ({cause}). Set CHROMIUM to another browser.") from None

    writer.add_outline_item(title="Contents", page_number=1)
    _bookmark(writer, book.contents, places)
    writer.page_mode = "/UseOutlines"
    writer.write(out)
    return [f"In the PDF, {warning}" for warning in warnings]


def _load(page: Page, book: Book, site: Path) -> None:
    """Open the book with the site's files around it, and with no network."""

    def answer(route: Route) -> None:
        address = route.request.url
        path = site / unquote(address.removeprefix(_ORIGIN).partition("?")[0])
        if address == _ORIGIN:
            route.fulfill(body=book.html, content_type="text/html")
        elif address.startswith(_ORIGIN) and path.resolve().is_relative_to(site.resolve()) and path.is_file():
            route.fulfill(path=path)
        else:
            route.abort()

    page.route("**/*", answer)
    page.emulate_media(media="print")
    page.goto(_ORIGIN, timeout=0)


def _print(page: Page) -> PdfReader:
    return PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True, print_background=True)))


def _bookmark(
    writer: PdfWriter,
    entries: Iterable[Entry],
    places: dict[str, tuple[int, Any]],
    parent: IndirectObject | None = None,
) -> None:
    """Add the entries to the outline. `places` gives each anchor's page, from 0, and its height on that page."""
    for entry in entries:
        index, top = places[entry.anchor]
        item = writer.add_outline_item(
            title=entry.title, page_number=index, parent=parent, fit=Fit.xyz(top=top), is_open=parent is None
        )
        _bookmark(writer, entry.children, places, item)
