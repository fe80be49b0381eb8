"""Exercises on chapter 19: leapfrog steps with unequal masses, and the error of a chain's mean."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import SKEWED
from ml_lab.checks.exercises._shared import OnRows
from ml_lab.core._validation import Array
from ml_lab.inference._hamiltonian import leapfrog


def _follower(*, slide: int = 1, kinetic: int = 1, sign: int = 1, cap: float = 1) -> Callable[..., Any]:
    """Return an answer. The defaults are right; `slide` and `kinetic` are the powers of the masses that it uses."""

    def follow(
        log_density: OnRows,
        gradient: OnRows,
        points: Array,
        momenta: Array,
        *,
        masses: Array,
        step_size: float,
        n_steps: int,
    ) -> tuple[Array, Array, Array]:
        root = np.sqrt(masses**slide)  # in the coordinates θ√m, every mass is 1
        ends, last = leapfrog(lambda u: gradient(u / root) / root, points * root, momenta / root, step_size, n_steps)
        ends = ends / root
        last = last * root
        gain = np.sum((last**2 - momenta**2) / masses**kinetic, axis=1) / 2 + log_density(points) - log_density(ends)
        return ends, last, np.minimum(cap, np.exp(-sign * gain))

    return follow


_VELOCITY = "The puck ends in the wrong place. Does a heavy puck with a given momentum move faster, or slower?"

heavy_leapfrog = Exercise(
    "heavy_leapfrog",
    _follower(),
    see="chapter 19, equations (19.7) to (19.10)",
    returns=("the points", "the momenta", "the acceptance probabilities"),
    probe=lambda seed: (
        SKEWED
        | dict(zip(["points", "momenta"], np.random.default_rng(seed).normal(size=(2, 8, 2)), strict=True))
        | {"masses": np.array([0.7, 2.5]), "step_size": 0.3, "n_steps": 2}
    ),
    mistakes=[
        Mistake("momentum-for-velocity", _follower(slide=0), _VELOCITY),
        Mistake("momentum-for-velocity", _follower(slide=-1), _VELOCITY),
        Mistake(
            "massless-energy",
            _follower(kinetic=0),
            "The trajectories are right. Is your energy the one that they nearly conserve?",
        ),
        Mistake(
            "energy-sign",
            _follower(sign=-1),
            "You always accept a rise in energy. Is a pair with more energy more probable, or less?",
        ),
        Mistake("probability-above-one", _follower(cap=np.inf), "One of your probabilities is greater than 1."),
    ],
)


def _from_batches(batches: Array, ddof: int = 1) -> tuple[float, float]:
    """Take an array with one batch in each row."""
    variance = batches.mean(axis=1).var(ddof=ddof) / len(batches)
    return np.sqrt(variance), batches.var(ddof=1) / variance


def _kept(draws: Array, batch_size: int) -> Array:
    return draws[:, draws.shape[1] % batch_size :]


def _batch_means(draws: Array, *, batch_size: int) -> tuple[float, float]:
    return _from_batches(_kept(draws, batch_size).reshape(-1, batch_size))


def _both_by_count(draws: Array, batch_size: int) -> tuple[float, float]:
    batches = _kept(draws, batch_size).reshape(-1, batch_size)
    error = _from_batches(batches, ddof=0)[0]
    return error, batches.var() / error**2


def _spread_of_one_batch(draws: Array, batch_size: int) -> tuple[float, float]:
    error, size = _batch_means(draws, batch_size=batch_size)
    n_batches = _kept(draws, batch_size).size / batch_size
    return error * np.sqrt(n_batches), size / n_batches


_COUNT = "The error is a little too small. By what does the variance of the batch means divide?"

batch_means = Exercise(
    "batch_means",
    _batch_means,
    see="chapter 19, equations (19.1) and (19.5)",
    returns=("the standard error", "the effective sample size"),
    probe=lambda seed: {"draws": np.random.default_rng(seed).normal(size=(2, 14)).cumsum(axis=1), "batch_size": 4},
    mistakes=[
        Mistake(
            "error-of-one-batch",
            _spread_of_one_batch,
            "That is the error of a single batch's mean. How good is the average of all of them?",
        ),
        Mistake(
            "independent-draws",
            lambda draws, batch_size: _from_batches(_kept(draws, batch_size).reshape(-1, 1)),
            "That error would be right if the draws were independent. Where have you used the batches?",
        ),
        Mistake(
            "batches-interleaved",
            lambda draws, batch_size: _from_batches(_kept(draws, batch_size).reshape(batch_size, -1).T),
            "Your batches hold draws that lie far apart. Print one, for draws that count up from 0.",
        ),
        Mistake(
            "latest-draws-dropped",
            lambda draws, batch_size: _batch_means(draws[:, ::-1], batch_size=batch_size),
            "You have left out the wrong draws. Which end of a chain is the less trustworthy?",
        ),
        Mistake(
            "divides-by-count",
            lambda draws, batch_size: _from_batches(_kept(draws, batch_size).reshape(-1, batch_size), ddof=0),
            _COUNT,
        ),
        Mistake("divides-by-count", _both_by_count, _COUNT),
    ],
)
