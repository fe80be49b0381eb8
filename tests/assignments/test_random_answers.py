"""Where an answer draws random numbers, the verdict must not depend on which numbers it gets."""

import inspect
import re
from dataclasses import replace

import numpy as np
import pytest

from ml_lab.checks import exercises
from tests.assignments.tasks import TASKS

RANDOM = {task.name: task for task in TASKS if "rng" in inspect.signature(task.exercise.reference).parameters}
LANGEVIN = RANDOM["langevin_step"]
every_langevin_slip = pytest.mark.parametrize(("mistake", "old", "new"), LANGEVIN.variants.SLIPS["langevin_step"])


def count_failures(task, answer, seeds, monkeypatch):
    """Run the test cells with each seed. Only the verdict is wanted, so no time goes on naming a mistake."""
    monkeypatch.setattr(exercises, task.name, replace(task.exercise, mistakes=()))
    for seed in seeds:
        cells = [re.subn(r"default_rng\(\d+\)", f"default_rng({seed})", source) for source in task.tests]
        assert cells
        assert all(count == 1 for _, count in cells)
        yield len(task.failures(answer, [source for source, _ in cells]))


def with_other_numbers(answer):
    """Share no random number with the reference, which would flatter a correct answer and expose a wrong one."""
    return lambda *args, rng, **options: answer(*args, **options, rng=np.random.default_rng(rng.integers(2**60)))


@pytest.mark.slow
@pytest.mark.parametrize("name", RANDOM)
@pytest.mark.parametrize("written", ["model", "variant"])
def test_no_correct_answer_fails_in_200_seeds(name, written, monkeypatch):
    """The model gets numbers of its own. The variant shares the reference's seed, as a student's answer does."""
    task = RANDOM[name]
    answer = with_other_numbers(task.define(task.model)) if written == "model" else task.variant
    assert sum(count_failures(task, answer, range(200), monkeypatch)) == 0


@every_langevin_slip
def test_a_wrong_sampler_fails_every_test(mistake, old, new, monkeypatch):
    answer = with_other_numbers(LANGEVIN.define(LANGEVIN.model.replace(old, new)))
    assert list(count_failures(LANGEVIN, answer, range(3), monkeypatch)) == [len(LANGEVIN.tests)] * 3


@every_langevin_slip
def test_a_slip_is_named_whatever_its_random_numbers(mistake, old, new):
    answer = with_other_numbers(LANGEVIN.define(LANGEVIN.model.replace(old, new)))
    assert [failure.mistake for failure in LANGEVIN.failures(answer, LANGEVIN.tests[:1])] == [mistake]
