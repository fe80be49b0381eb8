"""Deciding whether an iteration has reached its optimum.

A small gradient does not show that. It is also small far along a flat valley, which is what a column in small units
or with a large offset makes. The distance that is left depends on the curvature too.
"""

from collections.abc import Callable

import numpy as np

from ml_lab.core._linalg import EPSILON
from ml_lab.core._validation import Array

_MAX_TRIALS = 12  # each can change a step by four powers of ten
_FLAT = 1e-12  # differences cannot measure a curvature below this fraction of the typical one


class StoppingRule:
    """Stop once a cheap measure of progress is at most `tolerance`, and a costly check of the point agrees.

    After a check that fails, the next waits until the measure has halved.
    """

    def __init__(self, tolerance: float, is_optimal: Callable[[Array], bool]) -> None:
        self.was_met = False
        self._target = tolerance
        self._is_optimal = is_optimal

    def is_met(self, measure: float, point: Array) -> bool:
        if measure <= self._target and not self.was_met:
            self.was_met = self._is_optimal(point)
            self._target = measure / 2 if measure > 0 else -np.inf
        return self.was_met


def measure_hessian(
    gradient: Callable[[Array], Array], point: Array, *, rise: float, steps: Array | None = None
) -> tuple[Array, Array]:
    """Return the Hessian, by central differences of the gradient, and the step that each coordinate took.

    No one step suits all units. So each is adjusted, from the guess in `steps`, until step² × curvature is near `rise`.
    """
    steps = 1e-6 * np.where(point == 0, 1, np.abs(point)) if steps is None else steps.copy()
    hessian = np.empty((len(point), len(point)))
    for j, axis in enumerate(np.eye(len(point))):
        shortest = 1e3 * np.spacing(abs(point[j]))
        step = max(steps[j], shortest)
        for _ in range(_MAX_TRIALS):
            steps[j] = (point[j] + step) - point[j]  # the step as it is after rounding
            hessian[j] = (gradient(point + steps[j] * axis) - gradient(point - steps[j] * axis)) / (2 * steps[j])
            factor = np.sqrt(rise / abs(hessian[j, j])) / step if np.isfinite(hessian[j]).all() else 0.0
            step = max(step * np.clip(factor, 1e-4, 1e4), shortest)
            if 1 / 3 < step / steps[j] < 3:
                break
    return (hessian + hessian.T) / 2, steps


def distance_to_minimum(
    gradient: Callable[[Array], Array], point: Array, *, rise: float, steps: Array | None = None
) -> Array:
    """Return how far Newton's step would move each coordinate, beyond rounding error. At a saddle that is infinite.

    `rise` and `steps` are for `measure_hessian`.
    """
    hessian, steps = measure_hessian(gradient, point, rise=rise, steps=steps)
    hessian = steps[:, None] * hessian * steps / rise  # counted in steps, every coordinate has a curvature near 1
    if not np.isfinite(hessian).all():
        return np.full(len(point), np.inf)
    curvatures, directions = np.linalg.eigh(hessian)
    if curvatures[0] < -1e-3:
        return np.full(len(point), np.inf)
    slopes = (steps * gradient(point) / rise) @ directions
    rounding = 100 * EPSILON * max(1e4, np.abs(point / steps).max())
    slopes[np.abs(slopes) < rounding] = 0  # so that a valley of equally good minima counts as level
    newton_step = directions @ (slopes / np.maximum(np.abs(curvatures), _FLAT))
    return steps * np.maximum(np.abs(newton_step) - 1e4 * rounding, 0)
