"""Every family of the bank, against its route in `routes/`.

A route is a function with the family's name. It may ask only for values that the question shows, and returns the
answer. For a slip, it returns the right result of each line. For a bug, it returns the inputs and the right outputs.
"""

import ast
import copy
import inspect
import re
from collections import Counter, defaultdict
from functools import cache
from importlib import import_module

import numpy as np
import pytest

from ml_lab.course.contents import Contents
from ml_lab.course.exams.bank import chapter_name
from ml_lab.exams._family import KINDS
from ml_lab.exams._text import PLACE
from tests.exams.arithmetic import sums
from tests.exams.bank import CHAPTERS
from tests.exams.tools import Drawing
from tests.helpers.support import COURSE

each_family = pytest.mark.parametrize("family", sum(CHAPTERS.values(), []), ids=lambda family: family.name)  # noqa: RUF017


def by_another_route(family, case):
    route = getattr(import_module(f"tests.exams.routes.{family.chapter}"), family.function.__name__)
    names = [found[1] for place in PLACE.findall(family.ask) if (found := re.fullmatch(r"(\w+)(\[\d\])?", place))]
    shown = {name: case.values[name] for name in names}
    if family.kind == "figure":
        shown["figure"] = Drawing(case.values["figure"])
    return route(**{name: shown[name] for name in inspect.signature(route).parameters})


def agree(first, second):
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    return np.shape(first) == np.shape(second) and np.allclose(first, second, rtol=2e-4, atol=1e-6)


def code_is_right(lines, inputs, outputs):
    names = {"np": np} | copy.deepcopy(inputs)
    with np.errstate(all="ignore"):
        exec("\n".join(lines), names)  # even the faulty code must run, or it would be too easy to spot
    return all(agree(names[name], value) for name, value in outputs.items())


def check(family, case):
    question, expected, answer = case.question, by_another_route(family, case), case.values["answer"]
    if family.kind == "bug":
        lines = re.findall(r"^\d  (.*)", question.text, flags=re.MULTILINE)
        trials = expected if isinstance(expected, list) else [expected]
        assert not all(code_is_right(lines, *trial) for trial in trials)
        lines[answer - 1] = re.match(" *", lines[answer - 1])[0] + question.steps[1].split("`")[1]
        assert all(code_is_right(lines, *trial) for trial in trials)
    elif family.kind == "slip":
        assert [agree(*pair) for pair in zip(case.results, expected, strict=True)].index(False) + 1 == answer
    else:
        assert agree(answer, expected), (answer, expected)
        assert not any(agree(wrong, expected) for wrong in case.values.get("mistakes", {}).values())
    if question.options:
        assert len(set(question.options)) == len(question.options) >= 4
        assert [option for option, why in zip(question.options, question.mistakes, strict=True) if not why] == [
            question.answer
        ]
    else:
        assert question.value == pytest.approx(
            float(f"{expected:.3g}" if question.tolerance else expected), abs=question.tolerance + 1e-6
        )
        assert question.tolerance <= 0.011 * abs(question.value) < 1e7
    assert family.lines or not re.search(r"^(\d+\.|[-+]) ", question.text, flags=re.MULTILINE), "a list, by accident"
    printed = "\n".join([question.text, *question.steps, *question.options, *question.mistakes])
    assert not re.search(r"<<|\[\[|!!|\bnan\b|(?<!\.)\binf\b|np\.float|\d{12}", printed)
    for formula, left, right in sums(printed if family.kind == "slip" else "\n".join(question.steps)):
        assert left == pytest.approx(right, rel=0.004, abs=0.0015), formula


def check_seeds(family, n_seeds):
    cases = [family.case(f"seed {seed}") for seed in range(n_seeds)]
    for case in cases if family.kind == "figure" else {case.question.text: case for case in cases}.values():
        try:
            check(family, case)
        except AssertionError as error:
            error.add_note("\n".join([case.question.text, *case.question.steps]))
            raise
    return [case.question for case in cases]


@each_family
def test_the_key_is_right(family):
    check_seeds(family, 4)


@pytest.mark.slow
@each_family
def test_over_200_seeds_the_key_is_right_and_cannot_be_guessed(family):
    questions = check_seeds(family, 200)
    answers = Counter(question.answer for question in questions)
    assert len(answers) >= (len(family.lines) or 10)
    assert max(answers.values()) <= (72 if family.lines else 50)
    assert len({question.marks for question in questions}) == 1
    if questions[0].options:
        assert max(Counter(question.mistakes.index("") for question in questions).values()) <= 76


def sources_of_the_key(family):
    """Follow `answer` back through the assignments and inner functions, to the modules that it comes from."""
    uses = defaultdict(set)
    for node in ast.walk(ast.parse(inspect.getsource(family.function)).body[0]):
        if isinstance(node, ast.Assign):
            for target in names_in(*node.targets):
                uses[target] |= names_in(node.value)
        elif isinstance(node, ast.FunctionDef):
            uses[node.name] |= names_in(node)
        elif isinstance(node, ast.Expr):  # such as path.append(...)
            for changed in re.findall(r"^(\w+)\.append", ast.unparse(node)):
                uses[changed] |= names_in(node)
    reached = ["answer"]
    for name in reached:
        reached += uses[name] - set(reached)
    known = family.function.__globals__
    return {module.__name__ for name in reached if name in known and (module := inspect.getmodule(known[name]))}


def names_in(*nodes):
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def test_the_library_computes_every_key_that_it_has_a_method_for():
    numeric = [family for families in CHAPTERS.values() for family in families if not family.lines]
    by_formula = {
        family.name
        for family in numeric
        if not any(re.match(r"ml_lab\.(?!exams)", module) for module in sources_of_the_key(family))
    }
    # These two evaluate a theorem's bound, which is no method of the library.
    assert by_formula == {"representation.width_for_accuracy", "representation.count_pieces"}


def test_each_chapter_has_six_families_of_five_kinds():
    assert set(CHAPTERS) == set(map(chapter_name, Contents.of(COURSE).numbered.values()))
    for chapter, families in CHAPTERS.items():
        kinds = {family.kind.replace("slip", "bug") for family in families}
        assert len(families) >= 6, chapter
        assert {name for family in families for name in family.reveals} <= {family.name for family in families}
        assert kinds == set(KINDS) - {"slip"}, chapter


@cache
def book():
    return "".join(path.read_text(encoding="utf-8") for path in COURSE.chapters)


@each_family
def test_a_solution_cites_only_real_equations_and_a_question_cites_none(family):
    def cited(text):
        return re.findall(r"\((\d+\.\d+)\)", re.sub(r"<<.*?>>|\$[^$]*\$|`[^`]*`", "", text, flags=re.DOTALL))

    assert not cited(family.ask)
    assert [number for number in cited(" ".join(family.steps)) if f"tag{{{number}}}" not in book()] == []
