"""The Laplace approximation: the Gaussian with the posterior's mode and its curvature there."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import LinAlgError, cholesky, solve_triangular

from ml_lab.core import Gaussian
from ml_lab.core._convergence import measure_hessian
from ml_lab.core._gaussian import posterior_from_root
from ml_lab.core._validation import Array, as_integer, as_positive, as_vector
from ml_lab.core._warnings import ConvergenceWarning, warn
from ml_lab.inference._target import Gradient, LogDensity, Target, as_target, climb

_NEWTON_STEPS = 5
_NARROW_RIDGE = 1e5  # a variance that is this many times what it would be with the other parameters known
_REMEASUREMENTS = 4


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
            root, is_accurate = _covariance_root(target, mode)
            slope = root.T @ target.gradient(mode)  # the Newton step, in standard deviations
            converged = is_accurate and bool(np.linalg.norm(slope) <= tolerance)
            if converged or newton_steps == _NEWTON_STEPS or target.value(mode + root @ slope) < target.value(mode):
                break
            mode = mode + root @ slope

    if not converged:
        warn(ConvergenceWarning("The search stopped short of the mode. Raise max_steps, or scale the parameters."))
    log_volume = len(mode) / 2 * np.log(2 * np.pi) + np.log(np.diag(root)).sum()
    belief = posterior_from_root(Gaussian.isotropic(len(mode), var=1), mean=mode, root=root)
    return LaplaceApproximation(belief, float(target.value(mode) + log_volume), converged)


def _covariance_root(target: Target, point: Array) -> tuple[Array, bool]:
    """Return a triangular R such that R Rᵀ is the inverse of minus the Hessian, and whether it is accurate."""
    hessian, _ = measure_hessian(target.gradient, point, rise=1e-8)  # steps of 1e-4 of the peak's width
    root = _inverse_root(-hessian)
    if np.max(np.sum(root**2, axis=1) * -hessian.diagonal()) < _NARROW_RIDGE:
        return root, True
    # Steps along the axes barely feel the curvature along a narrow ridge. Measure again along the columns of R.
    for _ in range(_REMEASUREMENTS):
        changes = [target.gradient(point - step) - target.gradient(point + step) for step in 1e-3 * root.T]
        precision = np.array(changes) @ root / 2e-3  # the identity, if R is right
        root = root @ _inverse_root((precision + precision.T) / 2)
        if np.abs(precision - np.eye(len(point))).max() < 1e-2:
            return root, True
    return root, False


def _inverse_root(precision: Array) -> Array:
    try:
        return solve_triangular(cholesky(precision), np.eye(len(precision)))
    except (LinAlgError, ValueError):
        raise ValueError(
            "log_density does not curve downwards in every direction where the search ended. "
            "Add a proper prior, raise max_steps, scale the parameters or try another start."
        ) from None
