"""Exercises on chapter 15: positions as rotations, and heads with a cache."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ml_lab import nn
from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.core._validation import Array


def _turns(X: Array, positions: Array, base: float) -> Any:
    """Return each pair's rotation as a complex number."""
    return np.exp(1j * np.outer(positions, np.geomspace(1, 1 / base, X.shape[1] // 2 + 1)[:-1]))


def _rotate(X: Array, positions: Array, *, base: float) -> Array:
    return np.ascontiguousarray((X[:, ::2] + 1j * X[:, 1::2]) * _turns(X, positions, base)).view(float)


def _overwriting(X: Array, positions: Array, *, base: float) -> Array:
    turned = _rotate(X, positions, base=base)
    turns = _turns(X, positions, base)
    turned[:, 1::2] = turned[:, ::2] * turns.imag + X[:, 1::2] * turns.real
    return turned


rotate_by_position = Exercise(
    "rotate_by_position",
    _rotate,
    see="chapter 15, on positions, after equation (15.8)",
    probe=lambda seed: {
        "X": np.random.default_rng(seed).normal(size=(3, 6)),
        "positions": np.array([4.0, 9, 2]),
        "base": 20.0,
    },
    mistakes=[
        Mistake(
            "clockwise",
            lambda X, positions, base: _rotate(X, -positions, base=base),
            "Your pairs turn the wrong way. Where should a quarter turn take the point (1, 0)?",
        ),
        Mistake(
            "row-for-position",
            lambda X, positions, base: _rotate(X, np.arange(len(X), dtype=float), base=base),
            "You turn each row by its index. The positions need not be 0, 1, 2 and so on.",
        ),
        Mistake(
            "exponent-halved",
            lambda X, positions, base: _rotate(X, positions, base=np.sqrt(base)),
            "The first pair is right, and the others turn too fast. Look again at the exponent.",
        ),
        Mistake(
            "exponent-sign",
            lambda X, positions, base: _rotate(X, positions, base=1 / base),
            "Your later pairs turn faster than the first. They should turn more slowly.",
        ),
        Mistake(
            "coordinate-overwritten",
            _overwriting,
            "The second entry of each pair is made from a first entry that has already been turned.",
        ),
    ],
)


def _step(h: Array, past_keys: Array, past_values: Array, matrices: Any, *, n_heads: int) -> tuple[Array, Array, Array]:
    return _step_with(h, past_keys, past_values, matrices, n_heads=n_heads)


def _step_with(
    h: Array,
    past_keys: Array,
    past_values: Array,
    matrices: Any,
    *,
    n_heads: int,
    scale: Callable[[int], float] = lambda n_heads: 1,
    seen: slice = np.s_[:],
    order: Any = "C",
) -> tuple[Array, Array, Array]:
    query = scale(n_heads) * h @ matrices["query"]
    keys = np.append(past_keys, [h @ matrices["key"]], axis=0)
    values = np.append(past_values, [h @ matrices["value"]], axis=0)
    gathered = np.empty(len(h))
    for own in np.arange(len(h)).reshape(n_heads, -1, order=order):
        own_keys = keys[seen, own]
        gathered[own] = (
            nn.attention_weights(np.broadcast_to(query[own], own_keys.shape), own_keys)[-1] @ values[seen, own]
        )
    return gathered @ matrices["output"], keys, values


def _step_probe(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    matrices = {name: rng.normal(0, 0.5, (6, 6)) for name in ("query", "key", "value", "output")}
    past = {name: rng.normal(size=(4, 6)) for name in ("past_keys", "past_values")}
    return {"h": rng.normal(size=6), **past, "matrices": matrices, "n_heads": 2}


cached_step = Exercise(
    "cached_step",
    _step,
    see="chapter 15, equations (15.5), (15.6) and (15.8)",
    returns=("the output", "the keys", "the values"),
    probe=_step_probe,
    mistakes=[
        Mistake(
            "scaled-by-width",
            partial(_step_with, scale=lambda n_heads: n_heads**-0.5),
            "Your weights are too even. How many terms has the product of one head's query and key?",
        ),
        Mistake(
            "self-excluded",
            lambda *data, n_heads: _step_with(*data, n_heads=n_heads, seen=np.s_[: len(data[1]) or 1]),
            "The new position attends only to the cache. Where do the sums of attention stop?",
        ),
        Mistake(
            "one-head",
            lambda *data, n_heads: _step(*data, n_heads=1),
            "That is a single wide head. Each head needs a softmax of its own.",
        ),
        Mistake(
            "heads-interleaved",
            partial(_step_with, order="F"),
            "Your heads take alternate columns. Each should take a run of neighbouring ones.",
        ),
        Mistake(
            "matrices-transposed",
            lambda h, K, V, matrices, n_heads: _step(h, K, V, {k: W.T for k, W in matrices.items()}, n_heads=n_heads),
            "Your matrices are transposed. Each has a row for each input and a column for each output.",
        ),
    ],
)
