"""Exercises on chapter 19: the Metropolis-Hastings rule, as a matrix and as a Langevin sampler."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._shared import OnRows
from ml_lab.core._validation import Array


def _moves(heights: Array, forwards: Array, back: Array, proposal: Array) -> Array:
    """Return the chance of each accepted move, with back / forwards as the Hastings correction."""
    ratio = heights * back / (heights[:, None] * forwards)
    return np.where(proposal > 0, proposal * np.minimum(1, ratio), 0)


def _or_stay(moves: Array) -> Array:
    return moves + np.diag(1 - moves.sum(axis=1))


def _transition_matrix(heights: Array, proposal: Array) -> Array:
    return _or_stay(_moves(heights, proposal, proposal.T, proposal))


transition_matrix = Exercise(
    "transition_matrix",
    _transition_matrix,
    see="chapter 19, equations (19.3) and (19.4)",
    probe=lambda seed: {
        "heights": np.array([3, 0.5, 7, 2]),
        "proposal": np.random.default_rng(seed).dirichlet(np.ones(4), size=4),
    },
    mistakes=[
        Mistake(
            "no-correction",
            lambda heights, q: _or_stay(_moves(heights, q, q, q)),
            "That is right only if every move is proposed as readily as its reverse.",
        ),
        Mistake(
            "correction-inverted",
            lambda heights, q: _or_stay(_moves(heights, q.T, q, q)),
            "A move that is proposed more readily than its reverse needs holding back. You encourage it.",
        ),
        Mistake(
            "heights-inverted",
            lambda heights, q: _transition_matrix(1 / heights, q),
            "Your chain prefers the low states. Which index is the start, and which the destination?",
        ),
        Mistake(
            "rejections-lost",
            lambda heights, q: _moves(heights, q, q.T, q),
            "Your rows do not sum to one. Where does a rejected walker go?",
        ),
        Mistake(
            "zero-over-zero",
            lambda heights, q: _or_stay(q * np.minimum(1, heights * q.T / (heights[:, None] * q))),
            "Some moves are never proposed in either direction. What does your ratio make of them?",
        ),
    ],
)


def _sampler(
    *, heights: float = 1, correction: float = 1, same_slope: bool = False, scaled: bool = True, drift: int = 2
) -> Callable[..., Array]:
    """Return a Langevin step. The defaults are right, and each option makes one slip."""

    def step(
        log_density: OnRows, gradient: OnRows, points: Array, *, step_size: float, rng: np.random.Generator
    ) -> Array:
        push = step_size**drift / 2 * gradient(points)
        candidates = points + push + step_size * rng.standard_normal(points.shape)
        push_back = push if same_slope else step_size**drift / 2 * gradient(candidates)
        squares = (candidates - points - push) ** 2 - (points - candidates - push_back) ** 2
        log_ratio = heights * (log_density(candidates) - log_density(points))
        log_ratio += correction * squares.sum(axis=1) / (2 * step_size**2 if scaled else 2)
        return np.where((rng.random(len(points)) < np.exp(log_ratio))[:, None], candidates, points)

    return step


def _move_alike(got: Array, expected: Array, arguments: Mapping[str, Any]) -> bool:
    """Say whether two sets of steps from the same points could have one distribution, whatever their random numbers.

    If they do, each chain's difference in any summary of its move is as likely negative as positive. A sum of
    such terms passes 6 times the root of their summed squares with a probability below 2 exp(-18).
    """
    points = arguments["points"]
    differences = _summaries(got - points) - _summaries(expected - points)
    starts = np.unique(points[:, 0])  # test cells repeat a few points, which differ in their first coordinate
    groups = np.vstack([points[:, 0] == starts[:, None], np.ones(len(points))])
    alike = np.abs(groups @ differences) <= 6 * np.sqrt(groups @ differences**2) + 1e-6
    return bool(np.isfinite(got).all() and alike.all())


def _summaries(moves: Array) -> Array:
    """Return whether each chain moved, and the first and second powers of its move, with no outlier dominating."""
    bounded = np.tanh(moves)
    j, k = np.triu_indices(moves.shape[1])
    return np.column_stack([np.abs(moves).max(axis=1) > 1e-9, bounded, bounded[:, j] * bounded[:, k]])


langevin_step = Exercise(
    "langevin_step",
    _sampler(),
    see="chapter 19, equation (19.4)",
    agree=_move_alike,
    disagreement="points that moved too often, too seldom or to the wrong places",
    probe=lambda seed: {  # a long step, at which the mistakes differ most from each other
        "log_density": lambda t: np.sum(t - 2 * np.exp(t / 2), axis=-1),
        "gradient": lambda t: 1 - np.exp(t / 2),
        "points": np.tile([[-2.5], [0.3], [3.4]], (2000, 1)),
        "step_size": 2.3,
        "rng": np.random.default_rng(1000 + seed),
    },
    mistakes=[
        Mistake(
            "always-accepts",
            _sampler(heights=0, correction=0),
            "Every chain moved. Without rejections, steps of this size do not leave the target stationary.",
        ),
        Mistake(
            "no-correction",
            _sampler(correction=0),
            "You accept as a random walk would. Is a step up the gradient as likely as the step back?",
        ),
        Mistake(
            "correction-inverted",
            _sampler(correction=-1),
            "The correction is upside down. Which direction belongs in the numerator?",
        ),
        Mistake(
            "same-gradient-both-ways",
            _sampler(same_slope=True),
            "The step back would start from the candidate. Which gradient would push it?",
        ),
        Mistake(
            "unit-variance-in-correction",
            _sampler(scaled=False),
            "Your correction treats the proposal as if its variance were 1.",
        ),
        Mistake(
            "drift-not-squared",
            _sampler(drift=1),
            "The proposal's mean is at the wrong distance along the gradient. Check the power of the step size.",
        ),
    ],
)
