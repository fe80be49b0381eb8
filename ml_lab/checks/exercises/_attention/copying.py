"""An exercise on chapter 15: a head, built by hand, that copies what followed a similar context."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.core._validation import Array

Head = tuple[Array, Array, Array]


def _recent(tokens: Any, K: int, lags: range, *, wrap: bool = False) -> Array:
    """Set the one-hot vectors of the tokens that are `lags` places back side by side."""
    places = np.arange(len(tokens))[:, None] - np.array(lags)
    one_hots = np.eye(K)[tokens[places % len(tokens)]]  # (position, lag, token)
    if not wrap:
        one_hots[places < 0] = 0
    return one_hots.reshape(len(tokens), -1)


def _head(tokens: Any, *, vocabulary_size: int, n_matched: int, sharpness: float) -> Head:
    return _head_with(tokens, vocabulary_size, n_matched, sharpness)


def _head_with(
    tokens: Any, vocabulary_size: int, n_matched: int, sharpness: float, *, lag: int = 1, wrap: bool = False
) -> Head:
    recent = partial(_recent, tokens, vocabulary_size, wrap=wrap)
    keys = sharpness * np.sqrt(n_matched * vocabulary_size) * recent(range(lag, lag + n_matched))
    return recent(range(n_matched)), keys, recent(range(1))


def _same_head(got: Head, expected: Head, _: Mapping[str, Any]) -> bool:
    """Many queries and keys give the same scores, and those above the diagonal are never used."""
    scores = [np.tril(queries @ keys.T) for queries, keys, _ in (got, expected)]
    return np.allclose(scores[0], scores[1], atol=1e-6) and np.allclose(got[2], expected[2])


copying_head = Exercise(
    "copying_head",
    _head,
    see="chapter 15, equation (15.6)",
    returns=("the queries", "the keys", "the values"),
    agree=_same_head,
    disagreement="queries and keys that do not give the stated scores, or values that are not the one-hot tokens",
    probe=lambda seed: {"tokens": np.arange(seed, 14) ** 2 % 5, "vocabulary_size": 6, "n_matched": 2, "sharpness": 1.7},
    mistakes=[
        Mistake(
            "keys-not-shifted",
            partial(_head_with, lag=0),
            "Your head finds the earlier context itself. The token that is worth copying stands one place later.",
        ),
        Mistake(
            "wraps-round",
            partial(_head_with, wrap=True),
            "Your first rows hold tokens from the end of the text. What do a negative index and np.roll do?",
        ),
        Mistake(
            "scaling-not-undone",
            lambda tokens, vocabulary_size, n_matched, sharpness: _head_with(
                tokens, vocabulary_size, n_matched, sharpness / np.sqrt(n_matched * vocabulary_size)
            ),
            "Your products are the stated scores. But attention divides a product by something to get a score.",
        ),
        Mistake(
            "sharpness-twice",
            lambda tokens, sharpness, **sizes: _head_with(tokens, sharpness=sharpness**2, **sizes),
            "The sharpness acts as its own square. How many times does it enter the product of a query and a key?",
        ),
    ],
)
