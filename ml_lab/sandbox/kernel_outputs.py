"""What a cell in the kernel leaves in the notebook, which is what nbgrader scores it by."""

import os
import sys
import threading
from contextlib import suppress
from typing import Any

from ml_lab.sandbox.reporting import Lines, Outputs, is_the_tests_own_message

_END_OF_CELL = "\0"  # sent through descriptor 2, so that all before it is known to have arrived


class CellOutputs:
    """Gathers the kernel's messages about one cell. What is cleared, or goes to a widget, has no effect on a score."""

    def __init__(self, *, shows_value: bool) -> None:
        self.outputs = Outputs()
        self.values: list[str] = []  # as text
        self.failure: dict[str, Any] | None = None
        self.has_stderr = False
        self._shows_value = shows_value
        self._capturing: set[str] = set()  # the ids of the Output widgets that take all output now

    def add(self, kind: str, content: dict[str, Any]) -> None:
        is_in_cell = not self._capturing
        if kind == "stream":
            self.outputs.write(content["name"], content["text"].replace("\r\n", "\n"))
            self.has_stderr |= is_in_cell and content["name"] == "stderr"
        elif kind == "display_data":
            self.outputs.display(content["data"])
        elif kind == "execute_result" and self._shows_value:
            self.outputs.display(content["data"])
            self.values.append(content["data"].get("text/plain", ""))
        elif (kind == "error" and is_in_cell) or (kind == "execute_reply" and content["status"] != "ok"):
            self.failure = self.failure or content
        elif kind == "clear_output" and is_in_cell:
            self.outputs.take()
            self.failure = None
            self.has_stderr = False
        elif kind == "comm_msg" and "msg_id" in (state := content["data"].get("state", {})):
            (self._capturing.add if state["msg_id"] else self._capturing.discard)(content["comm_id"])


class StderrWatch:
    """Collects what an instructor's cell writes to stderr, leaving out warnings and the student's own text.

    The kernel also passes on what child processes and compiled code write to descriptor 2. Nothing tells whose that
    is, so it counts, as it does for nbgrader.
    """

    def __init__(self, students_lines: Lines) -> None:
        self._students_lines = students_lines
        self._is_instructors_cell = False
        self._written = ""
        self._passed_on = ""
        self._has_arrived = threading.Event()
        self._passing_thread = getattr(sys.stderr, "watch_fd_thread", None)  # Windows has none
        self._write = sys.stderr.write
        sys.stderr.write = self._watched_write  # type: ignore[method-assign]

    def start(self, *, is_instructors_cell: bool) -> None:
        self._is_instructors_cell = is_instructors_cell
        self._written = ""
        self._passed_on = ""

    def finish(self, *, is_shown: bool) -> str:
        """Return the text. `is_shown` says whether any stderr is among the cell's outputs."""
        if self._passing_thread:
            self._has_arrived.clear()
            with suppress(OSError):
                os.write(2, _END_OF_CELL.encode())
                self._has_arrived.wait(1)  # the cell may have pointed the descriptor elsewhere
        return self._written * is_shown + self._passed_on if self._is_instructors_cell else ""

    def _watched_write(self, text: str) -> int:
        if threading.current_thread() is not self._passing_thread:
            if self._is_instructors_cell and is_the_tests_own_message(self._students_lines):
                self._written = (self._written + text)[:2000]
            return self._write(text)
        if passed_on := text.replace(_END_OF_CELL, ""):
            self._passed_on = (self._passed_on + passed_on)[:2000]
            self._write(passed_on)
        if text.endswith(_END_OF_CELL):
            self._has_arrived.set()
        return len(text)
