"""The notebooks in plain JupyterLab, untrusted, as a student first opens them."""

import json
import os
import re
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from ml_lab._support.files import write_files
from ml_lab.course.notebooks import read_notebook
from tests.helpers.support import COURSE, ROOT

pytestmark = pytest.mark.slow

NOTEBOOKS = COURSE.chapters + [COURSE.student_copy(name) for name in COURSE.assignments]

PROSE = """() => [...document.querySelectorAll('.jp-MarkdownCell .jp-RenderedMarkdown')].map(cell => {
    const copy = cell.cloneNode(true);
    copy.querySelectorAll('pre, code, mjx-container').forEach(node => node.remove());
    return copy.textContent;
}).join(' ')"""


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory, course_files):
    home = tmp_path_factory.mktemp("lab")
    write_files(home / "course", course_files)
    settings = {  # draw every cell, not only those on the screen, and ask nothing of the network
        "notebook-extension/tracker": {"windowingMode": "none"},
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    }
    for name, values in settings.items():
        write_files(
            home / "lab/user-settings/@jupyterlab", {f"{name}.jupyterlab-settings": json.dumps(values).encode()}
        )
    folders = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"], str(home))
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--LabApp.extension_manager=readonly", "--LabApp.expose_app_in_browser=True"]
    with subprocess.Popen(command, cwd=home / "course", env=os.environ | folders, stderr=subprocess.DEVNULL) as server:
        try:
            while not (found := [text for path in home.glob("jpserver-*.json") if (text := path.read_text())]):
                assert server.poll() is None
                time.sleep(0.2)
            info = json.loads(found[0])
            with browser.new_context() as context:
                page = context.new_page()
                page.goto(f"{info['url']}lab?token={info['token']}")
                page.locator(".jp-Launcher").wait_for(timeout=120_000)
                yield page
        finally:
            server.terminate()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_no_raw_markup_shows_and_every_figure_does(lab, path):
    cells = read_notebook(path).cells
    lab.evaluate(
        """async path => {
            await jupyterapp.commands.execute('application:close-all');
            const kernelPreference = {shouldStart: false, canStart: false};
            await jupyterapp.commands.execute('docmanager:open', {path, kernelPreference});
        }""",
        path.relative_to(ROOT).as_posix(),
    )
    patience = {"timeout": 60_000}
    prose_cells = sum(cell.cell_type == "markdown" for cell in cells)
    expect(lab.locator(".jp-MarkdownCell .jp-RenderedMarkdown:not(:empty)")).to_have_count(prose_cells, **patience)
    lab.wait_for_function(f"!({PROSE})().includes('$')", **patience)

    assert re.findall(r".{0,30}(?:\\[a-z]+|\*\*|\]\(|```|</?[a-z]+>).{0,30}", lab.evaluate(PROSE)) == []
    assert lab.locator("mjx-merror").all_text_contents() == []
    assert lab.locator(".jp-RenderedMarkdown details").count() == sum(cell.source.count("<details>") for cell in cells)
    figures = sum(str(cell.get("outputs")).count('class="ml-figure"') for cell in cells)
    expect(lab.locator(".jp-OutputArea figure img:visible")).to_have_count(figures, **patience)
