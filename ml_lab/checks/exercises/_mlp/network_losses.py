"""Exercises on chapters 11 and 12: the loss of a network's outputs, and of the whole network."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ml_lab import nn
from ml_lab.autodiff import logsumexp, operation, value_and_grad
from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._mlp.leaky_layers import leaky_backward, leaky_forward
from ml_lab.checks.exercises._shared import Arrays
from ml_lab.core._validation import Array


def _smoothed(logits: Array, y: Array, *, smoothing: float) -> tuple[float, Array]:
    def mixture(z: Any) -> Any:
        return (1 - smoothing) * nn.softmax_loss(z, y) + smoothing * (logsumexp(z, axis=1).mean() - z.mean())

    return value_and_grad(mixture)(logits)


def _scaled(logits: Array, y: Array, *, smoothing: float, loss_too: bool) -> tuple[float, Array]:
    value, gradient = _smoothed(logits, y, smoothing=smoothing)
    return value * (len(y) if loss_too else 1), gradient * len(y)


def _literal(log_softmax: Callable[[Array], Array]) -> Callable[..., tuple[float, Array]]:
    """Return the loss as computed from these log probabilities, which may overflow."""

    def wrong(logits: Array, y: Array, *, smoothing: float) -> tuple[float, Array]:
        targets = nn.softmax(logits) - len(y) * _smoothed(logits, y, smoothing=smoothing)[1]
        log_p = log_softmax(logits)
        return -np.sum(targets * log_p) / len(y), (np.exp(log_p) - targets) / len(y)

    return wrong


def _row_totals(logits: Array) -> Array:
    return np.exp(logits).sum(axis=1, keepdims=True)


_SUMMED = "Something is n times too large. The loss is a mean, and the gradient is that of the mean."
_OVERFLOW = "An exponential has overflowed or vanished. What can you do to a row without changing its softmax?"

smoothed_loss = Exercise(
    "smoothed_loss",
    _smoothed,
    see="chapter 11, equation (11.12), and chapter 12, equation (12.2)",
    returns=("the loss", "the gradient"),
    probe=lambda seed: {
        "logits": np.random.default_rng(seed).normal(0, 2, (5, 3)),
        "y": np.array([2, 0, 1, 2, 2]),
        "smoothing": 0.2,
    },
    mistakes=[
        Mistake(
            "smoothing-ignored",
            lambda logits, y, smoothing: (
                _smoothed(logits, y, smoothing=smoothing)[0],
                _smoothed(logits, y, smoothing=0)[1],
            ),
            "The loss is right, but that is the gradient without smoothing. At which probabilities should it vanish?",
        ),
        Mistake(
            "other-classes-only",
            lambda logits, y, smoothing: _smoothed(logits, y, smoothing=smoothing / (1 - 1 / logits.shape[1])),
            "You shared the smoothing among the other classes. Can a label drawn at random be the right one?",
        ),
        *(Mistake("sum-for-mean", partial(_scaled, loss_too=both), _SUMMED) for both in (True, False)),
        Mistake(
            "gradient-sign",
            lambda *data, smoothing: (
                _smoothed(*data, smoothing=smoothing)[0],
                -_smoothed(*data, smoothing=smoothing)[1],
            ),
            "Your gradient points downhill. Does raising an unlikely label's logit raise the loss or lower it?",
        ),
        Mistake("softmax-overflow", _literal(lambda z: np.log(np.exp(z) / _row_totals(z))), _OVERFLOW),
        Mistake("softmax-overflow", _literal(lambda z: z - np.log(_row_totals(z))), _OVERFLOW),
        Mistake("softmax-overflow", _literal(lambda z: z - z.max() - np.log(_row_totals(z - z.max()))), _OVERFLOW),
        Mistake(
            "log-of-softmax",
            _literal(lambda z: np.log(nn.softmax(z))),
            "A probability has rounded to zero. Can you find its logarithm without finding it first?",
        ),
    ],
)

Function = Callable[..., Any]


def _network(
    parameters: Arrays, X: Array, *, forward: Function, backward: Function, loss: Function, slope: float, penalty: float
) -> tuple[float, Arrays]:
    return _network_with(parameters, X, forward=forward, backward=backward, loss=loss, slope=slope, penalty=penalty)


def _network_with(
    parameters: Arrays, X: Array, *, linear_top: bool = True, penalised: str = "W", **given: Any
) -> tuple[float, Arrays]:
    """Hand the given functions to the engine as operations, and let it run the backward pass."""
    depth = len(parameters) // 2

    @operation
    def layer(H: Any, W: Any, b: Any, *, slope: float) -> Any:
        pulls = (lambda G, k=k: given["backward"](G, H, W, b, slope=slope)[k] for k in range(3))
        return given["forward"](H, W, b, slope=slope), *pulls

    @operation
    def score(outputs: Any) -> Any:
        value, gradient = given["loss"](outputs)
        return np.asarray(value), lambda g: g * gradient

    def objective(p: Any) -> Any:
        H = X
        for k in range(1, depth + 1):
            H = layer(H, p[f"W{k}"], p[f"b{k}"], slope=1 if linear_top and k == depth else given["slope"])
        return score(H) + given["penalty"] * sum((p[name] ** 2).sum() for name in p if name[0] in penalised)

    return value_and_grad(objective)(parameters)


def _penalty_times(in_value: float, in_gradients: float) -> Function:
    return lambda *data, penalty, **rest: (
        _network(*data, penalty=in_value * penalty, **rest)[0],
        _network(*data, penalty=in_gradients * penalty, **rest)[1],
    )


def _network_probe(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(1000 + seed)
    shapes = {"W1": (2, 4), "b1": (4,), "W2": (4, 3), "b2": (3,)}
    return {
        "parameters": {name: rng.normal(size=shape) for name, shape in shapes.items()},
        "X": rng.normal(size=(5, 2)),
        "forward": leaky_forward.reference,
        "backward": leaky_backward.reference,
        "loss": lambda outputs: (np.sum(outputs**2), 2 * outputs),
        "slope": 0.3,
        "penalty": 0.2,
    }


_PENALTY_SLOPE = "The objective is right, but the weights' gradients are not. What is the derivative of the penalty?"

network_gradients = Exercise(
    "network_gradients",
    _network,
    see="chapter 12, equations (12.1) to (12.4), and (12.12)",
    returns=("the objective", "the gradients"),
    probe=_network_probe,
    mistakes=[
        Mistake(
            "activation-on-logits",
            partial(_network_with, linear_top=False),
            "Your last layer bends like the others. What kind of layer gives the logits?",
        ),
        Mistake(
            "penalised-biases",
            partial(_network_with, penalised="Wb"),
            "Your penalty covers every array. Which of them does the objective leave free?",
        ),
        Mistake("penalty-derivative", _penalty_times(1, 0.5), _PENALTY_SLOPE),
        Mistake("penalty-derivative", _penalty_times(1, 0), _PENALTY_SLOPE),
        Mistake("penalty-not-in-value", _penalty_times(0, 1), "The gradients are right. Of what are they gradients?"),
        Mistake("penalty-halved", _penalty_times(0.5, 0.5), "Your penalty is half as strong as the question's."),
    ],
)
