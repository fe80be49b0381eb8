"""Exercises on chapter 7: logistic regression for counts out of several trials."""

from typing import Any

import numpy as np
from scipy.special import expit, log_expit, softmax
from scipy.stats import binom

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import MEAN, draw_features
from ml_lab.classification import LogisticModel
from ml_lab.core import with_constant
from ml_lab.core._validation import Array

_UNSTABLE = "The formula is right, but rounding or overflow ruins it at a large logit. Can you stay with logarithms?"


def _probe(seed: int) -> dict[str, Any]:
    X = draw_features(seed, n=5, d=2) / 3
    return {"w": MEAN / 2, "X": X, "counts": np.array([1.0, 4, 2, 3, 1]), "trials": np.array([3.0, 4, 7, 5, 2])}


def _logits(w: Array, X: Array) -> Array:
    return LogisticModel(w[1:], w[0]).logits(X)


def _loss(w: Array, X: Array, counts: Array, trials: Array) -> float:
    z = _logits(w, X)
    return float(-counts @ log_expit(z) - (trials - counts) @ log_expit(-z))


def _from_probabilities(w: Array, X: Array, counts: Array, trials: Array) -> float:
    p = expit(_logits(w, X))
    return float(-counts @ np.log(p) - (trials - counts) @ np.log(1 - p))


binomial_loss = Exercise(
    "binomial_loss",
    _loss,
    see="chapter 7, equations (7.4) and (7.14)",
    probe=_probe,
    mistakes=[
        Mistake("unstable", _from_probabilities, _UNSTABLE),
        Mistake(
            "unstable",
            lambda w, X, counts, trials: trials @ np.log1p(np.exp(_logits(w, X))) - counts @ _logits(w, X),
            _UNSTABLE,
        ),
        Mistake(
            "trials-ignored",
            lambda w, X, counts, trials: _loss(w, X, counts, np.ones_like(trials)),
            "The number of trials has had no effect. How many trials of a group gave 0?",
        ),
        Mistake(
            "fractions-for-counts",
            lambda w, X, counts, trials: _loss(w, X, counts / trials, np.ones_like(trials)),
            "That gives every group the same say. Should 1 out of 2 count for as much as 50 out of 100?",
        ),
        Mistake(
            "mean-for-sum",
            lambda w, X, counts, trials: _loss(w, X, counts, trials) / len(X),
            "That is an average over the groups. What does the logarithm make of a product?",
        ),
        Mistake(
            "sign",
            lambda *data: -_loss(*data),
            "That is the log-likelihood. Should a better fit make a loss larger or smaller?",
        ),
        Mistake(
            "bias-last",
            lambda w, X, counts, trials: _loss(np.roll(w, 1), X, counts, trials),
            "Which entry of w is the bias?",
        ),
    ],
)


def _chain(X: Array, slopes: Array, curvatures: Array) -> tuple[Array, Array]:
    """Turn derivatives in each logit into derivatives in w."""
    design = with_constant(X)
    return slopes @ design, np.einsum("i,ij,ik->jk", curvatures, design, design)


def _derivatives(w: Array, X: Array, counts: Array, trials: Array) -> tuple[Array, Array]:
    q, p = LogisticModel(w[1:], w[0]).predict_proba(X).T
    return _chain(X, (trials - counts) * p - counts * q, trials * p * q)


binomial_derivatives = Exercise(
    "binomial_derivatives",
    _derivatives,
    see="chapter 7, equations (7.5) and (7.6)",
    returns=("the gradient", "the Hessian"),
    probe=_probe,
    mistakes=[
        Mistake(
            "gradient-sign",
            lambda *data: (-_derivatives(*data)[0], _derivatives(*data)[1]),
            "The Hessian is right, but your gradient points downhill.",
        ),
        Mistake(
            "trials-ignored",
            lambda w, X, counts, trials: _derivatives(w, X, counts, np.ones_like(trials)),
            "That compares a count with a probability. What count does the model expect?",
        ),
        Mistake(
            "fractions-for-counts",
            lambda w, X, counts, trials: _derivatives(w, X, counts / trials, np.ones_like(trials)),
            "That gives every group the same say. Should 1 out of 2 count for as much as 50 out of 100?",
        ),
        Mistake(
            "curvature-of-one-trial",
            lambda w, X, counts, trials: (
                _derivatives(w, X, counts, trials)[0],
                _derivatives(w, X, counts, np.ones_like(trials))[1],
            ),
            "The gradient is right. Should more trials pin the parameters down more sharply?",
        ),
        Mistake(
            "gradient-of-fractions",
            lambda w, X, counts, trials: (
                _derivatives(w, X, counts / trials, np.ones_like(trials))[0],
                _derivatives(w, X, counts, trials)[1],
            ),
            "The Hessian is right. Should a group of nine trials pull only as hard as a group of two?",
        ),
    ],
)


