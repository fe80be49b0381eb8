"""Exercises on chapter 15: attention with any mask, forwards and backwards."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ml_lab import nn
from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.core._validation import Array


def _mask(documents: Any, *, window: int) -> Any:
    T = len(documents)
    return np.equal.outer(documents, documents) & np.tri(T, dtype=bool) & ~np.tri(T, k=-window, dtype=bool)


packed_mask = Exercise(
    "packed_mask",
    _mask,
    see="chapter 15, the causal mask after equation (15.6)",
    probe=lambda seed: {"documents": np.repeat([0, 1, 2], [2, 5 + seed, 3]), "window": 2 + seed},
    mistakes=[
        Mistake(
            "mask-transposed",
            lambda documents, window: _mask(documents, window=window).T,
            "Your positions see the future. Does a row stand for the position that looks, or the one that is seen?",
        ),
        Mistake(
            "future-not-masked",
            lambda documents, window: _mask(documents, window=window) | np.triu(np.equal.outer(documents, documents)),
            "The past is right, but the future is open too. A negative distance is also less than the window.",
        ),
        Mistake(
            "self-excluded",
            lambda documents, window: np.tril(_mask(documents, window=window), -1),
            "No position sees itself. Which token is it predicting, its own or the next?",
        ),
        Mistake(
            "window-too-long",
            lambda documents, window: _mask(documents, window=window + 1),
            "Count the positions that one row can see. The window includes the position itself.",
        ),
        Mistake(
            "documents-ignored",
            lambda documents, window: _mask(0 * documents, window=window),
            "The first token of a document can see the end of the one before.",
        ),
    ],
)


def _on_allowed(scores: Array, allowed: Any) -> Array:
    weights = np.zeros(scores.shape)
    used = allowed.any(axis=1)
    weights[used] = nn.softmax(np.where(allowed, scores, -np.inf)[used])
    return weights


def _attention(weigh: Callable[[Array, Any], Array], power: float = 0.5) -> Callable[..., tuple[Array, Array]]:
    def attention(queries: Array, keys: Array, values: Array, allowed: Any) -> tuple[Array, Array]:
        weights = weigh(np.inner(queries, keys) / keys.shape[1] ** power, allowed)
        return weights @ values, weights

    return attention


def _attention_probe(seed: int) -> dict[str, Any]:
    queries, keys, values = np.random.default_rng(seed).normal(size=(3, 5, 3))
    return {"queries": queries, "keys": keys, "values": values, "allowed": np.tri(5, dtype=bool)}


_EMPTY = "Look at a query that is allowed no key. What should its weights be?"

masked_attention = Exercise(
    "masked_attention",
    _attention(_on_allowed),
    see="chapter 15, equation (15.6), and chapter 7, equation (7.14)",
    returns=("the outputs", "the weights"),
    probe=_attention_probe,
    mistakes=[
        Mistake(
            "attention-unscaled",
            _attention(_on_allowed, power=0),
            "Your weights are too sharp. How does the variance of a score grow with the length of the keys?",
        ),
        Mistake(
            "divided-by-variance",
            _attention(_on_allowed, power=1),
            "Your weights are too even. To bring a variance to 1, do you divide by the variance?",
        ),
        Mistake(
            "masked-after-softmax",
            _attention(lambda scores, allowed: nn.softmax(scores) * allowed),
            "Your rows add up to less than 1: the forbidden keys still take their share of the softmax.",
        ),
        Mistake(
            "masked-with-zero",
            _attention(lambda scores, allowed: nn.softmax(scores * allowed)),
            "The forbidden keys still get weight. What does the softmax make of a score of zero?",
        ),
        Mistake("empty-row", _attention(lambda scores, ok: nn.softmax(np.where(ok, scores, -np.inf))), _EMPTY),
        Mistake("empty-row", _attention(lambda scores, ok: nn.softmax(np.where(ok, scores, -1e30))), _EMPTY),
    ],
)


def _through_softmax(weights: Array, bar: Array) -> Array:
    return np.array([(np.diag(p) - np.outer(p, p)) @ g for p, g in zip(weights, bar, strict=True)])


def _backward_with(
    G: Array,
    queries: Array,
    keys: Array,
    values: Array,
    weights: Array,
    *,
    through: Callable[[Array, Array], Array] = _through_softmax,
    power: float = 0.5,
    turn: Callable[[Array], Array] = np.transpose,
) -> tuple[Array, Array, Array]:
    bar = through(weights, np.inner(G, values)) / keys.shape[1] ** power
    return bar @ keys, turn(bar) @ queries, np.einsum("tu,tj->uj", weights, G)


def _backward(G: Array, queries: Array, keys: Array, values: Array, weights: Array) -> tuple[Array, Array, Array]:
    return _backward_with(G, queries, keys, values, weights)


def _backward_probe(seed: int) -> dict[str, Any]:
    G, queries, keys, values = np.random.default_rng(seed).normal(size=(4, 5, 3))
    return {"G": G, "queries": queries, "keys": keys, "values": values, "weights": nn.attention_weights(queries, keys)}


attention_backward = Exercise(
    "attention_backward",
    _backward,
    see="chapter 15, equation (15.6), and chapter 12, equations (12.3) and (12.5)",
    returns=("the gradient for queries", "the gradient for keys", "the gradient for values"),
    probe=_backward_probe,
    mistakes=[
        Mistake(
            "scale-forgotten",
            partial(_backward_with, power=0),
            "Two of your gradients are too large by one factor. What happened to the products before the softmax?",
        ),
        Mistake(
            "softmax-skipped",
            partial(_backward_with, through=lambda weights, bar: bar),
            "You took the gradient at the weights for the gradient at the scores. What lies between them?",
        ),
        Mistake(
            "softmax-entry-by-entry",
            partial(_backward_with, through=lambda weights, bar: weights * (1 - weights) * bar),
            "That lets a score affect only its own weight. Raising one score lowers the others in its row.",
        ),
        Mistake(
            "denominator-forgotten",
            partial(_backward_with, through=np.multiply),
            "That differentiates the softmax's numerator alone. Its denominator depends on the scores too.",
        ),
        Mistake(
            "summed-down-columns",
            partial(_backward_with, through=lambda weights, bar: weights * (bar - np.sum(weights * bar, axis=0))),
            "Check the axis of your sum. Which weights share a denominator?",
        ),
        Mistake(
            "transpose-missing",
            partial(_backward_with, turn=lambda bar: bar),
            "Only the keys' gradient is wrong. Does one key affect a row of the scores, or a column?",
        ),
    ],
)
