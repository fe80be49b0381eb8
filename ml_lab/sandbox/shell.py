"""An IPython shell with no kernel, for notebooks with a separate checker. It starts at once, and runs statements."""

import ast
import asyncio
import builtins
import inspect
import io
import linecache
import sys
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config.loader import Config

from ml_lab.sandbox import magics
from ml_lab.sandbox.reporting import Outputs, describe, is_the_tests_own_message, score_value

_SCRIPT_MAGICS = ("bash", "sh", "script", "system", "sx", "!", "cmd", "perl", "ruby", "python", "python3")

OUTPUTS = Outputs()


class _Stream(io.TextIOBase):
    """A replacement for stdout or stderr that writes to `OUTPUTS`."""

    encoding = "utf-8"

    def __init__(self, name: str, *, is_watched: bool = False) -> None:
        self.name = name
        self.is_watched = is_watched
        self.complaint = ""  # what the instructor's code has written, if it is watched

    def write(self, text: str) -> int:
        if self.is_watched and is_the_tests_own_message():
            self.complaint = (self.complaint + text)[:2000]
        OUTPUTS.write(self.name, text)
        return len(text)

    def close(self) -> None:
        """Stay open: later cells print here too."""


class _Publisher(DisplayPublisher):
    """Sends whatever IPython displays to `OUTPUTS`."""

    def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
        OUTPUTS.display(data)

    def clear_output(self, wait: bool = False) -> None:
        OUTPUTS.take()


class Shell(InteractiveShell):
    """The shell that runs a notebook's code. A process has only one."""

    _shown_error: BaseException | None = None

    def enable_gui(self, gui: Any = None) -> None:
        """Do nothing, since there is no screen."""

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        """Keep an error that the code only shows. In Jupyter, that fails a test as raising it does."""
        self._shown_error = self._shown_error or (exc_tuple or sys.exc_info())[1]

    def prepare(self, *, runs_commands: bool, figures: bool) -> None:
        """Disable the magics that make no sense during grading, and shell commands such as `!ls` if they are unsafe."""
        magics.adapt(self)
        magics.ignore(self, "matplotlib", "reset")
        if not runs_commands:
            vars(self).update(system=lambda *_: print(magics.NOT_RUN), getoutput=lambda *_, **__: [magics.NOT_RUN])
            for name in _SCRIPT_MAGICS:
                self.register_magic_function(lambda *_: print(magics.NOT_RUN), "cell", name)
        if not figures:
            self.display_formatter.active_types = ["text/plain"]  # type: ignore[union-attr]
        vars(builtins).update(exit=sys.exit, quit=sys.exit, get_ipython=self.get_ipython)

    def run(self, source: str, *, ends_cell: bool, own_lines: list[int] | None = None) -> dict[str, Any]:
        """Run code. Return its "error", its "outputs", its last "value" as a score, and any "complaint" on stderr."""
        stderr = _Stream("stderr", is_watched=own_lines is None)
        sys.stdout = _Stream("stdout")
        sys.stderr = stderr
        sys.stdin = io.StringIO()
        name = f"<cell {len(linecache.cache)}-{abs(hash(source))}>"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        result: dict[str, Any] = {"value": None}
        self._shown_error = None
        try:
            value = self._evaluate(source, name)
            if ends_cell and value is not None and not source.rstrip().endswith(";"):
                data = self.display_formatter.format(value)[0]  # type: ignore[union-attr]
                result["value"] = score_value(value, data.get("text/plain", ""))
                OUTPUTS.display(data)
        except BaseException as error:
            self._shown_error = error
        result["error"] = None if self._shown_error is None else describe(self._shown_error, name)
        if ends_cell:
            self.events.trigger("post_execute")  # draws pyplot's open figures
        return result | {"outputs": OUTPUTS.take(), "complaint": stderr.complaint}

    def _evaluate(self, source: str, name: str) -> Any:
        """Run code, and return the value of its last statement if that is an expression."""
        body = ast.parse(source, name).body
        value = None
        last = body.pop() if body and isinstance(body[-1], ast.Expr) else None
        parts: list[tuple[ast.AST, str]] = [(ast.Module(body, []), "exec")]
        if isinstance(last, ast.Expr):
            parts.append((ast.Expression(last.value), "eval"))
        compiler: Any = self.compile  # it remembers imports from __future__
        for part, mode in parts:
            with compiler.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
                code = compiler(part, name, mode)
            value = eval(code, self.user_ns)
            if code.co_flags & inspect.CO_COROUTINE:
                value = asyncio.run(value)
        return value


def get_shell() -> Shell:
    """Return this process's shell, which is created on the first call."""
    config = Config({"HistoryManager": {"enabled": False}, "InteractiveShell": {"display_pub_class": _Publisher}})
    return Shell.instance(config=config, display_pub_class=_Publisher)