def _selected(w: Array, X: Array, counts: Array, trials: Array) -> tuple[float, Array, Array]:
    # The derivatives of a log normaliser are the moments of the count, which we find by summing over its values.
    possible = np.arange(1, trials.max() + 1)
    z = _logits(w, X)[:, None]
    log_ways = binom.logpmf(possible, trials[:, None], 0.5)  # the binomial coefficient, up to a constant
    chances = softmax(log_ways + possible * z, axis=1)
    mean = chances @ possible
    variance = np.sum(chances * (possible - mean[:, None]) ** 2, axis=1)
    return _loss(w, X, counts, trials) + _log_kept(w, X, trials), *_chain(X, mean - counts, variance)


def _log_kept(w: Array, X: Array, trials: Array) -> float:
    """Return the log probability that no count is zero."""
    return float(binom.logsf(0, trials, expit(_logits(w, X))).sum())


def _correction_times(factor: float, *data: Array) -> tuple[Array, ...]:
    plain: tuple[Any, ...] = (_loss(*data), *_derivatives(*data))
    return tuple(old + factor * (new - old) for old, new in zip(plain, _selected(*data), strict=True))


def _loss_corrected_backwards(w: Array, X: Array, counts: Array, trials: Array) -> tuple[float, Array, Array]:
    return _loss(w, X, counts, trials) - _log_kept(w, X, trials), *_selected(w, X, counts, trials)[1:]


def _kept_held_fixed(w: Array, X: Array, counts: Array, trials: Array) -> tuple[float, Array, Array]:
    p = expit(_logits(w, X))
    return *_selected(w, X, counts, trials)[:2], _derivatives(w, X, counts, trials / binom.sf(0, trials, p))[1]


def _one_trial_kept(w: Array, X: Array, counts: Array, trials: Array) -> tuple[float, Array, Array]:
    p = expit(_logits(w, X))
    gradient, hessian = _derivatives(w, X, counts, trials)
    slope, curvature = _chain(X, 1 - p, -p * (1 - p))
    return _loss(w, X, counts, trials) + np.log(p).sum(), gradient + slope, hessian + curvature


_CORRECTION = "Ruling out zero makes every other count more probable. Should the loss rise or fall?"

selected_loss = Exercise(
    "selected_loss",
    _selected,
    see="chapter 7, the steps from (7.3) to (7.6)",
    returns=("the loss", "the gradient", "the Hessian"),
    probe=_probe,
    mistakes=[
        Mistake(
            "selection-ignored",
            lambda *data: _correction_times(0, *data),
            "That model still gives some probability to a count of zero. Could you ever see one?",
        ),
        Mistake("correction-sign", _loss_corrected_backwards, _CORRECTION),
        Mistake("correction-sign", lambda *data: _correction_times(-1, *data), _CORRECTION),
        Mistake(
            "old-derivatives",
            lambda *data: (_selected(*data)[0], *_derivatives(*data)),
            "The loss is right. Its new term depends on w too.",
        ),
        Mistake(
            "old-curvature",
            lambda *data: (*_selected(*data)[:2], _derivatives(*data)[1]),
            "The loss and gradient are right, but that Hessian is for counts that may be zero.",
        ),
        Mistake(
            "quotient-rule",
            _kept_held_fixed,
            "The loss and gradient are right. Did you differentiate the chance of at least one a second time?",
        ),
        Mistake(
            "zero-from-one-trial", _one_trial_kept, "How many of a group's trials must give 0 for its count to be zero?"
        ),
    ],
)
