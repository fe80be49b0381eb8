"""Reading and writing notebooks, for both `course` and `grading`."""

import json
import warnings
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from ml_lab._support.decoding import decode
from ml_lab._support.errors import UserError, require_notebook_file


def read_notebook(path: Path) -> NotebookNode:
    """Read a notebook of any version, in any encoding that `decode` knows."""
    require_notebook_file(path)
    raw = path.read_bytes()
    try:
        content = json.loads(decode(raw).text)
        with warnings.catch_warnings(action="ignore"):  # about missing or repeated cell ids, which nbformat repairs
            notebook: NotebookNode = nbformat.convert(nbformat.reader.reads(json.dumps(content)), 4)
        if not all(isinstance(cell.source, str) and cell.cell_type for cell in notebook.cells):
            raise ValueError("a cell has no text")
    except (ValueError, AttributeError, KeyError, TypeError, RecursionError, nbformat.ValidationError):
        cause = "it is damaged, or another kind of file" if raw.strip() else "it is empty"
        raise UserError(f"{path} is not a notebook: {cause}. Save it again from Jupyter, as .ipynb.") from None
    return notebook


def notebook_bytes(notebook: NotebookNode) -> bytes:
    return f"{nbformat.writes(notebook)}\n".encode()


def role(cell: NotebookNode) -> dict[str, Any]:
    """Return a cell's nbgrader metadata, which is empty for an ordinary cell."""
    metadata = cell.get("metadata", {}).get("nbgrader")
    return metadata if isinstance(metadata, dict) else {}
