"""Exercises on chapter 20: the posterior of a network's weights, and two cheap stand-ins for it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import MEAN, NOISE_VARS, draw_examples, draw_features
from ml_lab.checks.exercises._shared import Fit, whitened
from ml_lab.core import Gaussian
from ml_lab.core._validation import Array
from ml_lab.regression import posterior, predictive


def _unknown_noise(theta: Array, residuals: Array, J: Array, *, shape: float, rate: float) -> tuple[float, Array]:
    # The posterior of the precision is a gamma distribution with this shape and rate.
    shape_n = shape + len(residuals) / 2
    rate_n = rate + residuals @ residuals / 2
    log_likelihood = shape_n * (np.log(rate) - np.log(rate_n))
    return float(log_likelihood - theta @ theta / 2), shape_n / rate_n * (residuals @ J) - theta


def _constant_not_fixed(theta: Array, residuals: Array, J: Array, *, shape: float, rate: float) -> tuple[float, Array]:
    value, gradient = _unknown_noise(theta, residuals, J, shape=shape, rate=rate)
    return value - (shape + len(residuals) / 2) * np.log(rate), gradient


def _residual_probe(seed: int) -> dict[str, Any]:
    J, residuals = draw_examples(seed, n=7, d=3)
    return {"theta": MEAN, "residuals": residuals, "J": J, "shape": 1.5, "rate": 0.4}


unknown_noise_posterior = Exercise(
    "unknown_noise_posterior",
    _unknown_noise,
    see="chapter 20, equation (20.2)",
    returns=("the log density", "the gradient"),
    probe=_residual_probe,
    mistakes=[
        Mistake(
            "gradient-sign",
            lambda theta, residuals, J, **prior: _unknown_noise(theta, residuals, -J, **prior),
            "The value is right. When an output rises, which way does its residual move?",
        ),
        Mistake(
            "missing-prior",
            lambda theta, *rest, **prior: _unknown_noise(0 * theta, *rest, **prior),
            "That is the likelihood alone.",
        ),
        Mistake(
            "whole-power-of-precision",
            lambda theta, residuals, J, shape, rate: _unknown_noise(
                theta, residuals, J, shape=shape + len(residuals) / 2, rate=rate
            ),
            "What power of the precision stands in front of one Gaussian density?",
        ),
        Mistake(
            "no-power-of-precision",
            lambda theta, residuals, J, shape, rate: _unknown_noise(
                theta, residuals, J, shape=shape - len(residuals) / 2, rate=rate
            ),
            "The chapter dropped the factor in front of each Gaussian density. Is it still a constant?",
        ),
        Mistake(
            "constant-not-fixed",
            _constant_not_fixed,
            "That is right up to a constant. What does it give when θ and all the residuals are zero?",
        ),
        Mistake(
            "rate-as-scale",
            lambda *data, shape, rate: _unknown_noise(*data, shape=shape, rate=1 / rate),
            "In your answer a larger rate favours a larger precision. Where does it stand in the prior?",
        ),
    ],
)


def _belief(J: Array, noise_vars: Array) -> Gaussian:
    return posterior(
        *whitened(J, np.zeros(len(J)), noise_vars), prior=Gaussian.isotropic(J.shape[1], var=1), noise_var=1
    )


def _spread(J_new: Array, belief: Gaussian) -> Array:
    return predictive(J_new, weights=belief, noise_var=1).epistemic_var


def _subnetwork(J: Array, J_new: Array, noise_vars: Array, free: Any) -> Array:
    return _spread(J_new[:, free], _belief(J[:, free], noise_vars))


def _without_prior(J: Array, J_new: Array, noise_vars: Array, free: Any) -> Array:
    precision = (J[:, free].T / noise_vars) @ J[:, free]
    return np.diag(J_new[:, free] @ np.linalg.solve(precision, J_new[:, free].T))


subnetwork_variance = Exercise(
    "subnetwork_variance",
    _subnetwork,
    see="chapter 20, equations (20.7) and (20.8)",
    probe=lambda seed: {
        "J": draw_features(seed, n=7, d=4),
        "J_new": draw_features(seed + 10, n=3, d=4),
        "noise_vars": NOISE_VARS,
        "free": np.array([3, 1]),
    },
    mistakes=[
        Mistake(
            "marginal-for-conditional",
            lambda J, J_new, noise_vars, free: _spread(J_new[:, free], _belief(J, noise_vars).marginal(free)),
            "That block of the covariance still lets the other parameters vary. They are meant to be known.",
        ),
        Mistake(
            "nothing-frozen",
            lambda J, J_new, noise_vars, free: _spread(J_new, _belief(J, noise_vars)),
            "That is the variance when every parameter is in doubt.",
        ),
        Mistake(
            "missing-prior",
            _without_prior,
            "Your precision comes from the data alone. What should the variance be if there were no data?",
        ),
        Mistake(
            "std-for-variance",
            lambda J, J_new, noise_vars, free: _subnetwork(J, J_new, np.sqrt(noise_vars), free),
            "The examples have the wrong weights. What divides a squared residual in the log likelihood?",
        ),
        Mistake(
            "noise-squared",
            lambda J, J_new, noise_vars, free: _subnetwork(J, J_new, noise_vars**2, free),
            "The noise has been divided out once too often. Does noise_vars hold variances or standard deviations?",
        ),
        Mistake(
            "diagonal-covariance-only",
            lambda J, J_new, noise_vars, free: J_new[:, free] ** 2 @ _belief(J[:, free], noise_vars).var,
            "That treats the free parameters as independent. An error in one can cancel an error in another.",
        ),
    ],
)


def _anchored_with(
    fit: Fit,
    y: Array,
    *,
    n_parameters: int,
    noise_var: float,
    n_members: int,
    rng: np.random.Generator,
    anchor_sd: float = 1,
) -> Array:
    shifts = rng.standard_normal((n_members, len(y) + n_parameters))
    return np.array([fit(y + np.sqrt(noise_var) * z[: len(y)], anchor_sd * z[len(y) :]) for z in shifts])


def _anchored(
    fit: Fit, y: Array, *, n_parameters: int, noise_var: float, n_members: int, rng: np.random.Generator
) -> Array:
    return _anchored_with(fit, y, n_parameters=n_parameters, noise_var=noise_var, n_members=n_members, rng=rng)


def _same_gaussian(draws: Array, expected: Array, _: Mapping[str, Any]) -> bool:
    """Say whether two samples agree in mean and covariance, in coordinates where the second is standard."""
    variances, axes = np.linalg.eigh(np.cov(expected.T))
    z = (draws - expected.mean(axis=0)) @ axes / np.sqrt(variances + 1e-12)
    if variances[-1] < 1e-12:  # a mistake that makes all members equal
        return bool(np.ptp(draws, axis=0).max() < 1e-6)
    # The standard errors are √(2/S) for a mean or a covariance, and 2/√S for a variance: allow about seven.
    allowed = 7 * np.sqrt(2 / len(z))
    gap = (np.cov(z.T) - np.eye(z.shape[1])) / np.sqrt(1 + np.eye(z.shape[1]))
    return bool(np.abs(z.mean(axis=0)).max() <= allowed and np.abs(gap).max() <= allowed)


anchored_ensemble = Exercise(
    "anchored_ensemble",
    _anchored,
    see="chapter 6, equation (6.3), and chapter 20, equation (20.2)",
    agree=_same_gaussian,
    disagreement="members of the right shape, but without the posterior's mean and covariance",
    probe=lambda seed: {
        "fit": lambda targets, anchor: np.array([0.1 * anchor[0] + 0.5 * targets[0], anchor[1] + 0.1 * targets[1]]),
        "y": np.array([3.0, -2.0]),
        "n_parameters": 2,
        "noise_var": 6.0,
        "n_members": 600,
        "rng": np.random.default_rng(seed),
    },
    mistakes=[
        Mistake(
            "targets-not-perturbed",
            lambda fit, y, noise_var, **rest: _anchored_with(fit, y, noise_var=0, **rest),
            "Your members vary too little in the directions that the data decide. What else can be made random?",
        ),
        Mistake(
            "anchors-not-perturbed",
            lambda fit, y, **rest: _anchored_with(fit, y, anchor_sd=0, **rest),
            "Your members vary too little in the directions that the data say little about. What decides those?",
        ),
        Mistake(
            "variance-as-scale",
            lambda fit, y, noise_var, **rest: _anchored_with(fit, y, noise_var=noise_var**2, **rest),
            "The targets' noise has the wrong size. Does NumPy's `normal` take a variance?",
        ),
        Mistake(
            "one-problem-for-all",
            lambda fit, y, n_members, **rest: np.tile(_anchored_with(fit, y, n_members=1, **rest), (n_members, 1)),
            "All your members are the same. What should be drawn afresh for each?",
        ),
    ],
)
