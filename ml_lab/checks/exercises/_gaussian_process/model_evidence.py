"""Exercises on chapter 16: the evidence under other priors, and what to do with it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import (
    COV,
    MEAN,
    NOISE_VARS,
    draw_examples,
    draw_gaussian,
    draw_variances,
    regression_probe,
)
from ml_lab.checks.exercises._shared import whitened
from ml_lab.core import Gaussian
from ml_lab.core._validation import Array
from ml_lab.regression import log_evidence
from ml_lab.regression._gp import condition

_LOG_2PI = np.log(2 * np.pi)


def _general(X: Array, y: Array, noise_vars: Array, *, prior_mean: Array, prior_cov: Array) -> float:
    rescaled = log_evidence(*whitened(X, y, noise_vars), prior=Gaussian(prior_mean, prior_cov), noise_var=1)
    return rescaled - np.sum(np.log(noise_vars)) / 2


def _log_det(X: Array, noise_vars: Array, prior_cov: Array) -> float:
    return float(np.linalg.slogdet(X @ prior_cov @ X.T + np.diag(noise_vars))[1])


general_log_evidence = Exercise(
    "general_log_evidence",
    _general,
    see="chapter 16, equations (16.2) and (16.3)",
    probe=regression_probe(noise_vars=NOISE_VARS, prior_mean=MEAN, prior_cov=COV),
    mistakes=[
        Mistake(
            "prior-mean-ignored",
            lambda *data, prior_mean, prior_cov: _general(*data, prior_mean=0 * prior_mean, prior_cov=prior_cov),
            "That is right for a prior centred on zero. Where does this prior expect the targets to be?",
        ),
        Mistake(
            "dropped-normaliser",
            lambda X, y, noise_vars, **prior: _general(X, y, noise_vars, **prior) + len(y) * _LOG_2PI / 2,
            "You are off by a constant that depends only on n. A density must integrate to one.",
        ),
        Mistake(
            "normaliser-counts-features",
            lambda X, y, noise_vars, **prior: (
                _general(X, y, noise_vars, **prior) + (len(y) - X.shape[1]) * _LOG_2PI / 2
            ),
            "You are off by a constant. In how many dimensions is the Gaussian whose density you need?",
        ),
        Mistake(
            "missing-log-determinant",
            lambda X, y, noise_vars, **prior: (
                _general(X, y, noise_vars, **prior) + _log_det(X, noise_vars, prior["prior_cov"]) / 2
            ),
            "With that score a wider prior never loses. Which term charges for spreading the probability?",
        ),
        Mistake(
            "plug-in-evidence",
            lambda *data, prior_mean, prior_cov: _general(*data, prior_mean=prior_mean, prior_cov=0 * prior_cov),
            "That is the likelihood at the prior's mean. Doubt about the weights also spreads the targets.",
        ),
    ],
)


def _moments(probabilities: Array, means: Array, variances: Array) -> tuple[Array, Array, Array]:
    mean = np.average(means, axis=0, weights=probabilities)
    return probabilities, mean, np.average(variances + (means - mean) ** 2, axis=0, weights=probabilities)


def _average(log_evidences: Array, model_priors: Array, means: Array, variances: Array) -> tuple[Array, Array, Array]:
    return _moments(softmax(log_evidences + np.log(model_priors)), means, variances)


def _with_variance(variance: Callable[[Array, Array], Array]) -> Callable[..., tuple[Array, Array, Array]]:
    """Return `_average` with its last part replaced by variance(probabilities, variances)."""

    def wrong(log_evidences: Array, model_priors: Array, means: Array, variances: Array) -> tuple[Array, Array, Array]:
        probabilities, mean, _ = _average(log_evidences, model_priors, means, variances)
        return probabilities, mean, variance(probabilities, variances)

    return wrong


def _models_probe(seed: int) -> dict[str, Any]:
    means, log_evidences = draw_examples(seed, n=3, d=4)
    variances = draw_variances(seed, shape=(3, 4))
    return {
        "log_evidences": log_evidences / 4,
        "model_priors": np.array([0.2, 0.5, 0.3]),
        "means": means,
        "variances": variances,
    }


average_models = Exercise(
    "average_models",
    _average,
    see="chapter 16, equation (16.1)",
    returns=("the probabilities", "the mean", "the variance"),
    probe=_models_probe,
    mistakes=[
        Mistake(
            "model-prior-ignored",
            lambda log_evidences, model_priors, *rest: _moments(softmax(log_evidences), *rest),
            "That would be right if the models were equally probable before the data.",
        ),
        Mistake(
            "prior-added-to-logarithm",
            lambda log_evidences, model_priors, *rest: _moments(softmax(log_evidences + model_priors), *rest),
            "You have added a probability to a logarithm. Put both on one scale first.",
        ),
        Mistake(
            "disagreement-ignored",
            _with_variance(lambda p, variances: p @ variances),
            "Imagine two models that are each certain, of different values. Should their average be certain?",
        ),
        Mistake(
            "average-of-draws",
            _with_variance(lambda p, variances: p**2 @ variances),
            "That is the variance of a weighted sum of one draw from each model. But only one model is true.",
        ),
    ],
)


def _misfit(C: Array, y: Array) -> float:
    return float(y @ condition(C, y, 0.0)[1])


def _at_scale(C: Array, y: Array, scale: float) -> tuple[float, float]:
    return scale, condition(scale * C, y, 0.0)[2]


def _best_scale(C: Array, y: Array) -> tuple[float, float]:
    return _at_scale(C, y, _misfit(C, y) / len(y))


best_scale = Exercise(
    "best_scale",
    _best_scale,
    see="chapter 16, equation (16.3)",
    returns=("the scale", "the log evidence"),
    rtol=1e-4,  # a numerical search passes too
    probe=lambda seed: dict(zip("yC", draw_gaussian(seed, d=5), strict=True)),
    mistakes=[
        Mistake(
            "scale-of-determinant",
            lambda C, y: _at_scale(C, y, _misfit(C, y)),
            "Your scale grows with n. If every entry of a matrix is doubled, what happens to its determinant?",
        ),
        Mistake(
            "scale-of-determinant",
            lambda C, y: (_best_scale(C, y)[0], _best_scale(C, y)[1] + (len(y) - 1) * np.log(_best_scale(C, y)[0]) / 2),
            "The scale is right. If every entry of a matrix is doubled, what happens to its determinant?",
        ),
        Mistake(
            "scale-of-determinant",
            lambda C, y: (_best_scale(C, y)[0], _best_scale(C, y)[1] + len(y) * np.log(_best_scale(C, y)[0]) / 2),
            "The scale is right. Whose determinant belongs in the density of the targets?",
        ),
        Mistake(
            "correlations-ignored",
            lambda C, y: _at_scale(C, y, np.mean(y**2 / np.diag(C))),
            "That scale would be best if the targets were independent.",
        ),
        Mistake(
            "evidence-before-scaling",
            lambda C, y: (_best_scale(C, y)[0], _at_scale(C, y, 1.0)[1]),
            "The scale is right, but the evidence does not use it.",
        ),
        Mistake(
            "dropped-normaliser",
            lambda C, y: (_best_scale(C, y)[0], _best_scale(C, y)[1] + len(y) * _LOG_2PI / 2),
            "The scale is right, and the evidence is off by a constant. A density must integrate to one.",
        ),
    ],
)
