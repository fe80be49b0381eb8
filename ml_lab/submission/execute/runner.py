"""Running a repaired notebook. If a step hangs or crashes Python, only that step fails, and the rest still run."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ml_lab._support.files import MB
from ml_lab._support.text import printable
from ml_lab.sandbox.launch import LaunchError
from ml_lab.sandbox.limits import CELL_TIMES, Limits
from ml_lab.sandbox.session import Session, SessionAborted, SessionConfig
from ml_lab.submission.execute.outputs import Collector, Output
from ml_lab.submission.execute.plan import Step, plan
from ml_lab.submission.execute.run_settings import RunSettings
from ml_lab.submission.execute.verdicts import Verdict, describe_error, forbidden_action, judge
from ml_lab.submission.notebook.original import Original
from ml_lab.submission.repair.rebuild import Part

# If the instructor's cells contain a word on the left, the fork server imports the module on the right in advance.
# The list is fixed, because an arbitrary module may not work after a fork.
_SLOW_IMPORTS = {
    "load_diabetes": "sklearn.datasets",
    "sklearn": "sklearn.datasets",
    "pandas": "pandas",
    "seaborn": "seaborn",
    "sympy": "sympy",
}
# Once this many of a student's statements have been aborted, each later one gets a tenth of the time limit.
_MAX_ABORTS_AT_FULL_TIME = 3


@dataclass
class Run:
    """What running one notebook gave."""

    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by the test's nbgrader id
    outputs: dict[int, list[Output]] = field(default_factory=dict)  # by position among the parts
    notes: list[str] = field(default_factory=list)
    confined: bool = True


def run(
    parts: list[Part],
    original: Original,
    settings: RunSettings,
    *,
    files: Mapping[str, bytes],
    own_files: Mapping[str, bytes],
) -> Run:
    """Run the cells in a folder that holds the assignment's `files` and the student's `own_files`."""
    given = "\n".join(original.source(cell) for cell in original.cells if cell.kind == "code")
    preloaded = tuple(sorted({module for word, module in _SLOW_IMPORTS.items() if word in given}))
    folder = {**_without_clashes(own_files, files), **files}
    config = SessionConfig(
        settings.limits,
        folder,
        original.allowed_imports,
        preloaded,
        settings.private_folders,
        original.has_checker,
        figures=not settings.scores_only,
    )
    runner = _Runner(parts, original, settings.limits)
    runner.run(plan(parts, original, to_last_test=settings.scores_only), config, files)
    return runner.result


def _without_clashes(own_files: Mapping[str, bytes], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Drop each of the student's files whose path is taken by the assignment, or whose folder is the name of a file."""
    taken = {"/".join(name.split("/")[:k]) for name in files for k in range(1, name.count("/") + 2)}
    return {
        name: content
        for name, content in own_files.items()
        if name not in taken and not any(name.startswith(f"{other}/") for other in [*files, *own_files])
    }


