"""The Laplace approximation: the Gaussian with the posterior's mode and its curvature there."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import LinAlgError, cholesky, solve_triangular

from ml_lab.core import Gaussian
from ml_lab.core._validation import Array, as_integer, as_positive, as_vector
from ml_lab.core._warnings import ConvergenceWarning, warn
from ml_lab.inference._target import Gradient, LogDensity, Target, as_target, climb

_NEWTON_STEPS = 5


@dataclass(frozen=True, eq=False)
class LaplaceApproximation:
    """A Gaussian fitted at a mode.

    Attributes
    ----------
    posterior : Gaussian
        Its mean is the mode, and its precision is minus the Hessian of the log density there.
    log_evidence : float
        The estimated log of the integral of exp(log_density), which may err in either direction.
        It estimates the log evidence if the prior and the likelihood kept their constants.
    converged : bool
        Whether the search for the mode reached its tolerance.
    """

    posterior: Gaussian
    log_evidence: float
    converged: bool


def laplace_approximation(
    log_density: LogDensity,
    start: ArrayLike,
    *,
    gradient: Gradient | None = None,
    max_steps: int = 5000,
    tolerance: float = 1e-4,
) -> LaplaceApproximation:
    """Climb to a mode, and replace the log density by its second-order Taylor expansion there.

    The engine gives first derivatives only, so the Hessian comes from central differences of the
    gradient. The log density must therefore be smooth: a kink, as in ReLU, has no curvature to measure.

    Parameters
    ----------
    log_density : function from an array of shape (d,) to a number
        Log prior plus log likelihood. Unless `gradient` is given, write it with `ml_lab.autodiff`.
    start : array of shape (d,)
        If there are several modes, this decides which is found.
    gradient : function from an array of shape (d,) to another, optional
        The gradient of `log_density`, written by hand for speed.
    max_steps : int
        The most steps of L-BFGS. A few Newton steps follow.
    tolerance : float
        How far the mean may be from the mode, in posterior standard deviations.

    Raises
    ------
    ValueError
        If the log density does not curve downwards in every direction where the search ends.

    Warns
    -----
    ConvergenceWarning
        If the search ends short of the mode.

    Examples
    --------
    >>> fit = laplace_approximation(lambda theta: -((theta - 3) ** 2).sum() / 8, [0])
    >>> fit.posterior.mean.round(6), fit.posterior.var.round(6)
    (array([3.]), array([4.]))
    """
    start = as_vector(start, "start")
    target = as_target(log_density, gradient, start[None])
    max_steps = as_integer(max_steps, "max_steps", at_least=1)
    tolerance = as_positive(tolerance, "tolerance")

    with np.errstate(all="ignore"):  # a trial step may overflow, and is then refused
        mode, _ = climb(target.both, start, max_steps=max_steps)
        for newton_steps in range(_NEWTON_STEPS + 1):
            root = _covariance_root(target, mode)
            slope = root.T @ target.gradient(mode)  # the Newton step, in standard deviations
            converged = bool(np.linalg.norm(slope) <= tolerance)
            if converged or newton_steps == _NEWTON_STEPS or target.value(mode + root @ slope) < target.value(mode):
                break
            mode = mode + root @ slope

    if not converged:
        warn(ConvergenceWarning("The search stopped short of the mode. Raise max_steps, or scale the parameters."))
    log_volume = len(mode) / 2 * np.log(2 * np.pi) + np.log(np.diag(root)).sum()
    return LaplaceApproximation(Gaussian(mode, root @ root.T), float(target.value(mode) + log_volume), converged)


def _covariance_root(target: Target, point: Array) -> Array:
    """Return a triangular R such that R Rᵀ is the inverse of minus the Hessian."""
    steps = 1e-6 * np.where(point == 0, 1, np.clip(np.abs(point), 1e-3, None))
    rough = np.abs(np.diag(_curvature(target, point, steps)))
    # A good step is a small part of the peak's width, which only a first attempt can tell us.
    precision = _curvature(target, point, np.where(rough > 0, 1e-4 / np.sqrt(rough), steps))
    try:
        return solve_triangular(cholesky(precision), np.eye(len(point)))
    except (LinAlgError, ValueError):
        raise ValueError(
            "log_density does not curve downwards in every direction where the search ended. "
            "Add a proper prior, raise max_steps or try another start."
        ) from None


def _curvature(target: Target, point: Array, steps: Array) -> Array:
    """Return minus the Hessian, by central differences of the gradient."""
    changes = np.array([target.gradient(point - step) - target.gradient(point + step) for step in np.diag(steps)])
    curvature = changes / (2 * steps[:, None])
    return (curvature + curvature.T) / 2
