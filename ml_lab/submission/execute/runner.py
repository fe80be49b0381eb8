"""Running a repaired notebook. A step that hangs or kills Python costs only itself."""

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
from ml_lab.submission.execute.verdicts import Verdict, describe, judge, refusal
from ml_lab.submission.notebook.original import Original
from ml_lab.submission.repair.rebuild import Part

# Imported once by the fork server if the instructor's cells mention them. Others may not survive a fork.
_SLOW_IMPORTS = {
    "load_diabetes": "sklearn.datasets",
    "sklearn": "sklearn.datasets",
    "pandas": "pandas",
    "seaborn": "seaborn",
    "sympy": "sympy",
}
_PATIENCE = 3  # after this many lost statements, the student's others get a tenth of the time


@dataclass
class Run:
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by test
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
    """Run the cells with the assignment's `files` and the student's `own_files` beside them."""
    given = "\n".join(original.source(cell) for cell in original.cells if cell.kind == "code")
    preloaded = tuple(sorted({module for word, module in _SLOW_IMPORTS.items() if word in given}))
    folder = {**_without_clashes(own_files, files), **files}
    setting = SessionConfig(
        settings.limits,
        folder,
        original.allowed_imports,
        preloaded,
        settings.private_folders,
        original.has_checker,
        figures=not settings.scores_only,
    )
    runner = _Runner(parts, original, settings.limits)
    runner.run(plan(parts, original, to_last_test=settings.scores_only), setting, files)
    return runner.result


def _without_clashes(own_files: Mapping[str, bytes], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Drop a student's file that is named as one of our files or folders, or that needs a file to be a folder."""
    taken = {"/".join(name.split("/")[:k]) for name in files for k in range(1, name.count("/") + 2)}
    return {
        name: content
        for name, content in own_files.items()
        if name not in taken and not any(name.startswith(f"{other}/") for other in [*files, *own_files])
    }


class _Runner:
    def __init__(self, parts: list[Part], original: Original, limits: Limits) -> None:
        self.parts, self.original, self.limits = parts, original, limits
        self.collector = Collector()
        self.result = Run(outputs=self.collector.outputs)
        self.lost_statements = 0
        self.failed: set[int] = set()  # the cells whose failure has been noted

    def run(self, steps: list[Step], setting: SessionConfig, checker_files: Mapping[str, bytes]) -> None:
        """After a loss, a new process replays the steps that ran to their end, and goes on."""
        sound: list[Step] = []
        waiting = steps[::-1]
        deadline = time.monotonic() + max(CELL_TIMES * self.limits.seconds, 600)
        while waiting and time.monotonic() < deadline:
            with Session(setting, checker_files) as session:
                self.result.confined &= session.confined
                if self._replay(sound, session):
                    while waiting and time.monotonic() < deadline and self._take(step := waiting.pop(), session):
                        sound.append(step)
        for step in waiting[::-1]:
            if step.part is not None and self.parts[step.part].cell.is_test:
                self._lose(step, "The notebook had used up all of its time before this test.")
        for part in self.parts:
            if part.cell.is_test and part.cell.name not in self.result.verdicts:  # it holds no code
                self.result.verdicts[part.cell.name] = Verdict(part.cell.points)

    def _replay(self, sound: list[Step], session: Session) -> bool:
        for step in sound:
            try:
                session.run(step.request, self.limits.seconds, in_checker=step.in_checker)
            except SessionAborted:
                sound.remove(step)
                return False
        return True

    def _take(self, step: Step, session: Session) -> bool:
        """Run a step for the first time, and say whether the session can go on."""
        is_own = step.request["kind"] == "own"
        seconds = self.limits.seconds
        if is_own and self.lost_statements >= _PATIENCE:
            seconds = max(seconds / 10, min(seconds, 1))
        try:
            reply = session.run(step.request, seconds, in_checker=step.in_checker)
            if "MemoryError" in str(reply.get("error")):  # what it took may still be held
                raise SessionAborted(f"It needed more than {self.limits.memory // MB} MB of memory.")
            if step.in_checker and step.part is not None and reply["error"] and reply["error"]["lacks_module"]:
                raise LaunchError(f"the test {self.parts[step.part].label} cannot run. {describe(reply['error'])}")
            if step.part is not None:
                self._record(step, step.part, reply)
            return True
        except SessionAborted as loss:
            cause = str(loss)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            cause = "Its reply could not be read."
        self.lost_statements += is_own
        self._lose(step, cause)
        return False

    def _record(self, step: Step, k: int, reply: dict[str, Any]) -> None:
        cell = self.parts[k].cell
        if cell.name not in self.original.with_hidden:  # what a hidden test prints could give it away
            self.collector.add(k, reply["outputs"])
        if cell.is_test:
            if reply["error"]:
                reply["error"]["wanted"] = step.request.get("wanted", sorted(self.original.answer_names))
            self._score(k, judge(reply, cell, self.original.source(cell)))
        elif reply["error"]:
            self._fail(k, printable(reply["error"]["name"], 100), describe(reply["error"]))

    def _lose(self, step: Step, cause: str) -> None:
        if step.part is not None and self.parts[step.part].cell.is_test:
            self._score(step.part, Verdict(0.0, cause))
            self._note(f"{self.parts[step.part].label} was lost. {cause}")
        elif step.part is not None:
            self._fail(step.part, "Stopped", cause)

    def _score(self, k: int, verdict: Verdict) -> None:
        self.result.verdicts[self.parts[k].cell.name] = verdict
        if verdict.feedback:
            self.collector.add_error(k, "TestFailed", verdict.feedback)
        if refused := refusal(verdict.feedback):
            self._note(f"Not allowed, in an answer: {refused}.")

    def _fail(self, k: int, name: str, text: str) -> None:
        self.collector.add_error(k, name, text)
        if refused := refusal(text):
            self._note(f"Not allowed, in {self.parts[k].label}: {refused}.")
        elif k not in self.failed and name != "NotImplementedError":
            self.failed.add(k)
            self._note(f"Running {self.parts[k].label} failed. {' '.join(text.split())[:300]}")

    def _note(self, note: str) -> None:
        if note not in self.result.notes and len(self.result.notes) < 20:
            self.result.notes.append(note)
