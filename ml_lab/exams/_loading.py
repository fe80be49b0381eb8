"""Finding a chapter's families, and drawing the versions of a question from one."""

import ast
import inspect
import re
import runpy
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from ml_lab._support.errors import UserError, cause_of
from ml_lab._support.questions import PRACTICE_SEED, Question
from ml_lab.exams._family import Case, Family

BANK = Path(__file__).with_name("bank")
_TRIES = 60
# What Python makes of \alpha, \beta, \frac, \rho, \theta, \vec or \nu in a string that is not raw.
_LOST_COMMAND = re.compile(r"(?<![\n\t])[\a\b\f\r\t\v][a-z]|\n(u|eq?|abla|ot)\b")


def families_of(chapter: str, own: Path | None = None) -> list[Family]:
    """Return the bank's families and those in the folder `own`, which replace any of the same name."""
    families = [*_in_bank(chapter), *(_load(own / f"{chapter}.py") if own else ())]
    return list({family.name: family for family in families}.values())


@cache
def _in_bank(chapter: str) -> tuple[Family, ...]:
    return _load(BANK / f"{chapter}.py")


def _load(path: Path) -> tuple[Family, ...]:
    if not path.is_file():
        return ()
    with _blaming(str(path), "This file of families cannot be loaded"):
        _require_raw_formulas(path)
        defined = runpy.run_path(str(path)).values()
    return tuple(item for item in defined if isinstance(item, Family) and item.chapter == path.stem)


def _require_raw_formulas(path: Path) -> None:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Constant) and any(map(_LOST_COMMAND.search, re.findall(r"\$[^$]*\$", str(node.value)))):
            raise ValueError(f'a formula loses its backslashes. Start the string on line {node.lineno} with r"')


def versions(family: Family, n_versions: int, seed: str, earlier: Sequence[Question] = ()) -> list[Question]:
    """Give each version a form and an answer of its own. If the family has too few, repeat each as seldom as possible.

    Avoid the form that a practice paper would show, and then those of the `earlier` questions.
    """

    def repeats(case: Case) -> tuple[int, ...]:
        same_form = [sum(one.form == case.question.form for one in some) for some in (public, questions, earlier)]
        return *same_form, sum(one.answer == case.question.answer for one in questions)

    questions: list[Question] = []
    public = [] if seed == PRACTICE_SEED else _practice_questions(family.chapter, family.name)
    with _blaming(family.function.__code__.co_filename, f"The family {family.name} failed"):
        for version in range(n_versions):
            cases = []
            for attempt in range(_TRIES):
                cases.append(_case(family, seed, version, attempt))
                if not any(repeats(cases[-1])):
                    break
            questions.append(_with_figure(min(cases, key=repeats)))
    return questions


def _case(family: Family, seed: str, version: int, attempt: int) -> Case:
    return family.case(f"{seed}/{family.name}/{version}/{attempt}")


def _practice_questions(chapter: str, name: str) -> list[Question]:
    """Return what a practice paper would ask from the bank's family of this name, if there is one."""
    return [_case(family, PRACTICE_SEED, 0, 0).question for family in _in_bank(chapter) if family.name == name]


def _with_figure(case: Case) -> Question:
    if case.question.kind != "figure":
        return case.question
    from ml_lab.exams._figures import png  # Matplotlib is slow to import

    draw = case.values["figure"]
    return replace(case.question, figure=png(draw), alt=" ".join((inspect.getdoc(draw) or "A graph.").split()))


@contextmanager
def _blaming(file: str, what: str) -> Iterator[None]:
    """Report an error in a family by its file and line."""
    try:
        yield
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        raise UserError(f"{file}{f', line {lines[-1]}' if lines else ''}: {what}. {cause_of(error)}.") from None
