"""Exercises on chapter 1: estimating the bias of a coin."""

import numpy as np
from scipy.special import softmax, xlog1py, xlogy

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.core._validation import Array


def _noisy_coin(n_heads: int, n_flips: int, *, error_rate: float) -> float:
    return float(np.interp(n_heads / n_flips, [error_rate, 1 - error_rate], [0, 1]))


noisy_coin = Exercise(
    "noisy_coin",
    _noisy_coin,
    see="chapter 1, equations (1.1) and (1.2)",
    probe=lambda seed: {"n_heads": 13 if seed == 1 else 39, "n_flips": 40, "error_rate": 0.15},
    mistakes=[
        Mistake(
            "errors-ignored",
            lambda n_heads, n_flips, error_rate: n_heads / n_flips,
            "That estimates how often heads are reported. How is that related to how often they come up?",
        ),
        Mistake(
            "not-a-probability",
            lambda n_heads, n_flips, error_rate: (n_heads / n_flips - error_rate) / (1 - 2 * error_rate),
            "That is where the derivative vanishes. Is it always a probability?",
        ),
        Mistake(
            "one-way-errors",
            lambda n_heads, n_flips, error_rate: min(n_heads / n_flips / (1 - error_rate), 1),
            "That allows for heads reported as tails. A reported head can also come about in a second way.",
        ),
        Mistake(
            "errors-added",
            lambda n_heads, n_flips, error_rate: error_rate + (1 - 2 * error_rate) * n_heads / n_flips,
            "That goes from the coin to the reports. You have the reports, and want the coin.",
        ),
    ],
)

Estimates = tuple[float, float, float]


def _three_estimates(biases: Array, prior: Array, n_heads: int, n_flips: int) -> Estimates:
    fit = xlogy(n_heads, biases) + xlog1py(n_flips - n_heads, -biases)
    belief = softmax(fit + np.log(prior))
    return biases[fit.argmax()], biases[belief.argmax()], float(belief @ biases)


def _without_logs(biases: Array, prior: Array, n_heads: int, n_flips: int, *, normalise: bool = True) -> Estimates:
    fit = biases**n_heads * (1 - biases) ** (n_flips - n_heads)
    joint = fit * prior
    return biases[fit.argmax()], biases[joint.argmax()], float(joint @ biases / (joint.sum() if normalise else 1))


_UNDERFLOW = "A product of thousands of probabilities rounds to zero. Only their ratios matter."

three_estimates = Exercise(
    "three_estimates",
    _three_estimates,
    see="chapter 1, equations (1.6) and (1.8)",
    returns=("the MLE", "the MAP estimate", "full Bayes"),
    probe=lambda seed: {
        "biases": np.array([0.15, 0.45, 0.85]),
        "prior": np.array([0.15, 0.8, 0.05]),
        "n_heads": 3 + seed,
        "n_flips": 5,
    },
    mistakes=[
        Mistake(
            "prior-ignored",
            lambda biases, prior, *counts: _three_estimates(biases, np.ones_like(prior), *counts),
            "Those would be right if all the coins were equally likely beforehand.",
        ),
        Mistake(
            "prior-not-logged",
            lambda biases, prior, *counts: _three_estimates(biases, np.exp(prior), *counts),
            "The likelihood is on a log scale there. Is the prior?",
        ),
        Mistake(
            "evidence-dropped",
            lambda *data: _without_logs(*data, normalise=False),
            "The two modes can do without the evidence, but an average cannot. Do your weights sum to one?",
        ),
        Mistake("density-underflow", _without_logs, _UNDERFLOW),
        Mistake("density-underflow", lambda *data: (*_three_estimates(*data)[:2], _without_logs(*data)[2]), _UNDERFLOW),
    ],
)
