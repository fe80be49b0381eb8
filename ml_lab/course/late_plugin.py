"""The course's late plugin: nbgrader's `penalty_method`, or a `plugin_class` of the instructor's own."""

import math
from collections import defaultdict
from collections.abc import Mapping

from nbgrader.plugins import LateSubmissionPlugin

from ml_lab._support.errors import UserError, cause_of
from ml_lab.course.settings import Settings


class LatePlugin:
    """Asks the plugin about each notebook, as nbgrader's `AssignLatePenalties` does."""

    def __init__(self, settings: Settings, assignment: str) -> None:
        self._settings = settings
        self._step = settings.autograde_steps["AssignLatePenalties"]
        self._step.assignment_id = assignment  # a plugin may look these up in its parent
        self._step.db_url = settings.directory.db_url
        self.name: str = self._step.plugin_class.__name__

    def penalty(self, student: str, scores: Mapping[str, float], seconds_late: float) -> float:
        """Return the points to take off, given the scores by NOTEBOOK/CELL. Raise `UserError` if the plugin fails."""
        by_notebook: dict[str, float] = defaultdict(float)
        for cell, score in scores.items():
            by_notebook[cell.partition("/")[0]] += score
        try:
            with self._settings.course_code():
                return sum(self._ask(student, name, score, seconds_late) for name, score in by_notebook.items())
        except Exception as error:
            raise UserError(f"The course's late plugin, {self.name}, failed: {cause_of(error)}.") from None

    def _ask(self, student: str, notebook: str, score: float, seconds_late: float) -> float:
        self._step.student_id = student
        self._step.notebook_id = notebook
        self._step.init_plugin()
        penalty = self._step.plugin_inst.late_submission_penalty(student, score, seconds_late)
        if penalty is not None and math.isnan(penalty):
            raise ValueError("the penalty is not a number")
        return max(min(float(penalty or 0), score), 0.0)


def late_plugin(settings: Settings, assignment: str) -> LatePlugin | None:
    """Return the course's plugin, or None if it is switched off or is nbgrader's default, which takes nothing."""
    step = settings.autograde_steps.get("AssignLatePenalties")
    if step is None or not step.enabled:
        return None
    takes_nothing = step.plugin_class is LateSubmissionPlugin and step.plugin_inst.penalty_method == "none"
    return None if takes_nothing else LatePlugin(settings, assignment)
