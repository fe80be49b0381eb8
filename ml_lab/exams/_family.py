"""From a function and its docstring to a question."""

import inspect
import random
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from ml_lab._support.questions import Question
from ml_lab.exams._draw import Draw, Unsuitable
from ml_lab.exams._text import fill, is_short, written

Values = dict[str, Any]

KINDS = ("work", "choose", "bug", "slip", "figure", "derive")
_ATTEMPTS = 2000
_CHOICE_MARKS = 2
_MOST_OPTIONS = 8
_RIGHT_OR_WRONG = re.compile(r"\[\[(.*?)~(.*?)\]\](?!\])", re.DOTALL)
_TASKS = {
    "bug": "Each name means what it says, and exactly one line is wrong. Which?",
    "slip": "Rounding aside, one line has a mistake, and any later lines carry it forward. Which line?",
}


def family(kind: str, *, minutes: int, reveals: str = "") -> Callable[[Callable[[Draw], Values]], "Family"]:
    """Declare a family of questions, of one of the `KINDS`, that a prepared student answers in so many minutes.

    `reveals` names, with spaces between them, the chapter's families whose method this one's text gives away.
    """
    if kind not in KINDS:
        raise ValueError(f"the kind is {kind!r}, but must be one of {', '.join(KINDS)}")
    if not isinstance(minutes, int) or minutes < 1:
        raise ValueError(f"minutes is {minutes!r}, but must be a whole number, at least 1")
    return lambda function: Family(function, kind, minutes, reveals)


@dataclass(frozen=True)
class Case:
    """A question, and what it was made from."""

    question: Question  # its figure is not drawn yet
    values: Values
    results: list[Any]  # the last number in each numbered line


class Family:
    def __init__(self, function: Callable[[Draw], Values], kind: str, minutes: int, reveals: str) -> None:
        self.function, self.kind, self.minutes = function, kind, minutes
        self.chapter = Path(function.__code__.co_filename).stem
        self.name = f"{self.chapter}.{function.__name__}"
        self.reveals = [f"{self.chapter}.{name}" for name in reveals.split()]
        text = inspect.getdoc(function) or ""
        if kind in _TASKS:
            self.ask, *lines = re.split(r"\n\d+\. ", text)
            self.lines = [line.partition("!!")[0].rstrip() for line in lines]
            self.steps = [line.partition("!!")[2] for line in lines]
            if not 1 < len(lines) <= _MOST_OPTIONS or not all([*self.steps, *map(_RIGHT_OR_WRONG.search, self.lines)]):
                raise ValueError(f"{self.name} needs 2 to 8 numbered lines, each with [[right~wrong]] and !! a reason")
        else:
            self.ask, _, solution = text.partition("\nSolution:")
            self.lines, self.steps = [], solution.split("\n- ")[1:]
            if not self.steps:
                raise ValueError(f'{self.name} needs a docstring with "Solution:", and then steps that start with "- "')

    def clashes_with(self, paper: Iterable["Family"]) -> bool:
        return any(other.name in self.reveals or self.name in other.reveals for other in paper)

    def case(self, seed: str) -> Case:
        """Draw numbers until they make a sound question."""
        slip = random.Random(seed).randint(1, len(self.lines)) if self.lines else 0
        for attempt in range(_ATTEMPTS):
            try:
                return self._attempt(f"{seed}/{attempt}", slip)
            except Unsuitable as error:
                reason = error
        raise ValueError(f"no suitable numbers were found in {_ATTEMPTS} attempts: {reason}")

    def _attempt(self, seed: str, slip: int) -> Case:
        names = self._names(Draw(seed, slip))
        text, given = fill(self.ask.strip(), names)
        if not all(map(is_short, given)):
            raise Unsuitable("a number in the question has more than four decimal places")
        question = Question(
            self.name, self.kind, self.minutes, _CHOICE_MARKS, text, answer="", steps=[], reveals=self.reveals
        )
        if self.lines:
            return self._with_lines(question, names, self._names(Draw(seed)), slip)
        if "answer" not in names or (self.kind == "choose" and "mistakes" not in names):
            raise ValueError("it must set `answer`, and also `mistakes` if there is a choice")
        if self.kind == "figure" and "figure" not in names:
            raise ValueError("it must define figure(ax)")
        question = _with_options(question, names, seed) if "mistakes" in names else _with_answer(question, names)
        steps = [_one_line(fill(step, names)[0]) for step in self.steps]
        return Case(replace(question, steps=steps, marks=question.marks if question.options else len(steps)), names, [])

    def _names(self, draw: Draw) -> Values:
        values = self.function(draw)
        if not isinstance(values, dict):
            raise ValueError("it must end with: return locals()")
        return self.function.__globals__ | values

    def _with_lines(self, question: Question, names: Values, right_names: Values, slip: int) -> Case:
        def filled(names: Values, slip: int) -> list[tuple[str, list[Any]]]:
            sides = [r"\2" if number == slip else r"\1" for number in range(1, len(self.lines) + 1)]
            return [fill(_RIGHT_OR_WRONG.sub(side, line), names) for side, line in zip(sides, self.lines, strict=True)]

        shown, right = filled(names, slip), filled(right_names, 0)
        results = [values[-1] if values else None for _, values in shown]
        wrong, sound = shown[slip - 1][1], right[slip - 1][1]
        if self.kind == "slip" and wrong and sound and _alike(wrong[-1], sound[-1]):
            raise Unsuitable(f"the slip in line {slip} does not change its result")
        if self.kind == "bug":
            listing = "```python\n" + "".join(f"{k}  {line}\n" for k, (line, _) in enumerate(shown, 1)) + "```"
            mended = f"`{right[slip - 1][0].strip()}`"
        else:
            listing = "\n".join(f"{k}. {_one_line(line)}" for k, (line, _) in enumerate(shown, 1))
            mended = _one_line(right[slip - 1][0])
        numbers = range(1, len(shown) + 1)
        question = replace(
            question,
            text=f"{question.text} {_TASKS[self.kind]}\n\n{listing}",
            answer=f"Line {slip}",
            steps=[f"Line {slip}. {_one_line(fill(self.steps[slip - 1], names)[0])}", f"It should read: {mended}"],
            options=[f"Line {k}" for k in numbers],
            mistakes=["" if k == slip else "That line makes no mistake of its own." for k in numbers],
        )
        return Case(question, names | {"answer": slip}, results)


