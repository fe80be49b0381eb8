"""Exercises on chapters 8 and 9: Gaussian classes when some features were not measured."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import draw_features, draw_gaussian, draw_variances
from ml_lab.classification import GaussianClassifier
from ml_lab.core._validation import Array

Mask = NDArray[np.bool_]


def _log_posterior(X: Array, priors: Array, means: Array, variances: Array) -> Array:
    rows = np.tile(np.log(priors), (len(X), 1))
    for i, seen in enumerate(~np.isnan(X)):
        if seen.any():
            model = GaussianClassifier(priors, means[:, seen], variances=variances[:, seen])
            rows[i] = model.predict_log_proba([X[i, seen]])[0]
    return rows


def _with_normalisers(counted: Mask, X: Array, priors: Array, means: Array, variances: Array) -> Array:
    """Keep the normalising constants of the `counted` entries, in place of those of the observed ones."""
    surplus = counted.astype(float) - ~np.isnan(X)
    return np.asarray(log_softmax(_log_posterior(X, priors, means, variances) - surplus @ np.log(variances).T / 2, 1))


def _joint(X: Array, priors: Array, means: Array, variances: Array) -> Array:
    terms = (X[:, None] - means) ** 2 / variances + np.log(2 * np.pi * variances)
    return np.asarray(np.log(priors) - np.nansum(terms, axis=2) / 2)


def _incomplete_probe(seed: int) -> dict[str, Any]:
    both = draw_features(seed, n=7, d=2)
    both[0, 1] = np.nan
    both[2, 0] = np.nan
    variances = draw_variances(seed, shape=(3, 2))
    return {"X": both[:4], "priors": np.array([0.2, 0.5, 0.3]), "means": both[4:], "variances": variances}


incomplete_log_posterior = Exercise(
    "incomplete_log_posterior",
    _log_posterior,
    see="chapter 8, equations (8.1), (8.2) and (8.5)",
    probe=_incomplete_probe,
    mistakes=[
        Mistake(
            "missing-is-zero",
            lambda X, *model: _log_posterior(np.nan_to_num(X), *model),
            "That treats a missing feature as a measurement of zero. What does its density integrate to?",
        ),
        Mistake(
            "normaliser-of-missing-feature",
            lambda X, *model: _with_normalisers(np.ones(X.shape, dtype=bool), X, *model),
            "A feature that is missing still favours the classes in which it is narrow. Has all of its factor gone?",
        ),
        Mistake(
            "missing-log-determinant",
            lambda X, *model: _with_normalisers(np.zeros(X.shape, dtype=bool), X, *model),
            "The variances differ between the classes. Do the normalising constants still cancel?",
        ),
        Mistake(
            "missing-class-prior",
            lambda X, priors, *rest: _log_posterior(X, np.ones(len(priors)) / len(priors), *rest),
            "With every feature missing, what should be left?",
        ),
        Mistake("not-normalised", _joint, "Those are the scores. Do their exponentials add up to one in each row?"),
        Mistake(
            "variance-as-scale",
            lambda X, priors, means, variances: _log_posterior(X, priors, means, variances**2),
            "That treats the variances as standard deviations. SciPy's `scale` is one, too.",
        ),
    ],
)


def _logistic(priors: Array, means: Array, cov: Array, observed: Mask) -> tuple[Array, float]:
    model = GaussianClassifier(priors, means[:, observed], cov[observed][:, observed]).to_logistic()
    return model.weights, float(model.bias)


def _weights_dropped(priors: Array, means: Array, cov: Array, observed: Mask) -> tuple[Array, float]:
    weights = GaussianClassifier(priors, means, cov).to_logistic().weights[observed]
    return weights, np.log(priors[1] / priors[0]) - weights @ means.mean(axis=0)[observed]


def _precision_block(priors: Array, means: Array, cov: Array, observed: Mask) -> tuple[Array, float]:
    return _logistic(priors, means, np.linalg.inv(np.linalg.inv(cov) * np.equal.outer(observed, observed)), observed)


def _bias_sign(priors: Array, means: Array, cov: Array, observed: Mask) -> tuple[Array, float]:
    weights, bias = _logistic(priors, means, cov, observed)
    return weights, 2 * np.log(priors[1] / priors[0]) - bias


observed_logistic = Exercise(
    "observed_logistic",
    _logistic,
    see="chapter 9, equation (9.5)",
    returns=("the weights", "the bias"),
    probe=lambda seed: {
        "priors": np.array([0.35, 0.65]),
        "means": draw_features(seed, n=2, d=4),
        "cov": draw_gaussian(seed, d=4)[1],
        "observed": np.array([True, False, True, True]),
    },
    mistakes=[
        Mistake(
            "weights-dropped",
            _weights_dropped,
            "Those weights belong to the model with every feature. Should they still correct for one that has gone?",
        ),
        Mistake(
            "block-of-the-precision",
            _precision_block,
            "Inverting and selecting do not commute. What is the covariance of the features that you have?",
        ),
        Mistake(
            "diagonal-covariance-only",
            lambda priors, means, cov, observed: _logistic(priors, means, np.diag(np.diag(cov)), observed),
            "That is naive Bayes. The features that remain are still correlated.",
        ),
        Mistake(
            "bias-sign", _bias_sign, "With equal class priors, what should the log-odds be midway between the means?"
        ),
        Mistake(
            "missing-class-prior",
            lambda priors, *rest: _logistic(np.full(2, 0.5), *rest),
            "The weights are right. Your bias is the same however rare class 1 is.",
        ),
    ],
)
