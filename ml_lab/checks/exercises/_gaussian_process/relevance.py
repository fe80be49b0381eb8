"""Exercises on chapter 17: a length scale for each feature, and the gradient that fits them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import draw_features, regression_probe
from ml_lab.core._validation import Array
from ml_lab.regression import RBF, Kernel
from ml_lab.regression._gp_fit import log_evidence_and_gradient
from ml_lab.regression._kernel_base import Backward

Slopes = tuple[float, Array, float]

_SCALES = np.array([1.5, 4.0, 2.5])


def _kernel(X: Array, Z: Array, *, var: float, length_scales: Array) -> Array:
    return (var * RBF(length_scale=1))(X / length_scales, Z / length_scales)


relevance_kernel = Exercise(
    "relevance_kernel",
    _kernel,
    see="chapter 17, equation (17.2)",
    probe=lambda seed: {
        "X": draw_features(seed, n=4, d=3),
        "Z": draw_features(seed + 10, n=5, d=3),
        "var": 2.5,
        "length_scales": _SCALES,
    },
    mistakes=[
        Mistake(
            "missing-half",
            lambda X, Z, var, length_scales: _kernel(X, Z, var=var, length_scales=length_scales / np.sqrt(2)),
            "Your kernel falls off too fast. What should it be at a distance of exactly one length scale?",
        ),
        Mistake(
            "length-scale-not-squared",
            lambda X, Z, var, length_scales: _kernel(X, Z, var=var, length_scales=np.sqrt(length_scales)),
            "An exponent must have no units. A length scale has the units of its feature.",
        ),
        Mistake(
            "variance-squared",
            lambda X, Z, var, length_scales: _kernel(X, Z, var=var**2, length_scales=length_scales),
            "What should the kernel of an input with itself be? The argument is already a variance.",
        ),
        Mistake(
            "transposed",
            lambda X, Z, **rest: _kernel(Z, X, **rest),
            "The values are right. Which argument goes with the rows?",
        ),
    ],
)


class _OneFeature(RBF):
    """An RBF kernel that sees one column."""

    def __init__(self, column: int, length_scale: float) -> None:
        super().__init__(length_scale=length_scale)
        self.column = column

    def _forward(self, X: Array, Z: Array) -> tuple[Array, Backward]:
        return super()._forward(X[:, [self.column]], Z[:, [self.column]])


def _gradient(X: Array, y: Array, *, var: float, length_scales: Array, noise_var: float) -> Slopes:
    kernel: Kernel = var * _OneFeature(0, length_scales[0])
    for j in range(1, len(length_scales)):
        kernel = kernel * _OneFeature(j, length_scales[j])
    slopes = log_evidence_and_gradient(X, y, kernel, noise_var)[1]
    return slopes[0], slopes[1:-1], slopes[-1]


def _altered(alter: Callable[[float, Array, float], Slopes]) -> Callable[..., Slopes]:
    return lambda *data, **hyperparameters: alter(*_gradient(*data, **hyperparameters))


def _not_in_logs(*names: str) -> Callable[..., Slopes]:
    """Return the answer that differentiates in these hyperparameters themselves."""

    def wrong(X: Array, y: Array, **given: Any) -> Slopes:
        by_var, by_scales, by_noise = _gradient(X, y, **given)
        unit = {name: value if name in names else 1 for name, value in given.items()}
        return by_var / unit["var"], by_scales / unit["length_scales"], by_noise / unit["noise_var"]

    return wrong


_CHAIN = "At least one derivative is in the hyperparameter itself. The question asks for those in the logarithms."

evidence_gradient = Exercise(
    "evidence_gradient",
    _gradient,
    see="chapter 17, equation (17.6)",
    returns=("the derivative in log var", "the derivatives in log length_scales", "the derivative in log noise_var"),
    rtol=1e-4,  # careful finite differences pass too
    atol=1e-6,
    probe=regression_probe(var=2.5, length_scales=_SCALES, noise_var=0.4),
    mistakes=[
        Mistake("not-in-logarithms", _not_in_logs("var", "length_scales", "noise_var"), _CHAIN),
        Mistake("not-in-logarithms", _not_in_logs("noise_var"), _CHAIN),
        Mistake("not-in-logarithms", _not_in_logs("length_scales"), _CHAIN),
        Mistake(
            "gradient-sign",
            _altered(lambda by_var, by_scales, by_noise: (-by_var, -by_scales, -by_noise)),
            "Every sign is reversed. The question is about the log evidence, not about a loss.",
        ),
        Mistake(
            "missing-half",
            _altered(lambda by_var, by_scales, by_noise: (2 * by_var, 2 * by_scales, 2 * by_noise)),
            "Everything is twice too large. Look at the factors in front of the log evidence's terms.",
        ),
        Mistake(
            "noise-scaled-with-kernel",
            _altered(lambda by_var, by_scales, by_noise: (by_var + by_noise, by_scales, by_noise)),
            "Only the first derivative is wrong. Which part of C changes when var does?",
        ),
        Mistake(
            "length-scale-sign",
            _altered(lambda by_var, by_scales, by_noise: (by_var, -by_scales, by_noise)),
            "The length scales' signs are reversed. Does a longer scale raise the kernel or lower it?",
        ),
    ],
)
