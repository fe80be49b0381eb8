"""Calling a student's function, and watching what it does besides returning.

This stands outside `checks`, because the grader needs it in a process that may not read the references.
"""

import contextlib
import io
import linecache
import sys
import traceback
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

# Calls made from inside these modules are not the answer's doing.
_MACHINERY = ("importlib", "_frozen_importlib", "ml_lab.sandbox", __name__)


@dataclass(frozen=True)
class Outcome:
    """What happened in one call."""

    value: Any = None
    error: BaseException | None = None
    line: str = ""  # the student's own line at which the error arose
    borrowed_from: str = ""  # a module that answers may not call
    warning: str = ""


class RemoteCallable(ABC):
    """A function that lives in another process, and has to be watched there."""

    @abstractmethod
    def observe(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], *, allowed: Sequence[str], quiet: bool
    ) -> Outcome: ...


def observe(
    answer: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    *,
    allowed: Sequence[str],
    quiet: bool,
    reference: Callable[..., Any] | None = None,
) -> Outcome:
    """Call an answer. Nothing reaches stderr, because nbgrader gives no marks to a cell that writes there."""
    if isinstance(answer, RemoteCallable):
        return answer.observe(args, kwargs, allowed=allowed, quiet=quiet)
    watch = _Watch(reference, allowed)
    printed: Any = _Nowhere() if quiet else sys.stdout
    value, error, profiler = None, None, sys.getprofile()
    with (
        warnings.catch_warnings(record=True, action="default") as caught,
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
    ):
        sys.setprofile(watch)
        try:
            value = answer(*args, **kwargs)
        except (Exception, SystemExit) as raised:
            error = raised
        finally:
            _resume(profiler)
    warning = f"{caught[0].category.__name__}: {caught[0].message}" if caught else ""
    return Outcome(value, error, own_line(answer, error), watch.borrowed_from, warning)


def exempt_callback(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function that the test passes in. The answer may call it, even if it is the reference."""

    def lent(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    return lent


def own_line(answer: Callable[..., Any], error: BaseException | None) -> str:
    """Return the last line of the student's own code that the error passed through."""
    lines = [
        linecache.getline(frame.f_code.co_filename, number).strip()
        for frame, number in traceback.walk_tb(error.__traceback__ if error else None)
        if frame.f_globals is getattr(answer, "__globals__", None)
    ]
    return lines[-1] if lines else ""


def _resume(profiler: Any) -> None:
    if hasattr(profiler, "enable"):  # cProfile, as under %prun, which is not a profile function
        profiler.enable()
    else:
        sys.setprofile(profiler)


class _Nowhere(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


class _Watch:
    """A profile function that notes the first call of the reference, the rest of ml_lab or scikit-learn.

    It only takes note, so a try/except in the answer changes nothing.
    """

    def __init__(self, reference: Callable[..., Any] | None, allowed: Sequence[str]) -> None:
        self.reference_code = getattr(reference, "__code__", None)
        self.excused = (*_MACHINERY, *(f"ml_lab.{name}" for name in allowed))
        self.borrowed_from = ""

    def __call__(self, frame: FrameType, event: str, _: Any) -> None:
        if event != "call" or self.borrowed_from:
            return
        module = str(frame.f_globals.get("__name__"))
        if frame.f_code is self.reference_code and not self._is_excused(frame):
            self.borrowed_from = "the reference"
        elif module.partition(".")[0] in ("ml_lab", "sklearn") and not self._is_excused(frame):
            self.borrowed_from = "scikit-learn" if module.startswith("sklearn") else ".".join(module.split(".")[:2])

    def _is_excused(self, frame: FrameType | None) -> bool:
        """Say whether the call is part of an import, of an allowed subpackage, or of a function that we lent."""
        while frame is not None and frame.f_code is not observe.__code__:
            if str(frame.f_globals.get("__name__")).startswith(self.excused):
                return True
            frame = frame.f_back
        return False
