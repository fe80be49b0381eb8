"""The distribution that an approximate method aims at, and how to climb towards its peak."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult, minimize

from ml_lab.autodiff import value_and_grad
from ml_lab.core._validation import Array, as_function, as_number, as_vector

LogDensity = Callable[[Any], Any]
Gradient = Callable[[Array], ArrayLike]


@dataclass(frozen=True)
class Target:
    """An unnormalised log density, with a hand-written gradient or else the engine's."""

    log_density: LogDensity
    given_gradient: Gradient | None = None

    def value(self, point: Array) -> float:
        """Return the log density. Where it cannot be computed, the density counts as zero."""
        value = float(self.log_density(point.copy()))
        return value if value < np.inf else -np.inf

    def gradient(self, point: Array) -> Array:
        if self.given_gradient is None:
            return value_and_grad(self.log_density)(point)[1]
        return np.array(self.given_gradient(point.copy()), dtype=float)

    def both(self, point: Array) -> tuple[float, Array]:
        if self.given_gradient is None:
            return value_and_grad(self.log_density)(point)
        return self.value(point), self.gradient(point)


def as_target(log_density: LogDensity, gradient: Gradient | None, starts: Array, *, smooth: bool = True) -> Target:
    """Try the user's functions at each row of `starts`, so that the loops need check nothing."""
    target = Target(as_function(log_density, "log_density"), gradient)
    if gradient is not None:
        as_function(gradient, "gradient")
    with np.errstate(all="ignore"):
        for start in starts:
            as_number(log_density(start.copy()), "log_density at the start")
            if not smooth:
                continue
            try:
                as_vector(target.gradient(start), "gradient at the start", length=len(start))
            except TypeError as error:
                if gradient is not None:
                    raise
                remedy = "Write it with ml_lab.autodiff, or pass gradient"
                raise ValueError(f"log_density cannot be differentiated. {remedy}. ({error})") from error
    return target


def climb(
    objective: Callable[[Array], tuple[float, Array]],
    start: Array,
    *,
    max_steps: int,
    done: Callable[[Array, Array], bool] = lambda point, slope: False,
) -> tuple[Array, list[float]]:
    """Maximise by L-BFGS until ``done(point, slope)``, or until no step helps. Return the point and the values."""
    history = [objective(start)[0]]
    slope = np.zeros_like(start)

    def downhill(point: Array) -> tuple[float, Array]:
        value, slope[:] = objective(point)
        if np.isfinite(value) and np.isfinite(slope).all():
            return -value, -slope
        return 1 - history[0], np.zeros_like(point)  # the line search backs off from a bad value, but not from ∞

    def record(intermediate_result: OptimizeResult) -> None:  # SciPy looks for this argument by name
        history.append(-float(intermediate_result.fun))
        if done(intermediate_result.x, slope):
            raise StopIteration

    options = {"maxiter": max_steps, "maxfun": 50 * max_steps, "maxls": 50, "maxcor": 30, "ftol": 0, "gtol": 0}
    return minimize(downhill, start, jac=True, method="L-BFGS-B", callback=record, options=options).x, history
