"""The built site in Chromium, at a phone's width and with the network blocked."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect
from sphinx_external_toc.parsing import parse_toc_yaml

from tests.helpers.support import NUMBERED, ROOT

pytestmark = pytest.mark.slow

# Source pages share one template, so the browser opens only the index, a typical page and the one of the longest name.
SOURCE_PAGES = [
    "_modules/index",
    "_modules/ml_lab/regression/_ridge",
    "_modules/ml_lab/classification/_gaussian_classifier",
]
PAGES = [*parse_toc_yaml(ROOT / "_toc.yml"), "search", *SOURCE_PAGES]
CHAPTERS = [path.relative_to(ROOT).with_suffix("").as_posix() for path in NUMBERED]
ACCESSIBILITY = Path(__file__).with_name("accessibility.js").read_text(encoding="utf-8")

# The text of a page outside code and typeset formulas, in which no markup should be left.
PROSE = """() => {
    const copy = document.querySelector('article, main').cloneNode(true);
    const verbatim = 'pre, code, .sig, .field-list strong, script, style, mjx-container';
    copy.querySelectorAll(verbatim).forEach(node => node.remove());
    return copy.textContent;
}"""


def visit(page, address, name):
    page.goto(f"{address}{name}.html")
    page.evaluate("window.MathJax?.startup?.promise")


@cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]*)"', path.read_text(encoding="utf-8")))


def is_broken(site, address, link):
    target, anchor = urldefrag(link)
    if not target.startswith(address):
        return target.startswith("http://127.0.0.1")
    path = site / unquote(target.removeprefix(address).partition("?")[0])
    return not path.is_file() or (bool(anchor) and unquote(anchor) not in anchors(path))


def test_these_are_all_the_pages(site):
    built = {path.relative_to(site).with_suffix("").as_posix() for path in site.rglob("*.html")}
    modules = {f"_modules/{path.relative_to(ROOT).with_suffix('').as_posix()}" for path in ROOT.glob("ml_lab/**/*.py")}
    assert {name for name in built if not name.startswith("_static")} == {*PAGES, "index", *(built & modules)}


def test_every_source_page_links_back_to_its_entries(site, address):
    paths = list(site.glob("_modules/ml_lab/**/*.html"))
    assert paths
    for path in paths:
        links = re.findall(r'class="viewcode-back" href="([^"]*)"', path.read_text(encoding="utf-8"))
        here = address + path.relative_to(site).as_posix()
        assert links, path
        assert [link for link in links if is_broken(site, address, urljoin(here, link))] == []


@pytest.fixture(scope="module", params=PAGES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def opened(new_page, address, name):
    """Each page with its folds open, loaded once for all the tests that take it."""
    with new_page() as page:
        visit(page, address, name)
        page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
        page.evaluate("async () => { for (let k = 0; k < 3; k++) await new Promise(requestAnimationFrame) }")
        yield page


def test_a_page_is_whole_offline_on_a_phone(opened, site, address, name):
    page = opened
    assert page.locator("mjx-container").count() or name not in CHAPTERS
    assert page.locator("mjx-merror, mjx-container [style*='color: red']").all_text_contents() == []
    assert page.locator(".math:not(:has(mjx-container))").all_text_contents() == []
    assert re.findall(r".{0,30}(?:\$|\\[a-z]+|\*\*|\]\(|```).{0,30}", page.evaluate(PROSE)) == []
    assert page.evaluate("[...document.images].filter(i => !i.alt.trim() || !i.naturalWidth).map(i => i.src)") == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    links = set(page.evaluate("[...document.querySelectorAll('a[href]')].map(a => a.href)"))
    assert any(link.startswith(address) for link in links)
    assert [link for link in links if is_broken(site, address, link)] == []
    assert page.problems == []


def test_a_page_loads_at_most_2_mb_of_its_own(opened, site, address, name):
    paths = {unquote(url.removeprefix(address).partition("?")[0]) for url in opened.requests}
    own = {path for path in paths if not path.startswith("_static/")}
    assert f"{name}.html" in own
    assert sum((site / path).stat().st_size for path in own) <= 2_000_000


def test_axe_finds_nothing_serious_in_light_or_dark_mode(opened):
    opened.evaluate(AXE_SCRIPT)
    assert opened.evaluate(ACCESSIBILITY) == []


def test_every_slider_moves_by_keyboard_and_by_touch(opened, name):
    page = opened
    sliders = page.locator(".ml-slider iframe").all()
    assert sliders or name not in CHAPTERS
    for slider in sliders:
        frame, seen = slider.content_frame, []
        slider.scroll_into_view_if_needed()
        for key in ["Home", "End"]:
            frame.locator("input").press(key)
            frame.locator("img").evaluate("image => image.decode()")
            seen.append((frame.locator("label").inner_text(), frame.locator("img").get_attribute("src")))
        assert seen[0][0] != seen[1][0]
        assert seen[0][1] != seen[1][1]
        assert frame.locator("label").evaluate("label => label.scrollWidth <= label.clientWidth")
        frame.locator("input").tap(position={"x": 4, "y": 17})
        expect(frame.locator("label")).not_to_have_text(seen[1][0])
    assert page.problems == []


def test_axe_passes_the_inside_of_a_slider_and_notices_faults_planted_in_a_chapter(page, address):
    visit(page, address, "book/regression/three_ways")
    frame = page.locator(".ml-slider iframe").first.element_handle().content_frame()
    frame.evaluate(AXE_SCRIPT)
    violations = frame.evaluate("axe.run(document.body).then(result => result.violations)")
    assert [found["id"] for found in violations if found["impact"] in ("serious", "critical")] == []

    page.add_style_tag(content="html[data-theme=dark] .highlight .kn { color: #333 !important }")
    page.evaluate("document.querySelector('article img').removeAttribute('alt')")
    page.evaluate(AXE_SCRIPT)
    faults = {tuple(line.split(": ")[:2]) for line in page.evaluate(ACCESSIBILITY)}
    assert faults == {("dark", "color-contrast"), ("light", "image-alt")}


def test_the_front_door_does_not_make_a_browser_look_for_an_icon(site):
    assert (site / "index.html").read_text(encoding="utf-8").count('<link rel="icon" href="data:,">') == 1


def test_the_front_door_and_the_phone_menu_lead_to_a_chapter(page, address):
    page.goto(address)
    page.wait_for_url("**/intro.html")
    page.locator("button.primary-toggle:visible").tap()
    page.locator(".bd-sidebar-primary a:visible", has_text="A Gaussian prior is ridge").tap()
    expect(page.locator("article h1")).to_contain_text("A Gaussian prior is ridge")
    assert page.problems == []


def test_the_targets_of_a_source_link_and_of_the_link_back_pass_axe(page, address):
    visit(page, address, "book/api/regression")
    for link, target in [
        ('[id="ml_lab.regression.ridge"] .viewcode-link', "**/_ridge.html#ridge"),
        ("#ridge .viewcode-back", "**/regression.html#ml_lab.regression.ridge"),
    ]:
        page.locator(link).tap()
        page.wait_for_url(target)
        expect(page.locator(":target")).to_be_in_viewport()
        page.evaluate(AXE_SCRIPT)
        assert page.evaluate(ACCESSIBILITY) == []
    assert page.problems == []


def test_search_finds_a_chapter(page, address):
    visit(page, address, "book/intro")
    page.locator("button.search-button__button:visible").first.tap()
    page.locator("input[type=search]:visible").fill("subgradient")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html?q=subgradient")
    page.locator("#search-results a", has_text="A Laplace prior is the lasso").first.tap()
    expect(page.locator("article h1")).to_contain_text("A Laplace prior is the lasso")
    assert page.problems == []
