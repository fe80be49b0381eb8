"""Running a list of steps once. If a step hangs or crashes Python, only that step fails, and the rest still run."""

import time
from typing import Any

from ml_lab._support.files import MB
from ml_lab.sandbox.launch import LaunchError
from ml_lab.sandbox.limits import CELL_TIMES
from ml_lab.sandbox.session import Session, SessionAborted, SessionConfig
from ml_lab.submission.execute.plan import Step
from ml_lab.submission.execute.recorder import Recorder, Run
from ml_lab.submission.execute.verdicts import describe_error

# Once this many of a student's steps have been aborted, each later one gets a tenth of the time limit.
_MAX_ABORTS_AT_FULL_TIME = 3


def run_steps(steps: list[Step], config: SessionConfig, recorder: Recorder, aborted: dict[Step, str]) -> Run:
    """Run the steps in the sandbox. After one is aborted, start a new session, replay the others, and continue.

    `aborted` holds the steps that hung or crashed in this run or an earlier one, with the cause. None is tried twice.
    """
    run = recorder.run
    run.files = dict(config.files)
    completed: list[Step] = []
    pending = steps[::-1]  # a stack, with the next step last
    deadline = time.monotonic() + max(CELL_TIMES * config.limits.seconds, 600)
    is_finished = not steps
    while not is_finished and time.monotonic() < deadline:
        with Session(config) as session:
            run.confined &= session.confined
            run.confinement_gap = session.confinement_gap
            is_usable = _replay(completed, session, config.limits.seconds)
            while is_usable and pending and time.monotonic() < deadline:
                step = pending.pop()
                if step not in aborted:
                    is_usable = _run_step(step, session, config, recorder, aborted)
                if step in aborted:
                    recorder.abort(step, aborted[step])
                else:
                    completed.append(step)
            is_finished = not pending
            if is_finished:
                run.files = session.finish()
    return recorder.finish(pending[::-1])


def _replay(completed: list[Step], session: Session, seconds: float) -> bool:
    """Run the completed steps again, to restore their variables. If one is aborted, drop it and return False."""
    for k, step in enumerate(completed):
        try:
            session.run(step.request, seconds, in_checker=step.in_checker)
        except SessionAborted:
            del completed[k]
            return False
    return True


def _run_step(
    step: Step, session: Session, config: SessionConfig, recorder: Recorder, aborted: dict[Step, str]
) -> bool:
    """Run a step for the first time, and record its reply. If there is none, add to `aborted` and return False."""
    seconds = config.limits.seconds
    if step.is_own and sum(earlier.is_own for earlier in aborted) >= _MAX_ABORTS_AT_FULL_TIME:
        seconds = max(seconds / 10, min(seconds, 1))
    try:
        reply = session.run(step.request, seconds, in_checker=step.in_checker)
        error: Any = reply["error"]
        if "MemoryError" in str(error):  # the process may still hold the memory, so replace it
            raise SessionAborted(f"It needed more than {config.limits.memory // MB} MB of memory.")
        if step.in_checker and step.part is not None and error and error["lacks_module"] and not error["is_students"]:
            raise LaunchError(f"the test {recorder.parts[step.part].label} cannot run. {describe_error(error)}")
        recorder.reply(step, reply)
        return True
    except SessionAborted as cause:
        aborted[step] = str(cause)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        aborted[step] = "Its reply could not be read."
    return False
