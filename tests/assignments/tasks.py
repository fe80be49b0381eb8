"""Each exercise as it stands in solutions/: its model answer and its test cells, hidden ones included."""

from dataclasses import dataclass
from importlib import import_module

from ml_lab.checks import CheckFailed, exercises
from ml_lab.course.notebooks import read_notebook, role
from tests.helpers.notebooks import cell
from tests.helpers.support import COURSE


@dataclass
class Task:
    assignment: str
    name: str
    setup: str
    model: str
    tests: list

    @property
    def exercise(self):
        return getattr(exercises, self.name)

    @property
    def variants(self):
        return import_module(f"tests.assignments.variants.{self.assignment}")

    @property
    def variant(self):
        return getattr(self.variants, self.name)

    def define(self, source):
        names = {"__name__": "__main__"}
        exec(f"{self.setup}\n{source}", names)
        return names[self.name]

    def failures(self, answer, tests=None):
        """Run each test cell with nothing defined but the answer."""
        assert self.tests
        found = []
        for source in tests or self.tests:
            try:
                exec(source, {"__name__": "__main__", self.name: answer})
            except CheckFailed as failure:
                found.append(failure)
        return found


def tasks():
    for assignment in COURSE.assignments:
        notebook, task = read_notebook(COURSE.solution(assignment)), None
        for code in (part for part in notebook.cells if part.cell_type == "code"):
            if role(code).get("solution"):
                task = Task(assignment, role(code)["grade_id"], cell(notebook, "setup").source, code.source, [])
                yield task
            elif role(code).get("grade"):
                task.tests.append(code.source)


TASKS = list(tasks())