class _Runner:
    """Runs the steps in the sandbox, and collects verdicts, outputs and notes in `result`."""

    def __init__(self, parts: list[Part], original: Original, limits: Limits) -> None:
        self.parts = parts
        self.original = original
        self.limits = limits
        self.collector = Collector()
        self.result = Run(outputs=self.collector.outputs)
        self.aborted_statements = 0
        self.noted_failures: set[int] = set()  # the indices of the parts whose failure has been noted

    def run(self, steps: list[Step], config: SessionConfig, checker_files: Mapping[str, bytes]) -> None:
        """Run all the steps. After one is aborted, start a new session, replay the completed steps, and continue."""
        completed: list[Step] = []
        pending = steps[::-1]  # a stack, with the next step last
        deadline = time.monotonic() + max(CELL_TIMES * self.limits.seconds, 600)
        while pending and time.monotonic() < deadline:
            with Session(config, checker_files) as session:
                self.result.confined &= session.confined
                if self._replay(completed, session):
                    while pending and time.monotonic() < deadline and self._run_step(step := pending.pop(), session):
                        completed.append(step)
        for step in pending[::-1]:
            if step.part is not None and self.parts[step.part].cell.is_test:
                self._record_abort(step, "The notebook had used up all of its time before this test.")
        for part in self.parts:
            if part.cell.is_test and part.cell.name not in self.result.verdicts:  # it holds no code
                self.result.verdicts[part.cell.name] = Verdict(part.cell.points)

    def _replay(self, completed: list[Step], session: Session) -> bool:
        """Run the completed steps again, to restore their variables. If one is aborted, drop it and return False."""
        for step in completed:
            try:
                session.run(step.request, self.limits.seconds, in_checker=step.in_checker)
            except SessionAborted:
                completed.remove(step)
                return False
        return True

    def _run_step(self, step: Step, session: Session) -> bool:
        """Run a step for the first time and record what happened. Return whether the session can still be used."""
        is_own = step.request["kind"] == "own"
        seconds = self.limits.seconds
        if is_own and self.aborted_statements >= _MAX_ABORTS_AT_FULL_TIME:
            seconds = max(seconds / 10, min(seconds, 1))
        try:
            reply = session.run(step.request, seconds, in_checker=step.in_checker)
            if "MemoryError" in str(reply.get("error")):  # the process may still hold the memory, so replace it
                raise SessionAborted(f"It needed more than {self.limits.memory // MB} MB of memory.")
            if step.in_checker and step.part is not None and reply["error"] and reply["error"]["lacks_module"]:
                raise LaunchError(
                    f"the test {self.parts[step.part].label} cannot run. {describe_error(reply['error'])}"
                )
            if step.part is not None:
                self._record_reply(step, step.part, reply)
            return True
        except SessionAborted as error:
            cause = str(error)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            cause = "Its reply could not be read."
        self.aborted_statements += is_own
        self._record_abort(step, cause)
        return False

    def _record_reply(self, step: Step, k: int, reply: dict[str, Any]) -> None:
        cell = self.parts[k].cell
        if cell.name not in self.original.with_hidden:  # what a hidden test prints could give it away
            self.collector.add(k, reply["outputs"])
        if cell.is_test:
            if reply["error"]:
                reply["error"]["wanted"] = step.request.get("wanted", sorted(self.original.answer_names))
            self._record_verdict(k, judge(reply, cell, self.original.source(cell)))
        elif reply["error"]:
            self._record_error(k, printable(reply["error"]["name"], 100), describe_error(reply["error"]))

    def _record_abort(self, step: Step, cause: str) -> None:
        """Record that a step did not finish or was never started. A test then scores zero."""
        if step.part is not None and self.parts[step.part].cell.is_test:
            self._record_verdict(step.part, Verdict(0.0, cause))
            self._add_note(f"{self.parts[step.part].label} was lost. {cause}")
        elif step.part is not None:
            self._record_error(step.part, "Stopped", cause)

    def _record_verdict(self, k: int, verdict: Verdict) -> None:
        self.result.verdicts[self.parts[k].cell.name] = verdict
        if verdict.feedback:
            self.collector.add_error(k, "TestFailed", verdict.feedback)
        if forbidden := forbidden_action(verdict.feedback):
            self._add_note(f"Not allowed, in an answer: {forbidden}.")

    def _record_error(self, k: int, name: str, text: str) -> None:
        """Record an error in a cell that is not a test."""
        self.collector.add_error(k, name, text)
        if forbidden := forbidden_action(text):
            self._add_note(f"Not allowed, in {self.parts[k].label}: {forbidden}.")
        elif k not in self.noted_failures and name != "NotImplementedError":
            self.noted_failures.add(k)
            self._add_note(f"Running {self.parts[k].label} failed. {' '.join(text.split())[:300]}")

    def _add_note(self, note: str) -> None:
        if note not in self.result.notes and len(self.result.notes) < 20:
            self.result.notes.append(note)
