"""The repaired and executed notebook that is kept in `autograded`, for the formgrader and for our own pages."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ml_lab.submission.execute.outputs import Output
from ml_lab.submission.notebook.cells import Cell, as_cell
from ml_lab.submission.notebook.original import Original
from ml_lab.submission.repair.rebuild import Part

_PICTURES = ("image/png", "image/jpeg", "image/gif")


def graded_notebook(parts: list[Part], original: Original, outputs: dict[int, list[Output]]) -> bytes:
    """Return the file's content. As with nbgrader's own, the hidden tests are in it."""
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
            content["attachments"] = _pictures(cell.attachments)
            if part.is_own:
                metadata["ml_lab"]["text"] = source  # as it was written, for the feedback
                content["source"] = _inert(source)
        cells.append(content)
    notebook = {"cells": cells, "metadata": original.metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1).encode()


def graded_cells(folder: Path, original: Original) -> Iterator[tuple[Cell, bool, list[Output]]]:
    """Read one back from a student's folder: each cell, whether it is their own, and its outputs."""
    for stored in json.loads((folder / f"{original.name}.ipynb").read_bytes())["cells"]:
        ours = stored["metadata"].get("ml_lab", {})
        cell = as_cell(stored | {"source": ours.get("text", stored["source"])})
        yield cell, bool(ours.get("own")) or cell.is_answer, stored.get("outputs", [])


def _inert(markdown: str) -> str:
    """Break up tags and script links with a space. The formgrader would run them with the instructor's rights."""
    markdown = re.sub(r"<(?=[^\s=\d])", "< ", markdown)
    markdown = re.sub(r"\](?=:|\((?!https?://|attachment:|data:image/(png|jpeg|gif);|#))", "] ", markdown)
    return re.sub(r"\\(?=href|require)", r"\\ ", markdown)


def _pictures(attachments: dict[str, Any]) -> dict[str, dict[str, str]]:
    kept = {}
    for name, bundle in attachments.items():
        for kind in _PICTURES if isinstance(bundle, dict) else ():
            data = "".join(map(str, bundle[kind])) if isinstance(bundle.get(kind), str | list) else ""
            if re.fullmatch(r"[A-Za-z0-9+/=\s]+", data):
                kept[name] = {kind: data}
    return kept
