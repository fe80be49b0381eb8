"""Exercises on chapter 15: scoring, trimming and mixing predictions of the next token."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ml_lab import nn
from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._shared import hardened
from ml_lab.core._validation import Array


def _each_loss(logits: Array, tokens: Any, lengths: Any) -> list[float]:
    rows = zip(logits, tokens, lengths, strict=True)
    return [float(nn.softmax_loss(z[: n - 1], x[1:n])) if n > 1 else 0.0 for z, x, n in rows]


def _loss(logits: Array, tokens: Any, lengths: Any) -> float:
    return float(np.average(_each_loss(logits, tokens, lengths), weights=lengths - 1))


def _loss_probe(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    return {
        "logits": rng.normal(size=(3, 6, 4)),
        "tokens": rng.integers(4, size=(3, 6)),
        "lengths": np.array([6, 2, 4]),
    }


sequence_loss = Exercise(
    "sequence_loss",
    _loss,
    see="chapter 15, equation (15.2), and chapter 7, equation (7.14)",
    probe=_loss_probe,
    mistakes=[
        *(
            Mistake(
                "labels-not-shifted",
                lambda logits, tokens, lengths, k=k: _loss(logits, np.insert(tokens, 0, 0, axis=1), lengths + k),
                "You score each position on its own token, which it can see. Which token does it predict?",
            )
            for k in (0, 1)
        ),
        Mistake(
            "padding-counted",
            lambda logits, tokens, lengths: _loss(logits, tokens, np.full(len(lengths), tokens.shape[1])),
            "That scores the padding as if it were text.",
        ),
        Mistake(
            "one-pad-counted",
            lambda logits, tokens, lengths: _loss(logits, tokens, np.minimum(lengths + 1, tokens.shape[1])),
            "You count one prediction too many in a padded text. What follows its last real token?",
        ),
        Mistake(
            "mean-of-means",
            lambda logits, tokens, lengths: np.mean(_each_loss(logits, tokens, lengths)),
            "That gives each text the same say, however short. Every prediction should count equally.",
        ),
        Mistake(
            "divided-by-tokens",
            lambda logits, tokens, lengths: _loss(logits, tokens, lengths) * (1 - 1 / lengths.mean()),
            "Your sum is right. How many predictions does a text of n tokens give?",
        ),
    ],
)


def _nucleus_of(p: Array, mass: float) -> Any:
    return np.array([p[p > own].sum() < mass for own in p])


def _normalised(p: Array) -> Array:
    return p / p.sum()


def _nucleus(logits: Array, *, temperature: float, mass: float) -> Array:
    p = nn.softmax(logits / temperature)
    return _normalised(p * _nucleus_of(p, mass))


def _trimmed_by(trim: Callable[[Array, Array, float], Array]) -> Callable[..., Array]:
    """Return the answer trim(probabilities at the temperature, probabilities at temperature 1, mass)."""
    return lambda logits, temperature, mass: trim(nn.softmax(logits / temperature), nn.softmax(logits), mass)


nucleus_probabilities = Exercise(
    "nucleus_probabilities",
    _nucleus,
    see="chapter 15, equation (15.11)",
    probe=lambda seed: {"logits": np.random.default_rng(seed).normal(size=12), "temperature": 1.6, "mass": 0.75},
    mistakes=[
        Mistake(
            "stops-short",
            _trimmed_by(lambda p, _, mass: _normalised(p * [p[p >= own].sum() <= mass for own in p])),
            "Your tokens add up to less than the mass. What about the one that takes the total past it?",
        ),
        Mistake(
            "not-renormalised",
            _trimmed_by(lambda p, _, mass: p * _nucleus_of(p, mass)),
            "You keep the right tokens. What do your probabilities add up to?",
        ),
        Mistake(
            "trimmed-first",
            _trimmed_by(lambda p, plain, mass: _normalised(p * _nucleus_of(plain, mass))),
            "You choose the tokens at temperature 1. Which of the two steps comes first?",
        ),
        Mistake(
            "temperature-inverted",
            lambda logits, temperature, mass: _nucleus(logits, temperature=1 / temperature, mass=mass),
            "In your answer a higher temperature makes the choice more certain. Should it?",
        ),
        Mistake(
            "left-sorted",
            lambda logits, **options: np.sort(_nucleus(logits, **options))[::-1],
            "The numbers are right, but sorted. Entry y must be the probability of token y.",
        ),
    ],
)


def _iterate(log_p: Array, *, n_steps: int, e_step: Callable[[Array, Array], Array]) -> Array:
    shares = np.full(log_p.shape[1], 1 / log_p.shape[1])
    for _ in range(n_steps):
        with np.errstate(divide="ignore"):  # a model that explains nothing gets the share 0
            shares = e_step(np.log(shares), log_p).mean(axis=0)
    return shares


def _shares(log_p: Array, *, n_steps: int) -> Array:
    return _iterate(log_p, n_steps=n_steps, e_step=lambda log_shares, log_p: nn.softmax(log_shares + log_p))


mixing_shares = Exercise(
    "mixing_shares",
    _shares,
    see="chapter 10, equations (10.3) and (10.6)",
    probe=lambda seed: {"log_p": np.log(np.random.default_rng(seed).random((7, 3))), "n_steps": 3},
    mistakes=[
        Mistake(
            "shares-not-used",
            partial(_iterate, e_step=lambda _, log_p: nn.softmax(log_p)),
            "Your shares stop moving after one step. Where do the current shares enter Bayes' rule?",
        ),
        Mistake(
            "share-added-to-log",
            partial(_iterate, e_step=lambda log_shares, log_p: nn.softmax(np.exp(log_shares) + log_p)),
            "You add a share to a log probability. Are the two on the same scale?",
        ),
        Mistake(
            "hard-assignments",
            partial(_iterate, e_step=lambda log_shares, log_p: hardened(log_shares + log_p)),
            "That gives each token wholly to its best model. A responsibility is a probability.",
        ),
        Mistake(
            "underflow",
            partial(_iterate, e_step=lambda s, log_p: np.exp(s + log_p) / np.exp(s + log_p).sum(1, keepdims=True)),
            "The method is right, but a whole row underflows to zero. Only the ratios within a row matter.",
        ),
    ],
)
