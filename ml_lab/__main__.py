"""Lets ``python -m ml_lab`` stand in for ``ml-lab``, where that is not on the PATH or the package is not installed."""

import sys
from importlib.util import find_spec
from pathlib import Path

from ml_lab._support.errors import UserError


def _check_plainly(arguments: list[str]) -> int:
    """Offer students their one command where there is no Typer or Rich, as in a bare notebook service."""
    from ml_lab.submission.check import check_notebook

    try:
        if len(arguments) != 2 or arguments[0] != "check":
            raise UserError("Without the packages typer and rich, the only command is: python -m ml_lab check NOTEBOOK")
        report = check_notebook(Path(arguments[1]))
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    print(*(line for line, _ in report.lines()), sep="\n")
    return int(not report.passed)


if __name__ == "__main__":
    if not (find_spec("typer") and find_spec("rich")):
        sys.exit(_check_plainly(sys.argv[1:]))
    from ml_lab.cli import main

    main()
