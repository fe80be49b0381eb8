"""An exam question as plain data, which is how it passes from `ml_lab.exams` to the tools, and how it is stored."""

from dataclasses import dataclass, field

PRACTICE_SEED = "practice"  # public: the site's practice papers are drawn from it


@dataclass(frozen=True)
class Question:
    """All its texts are Markdown, with formulas between dollar signs."""

    family: str  # the chapter's file and the function, as in ridge.one_weight
    kind: str
    minutes: int
    marks: int
    text: str
    answer: str
    steps: list[str]  # the worked solution
    options: list[str] = field(default_factory=list)  # if there is a choice to make
    mistakes: list[str] = field(default_factory=list)  # what leads to each option, and "" for the right one
    value: float | None = None  # if the answer is a number to be written down
    tolerance: float = 0.0
    figure: str = ""  # a PNG, in base 64
    alt: str = ""
    reveals: list[str] = field(default_factory=list)  # the families whose method its text gives away

    @property
    def chapter(self) -> str:
        return self.family.partition(".")[0]

    @property
    def form(self) -> tuple[str, ...]:
        """What sets this apart in its family. The steps stand in for the figure, which may not be drawn yet."""
        return (self.text, self.answer, *self.steps)

    @property
    def has_lines(self) -> bool:
        """Say whether the task is to find the faulty one among numbered lines."""
        return self.kind in ("bug", "slip")
