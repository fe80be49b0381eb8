"""Lets ``python -m ml_lab`` stand in for ``ml-lab``, where that is not on the PATH or the package is not installed."""

import sys
from importlib.util import find_spec
from pathlib import Path

from ml_lab._support.errors import UserError
from ml_lab._support.streams import escape_unencodable_output
from ml_lab._support.verbose import show_log


def _check_without_typer(arguments: list[str]) -> int:
    """Run `check` where Typer or Rich is not installed, as in some notebook services. Return the exit status."""
    from ml_lab.submission.check import check_notebook

    escape_unencodable_output()
    without_flags = [argument for argument in arguments if argument not in ("-v", "--verbose")]
    show_log(without_flags != arguments)
    arguments = without_flags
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
        sys.exit(_check_without_typer(sys.argv[1:]))
    from ml_lab.cli import main

    main()
