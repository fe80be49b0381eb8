"""Whether a training run ended at a minimum, or only stopped making progress."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize

from ml_lab.autodiff import leaves, map_leaves, value_and_grad
from ml_lab.core._validation import Array

_GAIN = 1e-3  # a loss that can fall by this fraction is not at a minimum
_N_BATCHES = 8  # the fewest batches whose gradients are compared
_SEARCH = {"maxfun": 20, "maxls": 20, "maxcor": 5, "ftol": 0, "gtol": 0}


class _FoundLowerLossError(Exception):
    """Ends the search as soon as it has its answer."""


def can_be_lowered(
    loss: Callable[..., Any], parameters: Any, arrays: list[Any], batch_size: int, negligible: float
) -> bool:
    """Return whether a short search by L-BFGS, on all the data, lowers the loss by 0.1% and by `negligible`.

    It searches twice: as the parameters are, and with each in units of its typical gradient, which undoes the
    units of the inputs.
    """
    n = len(arrays[0])
    size = max(1, min(batch_size, n // _N_BATCHES))
    batches = [[array[first : first + size] for array in arrays] for first in range(0, n, size)]

    def evaluate(point: Array) -> tuple[float, Array, Array]:
        """Return the mean loss, its gradient, and the root mean square of the batches' gradients."""
        nested = _unflatten(point, parameters)
        total = 0.0
        gradient = np.zeros_like(point)
        squares = np.zeros_like(point)
        for batch in batches:
            share = len(batch[0]) / n
            value, slopes = value_and_grad(loss)(nested, *batch)
            slopes = _flatten(slopes)
            total += share * value
            gradient += share * slopes
            squares += share * slopes**2
        return total, gradient, np.sqrt(squares)

    start = _flatten(parameters)
    start_loss, start_gradient, typical = evaluate(start)
    margin = _GAIN * abs(start_loss) + negligible

    def objective(move: Array, units: Array) -> tuple[float, Array]:
        value, gradient = evaluate(start + units * move)[:2] if move.any() else (start_loss, start_gradient)
        if value < start_loss - margin:
            raise _FoundLowerLossError
        if not np.isfinite(value):  # the line search backs off from a bad value, but not from ∞
            return 1 / _GAIN, np.zeros_like(move)
        return (value - start_loss) / margin, units * gradient / margin

    if not start_gradient.any():
        return False
    with_gradient = typical > 0
    for units in (1.0 * with_gradient, with_gradient / np.where(with_gradient, typical, 1)):
        units = units * 4 * margin / np.linalg.norm(units * start_gradient)  # the first trial promises four margins
        try:
            minimize(objective, np.zeros_like(start), args=(units,), jac=True, method="L-BFGS-B", options=_SEARCH)
        except _FoundLowerLossError:
            return True
    return False


def _flatten(nested: Any) -> Array:
    return np.concatenate([np.ravel(leaf) for leaf in leaves(nested)], dtype=float)


def _unflatten(vector: Array, like: Any) -> Any:
    pieces = iter(np.split(vector, np.cumsum([np.size(leaf) for leaf in leaves(like)])))
    return map_leaves(lambda leaf: next(pieces).reshape(np.shape(leaf)).astype(leaf.dtype), like)
