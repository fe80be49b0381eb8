"""After `ml-lab grade`, in Chromium: the stock formgrader, a student's feedback and the class report."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import time

import pytest
from nbgrader.api import Gradebook
from playwright.sync_api import expect

from tests.helpers.made_up_course import filled, grade_class, make_course
from tests.helpers.notebooks import save

pytestmark = pytest.mark.slow

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
WRITTEN = f"Since $a<b$ or $\\text{{{SCRIPT}}}$, [see](javascript:alert(1)) {SCRIPT}\n\n$$\\sum_i x_i = 6$$"
SKETCH = "<svg xmlns='http://www.w3.org/2000/svg' width='40' height='40' onload='top.ran = 1'><circle r='30'/></svg>"
CODE = f"""from IPython.display import HTML, SVG, Javascript, Markdown, display
for kind in (HTML, Markdown):
    display(kind({SCRIPT!r}))
display(Javascript("window.ran = 1"), SVG("<svg xmlns='http://www.w3.org/2000/svg' onload='window.ran = 1'/>"))
print({SCRIPT!r})
def total(x):
    raise ValueError({SCRIPT!r})"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("marking"))
    save(filled(root, why="See ![my sketch](sketch.svg)"), root / "in/ann/sums.ipynb")
    (root / "in/ann/sketch.svg").write_text(SKETCH)
    save(filled(root, why=WRITTEN, total=CODE), root / "in/bo.ipynb")
    save(filled(root), root / "in/<img src=x onerror=ran=1>.ipynb")
    grade_class(root, submissions=root / "in")
    return root


@pytest.fixture
def formgrader(root, browser, tmp_path):
    environment = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"], str(tmp_path))
    environment["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    command = [sys.executable, "-m", "jupyter_server", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    with subprocess.Popen(command, cwd=root, env=os.environ | environment, stderr=subprocess.DEVNULL) as server:
        try:
            while not (found := [text for path in tmp_path.glob("jpserver-*.json") if (text := path.read_text())]):
                assert server.poll() is None
                time.sleep(0.2)
            info = json.loads(found[0])
            with browser.new_context() as context:
                context.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
                # The formgrader sets up its keys only after a call to MathJax, which it loads from the internet.
                context.add_init_script("window.MathJax = {Hub: {Startup: {signal: {Interest() {}}}}}")
                page = context.new_page()
                page.goto(f"{info['url']}formgrader?token={info['token']}", timeout=120_000)
                yield page, f"{info['url']}formgrader"
        finally:
            server.terminate()


def test_the_formgrader_shows_every_submission_takes_marks_and_runs_no_students_script(root, formgrader):
    page, address = formgrader
    page.goto(f"{address}/manage_submissions/sums")
    expect(page.locator("#main-table .label", has_text="needs manual grading")).to_have_count(3, timeout=60_000)
    page.goto(f"{address}/gradebook/sums/sums")
    links = page.locator("#main-table a", has_text="Submission #")
    expect(links).to_have_count(3, timeout=60_000)
    for link in links.evaluate_all("links => links.map(link => link.href)"):
        page.goto(link, wait_until="networkidle")
        with page.expect_response(lambda reply: reply.request.method == "PUT"):
            page.locator("input#why").fill("2.5")
            page.locator("input#why").blur()
        assert page.evaluate("window.ran") is None
        assert page.locator("#notebook a[href^='javascript:alert']").count() == 0
    rows = grade_class(root, submissions=root / "in")[1]
    assert sorted(row["total"] for row in rows.values()) == ["5.5", "8.5", "8.5"]

    # Ann changes her answer. Stepping past it confirms nothing, and typing the same score does.
    save(filled(root, why="See only ![my sketch](sketch.svg)"), root / "in/ann/sums.ipynb")
    grade_class(root, submissions=root / "in")
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}", "made_up") as gradebook:
        hers = f"{address}/submissions/{gradebook.find_submission_notebook('sums', 'sums', 'ann').id}/"
    for typed, total in [("", ""), ("2.5", "8.5")]:
        page.goto(hers, wait_until="networkidle")
        assert page.locator("#notebook img[src='sketch.svg']").evaluate("picture => picture.naturalWidth") == 40
        expect(page.locator("input#why")).to_have_class(re.compile("needs_manual_grade"))
        page.locator("input#why").focus()
        page.keyboard.type(typed)
        with page.expect_response(lambda reply: reply.request.method == "PUT"):
            page.keyboard.press("Control+.")
        # The formgrader saves twice and moves on after each, so wait for where it ends up and not for one navigation.
        expect(page).not_to_have_url(re.compile(re.escape(hers)), timeout=60_000)
        page.wait_for_load_state("networkidle")
        assert grade_class(root, submissions=root / "in")[1]["ann"]["total"] == total


@pytest.mark.parametrize("name", ["feedback/bo.html", "report.html"])
def test_pages_need_no_network_fit_a_phone_and_keep_text_as_text(root, page, name):
    html = (root / "marks" / name).read_text(encoding="utf-8")
    page.set_content(html)
    assert page.problems == []
    assert page.locator("script, [onerror], [onload], a[href^=javascript]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert "secret" not in html
    if name.startswith("feedback"):
        assert SCRIPT in page.inner_text("main")
        assert page.locator("math[display=block]").bounding_box()["height"] > 25  # laid out, with limits under the sum
