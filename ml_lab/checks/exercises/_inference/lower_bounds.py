"""Exercises on chapter 18: an exact ELBO, the ELBO's gradient, and checking a fit by importance weights."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import gammaln, logsumexp

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import SKEWED, draw_features
from ml_lab.checks.exercises._shared import OnRows, naive_logsumexp
from ml_lab.core import Gaussian
from ml_lab.core._validation import Array
from ml_lab.inference._target import Target
from ml_lab.inference._variational import elbo_and_gradients


def _elbo(X: Array, counts: Array, mean: Array, sds: Array, *, prior_var: float) -> float:
    return _elbo_with(X, counts, mean, sds, prior_var=prior_var)


def _elbo_with(
    X: Array, counts: Array, mean: Array, sds: Array, *, prior_var: float, without: str = "", spread: float = 0.5
) -> float:
    """Add the terms but one. `spread` is the factor of a log rate's variance in the mean rate."""
    terms = {
        "fit": counts @ X @ mean - np.exp(X @ mean + spread * np.sum((X * sds) ** 2, axis=1)).sum(),
        "factorials": -gammaln(counts + 1).sum(),
        "prior at the mean": Gaussian.isotropic(len(mean), var=prior_var).log_density(mean[None])[0],
        "prior's spread": -(sds @ sds) / (2 * prior_var),
        "entropy": np.log(2 * np.pi * math.e * sds**2).sum() / 2,
    }
    return sum(term for name, term in terms.items() if name != without)


poisson_elbo = Exercise(
    "poisson_elbo",
    _elbo,
    see="chapter 18, equations (18.6) and (18.7)",
    probe=lambda seed: {
        "X": draw_features(seed, n=5, d=2) / 2,
        "counts": np.array([0.0, 3, 1, 4, 2]),
        "mean": np.array([0.4, -0.3]),
        "sds": np.array([0.5, 0.3]),
        "prior_var": 2.5,
    },
    mistakes=[
        Mistake(
            "plug-in-rate",
            partial(_elbo_with, spread=0),
            "You used the rate at the mean weights. Is that the mean rate?",
        ),
        Mistake(
            "spread-doubled",
            partial(_elbo_with, spread=1),
            "The mean rate is too high. Check the variance's factor in it.",
        ),
        Mistake(
            "no-entropy", partial(_elbo_with, without="entropy"), "Nothing in your bound rewards q for being wide."
        ),
        Mistake(
            "prior-at-the-mean",
            partial(_elbo_with, without="prior's spread"),
            "You evaluated the log prior at the mean. What is the mean of a squared weight under q?",
        ),
        Mistake(
            "dropped-factorials",
            partial(_elbo_with, without="factorials"),
            "You are off by a term that depends on the counts alone. A bound on the evidence needs it.",
        ),
    ],
)


def _mean_field_gradients(gradient: OnRows, mean: Array, log_sds: Array, noise: Array) -> tuple[Array, Array]:
    target = Target(lambda point: 0, lambda point: gradient(point[None])[0])
    _, by_mean, by_root = elbo_and_gradients(target, mean, np.diag(np.exp(log_sds)), noise)
    return by_mean, np.diag(by_root) * np.exp(log_sds)


def _from_parts(second: Callable[[Array, Array], Array], *, pool: Any = np.mean, power: int = 1) -> Callable[..., Any]:
    """Return an answer whose second gradient is a function of the mean of gε and of the standard deviations."""

    def gradients(gradient: OnRows, mean: Array, log_sds: Array, noise: Array) -> tuple[Array, Array]:
        sds = np.exp(log_sds) ** power
        slopes = gradient(mean + sds * noise)
        return pool(slopes, axis=0), second(pool(slopes * noise, axis=0), sds)

    return gradients


_IN_LOGS = "Part or all of that is a slope in the standard deviation. You need the slope in its logarithm."

mean_field_gradients = Exercise(
    "mean_field_gradients",
    _mean_field_gradients,
    see="chapter 18, equations (18.7) and (18.8)",
    returns=("the gradient in the mean", "the gradient in the log standard deviations"),
    probe=lambda seed: {
        "gradient": SKEWED["gradient"],
        "mean": np.array([0.4, -0.3, 1]),
        "log_sds": np.array([-0.5, 0.3, -1]),
        "noise": np.random.default_rng(seed).normal(size=(4, 3)),
    },
    mistakes=[
        Mistake("no-entropy", _from_parts(np.multiply), "Climbing that would shrink q to a point. What resists it?"),
        Mistake("no-chain-rule", _from_parts(lambda pull, sds: pull + 1 / sds), _IN_LOGS),
        Mistake("no-chain-rule", _from_parts(lambda pull, sds: pull + 1), _IN_LOGS),
        Mistake("no-chain-rule", _from_parts(lambda pull, sds: pull * sds + 1 / sds), _IN_LOGS),
        Mistake(
            "sum-for-mean",
            _from_parts(lambda pull, sds: pull * sds + 1, pool=np.sum),
            "Your gradients grow with the number of draws. They should estimate a mean.",
        ),
        Mistake(
            "variance-as-scale",
            _from_parts(lambda pull, sds: pull * sds + 1, power=2),
            "Your draws have the wrong spread. By what do you multiply a standard normal number?",
        ),
    ],
)


def _weighed(log_ratios: Array, total: Callable[[Array], float] = logsumexp) -> tuple[Array, float, float]:
    weights = np.exp(log_ratios - total(log_ratios))
    return weights, total(log_ratios) - np.log(len(weights)), 1 / float(weights @ weights)


def _importance_check(log_p: Array, log_q: Array) -> tuple[Array, float, float]:
    return _weighed(log_p - log_q)


def _with_evidence(estimate: Callable[[Array], Any]) -> Callable[..., Any]:
    return lambda log_p, log_q: (_weighed(log_p - log_q)[0], estimate(log_p - log_q), _weighed(log_p - log_q)[2])


importance_check = Exercise(
    "importance_check",
    _importance_check,
    see="chapter 18, equations (18.2) and (18.6)",
    returns=("the shares", "the log evidence", "the effective number of draws"),
    probe=lambda seed: dict(zip(["log_p", "log_q"], np.random.default_rng(seed).normal(size=(2, 6)), strict=True)),
    mistakes=[
        Mistake(
            "mean-of-logs",
            _with_evidence(np.mean),
            "That estimates the ELBO, which lies below the log evidence. Which comes first, the mean or the log?",
        ),
        Mistake("sum-for-mean", _with_evidence(logsumexp), "Your evidence grows with the number of draws."),
        Mistake(
            "ratio-inverted",
            lambda log_p, log_q: _weighed(log_q - log_p),
            "Should a draw count for more, or for less, where q visits too seldom?",
        ),
        Mistake(
            "q-ignored",
            lambda log_p, log_q: _weighed(log_p),
            "Your shares do not depend on q, although q decided where the draws fell.",
        ),
        Mistake(
            "density-underflow",
            lambda log_p, log_q: _weighed(log_p - log_q, naive_logsumexp),
            "The ratios are too small for floating point. Which of your steps leaves log space?",
        ),
    ],
)
