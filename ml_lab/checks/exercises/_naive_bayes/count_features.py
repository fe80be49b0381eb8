"""Exercises on chapters 8 and 9: naive Bayes for features that are counts."""

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import draw_variances
from ml_lab.core._labels import Labels
from ml_lab.core._validation import Array
from ml_lab.inference import Gamma, poisson_posterior


def _rates(X: Array, y: Labels, *, a: float, b: float) -> Array:
    classes = [X[y == k] for k in np.unique(y)]
    return np.array([[poisson_posterior(counts, prior=Gamma(a, b)).mean for counts in part.T] for part in classes])


def _totals(X: Array, y: Labels) -> Array:
    return np.array([X[y == k].sum(axis=0) for k in np.unique(y)])


poisson_rates = Exercise(
    "poisson_rates",
    _rates,
    see="chapter 5, equation (5.9), and chapter 8, the argument for equation (8.10)",
    probe=lambda seed: {
        "X": np.random.default_rng(seed).poisson(3, (7, 4)).astype(float),
        "y": np.array([1, 0, 1, 2, 1, 0, 1]),
        "a": 2.5,
        "b": 0.4,
    },
    mistakes=[
        Mistake(
            "smoothing-ignored",
            lambda X, y, a, b: _totals(X, y) / np.bincount(y)[:, None],
            "That is maximum likelihood. What would a rate of zero say about a count of one?",
        ),
        Mistake(
            "mode-for-mean",
            lambda X, y, a, b: (_totals(X, y) + a - 1) / (np.bincount(y)[:, None] + b),
            "That is where the posterior peaks. A Gamma density is skewed, so its mean lies elsewhere.",
        ),
        Mistake(
            "rate-as-scale",
            lambda X, y, a, b: _rates(X, y, a=a, b=1 / b),
            "In your answer a larger b raises the rates. Look at where b stands in the prior.",
        ),
        Mistake(
            "coin-smoothing",
            lambda X, y, a, b: _rates(X, y, a=a, b=a + b),
            "That is the rule for a coin. In a Gamma prior, which parameter counts events, and which examples?",
        ),
        Mistake(
            "divides-by-n",
            lambda X, y, a, b: (_totals(X, y) + a) / (len(y) + b),
            "Your rates in one class fall when another class gains examples.",
        ),
    ],
)


def _softmax_weights(priors: Array, rates: Array) -> tuple[Array, Array]:
    return np.log(rates.T / rates[0][:, None]), np.log(priors / priors[0]) - np.sum(rates - rates[0], axis=1)


poisson_logistic = Exercise(
    "poisson_logistic",
    _softmax_weights,
    see="chapter 9, the derivation of equation (9.6)",
    returns=("the weights", "the biases"),
    probe=lambda seed: {
        "priors": np.array([0.2, 0.5, 0.3]),
        "rates": draw_variances(seed, shape=(3, 4)),
    },
    mistakes=[
        Mistake(
            "rates-missing-from-bias",
            lambda priors, rates: (_softmax_weights(priors, rates)[0], np.log(priors / priors[0])),
            "The weights are right. If every count is zero, is that no evidence at all?",
        ),
        Mistake(
            "bias-sign",
            lambda priors, rates: (_softmax_weights(priors, rates)[0], -_softmax_weights(1 / priors, rates)[1]),
            "In your answer a row of zeros favours the class with the highest rates.",
        ),
        Mistake(
            "missing-class-prior",
            lambda priors, rates: _softmax_weights(np.ones(len(priors)), rates),
            "The weights are right. Your biases are the same however rare a class is.",
        ),
        Mistake(
            "no-reference-class",
            lambda priors, rates: (np.log(rates).T, np.log(priors) - rates.sum(axis=1)),
            "Those give the right probabilities, but class 0 does not score zero. What leaves a softmax unchanged?",
        ),
        Mistake(
            "transposed",
            lambda priors, rates: (_softmax_weights(priors, rates)[0].T, _softmax_weights(priors, rates)[1]),
            "The numbers are right. Which way round must the weights be for X @ weights to work?",
        ),
    ],
)
