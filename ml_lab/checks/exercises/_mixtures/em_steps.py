"""Exercises on chapter 10: the E step and the lower bound, whatever the components are."""

from typing import Any

import numpy as np
from scipy.special import logsumexp, rel_entr, softmax

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.core._validation import Array


def _draw_log_joint(seed: int) -> Array:
    return np.random.default_rng(1000 + seed).normal(-5, 1.5, (6, 3))


def _e_step(log_joint: Array, labels: Array) -> tuple[Array, float]:
    # A label rules out the other components, so one formula serves both sums of (10.9).
    allowed = (labels[:, None] < 0) | (labels[:, None] == np.arange(log_joint.shape[1]))
    scores = np.where(allowed, log_joint, -np.inf)
    return softmax(scores, axis=1), float(logsumexp(scores, axis=1).sum())


def _e_step_by_products(log_joint: Array, labels: Array) -> tuple[Array, float]:
    joint = np.exp(log_joint)
    known = labels >= 0
    r = np.where(known[:, None], _e_step(log_joint, labels)[0], joint / joint.sum(axis=1, keepdims=True))
    return r, _e_step(log_joint[known], labels[known])[1] + np.log(joint[~known].sum(axis=1)).sum()


def _e_step_by_log_of_sum(log_joint: Array, labels: Array) -> tuple[Array, float]:
    """Subtract the logarithm of a sum that may underflow, which gives infinity where a division gives NaN."""
    r, log_likelihood = _e_step_by_products(log_joint, labels)
    return np.where(np.isnan(r), np.inf, r), log_likelihood


_UNDERFLOW = "The exponential of a very negative number rounds to zero. Can you normalise before you take it?"

clamped_e_step = Exercise(
    "clamped_e_step",
    _e_step,
    see="chapter 10, equations (10.3) and (10.9)",
    returns=("the responsibilities", "the log-likelihood"),
    probe=lambda seed: {"log_joint": _draw_log_joint(seed), "labels": np.array([-1, 0, 2, -1, 1, -1])},
    mistakes=[
        Mistake(
            "labels-ignored",
            lambda scores, labels: _e_step(scores, np.full_like(labels, -1)),
            "The labels have had no effect. How much doubt is there about a labelled example's component?",
        ),
        Mistake(
            "labelled-summed-out",
            lambda scores, labels: (_e_step(scores, labels)[0], logsumexp(scores, axis=1).sum()),
            "The responsibilities are right. Your log-likelihood sums out labels that were in fact seen.",
        ),
        Mistake(
            "labelled-left-out",
            lambda scores, labels: (_e_step(scores, labels)[0], logsumexp(scores[labels < 0], axis=1).sum()),
            "The responsibilities are right. Do the labelled examples add nothing to the log-likelihood?",
        ),
        Mistake(
            "zero-as-unlabelled",
            lambda scores, labels: _e_step(scores, np.where(labels > 0, labels, -1)),
            "Examples of the first component are treated as unlabelled. Which number marks a missing label?",
        ),
        Mistake(
            "mean-for-sum",
            lambda scores, labels: (_e_step(scores, labels)[0], _e_step(scores, labels)[1] / len(labels)),
            "That is the log-likelihood per example, and not that of all the data.",
        ),
        Mistake("density-underflow", _e_step_by_products, _UNDERFLOW),
        Mistake("density-underflow", _e_step_by_log_of_sum, _UNDERFLOW),
        Mistake(
            "density-underflow",
            lambda scores, labels: (_e_step_by_products(scores, labels)[0], _e_step(scores, labels)[1]),
            _UNDERFLOW,
        ),
        Mistake(
            "expected-log-joint",
            lambda scores, labels: (_e_step(scores, labels)[0], np.sum(_e_step(scores, labels)[0] * scores)),
            "The responsibilities are right. That sum is what the M step maximises, and not the log-likelihood.",
        ),
    ],
)


def _bound_and_gaps(log_joint: Array, shares: Array) -> tuple[float, Array]:
    gaps = logsumexp(log_joint, axis=1) + np.sum(rel_entr(shares, 1) - shares * log_joint, axis=1)
    return float(np.sum(logsumexp(log_joint, axis=1) - gaps)), gaps


def _with_terms(log_joint: Array, terms: Array) -> tuple[float, Array]:
    return float(terms.sum()), logsumexp(log_joint, axis=1) - terms.sum(axis=1)


def _bound_probe(seed: int) -> dict[str, Any]:
    return {"log_joint": _draw_log_joint(seed), "shares": np.random.default_rng(seed).dirichlet([1, 2, 3], 6)}


bound_and_gaps = Exercise(
    "bound_and_gaps",
    _bound_and_gaps,
    see="chapter 10, equation (10.5) and exercise 10.3",
    returns=("the bound", "the gaps"),
    probe=_bound_probe,
    mistakes=[
        Mistake(
            "entropy-dropped",
            lambda scores, q: _with_terms(scores, q * scores),
            "That is the part which the M step maximises. It may ignore a term that the bound cannot.",
        ),
        Mistake(
            "entropy-sign",
            lambda scores, q: _with_terms(scores, q * scores + rel_entr(q, 1)),
            "Inside the logarithm, does the share multiply the joint probability, or divide it?",
        ),
        Mistake(
            "zero-times-infinity",
            lambda scores, q: _with_terms(scores, q * (scores - np.log(q))),
            "A share of zero gives 0 × ∞, which NumPy calls NaN. What is the limit of that term?",
        ),
        Mistake(
            "divergence-reversed",
            lambda scores, q: (_bound_and_gaps(scores, q)[0], rel_entr(softmax(scores, axis=1), q).sum(axis=1)),
            "The bound is right. The divergence is not symmetric: which distribution does it average over?",
        ),
        Mistake(
            "gap-sign",
            lambda scores, q: (_bound_and_gaps(scores, q)[0], -_bound_and_gaps(scores, q)[1]),
            "The bound is right. Which is the larger, a log-likelihood or its lower bound?",
        ),
    ],
)
