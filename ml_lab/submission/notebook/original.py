"""The instructor's notebook, from which every repair starts."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ml_lab.submission.notebook import statements
from ml_lab.submission.notebook.cells import Cell

_SHORTEST_TELLING_LINE = 25


@dataclass(frozen=True, eq=False)
class Signature:
    """What tells one notebook from another."""

    name: str
    lines: frozenset[str]
    graded: frozenset[str]
    functions: frozenset[str]

    @classmethod
    def of(cls, name: str, cells: list[Cell], *, is_original: bool = True) -> "Signature":
        given = [cell for cell in cells if not (is_original and cell.is_answer)]
        lines = {line.strip() for cell in given for line in cell.source.splitlines()}
        answers = [cell for cell in cells if cell.kind == "code" and (cell.is_answer or not is_original)]
        return cls(
            name,
            frozenset(line for line in lines if len(line) >= _SHORTEST_TELLING_LINE),
            frozenset(cell.name for cell in cells if cell.is_graded or cell.is_answer),
            frozenset().union(*(statements.functions(cell.source) for cell in answers)),
        )

    def overlap(self, work: "Signature") -> tuple[float, float, float]:
        """Return the fractions of this notebook's text, graded cells and functions that `work` has."""
        pairs = [(self.lines, work.lines), (self.graded, work.graded), (self.functions, work.functions)]
        text, graded, functions = (len(mine & theirs) / max(len(mine), 1) for mine, theirs in pairs)
        return text, graded, functions


@dataclass(frozen=True, eq=False)
class Original:
    name: str
    cells: list[Cell]  # as handed out
    metadata: dict[str, Any]
    with_hidden: dict[str, str] = field(default_factory=dict)  # the whole text of each test that has a hidden part
    model: str = ""  # the code of the model answers, which a student's folder lacks

    @cached_property
    def signature(self) -> Signature:
        return Signature.of(self.name, self.cells)

    @cached_property
    def answer_names(self) -> frozenset[str]:
        """The global names that answers are meant to set or to change."""
        stubs = [cell.source for cell in self.cells if cell.is_answer and cell.kind == "code"]
        found = frozenset().union(*(statements.binds(text) for text in [self.model, *stubs]))
        imported = {
            name
            for text in [self.model, *(cell.source for cell in self.cells if cell.kind == "code")]
            for statement in statements.split(text)
            if statement.text.startswith(("import ", "from "))
            for name in statement.binds
        }
        return (found | statements.changes(self.model)) - imported

    @property
    def has_checker(self) -> bool:
        return self._settings.get("separate_checker") is True

    @property
    def allowed_imports(self) -> tuple[str, ...]:
        """The subpackages of ml_lab that the student's process may load."""
        allowed = {"datasets", "plots", *map(str, self._settings.get("allowed_imports", ()))}
        if not self.has_checker and any("ml_lab.checks" in self.source(cell) for cell in self.cells):
            allowed.add("checks")  # its tests run there, and need it
        return tuple(sorted(name for name in allowed if name.isidentifier() and not name.startswith("_")))

    def source(self, cell: Cell) -> str:
        return self.with_hidden.get(cell.name, cell.source)

    @property
    def _settings(self) -> dict[str, Any]:
        return dict(self.metadata.get("ml_lab", {}))
