"""Whether a training run ended at a minimum, or only stopped making progress."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize

from ml_lab.autodiff import leaves, map_leaves, value_and_grad
from ml_lab.core._validation import Array

_GAIN = 1e-3  # a loss that can fall by this fraction is not at a minimum
_SEARCH = {"maxfun": 50, "maxls": 20, "maxcor": 10, "ftol": 0, "gtol": 0}


class _FoundLowerLossError(Exception):
    """Ends the search as soon as it has its answer."""


def can_be_lowered(
    loss: Callable[..., Any], parameters: Any, batches: list[list[Any]], *, first_gradient: Any, negligible: float
) -> bool:
    """Return whether a short search by L-BFGS, on all the batches, lowers the loss by 0.1% and by `negligible`.

    It searches twice: as the parameters are, and with each in units of its typical gradient, which undoes the
    units of the inputs. `first_gradient` is the gradient where training began.
    """
    shares = np.array([len(batch[0]) for batch in batches]) / sum(len(batch[0]) for batch in batches)

    def evaluate(point: Array) -> tuple[float, Array]:
        nested = _unflatten(point, parameters)
        total = 0.0
        gradient = np.zeros_like(point)
        for share, batch in zip(shares, batches, strict=True):
            value, slopes = value_and_grad(loss)(nested, *batch)
            total += share * value
            gradient += share * _flatten(slopes)
        return total, gradient

    start = _flatten(parameters)
    start_loss, start_gradient = evaluate(start)
    typical = np.abs(_flatten(first_gradient)) + np.abs(start_gradient)
    margin = _GAIN * abs(start_loss) + negligible

    def objective(move: Array, units: Array) -> tuple[float, Array]:
        value, gradient = evaluate(start + units * move) if move.any() else (start_loss, start_gradient)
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
