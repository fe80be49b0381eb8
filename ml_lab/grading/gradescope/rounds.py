"""Grading one upload so that endless loops cannot use up the time before the right answers have been tested.

In a first round every cell has a short time limit. If that may have changed a result, a second round has the course's.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ml_lab.grading.gradescope.results import Run, results, unreadable_results
from ml_lab.sandbox.launch import close_launchers
from ml_lab.submission.execute.libraries import libraries_to_preload
from ml_lab.submission.execute.verdicts import Verdict
from ml_lab.submission.grade import grade_files
from ml_lab.submission.grading_spec import GradingSpec
from ml_lab.submission.intake.student_file import SubmittedFile
from ml_lab.submission.notebook.cells import Unreadable

# Of all the time, for the first round if every test meets a loop. With Gradescope's half processor, that takes half.
_FIRST_ROUND_SHARE = 0.25


def grade_in_rounds(
    spec: GradingSpec, handed_in: list[SubmittedFile], seconds: float, publish: Callable[[dict[str, Any]], None]
) -> None:
    """Grade an upload, and `publish` the results whenever they change. The caller will stop this after `seconds`."""
    tests = {f"{o.name}/{cell.name}" for o in spec.originals for cell in o.cells if cell.is_test}
    hidden_tests = tests & {f"{o.name}/{name}" for o in spec.originals for name in o.with_hidden}
    # What students see straight away comes from a separate run without the hidden tests. Otherwise an answer could
    # save a hidden test's inputs, and reveal them in the error message of the next visible test.
    handed_out = tuple(original.without_hidden for original in spec.originals)
    runs = (Run(replace(spec, originals=handed_out), set(tests)), Run(spec, hidden_tests))

    def on_change() -> None:
        publish(results(*runs))

    on_change()
    share_servers = libraries_to_preload(handed_out) == libraries_to_preload(spec.originals)
    full_limit = spec.settings.limits.seconds
    short_limit = max(_FIRST_ROUND_SHARE * seconds // (2 * len(tests)), 1)
    try:
        for limit in (min(short_limit, full_limit), full_limit):
            for run in runs:
                if run.undecided:
                    _grade(run, handed_in, limit, on_change)
                if not share_servers:
                    close_launchers()  # there is no memory for two sets
    except Unreadable as cause:
        publish(unreadable_results(cause))


def _grade(run: Run, handed_in: list[SubmittedFile], limit: float, on_change: Callable[[], None]) -> None:
    """Run the notebooks with this time limit for a cell, and keep `run` up to date meanwhile."""
    settings = run.spec.settings
    spec = replace(run.spec, settings=replace(settings, limits=replace(settings.limits, seconds=limit)))
    start = time.monotonic()

    def may_have_been_cut_short() -> bool:
        return limit < settings.limits.seconds and time.monotonic() - start >= limit

    def record(test: str, verdict: Verdict) -> None:
        run.result.tests[test] = verdict
        if not may_have_been_cut_short():
            run.undecided.discard(test)
        on_change()

    run.result = grade_files(spec, handed_in, on_verdict=record)[0]
    went_wrong = run.result.notes or any(verdict.feedback for verdict in run.result.tests.values())
    if not (went_wrong and may_have_been_cut_short()):
        run.undecided.clear()
    on_change()
    _log(run, limit)


def _log(run: Run, limit: float) -> None:
    """Print what only the instructor sees."""
    warnings = {verdict.for_instructor for verdict in run.result.tests.values()}
    for line in sorted({*run.result.notes, *run.result.unsettled, *warnings} - {""}):
        print(f"With {limit:g} s for a cell: {line}", file=sys.stderr)
