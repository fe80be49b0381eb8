"""Exercises on chapter 5: a Poisson rate, watched for unequal lengths of time."""

import numpy as np
from scipy.special import betainc, gammaln

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.core._validation import Array
from ml_lab.inference import Gamma, poisson_posterior, poisson_predictive

_SCALE = "Is the Gamma's second parameter a rate or a scale, in this course and in NumPy and SciPy?"


def _rate_posterior(counts: Array, exposures: Array, *, shape: float, rate: float) -> tuple[float, float]:
    span = exposures.sum()  # in units of the whole span, this is one count in one period
    belief = poisson_posterior([counts.sum()], prior=Gamma(shape, rate / span))
    return belief.shape, belief.rate * span


rate_posterior = Exercise(
    "rate_posterior",
    _rate_posterior,
    see="chapter 5, equations (5.8) and (5.9)",
    returns=("the shape", "the rate"),
    probe=lambda seed: {
        "counts": np.array([seed, 4, 0]),
        "exposures": np.array([0.5, 3, 1.2]),
        "shape": 2.5,
        "rate": 0.4,
    },
    mistakes=[
        Mistake(
            "exposure-ignored",
            lambda counts, exposures, **prior: _rate_posterior(counts, np.ones(len(counts)), **prior),
            "That counts the sites. Two accidents in a decade mean something different from two in a year.",
        ),
        Mistake(
            "counts-rescaled",
            lambda counts, exposures, shape, rate: (shape + np.sum(counts / exposures), rate + len(counts)),
            "A count divided by its exposure is not Poisson, and forgets how long you watched. Write the likelihood.",
        ),
        Mistake(
            "prior-ignored",
            lambda counts, exposures, shape, rate: (counts.sum(), exposures.sum()),
            "That is the data's part alone.",
        ),
        Mistake(
            "exponent-for-shape",
            lambda counts, exposures, shape, rate: (shape - 1 + counts.sum(), rate + exposures.sum()),
            "Your first number is the power of θ. How is that related to a Gamma's shape?",
        ),
    ],
)


def _count_log_probability(count: int, *, exposure: float, shape: float, rate: float) -> float:
    return float(np.log(poisson_predictive(count, rate=Gamma(shape, rate / exposure))))


count_log_probability = Exercise(
    "count_log_probability",
    _count_log_probability,
    see="chapter 5, equations (5.6) and (5.10)",
    probe=lambda seed: {"count": 2 + seed, "exposure": 1.7, "shape": 4.5, "rate": 2.2},
    mistakes=[
        Mistake(
            "plug-in-predictive",
            lambda count, exposure, shape, rate: (
                count * np.log(exposure * shape / rate) - exposure * shape / rate - gammaln(count + 1)
            ),
            "That takes the rate to be its mean for certain. What became of your doubt about it?",
        ),
        Mistake(
            "exposure-ignored",
            lambda count, exposure, **belief: _count_log_probability(count, exposure=1, **belief),
            "That is the prediction for a period of length 1.",
        ),
        Mistake(
            "dropped-normaliser",
            lambda count, **rest: _count_log_probability(count, **rest) + gammaln(count + 1),
            "A factor that is free of the rate can be dropped from a posterior, but not from this. Do yours sum to 1?",
        ),
        Mistake(
            "rate-as-scale", lambda count, rate, **rest: _count_log_probability(count, rate=1 / rate, **rest), _SCALE
        ),
        Mistake(
            "exposure-power-dropped",
            lambda count, exposure, **belief: (
                _count_log_probability(count, exposure=exposure, **belief) - count * np.log(exposure)
            ),
            "That is right for an exposure of 1. In how many places does the exposure enter a Poisson probability?",
        ),
    ],
)

Belief = tuple[float, float]


def _chance_lower(first: Belief, second: Belief, *, n_draws: int, rng: np.random.Generator) -> float:
    # With both scaled to rate 1, the first's share of their sum has a Beta distribution.
    return float(betainc(first[0], second[0], first[1] / (first[1] + second[1])))


chance_rate_is_lower = Exercise(
    "chance_rate_is_lower",
    _chance_lower,
    see="chapter 5, equation (5.8)",
    atol=0.02,  # eight standard errors, at the 40,000 draws that the tests ask for
    probe=lambda seed: {
        "first": (3.0, 2.0),
        "second": (4.0 + seed, 2.6),
        "n_draws": 40_000,
        "rng": np.random.default_rng(seed),
    },
    mistakes=[
        Mistake(
            "rate-as-scale",
            lambda first, second, **rest: _chance_lower((first[0], 1 / first[1]), (second[0], 1 / second[1]), **rest),
            _SCALE,
        ),
        Mistake(
            "reversed",
            lambda first, second, **rest: _chance_lower(second, first, **rest),
            "That is the chance of the opposite.",
        ),
        Mistake(
            "means-compared",
            lambda first, second, **rest: float(first[0] / first[1] < second[0] / second[1]),
            "That compares two averages, and gives a yes or a no. Could the rates lie the other way round?",
        ),
    ],
)
