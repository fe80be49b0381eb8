"""Writing and reading the repaired, executed notebook in `autograded`, which the formgrader and our reports show."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ml_lab.submission.execute.outputs import Output
from ml_lab.submission.notebook.cells import Cell, as_cell
from ml_lab.submission.notebook.original import Original
from ml_lab.submission.repair.rebuild import Part

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif")


def graded_notebook(parts: list[Part], original: Original, outputs: dict[int, list[Output]]) -> bytes:
    """Return the notebook file's content. It includes the hidden tests, as nbgrader's autograded notebooks do."""
    cells = []
    for k, part in enumerate(parts):
        cell = part.cell
        metadata: dict[str, Any] = {"nbgrader": cell.role} if cell.role else {}
        source = cell.source if part.is_own else original.source(cell)
        content: dict[str, Any] = {"cell_type": cell.kind, "id": f"cell-{k}", "metadata": metadata, "source": source}
        if part.is_own:
            metadata["ml_lab"] = {"own": True}
        if cell.kind == "code":
            content |= {"execution_count": None, "outputs": outputs.get(k, [])}
        else:
            content["attachments"] = _image_attachments(cell.attachments)
            if part.is_own:
                metadata["ml_lab"]["text"] = source  # as it was written, for the feedback
                content["source"] = _disable_scripts(source)
        cells.append(content)
    notebook = {"cells": cells, "metadata": original.metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1).encode()


def graded_cells(folder: Path, original: Original) -> Iterator[tuple[Cell, bool, list[Output]]]:
    """Read a graded notebook from a student's folder. Yield each cell, whether it is the student's, and its outputs."""
    for stored in json.loads((folder / f"{original.name}.ipynb").read_bytes())["cells"]:
        our_metadata = stored["metadata"].get("ml_lab", {})
        cell = as_cell(stored | {"source": our_metadata.get("text", stored["source"])})
        yield cell, bool(our_metadata.get("own")) or cell.is_answer, stored.get("outputs", [])


def _disable_scripts(markdown: str) -> str:
    """Insert a space into each HTML tag, unsafe link, and TeX command that could run a script.

    The formgrader renders a student's Markdown, and would run such a script with the instructor's rights.
    """
    markdown = re.sub(r"<(?=[^\s=\d])", "< ", markdown)
    markdown = re.sub(r"\](?=:|\((?!https?://|attachment:|data:image/(png|jpeg|gif);|#))", "] ", markdown)
    return re.sub(r"\\(?=href|require)", r"\\ ", markdown)


def _image_attachments(attachments: dict[str, Any]) -> dict[str, dict[str, str]]:
    """Keep only the attachments that are PNG, JPEG or GIF images in base64."""
    kept = {}
    for name, bundle in attachments.items():
        for kind in _IMAGE_TYPES if isinstance(bundle, dict) else ():
            data = "".join(map(str, bundle[kind])) if isinstance(bundle.get(kind), str | list) else ""
            if re.fullmatch(r"[A-Za-z0-9+/=\s]+", data):
                kept[name] = {kind: data}
    return kept
