"""Exercises on chapter 6: the posterior over the weights."""

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import COV, MEAN, NOISE_VARS, regression_probe
from ml_lab.checks.exercises._shared import whitened
from ml_lab.core import Gaussian
from ml_lab.core._validation import Array
from ml_lab.regression import posterior

Moments = tuple[Array, Array]


def _weight_posterior(X: Array, y: Array, noise_vars: Array, *, prior_mean: Array, prior_cov: Array) -> Moments:
    belief = posterior(*whitened(X, y, noise_vars), prior=Gaussian(prior_mean, prior_cov), noise_var=1)
    return belief.mean, belief.cov


def _precision_for_covariance(*data: Array, **prior: Array) -> Moments:
    mean, cov = _weight_posterior(*data, **prior)
    return mean, np.asarray(np.linalg.inv(cov), dtype=float)


weight_posterior = Exercise(
    "weight_posterior",
    _weight_posterior,
    see="chapter 6, equations (6.1) to (6.3)",
    returns=("the mean", "the covariance"),
    probe=regression_probe(noise_vars=NOISE_VARS, prior_mean=MEAN, prior_cov=COV),
    mistakes=[
        Mistake(
            "precision-for-covariance",
            _precision_for_covariance,
            "The mean is right, but your second result grows as data come in. What is that matrix called?",
        ),
        Mistake(
            "prior-mean-ignored",
            lambda *data, prior_mean, prior_cov: _weight_posterior(
                *data, prior_mean=0 * prior_mean, prior_cov=prior_cov
            ),
            "The covariance is right. The prior also gives the exponent a term that is linear in the weights.",
        ),
        Mistake(
            "mean-lacks-noise-scale",
            lambda X, y, noise_vars, **prior: _weight_posterior(X, y * noise_vars, noise_vars, **prior),
            "The covariance is right. In which terms of the exponent do the noise variances stand?",
        ),
        Mistake(
            "prior-not-inverted",
            lambda *data, prior_mean, prior_cov: _weight_posterior(
                *data, prior_mean=prior_mean, prior_cov=np.linalg.inv(prior_cov)
            ),
            "In your answer a wider prior makes the posterior narrower. Is it covariances that add?",
        ),
        Mistake(
            "variance-as-scale",
            lambda X, y, noise_vars, **prior: _weight_posterior(X, y, noise_vars**2, **prior),
            "That treats noise_vars as standard deviations.",
        ),
    ],
)


def _absorb(mean: Array, cov: Array, x: Array, y: float, *, noise_var: float) -> Moments:
    belief = posterior([x], [y], prior=Gaussian(mean, cov), noise_var=noise_var)
    return belief.mean, belief.cov


absorb = Exercise(
    "absorb",
    _absorb,
    see="chapter 6, equation (6.3)",
    returns=("the mean", "the covariance"),
    probe=lambda seed: {"mean": MEAN, "cov": COV, "x": np.array([1.0, -0.4, seed]), "y": 2.5, "noise_var": 0.6},
    mistakes=[
        Mistake(
            "noise-ignored",
            lambda *data, noise_var: _absorb(*data, noise_var=1e-14),
            "That believes the new target exactly. Where does its noise come in?",
        ),
        Mistake(
            "target-for-surprise",
            lambda mean, cov, x, y, noise_var: _absorb(mean, cov, x, y + x @ mean, noise_var=noise_var),
            "The covariance is right. If the target is just what the old mean predicted, should the mean move?",
        ),
        Mistake(
            "inner-for-outer",
            lambda mean, cov, x, y, noise_var: (
                _absorb(mean, cov, x, y, noise_var=noise_var)[0],
                cov - np.trace(cov - _absorb(mean, cov, x, y, noise_var=noise_var)[1]),
            ),
            "The mean is right. On a one-dimensional array .T does nothing, so `u @ u.T` is a number, not a matrix.",
        ),
        Mistake(
            "covariance-grows",
            lambda mean, cov, *example, noise_var: (
                _absorb(mean, cov, *example, noise_var=noise_var)[0],
                2 * cov - _absorb(mean, cov, *example, noise_var=noise_var)[1],
            ),
            "The mean is right, but the new example has made you less certain.",
        ),
        Mistake(
            "unit-noise",
            lambda *data, noise_var: _absorb(*data, noise_var=1),
            "That is right for a noise variance of 1. What is u in the identity when it is not?",
        ),
    ],
)
