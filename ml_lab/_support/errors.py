"""The error that the command line reports in one line, with no traceback."""

from pathlib import Path


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the way out."""


def cause_of(error: BaseException) -> str:
    """Describe another program's error in one line, for use inside a sentence."""
    return " ".join(f"{type(error).__name__}: {error}".split())[:400].rstrip(".: ")


def require_notebook_file(path: Path) -> None:
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise UserError(f"{path} {cause}. Give the path of a notebook, ending in .ipynb.")
