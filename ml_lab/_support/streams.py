"""Printing any text, whatever the encoding of the terminal, pipe or file that receives it."""

import io
import sys


def escape_unencodable_output() -> None:
    r"""Make stdout write a character that its encoding lacks as an escape, such as \u03bb, as stderr already does.

    On Windows, a pipe, a file and Git Bash all get a legacy code page, such as cp1252.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
