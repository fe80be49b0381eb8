import io
import zipfile
from html import unescape

import nbformat
import pytest
from markdown_it import MarkdownIt

from ml_lab.grading.lms import feedback_content, feedback_names, sort_download
from tests.helpers.lms_samples import ADA

PAGE = """<html><head><style>p { color: red }</style></head><body><main>
<h1>Ridge</h1>
<p>Zoë pays $5 and $10 for <math alttext="a &lt; \\beta > c" display="inline"><mi>a</mi></math>.</p>
<pre>def f(x):

    return x * x * x</pre>
</main></body></html>""".encode()


@pytest.mark.parametrize(
    ("entries", "name"),
    [
        (["q_LATE_101_9001_r.ipynb", "q_LATE_101_9002_data.csv"], "q_LATE_101_9001_feedback.ipynb"),
        (["q_101_9001_r.ipynb", "q_101_9003_R-1.IPYNB", "q_101_9004_r.pdf"], "q_101_9003_feedback.ipynb"),
        (["all/q_101_9001_work.zip", "all/q_101_9002_r.pdf"], "q_101_9001_feedback.zip"),
        (["q_101_9001_r.ipynb.txt"], "q_101_9001_feedback.ipynb"),
        (["team_2_LATE_101_9001_r.ipynb"], "team_2-LATE_101_9001_feedback.ipynb"),
        (["anon_x7Kq2_9004_r.ipynb"], "anon_x7Kq2_9004_feedback.ipynb"),
        (["zip/" + ADA["Moodle"]], "Ada Quill_4401_assignsubmission_file/feedback.html"),
        (["A_1_assignsubmission_file_r.ipynb"], "A_1_assignsubmission_file_feedback.html"),
        ([ADA["Blackboard"]], "aquill.html"),
        (["~A: B?_1_assignsubmission_file/r.ipynb"], "A- B-_1_assignsubmission_file/feedback.html"),
        (["5-7 - Ada - Oct 1, 2026 905 p.m./r.ipynb"], "5-7 - Ada - Oct 1, 2026 905 p.m./feedback.html"),
        (["con.ipynb"], "-con-1143da2b.html"),
        (
            [ADA["Brightspace"], "50101-7701 - Ada Quill - Oct 1, 2026 905 PM/r.ipynb"],
            "50101-7701 - Ada Quill - Oct 1, 2026 1120 PM/feedback.html",
        ),
    ],
)
def test_feedback_is_named_so_that_the_lms_returns_it(entries, name):
    assert list(feedback_names(sort_download(entries, None, None)).values()) == [name]


def test_ids_that_differ_only_in_case_get_names_that_differ_on_every_system():
    names = feedback_names(sort_download(["Ann.ipynb", "ann.ipynb"], None, None))
    assert list(names) == ["Ann", "ann"]
    assert names["Ann"].lower() != names["ann"].lower()


def test_feedback_that_arrives_as_a_notebook_is_one_and_markdown_leaves_it_whole():
    notebook = nbformat.reads(feedback_content("q_1_2_feedback.ipynb", PAGE).decode(), as_version=4)
    nbformat.validate(notebook)
    (cell,) = notebook.cells
    shown = unescape(MarkdownIt().render(cell.source))
    assert "<pre>def f(x):\n\n    return x * x * x</pre>" in shown
    assert "Zoë pays <span>$</span>5 and <span>$</span>10 for $a < \\beta > c$." in shown
    assert "color: red" not in shown


def test_feedback_that_arrives_as_a_zip_holds_the_page():
    with zipfile.ZipFile(io.BytesIO(feedback_content("q_1_2_feedback.zip", PAGE))) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {"feedback.html": PAGE}
    assert feedback_content("aquill.html", PAGE) == PAGE
