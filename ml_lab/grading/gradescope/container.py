"""The container in which Gradescope runs the autograder, and the time and memory that it has for one upload."""

from dataclasses import dataclass

from ml_lab._support.errors import UserError
from ml_lab._support.files import MB

# In the zip, and so in the container's source folder.
SPEC_FILE = "assignment.json"
CONTAINER_FILE = "container.json"

_MOST_MINUTES = 40  # that Gradescope allows
_GRADERS_MEMORY = 318 * MB  # for the grader's own processes, and the libraries that the student's process starts with
_CHECKERS_MEMORY = 130 * MB  # for a separate checker and its fork server
_LEAST_MEMORY = _GRADERS_MEMORY + _CHECKERS_MEMORY + 100 * MB


@dataclass(frozen=True)
class Container:
    """The defaults are Gradescope's. If either limit is exceeded, it stops the autograder and shows no results."""

    minutes: float = 10
    memory: int = 768 * MB  # for all processes together

    def __post_init__(self) -> None:
        if not 0 < self.minutes <= _MOST_MINUTES:
            raise UserError(f"--minutes {self.minutes:g} is out of range. Gradescope allows up to {_MOST_MINUTES}.")
        if self.memory < _LEAST_MEMORY:
            raise UserError(f"--container-memory is too small. The autograder needs at least {_LEAST_MEMORY // MB}M.")

    @property
    def grading_seconds(self) -> float:
        """The time for grading. The rest is a margin for starting and stopping."""
        return 0.9 * 60 * self.minutes

    def students_memory(self, *, has_checker: bool) -> int:
        return self.memory - _GRADERS_MEMORY - (_CHECKERS_MEMORY if has_checker else 0)
