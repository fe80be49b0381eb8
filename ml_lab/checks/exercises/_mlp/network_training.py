"""Exercises on chapter 12: where training starts, and how it moves."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ml_lab import nn
from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._shared import Arrays, slips_of
from ml_lab.core._validation import Array


def _initial(n_inputs: int, n_outputs: int, *, slope: float, rng: np.random.Generator) -> Array:
    mean_square = np.mean([1, slope**2])  # a unit is equally likely to be on either branch
    return rng.standard_normal((n_inputs, n_outputs)) / np.sqrt(n_inputs * mean_square)


def _same_law(W: Array, expected: Array, _: Mapping[str, Any]) -> bool:
    """Say whether two matrices agree in mean, in variance and in the spread of row and column means."""
    if np.all(expected == expected[:, :1]):  # copies of one unit are the same mistake at any scale
        return bool(np.all(W[:, :1] == W))
    variance = np.mean(expected**2)
    # Seven standard errors of a difference, set by the reference alone. The last term tests independence.
    return bool(
        abs(W.mean() - expected.mean()) <= 7 * np.sqrt(2 * variance / W.size)
        and abs(np.mean(W**2) / variance - 1) <= 7 * np.sqrt(4 / W.size)
        and all(0.4 < W.mean(axis=k).var() * W.shape[k] / variance < 2 for k in (0, 1))
    )


def _with_variance(variance: Callable[[int, int, float], float]) -> Callable[..., Array]:
    return lambda m, k, slope, rng: rng.normal(0, np.sqrt(variance(m, k, slope)), (m, k))


initial_weights = Exercise(
    "initial_weights",
    _initial,
    see="chapter 12, equations (12.7) and (12.8)",
    agree=_same_law,
    disagreement="weights that are not independent draws with the right mean and variance",
    probe=lambda seed: {"n_inputs": 500, "n_outputs": 200, "slope": 0.2 + seed / 4, "rng": np.random.default_rng(seed)},
    mistakes=[
        Mistake(
            "symmetric-initialisation",
            lambda n_inputs, n_outputs, slope, rng: np.full((n_inputs, n_outputs), rng.normal(0, n_inputs**-0.5)),
            "That is a symmetric start: every unit has the same weights. How many numbers did you draw?",
        ),
        Mistake(
            "leak-ignored",
            _with_variance(lambda m, k, slope: 2 / m),
            "That variance suits the plain ReLU. What do the negative sums add to the mean square?",
        ),
        Mistake(
            "slope-not-squared",
            _with_variance(lambda m, k, slope: 2 / (m + m * slope)),
            "The variance is a little small. If a number is multiplied by the slope, what happens to its square?",
        ),
        Mistake(
            "outputs-for-inputs",
            _with_variance(lambda m, k, slope: 2 / (k + k * slope**2)),
            "Your variance depends on the number of outputs. How many terms has one unit's sum?",
        ),
        Mistake(
            "variance-as-scale",
            _with_variance(lambda m, k, slope: (2 / (m + m * slope**2)) ** 2),
            "The weights are far too small. Does NumPy's `normal` take a variance?",
        ),
        Mistake(
            "halves-not-weighted",
            _with_variance(lambda m, k, slope: 1 / (m + m * slope**2)),
            "The variance is half what it should be. How likely is each branch of the activation?",
        ),
    ],
)

Objective = Callable[[Arrays, Array], tuple[float, Arrays]]


def _train(
    objective: Objective, start: Arrays, batches: Sequence[Array], step_sizes: Array, *, decay: float
) -> tuple[Arrays, Array]:
    return _train_with(objective, start, batches, step_sizes, decay=decay)


def _train_with(
    objective: Objective, start: Arrays, batches: Sequence[Array], step_sizes: Array, *, decay: float, slip: str = ""
) -> tuple[Arrays, Array]:
    optimiser = nn.Momentum(step_size=1, decay=decay)
    state = optimiser.start(start)
    values = []
    for rows, size in zip(batches, step_sizes, strict=True):
        value, gradient = objective(start if slip == "stale-parameters" else state.parameters, rows)
        if slip == "step-size-in-velocity":
            gradient = {name: size * part for name, part in gradient.items()}
            size = 1
        state = optimiser.step(state, gradient, scale=size)
        values.append(objective(state.parameters, rows)[0] if slip == "value-after-step" else value)
    return state.parameters, np.array(values)


def _bowl_probe(seed: int) -> dict[str, Any]:
    points = np.random.default_rng(1000 + seed).normal(size=(6, 2))

    def objective(parameters: Arrays, rows: Any) -> tuple[float, Arrays]:
        gap = parameters["w"] - points[rows].mean(axis=0)
        return gap @ gap, {"w": 2 * gap}

    return {
        "objective": objective,
        "start": {"w": np.array([2.0, -1.0])},
        "batches": tuple(np.arange(6).reshape(3, 2)),
        "step_sizes": np.array([0.3, 0.2, 0.05]),
        "decay": 0.7,
    }


_TRAINING_HINTS = {
    "step-size-in-velocity": "That is right only for a constant step size. Should a step of size zero move anything?",
    "value-after-step": "The parameters are right. At which moment of a step is its value recorded?",
    "stale-parameters": "Every gradient is taken at the start. Which parameters do you hand to the objective?",
}

train_with_momentum = Exercise(
    "train_with_momentum",
    _train,
    see="chapter 12, equation (12.10)",
    returns=("the parameters", "the values"),
    probe=_bowl_probe,
    mistakes=[
        Mistake(
            "velocity-forgotten",
            lambda *data, decay: _train(*data, decay=0),
            "That is plain SGD. Does your velocity survive from one step to the next?",
        ),
        Mistake(
            "velocity-as-average",
            lambda objective, start, batches, step_sizes, decay: _train(
                objective, start, batches, (1 - decay) * step_sizes, decay=decay
            ),
            "Your velocity is a running mean of the gradients, as in Adam. How long should the first step be?",
        ),
        *slips_of(_train_with, _TRAINING_HINTS),
    ],
)
