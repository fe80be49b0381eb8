"""Exercises on chapter 7: Newton's method, and what its Hessian says about a prediction."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import inv
from scipy.optimize import minimize
from scipy.special import expit

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import COV, MEAN, draw_features, draw_gaussian
from ml_lab.checks.exercises._shared import interval_mistakes
from ml_lab.core import Gaussian, with_constant
from ml_lab.core._validation import Array
from ml_lab.regression import Predictive, predictive

Loss = Callable[[Array], tuple[float, Array, Array]]


def _free_bias(start: Array) -> Array:
    return np.sign(np.arange(len(start)), dtype=float)


def _fit(loss: Loss, start: Array, penalties: Array) -> tuple[Array, Array]:
    """Minimise by a trust region, with one penalty for each parameter."""
    w = minimize(
        lambda w: loss(w)[0] + penalties @ w**2 / 2,
        start,
        jac=lambda w: loss(w)[1] + penalties * w,
        hess=lambda w: loss(w)[2] + np.diag(penalties),
        method="trust-exact",
        tol=1e-9,
    ).x
    return w, inv(loss(w)[2] + np.diag(penalties))


def _newton(loss: Loss, start: Array, *, penalty: float) -> tuple[Array, Array]:
    return _fit(loss, start, penalty * _free_bias(start))


def _with_cov(wrong_cov: Callable[[Array, Array], Array]) -> Callable[..., tuple[Array, Array]]:
    """Keep the right minimum, and make the covariance from the right one and the Hessian of the loss."""

    def wrong(loss: Loss, start: Array, *, penalty: float) -> tuple[Array, Array]:
        w, cov = _newton(loss, start, penalty=penalty)
        return w, wrong_cov(cov, loss(w)[2])

    return wrong


def _bowl_probe(seed: int) -> dict[str, Any]:
    centre, curvature = draw_gaussian(seed, d=3)

    def loss(w: Array) -> tuple[float, Array, Array]:
        slope = curvature @ (w - centre)
        return float(slope @ (w - centre) / 2), slope, curvature.copy()

    return {"loss": loss, "start": np.zeros(3), "penalty": 0.7}


_FACTOR = "Your penalty is out by a factor of two. Are the loss and the penalty both halved, or both whole?"

penalised_newton = Exercise(
    "penalised_newton",
    _newton,
    see="chapter 7, equations (7.9) to (7.11)",
    returns=("the parameters", "the covariance"),
    rtol=1e-4,
    atol=1e-4,
    probe=_bowl_probe,
    mistakes=[
        Mistake(
            "penalised-intercept",
            lambda loss, start, penalty: _fit(loss, start, np.full(len(start), penalty)),
            "That pulls every parameter towards zero. Which one has a flat prior?",
        ),
        Mistake("penalty-factor-two", lambda *given, penalty: _newton(*given, penalty=2 * penalty), _FACTOR),
        Mistake("penalty-factor-two", lambda *given, penalty: _newton(*given, penalty=penalty / 2), _FACTOR),
        Mistake(
            "covariance-without-prior",
            _with_cov(lambda cov, hessian: inv(hessian)),
            "The minimum is right. Does the prior also make you surer of the weights?",
        ),
        Mistake(
            "covariance-halved",
            _with_cov(lambda cov, hessian: cov / 2),
            "The minimum is right. Is (7.11) the negative log posterior itself, or a multiple of it?",
        ),
        Mistake(
            "precision-for-covariance",
            _with_cov(lambda cov, hessian: inv(cov)),
            "The minimum is right. Should a sharper curvature mean a larger variance?",
        ),
    ],
)


def _logit(X: Array, w: Array, cov: Array) -> Predictive:
    line = predictive(with_constant(X), weights=Gaussian(w, cov), noise_var=1)
    return Predictive(line.mean, line.epistemic_var, aleatoric_var=0.0)


def _squashed(logit: Predictive, mass: float) -> tuple[Array, Array]:
    lower, upper = logit.interval(mass=mass)
    return expit(lower), expit(upper)


def _interval(X: Array, w: Array, cov: Array, *, mass: float) -> tuple[Array, Array]:
    return _squashed(_logit(X, w, cov), mass)


def _symmetric(X: Array, w: Array, cov: Array, *, mass: float) -> tuple[Array, Array]:
    logit = _logit(X, w, cov)
    p = expit(logit.mean)
    return Predictive(p, (p * (1 - p)) ** 2 * logit.var, aleatoric_var=0.0).interval(mass=mass)


def _variance_as_scale(X: Array, w: Array, cov: Array, *, mass: float) -> tuple[Array, Array]:
    logit = _logit(X, w, cov)
    return _squashed(Predictive(logit.mean, logit.var**2, aleatoric_var=0.0), mass)


probability_interval = Exercise(
    "probability_interval",
    _interval,
    see="chapter 7, equation (7.10), and chapter 6, equation (6.7)",
    returns=("the lower ends", "the upper ends"),
    probe=lambda seed: {"X": draw_features(seed, n=4, d=2) / 3, "w": MEAN / 2, "cov": COV, "mass": 0.7},
    mistakes=[
        Mistake(
            "diagonal-covariance-only",
            lambda X, w, cov, mass: _interval(X, w, np.diag(np.diag(cov)), mass=mass),
            "That treats the parameters as independent. An error in the bias can cancel an error in a weight.",
        ),
        Mistake("symmetric-in-p", _symmetric, "Your interval is symmetric about p. Which quantity is Gaussian?"),
        Mistake("variance-as-scale", _variance_as_scale, "Does a variance have the same units as the logit?"),
        Mistake(
            "logit-scale",
            lambda X, w, cov, mass: _logit(X, w, cov).interval(mass=mass),
            "That is the right interval for the logit. What does it say about the probability?",
        ),
        *interval_mistakes(_interval),
    ],
)
