"""What `ml-lab check` tells a student."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class CheckReport:
    assignment: str
    tests: dict[str, str | None]  # each visible test's feedback, or None if it passed
    notes: list[str]
    confined: bool

    @property
    def passed(self) -> bool:
        return not any(self.tests.values())

    def lines(self) -> Iterator[tuple[str, str]]:
        """Yield each line for the terminal, with its style."""
        for name, failure in self.tests.items():
            yield (f"FAIL  {name}", "bold red") if failure else (f"pass  {name}", "green")
            yield from ((f"      {line}", "") for line in (failure or "").splitlines())
        yield from ((f"Note: {note}", "yellow") for note in self.notes)
        if not self.confined:
            yield "Your code ran unconfined here. In grading, expect no network and none of your own files.", "dim"
        count = sum(failure is None for failure in self.tests.values())
        yield f"\n{self.assignment}: {count} of {len(self.tests)} visible tests pass. Marking adds hidden ones.", ""
