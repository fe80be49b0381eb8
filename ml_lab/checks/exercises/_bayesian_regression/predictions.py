"""Exercises on chapter 6: predictions, one at a time and together, and how to score them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ml_lab.checks import problems
from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import COV, MEAN, draw_features
from ml_lab.checks.exercises._shared import interval_mistakes
from ml_lab.core import Gaussian
from ml_lab.core._validation import Array
from ml_lab.regression import Predictive, predictive

_SEE = "chapter 6, equation (6.7)"


def _inputs_probe(seed: int) -> dict[str, Any]:
    return {"X": draw_features(seed, n=4, d=3) / 3, "cov": COV, "noise_var": 0.4}


def _epistemic(X: Array, cov: Array) -> Array:
    return predictive(X, weights=Gaussian(np.zeros(len(cov)), cov), noise_var=1).epistemic_var


predictive_variance = Exercise(
    "predictive_variance",
    lambda X, cov, *, noise_var: _epistemic(X, cov) + noise_var,
    see=_SEE,
    probe=_inputs_probe,
    mistakes=[
        Mistake(
            "predictive-without-noise",
            lambda X, cov, noise_var: _epistemic(X, cov),
            "That is the variance of the fitted line. What else moves a new observation?",
        ),
        Mistake(
            "plug-in-predictive",
            lambda X, cov, noise_var: np.full(len(X), noise_var),
            "That would be right if the weights were known exactly.",
        ),
        Mistake(
            "added-standard-deviations",
            lambda X, cov, noise_var: (np.sqrt(_epistemic(X, cov)) + np.sqrt(noise_var)) ** 2,
            "For independent sources of error, is it the standard deviations that add?",
        ),
        Mistake(
            "diagonal-covariance-only",
            lambda X, cov, noise_var: X**2 @ np.diag(cov) + noise_var,
            "That treats the weights as independent. An error in one can cancel an error in another.",
        ),
        Mistake(
            "whole-matrix",
            lambda X, cov, noise_var: X @ cov @ X.T + noise_var,
            "That has an entry for every pair of inputs. Which of them are variances?",
        ),
    ],
)


def _average(X: Array, mean: Array, cov: Array, *, noise_var: float) -> tuple[float, float]:
    typical = predictive([X.mean(axis=0)], weights=Gaussian(mean, cov), noise_var=noise_var / len(X))
    return typical.mean[0], typical.var[0]


average_predictive = Exercise(
    "average_predictive",
    _average,
    see=_SEE,
    returns=("the mean", "the variance"),
    probe=lambda seed: _inputs_probe(seed) | {"mean": MEAN},
    mistakes=[
        Mistake(
            "independent-predictions",
            lambda X, mean, cov, noise_var: (np.mean(X @ mean), np.mean(_epistemic(X, cov) + noise_var) / len(X)),
            "That treats the new targets as independent. What do all of them share?",
        ),
        Mistake(
            "noise-not-averaged",
            lambda X, mean, cov, noise_var: _average(X, mean, cov, noise_var=noise_var * len(X)),
            "Each new target has noise of its own. What does averaging do to that?",
        ),
        Mistake(
            "mean-of-variances",
            lambda X, mean, cov, noise_var: (np.mean(X @ mean), np.mean(_epistemic(X, cov) + noise_var)),
            "That is the average of the variances, not the variance of the average.",
        ),
    ],
)


def _sample(X: Array, mean: Array, cov: Array, *, noise_var: float, n_draws: int, rng: np.random.Generator) -> Array:
    return Gaussian(X @ mean, X @ cov @ X.T + noise_var * np.eye(len(X))).sample(n_draws, rng=rng)


def _same_moments(draws: Array, expected: Array, _: Mapping[str, Any]) -> bool:
    """Say whether two samples agree in every mean and every product of two columns, within Monte Carlo error."""
    rows, columns = np.triu_indices(expected.shape[1])
    centred = [sample - expected.mean(axis=0) for sample in (draws, expected)]
    mine, right = (np.hstack([sample, sample[:, rows] * sample[:, columns]]) for sample in centred)
    # The reference's spread alone sets the allowance, so wild draws cannot widen it. Seven standard
    # errors leave room for two samples that came from the same seed and so are correlated.
    standard_error = np.sqrt(2 * right.var(axis=0) / len(right))
    return bool(np.all(np.abs(mine.mean(axis=0) - right.mean(axis=0)) <= 7 * standard_error))


sample_outcomes = Exercise(
    "sample_outcomes",
    _sample,
    see=_SEE,
    disagreement="draws of the right shape, but with the wrong means or covariances",
    agree=_same_moments,
    probe=lambda seed: _inputs_probe(seed) | {"mean": MEAN, "n_draws": 10_000, "rng": np.random.default_rng(seed)},
    mistakes=[
        Mistake(
            "independent-predictions",
            lambda X, mean, cov, noise_var, n_draws, rng: rng.normal(
                X @ mean, np.sqrt(_epistemic(X, cov) + noise_var), (n_draws, len(X))
            ),
            "Each column is right by itself, but they are uncorrelated. What do the targets in one row share?",
        ),
        Mistake(
            "predictive-without-noise",
            lambda *data, noise_var, **rest: _sample(*data, noise_var=0, **rest),
            "Those are draws of the fitted line. What else moves a new observation?",
        ),
        Mistake(
            "variance-as-scale",
            lambda *data, noise_var, **rest: _sample(*data, noise_var=noise_var**2, **rest),
            "The noise has the wrong size. Does NumPy's `normal` take a variance?",
        ),
        Mistake(
            "plug-in-predictive",
            lambda X, mean, cov, **rest: _sample(X, mean, 0 * cov, **rest),
            "Every row uses the same weights, as if they were known.",
        ),
    ],
)


def _score(y: Array, mean: Array, var: Array, *, mass: float) -> tuple[float, float]:
    prediction = Predictive(mean, var, aleatoric_var=0.0)
    lower, upper = prediction.interval(mass=mass)
    return float(np.mean((lower <= y) & (y <= upper))), float(prediction.log_density(y).mean())


_AS_SCALE = "That treats var as a standard deviation. SciPy's `scale` is one, too."

score_predictions = Exercise(
    "score_predictions",
    _score,
    see="chapter 6, on predictive intervals",
    returns=("the coverage", "the mean log density"),
    probe=lambda seed: {
        "y": np.random.default_rng(seed).normal(1, 2, 400),
        "mean": np.ones(400),
        "var": problems.variances(n=400, seed=seed),
        "mass": 0.7,
    },
    mistakes=[
        *interval_mistakes(_score),
        Mistake(
            "variance-as-scale",
            lambda y, mean, var, mass: _score(y, mean, var**2, mass=mass),
            _AS_SCALE,
        ),
        Mistake(
            "sum-for-mean",
            lambda y, *rest, mass: tuple(np.multiply(_score(y, *rest, mass=mass), [1, len(y)])),
            "The coverage is right. The second score should not grow with the number of targets.",
        ),
        Mistake(
            "variance-as-scale",
            lambda y, mean, var, mass: (_score(y, mean, var, mass=mass)[0], _score(y, mean, var**2, mass=mass)[1]),
            _AS_SCALE,
        ),
        Mistake(
            "variance-as-scale",
            lambda y, mean, var, mass: (_score(y, mean, var**2, mass=mass)[0], _score(y, mean, var, mass=mass)[1]),
            _AS_SCALE,
        ),
    ],
)
