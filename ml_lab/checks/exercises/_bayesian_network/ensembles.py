"""Exercises on chapter 20: what many networks predict together."""

from typing import Any

import numpy as np
from scipy.special import entr, logsumexp

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import draw_features, draw_variances
from ml_lab.core._validation import Array
from ml_lab.nn import MixturePredictive


def _members_probe(seed: int) -> dict[str, Any]:
    means = draw_features(seed, n=3, d=4)
    return {"means": means, "variances": draw_variances(seed, shape=(3, 4))}


def _pooled(means: Array, variances: Array, shares: Array) -> tuple[Array, Array, Array]:
    between = np.cov(means.T, aweights=shares, bias=True).reshape(means.shape[1], -1)
    return np.average(means, 0, shares), np.average(variances, 0, shares), np.diag(between)


def _with_epistemic(means: Array, variances: Array, shares: Array, epistemic: Array) -> tuple[Array, Array, Array]:
    return *_pooled(means, variances, shares)[:2], epistemic


pooled_moments = Exercise(
    "pooled_moments",
    _pooled,
    see="chapter 20, equation (20.5)",
    returns=("the mean", "the aleatoric variance", "the epistemic variance"),
    probe=lambda seed: _members_probe(seed) | {"shares": np.array([0.5, 0.15, 0.35])},
    mistakes=[
        Mistake(
            "equal-shares",
            lambda means, variances, shares: _pooled(means, variances, np.ones(len(shares))),
            "That gives every network the same say.",
        ),
        Mistake(
            "unweighted-spread",
            lambda means, variances, shares: _with_epistemic(means, variances, shares, means.var(axis=0)),
            "The first two parts are right. Should a network with a tiny share count fully in the third?",
        ),
        Mistake(
            "variance-of-the-average",
            lambda means, variances, shares: _pooled(means, variances * shares[:, None], shares),
            "That is the noise in an average of independent targets, one from each network. How many are there?",
        ),
        Mistake(
            "averaged-standard-deviations",
            lambda means, variances, shares: _pooled(means, 0 * variances + (shares @ variances**0.5) ** 2, shares),
            "Start from the mean of the squared target. Do standard deviations appear in it?",
        ),
    ],
)


def _scores(y: Array, means: Array, variances: Array) -> tuple[Array, Array]:
    least = variances.min()
    mixture = MixturePredictive(means, aleatoric_var=least, curve_vars=variances - least)
    return mixture.log_density(y), mixture.cdf(y)


def _each(y: Array, means: Array, variances: Array) -> Array:
    return np.array([_scores(y, mean[None], var[None])[0] for mean, var in zip(means, variances, strict=True)])


def _with_density(log_density: Any) -> Any:
    return lambda y, means, variances: (log_density(_each(y, means, variances)), _scores(y, means, variances)[1])


mixture_scores = Exercise(
    "mixture_scores",
    _scores,
    see="chapter 20, equations (20.9) and (20.10)",
    returns=("the log densities", "the levels"),
    probe=lambda seed: _members_probe(seed) | {"y": np.array([0.5, -1, 2, 1])},
    mistakes=[
        Mistake(
            "mean-of-logs",
            _with_density(lambda each: each.mean(axis=0)),
            "The levels are right. Does a mixture average densities, or their logarithms?",
        ),
        Mistake(
            "sum-for-mean",
            _with_density(lambda each: logsumexp(each, axis=0)),
            "The levels are right. What would your density integrate to?",
        ),
        Mistake(
            "density-underflow",
            _with_density(lambda each: np.log(np.exp(each).mean(axis=0))),
            "Far from every mean, each density rounds to zero before you take its logarithm.",
        ),
        Mistake(
            "one-gaussian",
            lambda y, means, variances: _scores(y, means.mean(0)[None], (means.var(0) + variances.mean(0))[None]),
            "That is one Gaussian with the mixture's mean and variance. A mixture can have another shape.",
        ),
        Mistake(
            "variance-as-scale",
            lambda y, means, variances: _scores(y, means, variances**2),
            "That treats the variances as standard deviations. SciPy's `scale` is one.",
        ),
    ],
)


def _split(probabilities: Array) -> tuple[Array, Array]:
    aleatoric = entr(probabilities).sum(axis=2).mean(axis=0)
    return aleatoric, entr(probabilities.mean(axis=0)).sum(axis=1) - aleatoric


split_entropy = Exercise(
    "split_entropy",
    _split,
    see="chapter 20, equations (20.4) and (20.5)",
    returns=("the aleatoric part", "the epistemic part"),
    probe=lambda seed: {"probabilities": np.random.default_rng(seed).dirichlet([1, 2, 0.5], (4, 5))},
    mistakes=[
        Mistake(
            "total-for-epistemic",
            lambda probabilities: (_split(probabilities)[0], sum(_split(probabilities))),
            "Your second part stays above zero even when all the networks agree.",
        ),
        Mistake(
            "averages-swapped",
            lambda probabilities: (sum(_split(probabilities)), -_split(probabilities)[1]),
            "Your second part is negative. Which is the total: the entropy of the average, or the average entropy?",
        ),
        Mistake(
            "bits-for-nats",
            lambda probabilities: tuple(part / np.log(2) for part in _split(probabilities)),
            "Both parts are too large by the same factor. Which logarithm does the question use?",
        ),
        Mistake(
            "zero-times-infinity",
            lambda probabilities: tuple(
                np.where((probabilities == 0).any(axis=(0, 2)), np.nan, part) for part in _split(probabilities)
            ),
            "What does NumPy make of 0 times log 0, and what is its limit?",
        ),
    ],
)
