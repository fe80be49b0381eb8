"""Running code as a Jupyter kernel would, but with no kernel: IPython's magics and display, and short errors."""

import ast
import asyncio
import base64
import builtins
import inspect
import io
import linecache
import re
import subprocess
import sys
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config.loader import Config

from ml_lab.sandbox.limits import IMAGE_BYTES, TEXT_CHARACTERS

_IGNORED_MAGICS = ("pip", "conda", "mamba", "micromamba", "uv", "matplotlib", "reset", "debug", "pdb", "autoreload")
_SCRIPT_MAGICS = ("bash", "sh", "script", "system", "sx", "!", "cmd", "perl", "ruby", "python", "python3")
_NEEDS_NETWORK = re.compile(r"\b(pip3?|conda|mamba|uv|apt|apt-get|wget|curl|git|gdown)\b")
_KEPT_MIME_TYPES = ("text/plain", "text/html", "image/png", "image/jpeg", "image/svg+xml")


class _Outputs:
    """What a cell has printed and displayed, truncated to the limits as it arrives."""

    def __init__(self) -> None:
        self.items: list[dict[str, str]] = []
        self.characters = 0
        self.bytes = 0

    def write(self, stream: str, text: str) -> None:
        # Keep one character more than the limit, which tells the grader that the text was cut.
        room = max(TEXT_CHARACTERS + 1 - self.characters, 0)
        if text := text[:room]:
            self.characters += len(text)
            if self.items and stream in self.items[-1]:
                self.items[-1][stream] += text
            else:
                self.items.append({stream: text})

    def display(self, data: dict[str, Any]) -> None:
        kept = {
            kind: base64.b64encode(content).decode() if isinstance(content, bytes) else str(content)
            for kind, content in data.items()
            if kind in _KEPT_MIME_TYPES
        }
        size = 100 + sum(map(len, kept.values()))
        if self.bytes + size <= IMAGE_BYTES:
            self.bytes += size
            self.items.append(kept)

    def take(self) -> list[dict[str, str]]:
        """Return the outputs so far, and start again with none."""
        items = self.items
        self.items = []
        self.characters = 0
        self.bytes = 0
        return items

    def take_text(self) -> str:
        return "".join(item.get("stdout", "") + item.get("stderr", "") for item in self.take())


OUTPUTS = _Outputs()


class _Stream(io.TextIOBase):
    """A replacement for stdout or stderr that writes to `OUTPUTS`."""

    encoding = "utf-8"

    def __init__(self, name: str) -> None:
        self.name = name

    def write(self, text: str) -> int:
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
    """The IPython shell that runs a notebook's code. A process has only one."""

    confined = False  # a shell command, as in `!ls`, is run only if the process is confined

    def enable_gui(self, gui: Any = None) -> None:
        """Do nothing, since there is no screen."""

    def system(self, cmd: str) -> None:
        print(*self.getoutput(cmd), sep="\n")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        if not self.confined or _NEEDS_NETWORK.search(cmd):
            return ["(This command is not run during grading.)"]
        command = self.var_expand(cmd, depth=depth + 1)  # type: ignore[no-untyped-call]
        done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        return done.stdout.decode(errors="replace").splitlines()

    def prepare(self, *, confined: bool, figures: bool) -> None:
        """Disable the magics that make no sense during grading, and make `exit()` raise SystemExit."""
        self.confined = confined
        magics: Any = self.magics_manager
        for name in _IGNORED_MAGICS:
            magics.register_function(lambda line: None, "line", name)
        for name in ("load_ext", "reload_ext"):
            magics.register_function(_without_autoreload(magics.magics["line"][name]), "line", name)
        for name in _SCRIPT_MAGICS:
            if not confined or name in ("bash", "sh"):
                magics.register_function(lambda line, cell: self.system(cell), "cell", name)
        if not figures:
            self.display_formatter.active_types = ["text/plain"]  # type: ignore[union-attr]
        self.user_ns.update(exit=sys.exit, quit=sys.exit)
        vars(builtins).update(exit=sys.exit, quit=sys.exit, get_ipython=self.get_ipython)

    def run(self, source: str, *, ends_cell: bool) -> dict[str, Any]:
        """Run code until its first error. Return the "error", the "outputs", and the last "value" as a score."""
        sys.stdout = _Stream("stdout")
        sys.stderr = _Stream("stderr")
        sys.stdin = io.StringIO()
        name = f"<cell {len(linecache.cache)}-{abs(hash(source))}>"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        result: dict[str, Any] = {"error": None, "value": None}
        try:
            value = self._evaluate(source, name)
            if ends_cell and value is not None and not source.rstrip().endswith(";"):
                result["value"] = _score_value(value)
                OUTPUTS.display(self.display_formatter.format(value)[0])  # type: ignore[union-attr]
        except BaseException as error:
            result["error"] = _describe(error, name)
        if ends_cell:
            self.events.trigger("post_execute")  # draws pyplot's open figures
        return result | {"outputs": OUTPUTS.take()}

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


def _without_autoreload(load: Callable[[str], Any]) -> Callable[[str], Any]:
    """Wrap the magic `%load_ext` or `%reload_ext` so that it ignores autoreload.

    That extension reads every module's source, and prints a traceback for each that it may not read.
    """
    return lambda line: None if line.strip() == "autoreload" else load(line)


def _score_value(value: Any) -> dict[str, Any] | None:
    """Reduce a cell's last value to what can decide a test's score: a "truth" value, a "number", or None."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype == bool:
            return {"truth": bool(value.all())}
        return {"number": float(value), "numpy": True} if value.ndim == 0 and value.dtype.kind in "iuf" else None
    if isinstance(value, bool):
        return {"truth": value}
    return {"number": float(min(max(value, -1e300), 1e300))} if isinstance(value, int | float) else None


def _describe(error: BaseException, cell: str) -> dict[str, Any]:
    """Describe an error as plain data. `cell` is the file name under which the code was compiled."""
    try:
        message = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        message = ""
    places = [(frame.f_code.co_filename, number) for frame, number in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 0))
    lines = [linecache.getline(*place).strip()[:300] for place in places if place[0] == cell]
    is_local = not hasattr(error, "is_remote")
    is_check = is_local and type(error).__name__ == "CheckFailed"
    return {
        "name": type(error).__name__,
        "message": str(message)[:2000],
        "lines": lines[:1] + lines[1:][-1:],
        "is_check": is_check,
        "lacks_module": is_local and isinstance(error, ImportError),
        **{field: str(getattr(error, field, None) or "") if is_check else "" for field in ("mistake", "hint", "see")},
        "undefined": str(error.name or "") if isinstance(error, NameError) else "",
    }
