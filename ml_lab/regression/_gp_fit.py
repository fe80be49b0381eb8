"""Choosing the hyperparameters of a Gaussian process by the gradient of its evidence: chapter 17."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dpotri
from scipy.optimize import OptimizeResult, minimize

from ml_lab.core._frames import column_names, with_columns
from ml_lab.core._validation import Array, as_examples, as_instance, as_integer, as_positive
from ml_lab.core._warnings import ConvergenceWarning, warn
from ml_lab.regression._gp import GPPosterior, condition, gp_posterior
from ml_lab.regression._kernel_base import Kernel

_LOG_FACTORS = np.log([1.01, 2, *10.0 ** np.arange(1, 33)])


@dataclass(frozen=True, eq=False)
class GPFit(GPPosterior):
    """A `GPPosterior` whose `kernel` and `noise_var` were chosen by `fit_gp`.

    Attributes
    ----------
    history : array of shape (n_steps + 1,)
        The log evidence at the start and after each step.
    converged : bool
        Whether the climb ended at a local maximum, and not on a plateau or for want of steps.
    """

    kernel: Kernel
    history: Array
    converged: bool


def fit_gp(
    X: ArrayLike,
    y: ArrayLike,
    *,
    kernel: Kernel,
    noise_var: float,
    fixed: Collection[str] | str = (),
    max_steps: int = 500,
    tolerance: float = 1e-3,
) -> GPFit:
    """Climb from the given hyperparameters to a local maximum of the evidence, and condition on the data there.

    The steps are those of BFGS, on the logarithms of the hyperparameters. There can be several maxima, so
    try several starts and compare their `log_evidence`.

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)
        The prior mean is zero, as in `gp_posterior`.
    kernel : Kernel
    noise_var : float
    fixed : names of hyperparameters
        These keep their values. The names are "noise_var" and the keys of ``kernel.hyperparameters``.
    max_steps : int
    tolerance : float
        Stop when no derivative of the log evidence in a log hyperparameter is larger than this.

    Warns
    -----
    ConvergenceWarning
        If the steps run out, or rounding error stops the climb, as it does on targets without noise. Also if it
        ends on a plateau, as it does from a length scale that is far from the scale of the inputs.

    Examples
    --------
    >>> from ml_lab.regression import Linear
    >>> fit = fit_gp([[1]], [3], kernel=1 * Linear(), noise_var=2, fixed=["noise_var"])
    >>> round(fit.kernel.hyperparameters["var"], 1), fit.converged
    (7.0, True)
    """
    names = column_names(X)
    X, y = as_examples(X, y)
    as_instance(kernel, "kernel", Kernel)  # type: ignore[type-abstract]
    start = kernel.hyperparameters | {"noise_var": as_positive(noise_var, "noise_var")}
    free = ~np.isin(list(start), _as_names(fixed, list(start)))
    max_steps = as_integer(max_steps, "max_steps", at_least=1)
    tolerance = as_positive(tolerance, "tolerance")

    def model(log_ratios: Array) -> tuple[Kernel, float]:
        values = np.array(list(start.values()))
        values[free] *= np.exp(log_ratios)
        return kernel._with(iter(values)), float(values[-1])

    def objective(log_ratios: Array) -> tuple[float, Array]:
        try:
            with np.errstate(over="raise", divide="raise", invalid="raise"):
                value, gradient = log_evidence_and_gradient(X, y, *model(log_ratios))
        except (ValueError, ArithmeticError):  # a trial step went beyond what floats can do, and must be shortened
            return np.inf, np.zeros_like(log_ratios)
        return -value, -gradient[free]

    def rise(move: Array) -> float:
        """Return how much higher the log evidence is after `move` from the end of the path, or NaN beyond floats."""
        try:
            with np.errstate(over="raise", divide="raise", invalid="raise"):
                trial_kernel, trial_noise_var = model(path[-1] + move)
                return condition(trial_kernel(X), y, trial_noise_var)[2] - history[-1]
        except (ValueError, ArithmeticError):
            return np.nan

    axes = dict(zip(compress(start, free), np.eye(free.sum()), strict=True))
    history = [gp_posterior(X, y, kernel=kernel, noise_var=noise_var).log_evidence]
    path = [np.zeros(free.sum())]
    converged = True

    def record(intermediate_result: OptimizeResult) -> None:
        if np.isfinite(intermediate_result.fun):
            history.append(-intermediate_result.fun)
            path.append(intermediate_result.x.copy())

    if free.any():
        options = {"maxiter": max_steps, "gtol": tolerance}
        result = minimize(objective, path[0], jac=True, method="BFGS", callback=record, options=options)
        converged = bool(np.isfinite(result.fun) and np.abs(result.jac).max() <= tolerance)
    if not converged:
        remedy = "Raise max_steps." if len(path) > max_steps else "If noise_var is near zero, hold it fixed."
        warn(ConvergenceWarning(f"The evidence had not reached a maximum after {len(path) - 1} steps. {remedy}"))
    elif flat := [name for name, axis in axes.items() if _is_on_plateau(name, axis, rise, tolerance)]:
        converged = False
        remedy = "Start nearer the scale of the data, or hold fixed what the data cannot decide."
        warn(ConvergenceWarning(f"The climb ended where the evidence is flat in {', '.join(flat)}. {remedy}"))
    kernel, noise_var = model(path[-1])
    belief = gp_posterior(X, y, kernel=kernel, noise_var=noise_var)
    return with_columns(GPFit(**vars(belief), history=np.array(history), converged=converged), names)


def log_evidence_and_gradient(X: Array, y: Array, kernel: Kernel, noise_var: float) -> tuple[float, Array]:
    """Differentiate the log evidence in the logarithms of the kernel's hyperparameters, and then of σ²."""
    K, backward = kernel._forward(X, X)
    root, alpha, log_evidence = condition(K, y, noise_var)
    lower = dpotri(root, lower=True)[0]  # for once every entry of an inverse is needed; this is its lower triangle
    K_bar = (np.outer(alpha, alpha) - lower.T - np.tril(lower, -1)) / 2
    return log_evidence, np.array([*backward(K_bar), noise_var * np.trace(K_bar)])


def _is_on_plateau(name: str, axis: Array, rise: Callable[[Array], float], tolerance: float) -> bool:
    """Return whether a hyperparameter in which the evidence has no slope still fails to be at a maximum.

    A length scale that is far too short or too long has no slope either. So look further and further each way, until
    the evidence changes. At a maximum it rises neither way, and falls at least one way. `rise` gives the change.
    """
    noticeable = max(10 * tolerance, 0.01)
    if rise(-np.log(2) * axis) < -noticeable:  # the usual case: it curves down at once
        return False

    def first_change(direction: Array) -> float:
        changes = (rise(distance * direction) for distance in _LOG_FACTORS)
        return next((change for change in changes if abs(change) > noticeable), 0.0)

    below = first_change(-axis)
    if below == 0 and name.startswith("length_scale"):  # so short that the kernel is only more noise
        return True
    above = first_change(axis)
    return max(below, above) > 0 or below == above == 0


def _as_names(fixed: Collection[str] | str, known: list[str]) -> list[str]:
    names = list(fixed) if isinstance(fixed, Collection) and not isinstance(fixed, str) else [fixed]
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise ValueError(f"fixed must hold names from {', '.join(known)}, but holds {name!r}")
    return [str(name) for name in names]
