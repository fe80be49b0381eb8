"""Changes to IPython's magics and shell commands, for code that runs with no network and no terminal."""

import re
import subprocess
import sys
from collections.abc import Callable
from typing import Any

NOT_RUN = "(This command is not run during grading.)"

_INSTALLERS = ("pip", "conda", "mamba", "micromamba", "uv")
_INSTALLATION = re.compile(
    r"\s*(sudo |\S*python\S* -m )?(pip3?|uv pip|conda|mamba|apt|apt-get)( -\S+)* install [^;&|]*"
)


def adapt(shell: Any) -> None:
    """Skip installations and the debugger, run `!command` without a terminal, and make `exit()` fail only its cell."""
    ignore(shell, "debug", "pdb", *_INSTALLERS)
    _ignore_autoreload(shell)
    shell.push({"exit": sys.exit, "quit": sys.exit}, interactive=False)

    def system(command: str) -> None:
        shell.user_ns["_exit_code"] = _run_command(shell.var_expand(command, depth=1))

    shell.system = system


def ignore(shell: Any, *names: str) -> None:
    for name in names:
        shell.register_magic_function(lambda line: None, "line", name)


def _ignore_autoreload(shell: Any) -> None:
    """That extension reads every module's source, and prints a traceback for each that it may not read."""

    def unless_autoreload(load: Callable[[str], Any]) -> Callable[[str], Any]:
        return lambda line: None if line.strip() == "autoreload" else load(line)

    ignore(shell, "autoreload", "aimport")
    for name in ("load_ext", "reload_ext"):
        shell.register_magic_function(unless_autoreload(shell.find_line_magic(name)), "line", name)


def _run_command(command: str) -> int:
    """Print what a command writes, with the line ends of the terminal that IPython would give it. Return its status."""
    if _INSTALLATION.fullmatch(command):
        print(NOT_RUN)
        return 0
    done = subprocess.run(
        command,
        shell=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    print(done.stdout.replace("\n", "\r\n"), end="")
    return done.returncode
