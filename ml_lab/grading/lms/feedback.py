"""Naming and packing the feedback pages, so that the LMS returns each to its student in a form that opens."""

import hashlib
import io
import json
import re
import zipfile
from collections import Counter
from html import escape, unescape

from pathvalidate import sanitize_filename

from ml_lab.grading.lms.records import CANVAS, Download, Student

_MAX_NAME_BYTES = 255
_IN_TAG = r'(?:"[^"]*"|[^">])*+'  # the page is our own, so its text is escaped and its attributes are in quotes
_BOX_COLOURS = {"passed": "#00704f", "failed": "#a8420a", "own": "#0067a3"}


def feedback_names(download: Download) -> dict[str, str]:
    """Return each student's path in feedback.zip, by id. Blackboard takes none in bulk, so there it is ID.html."""
    id_counts = Counter(student.id.casefold() for student in download.students)
    return {
        student.id: _name_for_lms(student, download.system) or _name_by_id(student, id_counts[student.id.casefold()])
        for student in download.students
    }


def feedback_content(name: str, page: bytes) -> bytes:
    """Return the HTML page in the form that its name in feedback.zip promises."""
    if name.endswith(".ipynb"):
        return _as_notebook(page.decode())
    if name.endswith(".zip"):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr(zipfile.ZipInfo("feedback.html"), page, zipfile.ZIP_DEFLATED)
        return packed.getvalue()
    return page


def _name_for_lms(student: Student, system: str) -> str:
    """Return the name by which the LMS finds the student, or an empty string if there is none."""
    prefix, suffix = _canvas_attachment(student) if system == CANVAS else (student.prefix, ".html")
    parts = f"{prefix}feedback".split("/")
    fits = all(len(f"{part}{suffix}".encode(errors="replace")) <= _MAX_NAME_BYTES for part in parts)
    return "/".join(map(_safe_stem, parts)) + suffix if prefix and fits else ""


def _canvas_attachment(student: Student) -> tuple[str, str]:
    """Choose the upload that the feedback answers, and return the prefix that stands for it and its kind.

    Canvas shows the feedback under the name of that upload, whatever it is called in the zip. An upload of any other
    kind than these can only have been graded as a notebook with a wrong suffix.
    """
    uploads = [file for file in student.files if file.order]
    if not uploads:
        return student.prefix, ".html"
    kinds = [".ipynb", ".zip", ".html"]
    kind, file = min(
        ((next((k for k, kind in enumerate(kinds) if f.name.lower().endswith(kind)), len(kinds)), f) for f in uploads),
        key=lambda pair: (pair[0], -pair[1].order),
    )
    prefix = file.entry.removesuffix(file.name).rpartition("/")[2]
    # Canvas takes the first two numbers between underscores for the ids, so a group called team_2 must not have one.
    prefix = re.sub(r"(?<![^_])(\d+)_(?=(?:.*_)?\d+_\d+_$)", r"\1-", prefix)
    return prefix, kinds[kind % len(kinds)]


def _name_by_id(student: Student, namesakes: int) -> str:
    stem = _safe_stem(student.id)[:50]
    if stem != student.id or namesakes > 1:
        stem += "-" + hashlib.sha256(student.id.encode(errors="backslashreplace")).hexdigest()[:8]
    return f"{stem}.html"


def _safe_stem(stem: str) -> str:
    """Make a name valid on every system. With a suffix, pathvalidate keeps a final dot, as in Brightspace's "p.m."."""
    stem = stem.encode(errors="replace").decode().lstrip(".~ ")  # Moodle skips names that start with a dot or tilde
    name = sanitize_filename(f"{stem}.html", "-", reserved_name_handler=lambda error: f"-{error.reserved_name}")
    return name.removesuffix(".html")


def _as_notebook(page: str) -> bytes:
    """Put the page into a notebook's one Markdown cell, so that it shows nothing that the page does not."""
    html = page.partition("<main>")[2].rpartition("</main>")[0].strip()
    # Jupyter drops MathML and typesets LaTeX between dollars, unless each dollar is in an element of its own.
    html = re.sub(rf"<{_IN_TAG}>|(\$)", lambda found: "<span>$</span>" if found[1] else found[0], html)
    html = re.sub(rf"<math\b({_IN_TAG})>.*?</math>", _as_latex, html, flags=re.DOTALL)
    html = re.sub(r'class="box ?(\w*)[^"]*"', _box_style, html)  # it drops the style sheet too
    html = html.replace('class="score"', 'style="float:right;font-weight:bold"')
    # Markdown leaves HTML alone until the first empty line, and Jupyter looks for LaTeX even before Markdown runs.
    html = re.sub(f"<{_IN_TAG}>", lambda found: found[0].replace("\n", " "), html)
    html = html.replace("\n", "&#10;").replace("$", "&#36;").replace("\\", "&#92;")
    cell = {"cell_type": "markdown", "id": "feedback", "metadata": {}, "source": f"<div>{html}</div>"}
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"cells": [cell], "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1).encode()


def _as_latex(math: re.Match[str]) -> str:
    if not (latex := re.search(r'alttext="([^"]*)"', math[1])):
        return math[0]
    dollars = "$$" if 'display="block"' in math[1] else "$"
    return f"{dollars}{escape(unescape(latex[1]))}{dollars}"


def _box_style(box: re.Match[str]) -> str:
    return f'style="margin:8px 0;padding-left:12px;border-left:4px solid {_BOX_COLOURS.get(box[1], "#999999")}"'
