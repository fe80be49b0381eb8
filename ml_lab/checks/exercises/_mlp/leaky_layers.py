"""Exercises on chapters 11 and 12: a leaky ReLU layer and a residual block, forward and backward."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ml_lab import nn
from ml_lab.autodiff import value_and_grad
from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import normal_probe
from ml_lab.core._validation import Array


def _leaky(a: Any, slope: float) -> Any:
    """Return the leaky ReLU of an array or a node. Its derivative at 0 is `slope`."""
    return slope * a + (1 - slope) * nn.relu(a)


leaky_forward = Exercise(
    "leaky_forward",
    lambda H, W, b, *, slope: _leaky(nn.Layer(W, b).outputs(H), slope),
    see="chapter 11, equation (11.7)",
    probe=normal_probe({"H": (5, 3), "W": (3, 4), "b": (4,)}, slope=0.3),
    mistakes=[
        Mistake(
            "bias-ignored",
            lambda H, W, b, slope: _leaky(H @ W, slope),
            "The bias has had no effect. What should a row of zeros in H give?",
        ),
        Mistake(
            "bias-after-activation",
            lambda H, W, b, slope: _leaky(H @ W, slope) + b,
            "Your bias lifts a unit's output, but cannot move its bend. Check the order of the steps.",
        ),
        Mistake(
            "leak-ignored",
            lambda H, W, b, slope: nn.relu(H @ W + b),
            "That is the plain ReLU. What should become of a negative sum?",
        ),
        Mistake(
            "slope-as-floor",
            lambda H, W, b, slope: np.maximum(H @ W + b, slope),
            "None of your outputs is below the slope. It is the steepness of a line, not a height.",
        ),
        Mistake(
            "activation-ignored",
            lambda H, W, b, slope: H @ W + b,
            "Those are the weighted sums. What does a unit do with its sum?",
        ),
    ],
)


def _backward(G: Array, H: Array, W: Array, b: Array, *, slope: float) -> tuple[Array, ...]:
    # The sum of G times the outputs is a loss whose gradient at the outputs is G.
    return value_and_grad(lambda p: (_leaky(p[0] @ p[1] + p[2], slope) * G).sum())((H, W, b))[1]


def _gated(gate: Callable[[Array, float], Any]) -> Callable[..., tuple[Array, ...]]:
    """Return the backward pass that takes gate(sums, slope) for the activation's derivative."""
    return lambda G, H, W, b, slope: _backward(G * gate(H @ W + b, slope), H, W, b, slope=1)


def _averaged(*, weights_too: bool) -> Callable[..., tuple[Array, ...]]:
    def wrong(G: Array, H: Array, W: Array, b: Array, *, slope: float) -> tuple[Array, ...]:
        for_H, for_W, for_b = _backward(G, H, W, b, slope=slope)
        return for_H, for_W / (len(H) if weights_too else 1), for_b / len(H)

    return wrong


_AVERAGED = "You have averaged over the examples. If the loss is a mean, where is its 1/n already?"

leaky_backward = Exercise(
    "leaky_backward",
    _backward,
    see="chapter 12, equations (12.3) and (12.4)",
    returns=("the gradient for H", "the gradient for W", "the gradient for b"),
    probe=normal_probe({"G": (5, 4), "H": (5, 3), "W": (3, 4), "b": (4,)}, slope=0.3),
    mistakes=[
        Mistake(
            "activation-ignored",
            _gated(lambda A, slope: 1),
            "That is the backward pass of a linear layer. G is the gradient at the outputs, not at the sums.",
        ),
        Mistake(
            "leak-ignored",
            _gated(lambda A, slope: A > 0),
            "No gradient passes a unit whose sum is negative. Is the activation flat there?",
        ),
        Mistake(
            "activation-for-derivative",
            _gated(_leaky),
            "You multiplied by the activation's value. What does the chain rule multiply by?",
        ),
        Mistake(
            "gate-on-gradient",
            lambda G, H, W, b, slope: _backward(_leaky(G, slope), H, W, b, slope=1),
            "Your derivative depends on the sign of G. Whose sign decided the branch in the forward pass?",
        ),
        Mistake(
            "wrong-side-of-kink",
            _gated(lambda A, slope: np.where(A < 0, slope, 1)),
            "That is right except where a sum is exactly zero. Which derivative does the question take there?",
        ),
        Mistake("mean-for-sum", _averaged(weights_too=True), _AVERAGED),
        Mistake("mean-for-sum", _averaged(weights_too=False), _AVERAGED),
    ],
)


def _residual(G: Array, H: Array, U: Array, V: Array, mask: Array, *, slope: float, keep: float) -> tuple[Array, ...]:
    def weighted_outputs(p: Any) -> Any:
        return ((p[0] + (_leaky(p[0] @ p[1], slope) * mask / keep) @ p[2]) * G).sum()

    return value_and_grad(weighted_outputs)((H, U, V))[1]


def _without_skip(G: Array, *arrays: Array, **settings: Any) -> tuple[Array, ...]:
    for_H, for_U, for_V = _residual(G, *arrays, **settings)
    return for_H - G, for_U, for_V


def _unmasked(*parts: int, scaled: bool) -> Callable[..., tuple[Array, ...]]:
    """Return the backward pass that forgets the mask in these parts of its result."""

    def wrong(G: Array, H: Array, U: Array, V: Array, mask: Array, *, slope: float, keep: float) -> tuple[Array, ...]:
        right = _residual(G, H, U, V, mask, slope=slope, keep=keep)
        plain = _residual(G, H, U, V, np.ones_like(mask), slope=slope, keep=keep if scaled else 1)
        return tuple(plain[k] if k in parts else right[k] for k in range(3))

    return wrong


_UNMASKED = "A gradient has gone through a unit that was dropped. Did that unit affect the output?"
_UNDROPPED = "Only the gradient for V is wrong. What exactly did V multiply in the forward pass?"
_FACTOR = "The factor c is wrong. What is the expected value of one entry of the mask?"

residual_backward = Exercise(
    "residual_backward",
    _residual,
    see="chapter 12, equations (12.3) to (12.5)",
    returns=("the gradient for H", "the gradient for U", "the gradient for V"),
    probe=normal_probe(
        {"G": (5, 3), "H": (5, 3), "U": (3, 4), "V": (4, 3)}, mask=1 - np.eye(5, 4), slope=0.3, keep=0.7
    ),
    mistakes=[
        Mistake("skip-forgotten", _without_skip, "Only the gradient for H is wrong. By how many routes is H used?"),
        *(Mistake("mask-forgotten", _unmasked(0, 1, scaled=scaled), _UNMASKED) for scaled in (True, False)),
        *(Mistake("undropped-input", _unmasked(2, scaled=scaled), _UNDROPPED) for scaled in (True, False)),
        Mistake("dropout-factor", lambda *data, slope, keep: _residual(*data, slope=slope, keep=1), _FACTOR),
        Mistake("dropout-factor", lambda *data, slope, keep: _residual(*data, slope=slope, keep=1 / keep), _FACTOR),
        Mistake("dropout-factor", lambda *data, slope, keep: _residual(*data, slope=slope, keep=1 - keep), _FACTOR),
    ],
)
