"""Gradient descent, and the record that every iterative fit returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.core._validation import Array, as_function, as_integer, as_nonnegative, as_positive, as_vector
from ml_lab.core._warnings import ConvergenceWarning, warn


@dataclass(frozen=True, eq=False)
class Descent:
    """The history of an iterative minimisation.

    Attributes
    ----------
    path : array of shape (n_steps + 1, d)
        The start, then the weights after each step.
    converged : bool
        Whether the iteration reached its tolerance.
    """

    path: Array
    converged: bool

    @property
    def weights(self) -> Array:
        """Where the iteration ended."""
        return self.path[-1]

    @property
    def n_steps(self) -> int:
        """The number of steps taken."""
        return len(self.path) - 1


def gradient_descent(
    gradient: Callable[[Array], ArrayLike],
    start: ArrayLike,
    *,
    step_size: float,
    max_steps: int = 10_000,
    tolerance: float = 1e-8,
) -> Descent:
    """Minimise a function by stepping against its gradient.

    Parameters
    ----------
    gradient : function from an array of shape (d,) to another
    start : array of shape (d,)
    step_size : float
        Each step is this multiple of the gradient.
    max_steps : int
    tolerance : float
        Stop once the largest entry of the gradient is this fraction of what it was at the start.

    Warns
    -----
    ConvergenceWarning
        If the steps run out, or grow without bound.

    Examples
    --------
    >>> gradient_descent(lambda w: 2 * (w - 3), [0], step_size=0.25).weights.round(6)
    array([3.])
    """
    gradient = as_function(gradient, "gradient")
    path = [as_vector(start, "start")]
    step_size = as_positive(step_size, "step_size")
    tolerance = as_nonnegative(tolerance, "tolerance")
    max_steps = as_integer(max_steps, "max_steps", at_least=1)
    slope = as_vector(gradient(path[0].copy()), "gradient(start)", length=len(path[0]))
    size = np.abs(slope).max()
    first_size = size

    with np.errstate(over="ignore", invalid="ignore"):  # divergence gets our own warning, below
        while tolerance * first_size < size < 1e50 * first_size and len(path) <= max_steps:
            path.append(path[-1] - step_size * slope)  # (2.9)
            slope = np.asarray(gradient(path[-1].copy()), dtype=float)
            size = np.abs(slope).max()

    converged = bool(size <= tolerance * first_size)
    if not converged:
        remedy = "Raise max_steps, or scale the features." if size < first_size else "Lower step_size."
        warn(ConvergenceWarning(f"Gradient descent had not converged after {len(path) - 1} steps. {remedy}"))
    return Descent(np.array(path), converged)
