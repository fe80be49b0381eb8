"""Exercises on chapter 2: least squares under other kinds of noise, rounding error included."""

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import MEAN, NOISE_VARS, regression_probe
from ml_lab.checks.exercises._shared import whitened
from ml_lab.core._validation import Array
from ml_lab.regression import least_squares, log_likelihood


def _log_likelihood(X: Array, y: Array, weights: Array, noise_vars: Array) -> float:
    standard = log_likelihood(*whitened(X, y, noise_vars), weights=weights, noise_var=1)
    return standard - np.log(noise_vars).sum() / 2


unequal_log_likelihood = Exercise(
    "unequal_log_likelihood",
    _log_likelihood,
    see="chapter 2, equation (2.3)",
    probe=regression_probe(weights=MEAN, noise_vars=NOISE_VARS),
    mistakes=[
        Mistake(
            "variance-as-scale",
            lambda X, y, weights, noise_vars: _log_likelihood(X, y, weights, noise_vars**2),
            "That treats noise_vars as standard deviations. SciPy's `scale` is one, too.",
        ),
        Mistake(
            "dropped-normaliser",
            lambda X, y, *rest: _log_likelihood(X, y, *rest) + len(y) / 2 * np.log(2 * np.pi),
            "That is off by a constant for each example. Does your density integrate to one?",
        ),
        Mistake(
            "mean-for-sum",
            lambda X, y, *rest: _log_likelihood(X, y, *rest) / len(y),
            "That is the average over the examples. What does independence do to their densities?",
        ),
        Mistake(
            "negated",
            lambda *data: -_log_likelihood(*data),
            "That is the loss. Should a better fit make the log likelihood larger or smaller?",
        ),
    ],
)


def _weighted(X: Array, y: Array, noise_vars: Array) -> Array:
    return least_squares(*whitened(X, y, noise_vars))


weighted_least_squares = Exercise(
    "weighted_least_squares",
    _weighted,
    see="chapter 2, equations (2.3) to (2.5)",
    probe=regression_probe(noise_vars=NOISE_VARS),
    mistakes=[
        Mistake(
            "noise-ignored",
            lambda X, y, noise_vars: least_squares(X, y),
            "That trusts every example equally. Where do the variances stand in the log likelihood?",
        ),
        Mistake(
            "trusts-the-noisy",
            lambda X, y, noise_vars: _weighted(X, y, 1 / noise_vars),
            "That gives the noisiest examples the most say.",
        ),
        Mistake(
            "rows-by-variance",
            lambda X, y, noise_vars: _weighted(X, y, noise_vars**2),
            "Whatever you divide a row by gets squared along with its residual.",
        ),
        Mistake(
            "std-for-variance",
            lambda X, y, noise_vars: _weighted(X, y, np.sqrt(noise_vars)),
            "That divides each squared residual by a standard deviation. Compare their units.",
        ),
    ],
)


def _reading_variance(residuals: Array, n_readings: Array) -> float:
    return float(np.average(residuals**2, weights=n_readings) * n_readings.mean())


reading_variance = Exercise(
    "reading_variance",
    _reading_variance,
    see="chapter 2, equation (2.7)",
    probe=lambda seed: {"residuals": MEAN + seed, "n_readings": np.array([2.0, 7.0, 3.0])},
    mistakes=[
        Mistake(
            "averaging-ignored",
            lambda residuals, n_readings: np.mean(residuals**2),
            "That is the variance of the averages. A single reading varies more.",
        ),
        Mistake(
            "divides-by-readings",
            lambda residuals, n_readings: np.average(residuals**2, weights=n_readings),
            "Count the factors in the likelihood: is there one for each reading, or for each average?",
        ),
        Mistake(
            "unbiased-for-mle",
            lambda residuals, n_readings: n_readings @ residuals**2 / (len(residuals) - 1),
            "That makes a correction for bias, which maximum likelihood does not.",
        ),
        Mistake(
            "inverted-weights",
            lambda residuals, n_readings: np.mean(residuals**2 / n_readings),
            "An average of many readings is precise. Is a given residual in it weak or strong evidence of noise?",
        ),
    ],
)

_SQUARED = "Forming XᵀX squares the condition number. Can you reach the weights without it?"
_CUT_OFF = "That routine took the short columns for rounding error, and dropped directions that the fit needs."

careful_least_squares = Exercise(
    "careful_least_squares",
    lambda X, y: least_squares(X, y),
    see="chapter 2, equations (2.13) and (2.14)",
    rtol=1e-4,
    atol=0,
    probe=regression_probe(),
    mistakes=[
        Mistake("normal-equations", lambda X, y: np.linalg.solve(X.T @ X, X.T @ y), _SQUARED),
        Mistake("normal-equations", lambda X, y: np.linalg.inv(X.T @ X) @ X.T @ y, _SQUARED),
        Mistake("normal-equations", lambda X, y: np.linalg.inv(X.T @ X) @ (X.T @ y), _SQUARED),
        Mistake("small-directions-cut", lambda X, y: np.linalg.lstsq(X, y)[0], _CUT_OFF),
        Mistake("small-directions-cut", lambda X, y: np.linalg.pinv(X) @ y, _CUT_OFF),
        Mistake(
            "scaling-not-undone",
            lambda X, y: least_squares(X, y) * np.linalg.norm(X, axis=0),
            "Those weights belong to the rescaled columns, not to X.",
        ),
    ],
)


def _robust_descent(X: Array, y: Array, start: Array, *, scale: float, step_size: float, n_steps: int) -> Array:
    weights = start
    for _ in range(n_steps):
        z = (X @ weights - y) / scale
        weights = weights - step_size * (2 * z / (1 + z**2) / scale) @ X
    return weights


def _with_steps_times(name: str, factor: float, hint: str) -> Mistake:
    return Mistake(
        name, lambda *data, step_size, **rest: _robust_descent(*data, step_size=factor * step_size, **rest), hint
    )


robust_descent = Exercise(
    "robust_descent",
    _robust_descent,
    see="chapter 2, equations (2.4) and (2.9)",
    probe=regression_probe(start=MEAN, scale=1.7, step_size=0.03, n_steps=3),
    mistakes=[
        _with_steps_times("gradient-sign", -1, "Those steps go uphill. How does a residual move when a weight grows?"),
        _with_steps_times(
            "factor-two", 0.5, "Each step is half as long as it should be. What is the derivative of a square?"
        ),
        Mistake(
            "mean-for-sum",
            lambda X, *data, step_size, **rest: _robust_descent(X, *data, step_size=step_size / len(X), **rest),
            "That descends the average over the examples. The loss here is their sum.",
        ),
        Mistake(
            "scale-not-squared",
            lambda *data, scale, **rest: _robust_descent(*data, scale=np.sqrt(scale), **rest),
            "The scale has the units of a residual. Check the units in your denominator.",
        ),
        Mistake(
            "stale-gradient",
            lambda *data, scale, step_size, n_steps: _robust_descent(
                *data, scale=scale, step_size=step_size * n_steps, n_steps=1
            ),
            "Every step uses the gradient at the start. What changes as the weights move?",
        ),
    ],
)
