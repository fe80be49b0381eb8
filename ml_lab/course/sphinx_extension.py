"""What `_config.yml` adds to Jupyter Book, so that a stock build gives the whole site.

Assignment pages and the download are made from ``solutions/`` during the build. The stored student
copies are never published, so neither is a stale one, nor one in which somebody has written answers.
"""

from functools import partial
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger
from sphinx.util.typing import ExtensionMetadata

from ml_lab.course.editions import student_zip
from ml_lab.course.folder import Course
from ml_lab.course.notebooks import notebook_bytes
from ml_lab.course.release import is_current, student_notebook

_DOWNLOAD = "ml-lab.zip"
_INVITATION = f"""<div class="admonition note ml-site-only">

This page is a preview. To work on it, <a href="../../{_DOWNLOAD}" download>download the course</a> and open
`{{path}}.ipynb`.

</div>"""


def setup(app: Sphinx) -> ExtensionMetadata:
    released: dict[str, NotebookNode] = {}  # derived once, for both the page and the download
    app.connect("source-read", partial(_release_assignment, released))
    app.connect("build-finished", partial(_write_download, released))
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def _release_assignment(released: dict[str, NotebookNode], app: Sphinx, page: str, source: list[str]) -> None:
    course, assignment = Course(Path(app.srcdir)), page.removeprefix("book/assignments/")
    if assignment in course.assignments:
        app.env.note_dependency(str(course.solution(assignment)))
        notebook = released[assignment] = student_notebook(course, assignment)
        if not is_current(course, assignment, notebook):
            getLogger(__name__).warning(
                f"{page}.ipynb is out of date, so the site has a fresh copy. To store it: ml-lab refresh"
            )
        cells = [*notebook.cells[:1], new_markdown_cell(_INVITATION.format(path=page)), *notebook.cells[1:]]
        source[0] = notebook_bytes(NotebookNode(notebook, cells=cells)).decode()


def _write_download(released: dict[str, NotebookNode], app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.format == "html":
        (Path(app.outdir) / _DOWNLOAD).write_bytes(student_zip(Course(Path(app.srcdir)), released))
