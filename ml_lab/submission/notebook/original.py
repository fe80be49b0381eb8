"""The instructor's version of a notebook, from which a submission is rebuilt, and a signature to recognise it by."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ml_lab.submission.notebook import statements
from ml_lab.submission.notebook.cells import Cell

_MIN_LINE_LENGTH = 25  # shorter lines are too common to identify a notebook


@dataclass(frozen=True, eq=False)
class Signature:
    """The features that distinguish one assignment's notebook from another's."""

    name: str
    lines: frozenset[str]  # its longer lines of text and code
    graded: frozenset[str]  # the nbgrader ids of its graded cells and answer cells
    functions: frozenset[str]  # the names of the functions and classes that its answers define

    @classmethod
    def of(cls, name: str, cells: list[Cell], *, is_original: bool = True) -> "Signature":
        """Make a signature. A submission may have lost its metadata, so any of its cells may be an answer."""
        given = [cell for cell in cells if not (is_original and cell.is_answer)]
        lines = {line.strip() for cell in given for line in cell.source.splitlines()}
        answers = [cell for cell in cells if cell.kind == "code" and (cell.is_answer or not is_original)]
        return cls(
            name,
            frozenset(line for line in lines if len(line) >= _MIN_LINE_LENGTH),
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
    """One of an assignment's notebooks, as the instructor wrote it."""

    name: str
    cells: list[Cell]  # as handed out
    metadata: dict[str, Any]
    with_hidden: dict[str, str] = field(default_factory=dict)  # the full source of each test with a hidden part, by id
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
            if statement.is_import
            for name in statement.binds
        }
        return (found | statements.changes(self.model)) - imported

    @cached_property
    def without_hidden(self) -> "Original":
        """The same notebook with only its visible tests."""
        return replace(self, with_hidden={})

    @cached_property
    def text(self) -> str:
        """All that the instructor wrote, with the hidden tests and the model answers."""
        return "\n".join([*map(self.source, self.cells), self.model])

    @cached_property
    def handed_out_lines(self) -> frozenset[str]:
        return frozenset(line.strip() for cell in self.cells if cell.kind == "code" for line in cell.source.split("\n"))

    @property
    def has_checker(self) -> bool:
        """Whether the tests run in the checker, which is a separate process from the student's."""
        return self._settings.get("separate_checker") is True

    @property
    def allowed_imports(self) -> tuple[str, ...]:
        """The subpackages of ml_lab that the student's process may load."""
        allowed = {"datasets", "plots", *map(str, self._settings.get("allowed_imports", ()))}
        if not self.has_checker and any("ml_lab.checks" in self.source(cell) for cell in self.cells):
            allowed.add("checks")  # with no checker, the tests run in the student's process and import it
        return tuple(sorted(name for name in allowed if name.isidentifier() and not name.startswith("_")))

    def source(self, cell: Cell) -> str:
        """Return a cell's source, including any hidden tests."""
        return self.with_hidden.get(cell.name, cell.source)

    @property
    def _settings(self) -> dict[str, Any]:
        return dict(self.metadata.get("ml_lab", {}))
