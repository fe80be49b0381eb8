"""Exercises on chapter 18: positive parameters, and a Laplace approximation at each of several peaks."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logsumexp

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import SKEWED
from ml_lab.checks.exercises._shared import OnRows, naive_logsumexp
from ml_lab.core._validation import Array
from ml_lab.inference._target import Target


def _transformed(
    log_density: OnRows, gradient: OnRows, points: Array, positive: Any, *, in_value: Any, in_slope: Any, chain: bool
) -> tuple[Array, Array]:
    """`in_value` and `in_slope` say how often each coordinate's log Jacobian enters the two results."""
    theta = np.array(points)
    theta[:, positive] = np.exp(theta[:, positive])
    stretch = np.where(positive, theta, 1) if chain else 1
    return log_density(theta) + np.sum(points * in_value, axis=1), gradient(theta) * stretch + in_slope


def _unconstrained(log_density: OnRows, gradient: OnRows, points: Array, positive: Any) -> tuple[Array, Array]:
    return _transformed(log_density, gradient, points, positive, in_value=positive, in_slope=positive, chain=True)


def _with_jacobian(*, in_value: int, in_slope: int, chain: bool = True) -> Callable[..., Any]:
    return lambda log_density, gradient, points, positive: _transformed(
        log_density, gradient, points, positive, in_value=in_value * positive, in_slope=in_slope * positive, chain=chain
    )


unconstrained = Exercise(
    "unconstrained",
    _unconstrained,
    see="chapter 1, equation (1.11), and chapter 19, exercise 19.2",
    returns=("the log densities", "the gradients"),
    probe=lambda seed: (
        SKEWED | {"points": np.random.default_rng(seed).normal(size=(4, 3)) / 2, "positive": np.arange(3) != seed}
    ),
    mistakes=[
        Mistake(
            "no-jacobian",
            _with_jacobian(in_value=0, in_slope=0),
            "That is the old density at the new point. Do equal intervals of u cover equal intervals of θ?",
        ),
        Mistake(
            "jacobian-inverted",
            _with_jacobian(in_value=-1, in_slope=-1),
            "The stretch is upside down. Does a unit of u cover more of θ where θ is large, or less?",
        ),
        Mistake(
            "jacobian-not-differentiated",
            _with_jacobian(in_value=1, in_slope=0),
            "The log densities are right. Have you differentiated every term in them?",
        ),
        Mistake(
            "no-chain-rule",
            _with_jacobian(in_value=1, in_slope=1, chain=False),
            "The function `gradient` gives slopes per unit of θ. You need slopes per unit of u.",
        ),
        Mistake(
            "jacobian-everywhere",
            lambda log_density, gradient, points, positive: _transformed(
                log_density, gradient, points, positive, in_value=1, in_slope=positive, chain=True
            ),
            "Every coordinate has added a term to the log density. Were they all transformed?",
        ),
    ],
)


def _curvature(target: Target, point: Array, steps: Array) -> Array:
    """Return minus the Hessian, by central differences of the gradient."""
    changes = np.array([target.gradient(point - step) - target.gradient(point + step) for step in np.diag(steps)])
    curvature = changes / (2 * steps[:, None])
    return (curvature + curvature.T) / 2


def _mixture_with(
    log_density: OnRows,
    gradient: OnRows,
    modes: Array,
    *,
    power: float = 0.5,
    constant: float = 2 * np.pi,
    invert: Callable[[Array], Any] = np.linalg.inv,
    total: Callable[[Array], float] = logsumexp,
) -> tuple[Array, Array, float]:
    target = Target(log_density, lambda point: gradient(point[None])[0])
    d = modes.shape[1]
    precisions = np.array([_curvature(target, mode, np.full(d, 1e-5)) for mode in modes])
    shares = log_density(modes) + d / 2 * np.log(constant) - power * np.linalg.slogdet(precisions)[1]
    return np.exp(shares - total(shares)), invert(precisions), total(shares)


def _mixture(log_density: OnRows, gradient: OnRows, modes: Array) -> tuple[Array, Array, float]:
    return _mixture_with(log_density, gradient, modes)


def _by_height(log_density: OnRows, gradient: OnRows, modes: Array) -> tuple[Array, Array, float]:
    return _mixture_with(log_density, gradient, modes, power=0)[0], *_mixture_with(log_density, gradient, modes)[1:]


_VOLUME = "The covariances are right. Does a sharper peak hold more or less, and by what power of the determinant?"

laplace_mixture = Exercise(
    "laplace_mixture",
    _mixture,
    see="chapter 18, equation (18.3)",
    returns=("the shares", "the covariances", "the log evidence"),
    rtol=0,
    atol=1e-4,
    probe=lambda seed: SKEWED | {"modes": np.random.default_rng(seed).normal(size=(2, 3))},
    mistakes=[
        Mistake("height-for-mass", _by_height, "Those shares compare the heights of the peaks. What else matters?"),
        *(Mistake("wrong-determinant", partial(_mixture_with, power=power), _VOLUME) for power in (-0.5, 1, 0)),
        Mistake(
            "dropped-normaliser",
            partial(_mixture_with, constant=1),
            "Only the log evidence is wrong, and by a constant. What is the integral of exp(-x²/2)?",
        ),
        Mistake(
            "precision-for-covariance",
            partial(_mixture_with, invert=np.positive),
            "Your matrices are large where a peak is narrow. Is a curvature a covariance?",
        ),
        Mistake(
            "hessian-sign",
            partial(_mixture_with, invert=lambda precisions: -np.linalg.inv(precisions)),
            "Your variances are negative. Of which function is H the Hessian?",
        ),
        Mistake(
            "density-underflow",
            partial(_mixture_with, total=naive_logsumexp),
            "The peaks are too low for floating point. Which of your steps leaves log space?",
        ),
    ],
)
