"""Exercises on chapter 10: mixtures whose components are independent coins."""

from typing import Any

import numpy as np
from scipy.special import softmax

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._shared import hardened
from ml_lab.core._validation import Array


def _model_probe(seed: int, *, missing: float = 0.0) -> dict[str, Any]:
    rng = np.random.default_rng(1000 + seed)
    X = np.where(rng.random((7, 5)) < missing, np.nan, rng.integers(2, size=(7, 5)))
    return {"X": X, "weights": np.array([0.2, 0.7, 0.1]), "probabilities": rng.uniform(0.05, 0.95, (3, 5))}


def _coins(X: Array, probabilities: Array) -> Array:
    """Return the probability of each entry under each component, of shape (n, K, d). A missing entry gets 1."""
    return np.select([X[:, None] == 1, X[:, None] == 0], [probabilities, 1 - probabilities], 1.0)


def _log_joint(X: Array, weights: Array, probabilities: Array) -> Array:
    return np.asarray(np.log(weights) + np.log(_coins(X, probabilities)).sum(axis=2))


bernoulli_log_joint = Exercise(
    "bernoulli_log_joint",
    _log_joint,
    see="chapter 8, equation (8.9), and chapter 10, equation (10.1)",
    probe=_model_probe,
    mistakes=[
        Mistake(
            "missing-class-prior",
            lambda X, weights, p: _log_joint(X, np.ones_like(weights), p),
            "That is the probability of the features given the component. What else is in the joint?",
        ),
        Mistake(
            "zeros-ignored",
            lambda X, weights, p: np.log(weights) + X @ np.log(p).T,
            "Only the ones count in your answer. Is a zero not an observation too?",
        ),
        Mistake(
            "weights-not-logged",
            lambda X, weights, p: weights + _log_joint(X, np.ones_like(weights), p),
            "You added a probability to a log probability.",
        ),
        Mistake(
            "density-underflow",
            lambda X, weights, p: np.log(weights * _coins(X, p).prod(axis=2)),
            "A product of thousands of probabilities rounds to zero. When should the logarithm be taken?",
        ),
    ],
)


def _m_step(X: Array, r: Array, *, alpha: float, beta: float) -> tuple[Array, Array]:
    ones = r.T @ X + alpha - 1
    zeros = r.T @ (1 - X) + beta - 1
    return r.mean(axis=0), ones / (ones + zeros)


def _m_step_probe(seed: int) -> dict[str, Any]:
    r = np.random.default_rng(seed).dirichlet([1, 2, 3], 7)
    return {"X": _model_probe(seed)["X"], "r": r, "alpha": 1.5, "beta": 3.25}


bernoulli_m_step = Exercise(
    "bernoulli_m_step",
    _m_step,
    see="chapter 10, the derivation of equation (10.6), and chapter 1, equation (1.7)",
    returns=("the weights", "the probabilities"),
    probe=_m_step_probe,
    mistakes=[
        Mistake(
            "mean-for-mode",
            lambda X, r, alpha, beta: _m_step(X, r, alpha=alpha + 1, beta=beta + 1),
            "That is the mean of a Beta distribution. An M step maximises: where is the peak?",
        ),
        Mistake(
            "prior-ignored",
            lambda X, r, alpha, beta: _m_step(X, r, alpha=1, beta=1),
            "That is maximum likelihood: the prior has had no effect.",
        ),
        Mistake(
            "prior-swapped",
            lambda X, r, alpha, beta: _m_step(X, r, alpha=beta, beta=alpha),
            "In your answer a larger alpha makes a one less probable. Should it?",
        ),
        Mistake(
            "em-divides-by-n",
            lambda X, r, alpha, beta: (r.mean(axis=0), (r.T @ X + alpha - 1) / (len(X) + alpha + beta - 2)),
            "Your denominator counts every example. How many of them belong to one component?",
        ),
        Mistake(
            "counts-for-weights",
            lambda X, r, **prior: (r.sum(axis=0), _m_step(X, r, **prior)[1]),
            "The probabilities are right. What should the weights add up to?",
        ),
        Mistake(
            "hard-assignments",
            lambda X, r, **prior: _m_step(X, hardened(r), **prior),
            "That gives each example wholly to one component. EM shares it out.",
        ),
    ],
)


def _blend(X: Array, shares: Array, probabilities: Array) -> Array:
    return np.where(np.isnan(X), shares @ probabilities, X)


def _fill_in(X: Array, weights: Array, probabilities: Array) -> Array:
    return _blend(X, softmax(_log_joint(X, weights, probabilities), axis=1), probabilities)


def _fill_in_by_products(X: Array, weights: Array, probabilities: Array) -> Array:
    joint = np.exp(_log_joint(X, weights, probabilities))
    return _blend(X, joint / joint.sum(axis=1, keepdims=True), probabilities)


fill_in_bits = Exercise(
    "fill_in_bits",
    _fill_in,
    see="chapter 10, equations (10.1) and (10.3)",
    probe=lambda seed: _model_probe(seed, missing=0.4),
    mistakes=[
        Mistake(
            "missing-as-zero",
            lambda X, weights, p: _blend(X, softmax(_log_joint(np.nan_to_num(X), weights, p), axis=1), p),
            "Your responsibilities take a missing entry for an observed zero. What is left if you sum over its values?",
        ),
        Mistake(
            "observed-ignored",
            _blend,
            "Every row gets the same guesses. What do a row's known entries say about its component?",
        ),
        Mistake(
            "best-component-only",
            lambda X, weights, p: np.where(np.isnan(X), p[_log_joint(X, weights, p).argmax(axis=1)], X),
            "That trusts the most probable component completely. The others are still possible.",
        ),
        Mistake(
            "missing-class-prior",
            lambda X, weights, p: _fill_in(X, np.ones_like(weights), p),
            "That treats the components as equally common. What should a row with nothing known get?",
        ),
        Mistake(
            "known-entries-replaced",
            lambda X, weights, p: softmax(_log_joint(X, weights, p), axis=1) @ p,
            "The missing entries are right, but the known ones have changed too.",
        ),
        Mistake(
            "density-underflow",
            _fill_in_by_products,
            "In a long row every joint probability rounds to zero. Only their ratios matter.",
        ),
        Mistake(
            "nan-spreads",
            lambda X, weights, p: X,
            "The gaps are still NaN. What is zero times NaN?",
        ),
    ],
)
