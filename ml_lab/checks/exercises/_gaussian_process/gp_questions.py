"""Exercises on chapter 17: what a Gaussian process says about a left-out target, and about its slope."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import draw_features, draw_gaussian
from ml_lab.core._validation import Array
from ml_lab.regression import RBF, gp_posterior

_SEE = "chapter 17, equation (17.4)"


def _predict(K: Array, y: Array, noise_var: float, seen: Callable[[int], NDArray[np.bool_]]) -> tuple[Array, Array]:
    """Predict each target i from the examples that seen(i) marks. An example's input is its row number."""

    def kernel(rows: Array, columns: Array) -> Array:
        return K[rows.astype(int), columns.astype(int).T]

    numbers = np.arange(len(y))[:, None]
    forecasts = [
        gp_posterior(numbers[seen(i)], y[seen(i)], kernel=kernel, noise_var=noise_var).predictive([[i]])
        for i in range(len(y))
    ]
    return np.hstack([each.mean for each in forecasts]), np.hstack([each.var for each in forecasts])


def _leave_one_out(K: Array, y: Array, *, noise_var: float) -> tuple[Array, Array]:
    return _predict(K, y, noise_var, lambda i: np.arange(len(y)) != i)


def _changed(change: Callable[[Array, Array, Array, float], tuple[Array, Array]]) -> Callable[..., tuple[Array, Array]]:
    return lambda K, y, noise_var: change(*_leave_one_out(K, y, noise_var=noise_var), y, noise_var)


gp_leave_one_out = Exercise(
    "gp_leave_one_out",
    _leave_one_out,
    see=_SEE,
    returns=("the means", "the variances"),
    probe=lambda seed: dict(zip("yK", draw_gaussian(seed, d=5), strict=True)) | {"noise_var": 0.4},
    mistakes=[
        Mistake(
            "nothing-left-out",
            lambda K, y, noise_var: _predict(K, y, noise_var, lambda i: np.full(len(y), True)),
            "Each of those predictions has seen its own target.",
        ),
        Mistake(
            "predictive-without-noise",
            _changed(lambda mean, var, y, noise_var: (mean, var - noise_var)),
            "The means are right, and those are the variances of the curve. What else moves a target?",
        ),
        Mistake(
            "noise-counted-twice",
            _changed(lambda mean, var, y, noise_var: (mean, var + noise_var)),
            "The means are right, and the variances too large by a constant. Was the noise already in?",
        ),
        Mistake(
            "residuals-for-means",
            _changed(lambda mean, var, y, noise_var: (y - mean, var)),
            "The variances are right. Your first array holds the errors of the predictions.",
        ),
        Mistake(
            "precision-for-variance",
            _changed(lambda mean, var, y, noise_var: (mean, 1 / var)),
            "The means are right. Does the diagonal of an inverse covariance hold variances?",
        ),
    ],
)


def _slope_with(
    *,
    gain: Callable[[float], float] = lambda scale: scale**-2,
    prior: Callable[[float, float], float] = lambda var, scale: var / scale**2,
) -> Callable[..., Any]:
    """Return a slope whose covariance with the targets is gain(ℓ) (xᵢ - x) κ, and whose variance is prior(var, ℓ)."""

    def slope(x: Array, y: Array, x_new: Array, *, var: float, length_scale: float, noise_var: float) -> Any:
        kernel = var * RBF(length_scale=length_scale)
        belief = gp_posterior(x[:, None], y, kernel=kernel, noise_var=noise_var)
        cross = gain(length_scale) * np.subtract.outer(x, x_new) * kernel(belief.X, x_new[:, None])
        explained = np.sum(solve_triangular(belief.root, cross, lower=True) ** 2, axis=0)
        return belief.coefficients @ cross, prior(var, length_scale) - explained

    return slope


_INNER = "The means are off by a constant factor. What is the derivative of the kernel's exponent?"
_PRIOR = "The means are right. Far from the data, how steep do you expect the curve to be? Check the units."

gp_slope = Exercise(
    "gp_slope",
    _slope_with(),
    see=_SEE,
    returns=("the means", "the variances"),
    rtol=1e-4,  # careful finite differences pass too
    atol=1e-6,
    probe=lambda seed: (
        dict(zip(["x", "y", "x_new"], draw_features(seed, n=5, d=3).T, strict=True))
        | {"var": 2.5, "length_scale": 1.6, "noise_var": 0.4}
    ),
    mistakes=[
        Mistake(
            "wrong-argument-differentiated",
            _slope_with(gain=lambda scale: -(scale**-2)),
            "The means have the wrong sign. Which of the kernel's two inputs is the one that moves?",
        ),
        Mistake("prior-variance-of-slope", _slope_with(prior=lambda var, scale: var), _PRIOR),
        Mistake("prior-variance-of-slope", _slope_with(prior=lambda var, scale: 0), _PRIOR),
        Mistake("prior-variance-of-slope", _slope_with(prior=lambda var, scale: scale**-2), _PRIOR),
        Mistake("inner-derivative", _slope_with(gain=lambda scale: 1 / scale), _INNER),
        Mistake("inner-derivative", _slope_with(gain=lambda scale: scale**-2 / 2), _INNER),
    ],
)