def _with_answer(question: Question, names: Values) -> Question:
    answer = names["answer"]
    if isinstance(answer, str) and question.kind == "derive":
        return replace(question, answer=fill(answer, names)[0])
    if isinstance(answer, str) or np.ndim(answer):
        raise ValueError("its answer must be a single number, unless it has `mistakes` to choose among")
    if not 0.01 <= abs(answer) < np.inf:
        raise Unsuitable("the answer is not finite, or is within 0.01 of zero")
    if isinstance(answer, int | np.integer):
        return replace(question, answer=f"${answer}$", value=int(answer))
    value = float(written(answer))  # so that 0.999... and 1 get the same tolerance
    last_figure = 10.0 ** (np.floor(np.log10(abs(value))) - 2)
    tolerance = float(f"{max(last_figure, 0.005 * abs(value)):.1g}")
    return replace(question, answer=f"${written(answer)}$", value=value, tolerance=tolerance)


def _with_options(question: Question, names: Values, seed: str) -> Question:
    options = [("", names["answer"]), *names["mistakes"].items()]
    if not 1 < len(options) <= _MOST_OPTIONS:
        raise ValueError(f"`mistakes` must hold 1 to {_MOST_OPTIONS - 1} wrong answers, each under its reason")
    if not all(isinstance(value, str) or np.all(np.isfinite(value)) for _, value in options):
        raise Unsuitable("an option is not finite")
    if any(_alike(first, second) for (_, first), (_, second) in combinations(options, 2)):
        raise Unsuitable("two options are alike")
    random.Random(f"{seed}/order").shuffle(options)
    texts = [fill(value, names)[0] if isinstance(value, str) else f"${written(value, 3)}$" for _, value in options]
    mistakes = [fill(reason, names)[0] for reason, _ in options]
    return replace(question, answer=texts[mistakes.index("")], options=texts, mistakes=mistakes)


def _alike(first: Any, second: Any) -> bool:
    """Say whether rounding on the way could turn one into the other."""
    if isinstance(first, str) or isinstance(second, str) or np.shape(first) != np.shape(second):
        return written(first) == written(second)
    if isinstance(first, int) and isinstance(second, int):
        return first == second
    return bool(np.all(np.abs(np.subtract(first, second)) <= 0.02 * np.maximum(np.abs(first), np.abs(second)) + 1e-9))


def _one_line(text: str) -> str:
    return " ".join(text.split())
