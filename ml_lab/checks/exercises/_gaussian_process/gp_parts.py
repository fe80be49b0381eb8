"""Exercises on chapter 17: conditioning one part of a sum, and a process whose level is unknown."""

from typing import Any

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import draw_gaussian
from ml_lab.core import Gaussian
from ml_lab.core._validation import Array
from ml_lab.regression import posterior

_SEE = "chapter 17, equation (17.4)"


def _component(K_part: Array, K_rest: Array, y: Array, *, noise_var: float) -> tuple[Array, Array]:
    # The other part is correlated noise. Once that is whitened, the values of this part are weights as in chapter 6.
    whiten = np.linalg.inv(np.linalg.cholesky(K_rest + noise_var * np.eye(len(y))))
    belief = posterior(whiten, whiten @ y, prior=Gaussian(np.zeros(len(y)), K_part), noise_var=1)
    return belief.mean, belief.cov


def _component_probe(seed: int) -> dict[str, Any]:
    y, K_part = draw_gaussian(seed, d=4)
    _, K_rest = draw_gaussian(seed + 10, d=4)
    return {"K_part": K_part, "K_rest": K_rest, "y": y, "noise_var": 0.4}


def _from_total_prior(K_part: Array, K_rest: Array, y: Array, *, noise_var: float) -> tuple[Array, Array]:
    mean, cov = _component(K_part, K_rest, y, noise_var=noise_var)
    return mean, cov + K_rest


gp_component = Exercise(
    "gp_component",
    _component,
    see=_SEE,
    returns=("the mean", "the covariance"),
    probe=_component_probe,
    mistakes=[
        Mistake(
            "other-part-ignored",
            lambda K_part, K_rest, y, noise_var: _component(K_part, 0 * K_rest, y, noise_var=noise_var),
            "That makes this part explain the targets alone. What is the covariance of the targets?",
        ),
        Mistake(
            "whole-function",
            lambda K_part, K_rest, y, noise_var: _component(K_part + K_rest, 0 * K_rest, y, noise_var=noise_var),
            "That is the posterior of the sum. What is the covariance between one part and the targets?",
        ),
        Mistake(
            "noise-ignored",
            lambda K_part, K_rest, y, noise_var: _component(K_part, K_rest, y, noise_var=0.0),
            "That takes the targets to be exact.",
        ),
        Mistake(
            "prior-of-the-sum",
            _from_total_prior,
            "The mean is right. With no data at all, what should the covariance of this part be?",
        ),
    ],
)


def _given_level(
    K: Array, K_cross: Array, K_new: Array, y: Array, noise_var: float, level: float
) -> tuple[Array, Array]:
    gains = np.linalg.solve(K + noise_var * np.eye(len(y)), K_cross)
    return level + (y - level) @ gains, np.diag(K_new - K_cross.T @ gains)


def _level(K: Array, y: Array, noise_var: float) -> tuple[float, float]:
    """Return the posterior mean and variance of the level."""
    precisions = np.linalg.solve(K + noise_var * np.eye(len(y)), np.ones(len(y)))
    return float(np.average(y, weights=precisions)), 1 / precisions.sum()


def _with_level(K: Array, K_cross: Array, K_new: Array, y: Array, *, noise_var: float) -> tuple[Array, Array]:
    # The best linear predictor whose coefficients sum to one. The last unknown is the constraint's multiplier.
    ones = np.ones((len(y), 1))
    bordered = np.block([[K + noise_var * np.eye(len(y)), ones], [ones.T, np.zeros((1, 1))]])
    right = np.vstack([K_cross, np.ones(len(K_new))])
    solution = np.linalg.solve(bordered, right)
    return y @ solution[:-1], np.diag(K_new - right.T @ solution)


def _plug_in(K: Array, K_cross: Array, K_new: Array, y: Array, *, noise_var: float) -> tuple[Array, Array]:
    return _given_level(K, K_cross, K_new, y, noise_var, _level(K, y, noise_var)[0])


def _widened(means: Array, variances: Array, *, by: float) -> tuple[Array, Array]:
    return means, variances + by


def _level_probe(seed: int) -> dict[str, Any]:
    y, K = draw_gaussian(seed, d=7)
    return {"K": K[:4, :4], "K_cross": K[:4, 4:], "K_new": K[4:, 4:], "y": y[:4], "noise_var": 0.4}


gp_with_level = Exercise(
    "gp_with_level",
    _with_level,
    see=_SEE,
    returns=("the means", "the variances"),
    rtol=1e-4,  # a very wide prior in place of the flat one passes too
    atol=1e-6,
    probe=_level_probe,
    mistakes=[
        Mistake(
            "level-of-zero",
            lambda K, K_cross, K_new, y, noise_var: _given_level(K, K_cross, K_new, y, noise_var, 0.0),
            "That takes the level to be zero. Adding a constant to every target should add it to every mean.",
        ),
        Mistake(
            "plain-average",
            lambda K, K_cross, K_new, y, noise_var: _given_level(K, K_cross, K_new, y, noise_var, y.mean()),
            "That takes the plain average as the level. Do two close targets say as much about it as two distant ones?",
        ),
        Mistake(
            "plain-average",
            lambda K, K_cross, K_new, y, noise_var: (
                _given_level(K, K_cross, K_new, y, noise_var, y.mean())[0],
                _with_level(K, K_cross, K_new, y, noise_var=noise_var)[1],
            ),
            "The means use the plain average as the level. Do two close targets say as much as two distant ones?",
        ),
        Mistake(
            "level-taken-as-known",
            _plug_in,
            "The means are right. The variances treat your estimate of the level as the truth.",
        ),
        Mistake(
            "whole-doubt-added",
            lambda K, K_cross, K_new, y, noise_var: _widened(
                *_plug_in(K, K_cross, K_new, y, noise_var=noise_var), by=_level(K, y, noise_var)[1]
            ),
            "The means are right. If the level were 1 higher, would a prediction close to the data be 1 higher?",
        ),
        Mistake(
            "noise-included",
            lambda *data, noise_var: _widened(*_with_level(*data, noise_var=noise_var), by=noise_var),
            "Those are the variances of new observations. The question asks about the curve.",
        ),
    ],
)
