"""Exercises on chapter 12: measuring a gradient, and finding the step of a backward pass that is wrong."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

import numpy as np

from ml_lab.autodiff import gradient_error
from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._shared import Arrays
from ml_lab.core._validation import Array

Function = Callable[[Arrays], float]


def _moved(function: Function, parameters: Arrays, by: float) -> Arrays:
    """Return the function's value after moving each entry alone."""
    return {
        name: np.reshape(
            [function(parameters | {name: array + by * unit.reshape(array.shape)}) for unit in np.eye(array.size)],
            array.shape,
        )
        for name, array in parameters.items()
    }


def _quotients(function: Function, parameters: Arrays, upper: float, lower: float, width: float) -> Arrays:
    above = _moved(function, parameters, upper)
    below = _moved(function, parameters, lower)
    return {name: (above[name] - below[name]) / width for name in parameters}


def _central(function: Function, parameters: Arrays, *, step: float) -> Arrays:
    return _quotients(function, parameters, step, -step, 2 * step)


def _never_restored(function: Function, parameters: Arrays, *, step: float) -> Arrays:
    point = dict(parameters)
    slopes = {}
    for name, array in parameters.items():
        found = []
        for move in step * np.eye(array.size).reshape(-1, *array.shape):
            above = function(point | {name: point[name] + move})
            point[name] = point[name] - move
            found.append((above - function(point)) / (2 * step))
        slopes[name] = np.reshape(found, array.shape)
    return slopes


numerical_gradients = Exercise(
    "numerical_gradients",
    _central,
    see="chapter 12, equation (12.6)",
    atol=1e-7,
    probe=lambda seed: {
        "function": lambda p: np.sum(np.sin(p["W"] @ p["b"])),
        "parameters": {"W": np.random.default_rng(seed).normal(size=(3, 2)), "b": np.array([0.7, -1.2])},
        "step": 0.2,
    },
    mistakes=[
        Mistake(
            "one-sided",
            lambda function, parameters, step: _quotients(function, parameters, step, 0, step),
            "That looks to one side only, so its error shrinks like the step and not like its square.",
        ),
        Mistake(
            "width-halved",
            lambda function, parameters, step: _quotients(function, parameters, step, -step, step),
            "Every slope is twice too large. How far apart are your two points?",
        ),
        Mistake(
            "second-point-at-centre",
            lambda function, parameters, step: _quotients(function, parameters, step, 0, 2 * step),
            "The slopes are about half their size. After a step up and a step down, where is the entry?",
        ),
        Mistake(
            "entry-not-restored",
            _never_restored,
            "Only the first slope is measured at the given point. Where do you leave an entry when you move on?",
        ),
        Mistake(
            "same-array-twice",
            lambda function, parameters, step: {name: 0 * array for name, array in parameters.items()},
            "Every slope is zero, so the function saw one point twice. Does copying a dict copy its arrays?",
        ),
    ],
)


def _error(claimed: Array, measured: Array) -> float:
    # Central differences of this linear function give `measured` back.
    return gradient_error(lambda x: np.sum(measured * x), 0 * measured, gradient=claimed, step_size=1)


def _by_depth(wrong: list[str]) -> str:
    return f"H{wrong[-1][1:]}"


def _judge(error: Callable[[Array, Array], float], blame: Callable[[list[str]], str]) -> Callable[..., Any]:
    """Return a fault finder from its measure of error and its rule for when several arrays are wrong."""

    def locate(claimed: Arrays, measured: Arrays) -> tuple[dict[str, float], str]:
        errors = {name: error(claimed[name], measured[name]) for name in measured}
        wrong = [name for name in errors if errors[name] > 1e-4] or ["none"]
        return errors, blame(wrong) if len(wrong) > 1 else wrong[0]

    return locate


def _locate(claimed: Arrays, measured: Arrays) -> tuple[dict[str, float], str]:
    return _judge(_error, _by_depth)(claimed, measured)


def _fault_probe(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(1000 + seed)
    measured = {f"{kind}{k}": rng.normal(size=(3, 3) if kind == "W" else 3) for k in (1, 2, 3, 4) for kind in "Wb"}
    claimed = {name: g + rng.normal(size=g.shape) * (int(name[1]) <= 1 + seed) for name, g in measured.items()}
    return {"claimed": claimed, "measured": measured}


_SYMPTOM = "Several arrays are wrong, but only one step is. What were all of them computed from?"

locate_fault = Exercise(
    "locate_fault",
    _locate,
    see="chapter 12, equations (12.3) and (12.4), and the section on checking a gradient",
    returns=("the errors", "the culprit"),
    probe=_fault_probe,
    mistakes=[
        Mistake(
            "absolute-error",
            _judge(lambda c, m: np.abs(c - m).max(), _by_depth),
            "Those errors grow with the size of the gradient. Would they show a fault in a tiny one?",
        ),
        Mistake(
            "one-gradient-as-scale",
            _judge(lambda c, m: np.abs(c - m).max() / np.abs(m).max() if m.any() else 0.0, _by_depth),
            "You divide by the size of the measured gradient alone. What if the claimed one is larger?",
        ),
        Mistake(
            "zero-over-zero",
            _judge(lambda c, m: _error(c, m) if c.any() or m.any() else np.nan, _by_depth),
            "A layer whose units are all off has a gradient of zero. What is its error to be?",
        ),
        *(Mistake("symptom-for-cause", _judge(_error, itemgetter(k)), _SYMPTOM) for k in (0, -2, -1)),
        Mistake(
            "wrong-layer",
            _judge(_error, lambda wrong: f"H{int(wrong[-1][1:]) + 1}"),
            "If that gradient were wrong, one more layer would be spoiled. H2 is the output of layer 2.",
        ),
        Mistake(
            "lowest-layer-blamed",
            _judge(_error, lambda wrong: "H1"),
            "A fault there would spoil the first layer only. In which direction does a wrong gradient travel?",
        ),
    ],
)
