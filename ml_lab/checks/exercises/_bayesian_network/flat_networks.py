"""Exercises on chapter 20: a network as a function of one flat vector, and its infinitely wide limit."""

from typing import Any

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import draw_features
from ml_lab.core._validation import Array
from ml_lab.nn import BayesianMLP, relu


def _model(X: Array, width: int, prior_vars: Array) -> BayesianMLP:
    return BayesianMLP([X.shape[1], width, 1], prior_vars=prior_vars, noise_var=1)


def _factors(X: Array, width: int, *, first_layer: float = 1, output_weights: float = 1) -> Array:
    """Return a factor for each entry of θ. The last entry, the output's bias, gets 1."""
    return np.repeat([first_layer, output_weights, 1], [(X.shape[1] + 1) * width, width, 1])


def _by_columns(X: Array, width: int) -> Any:
    """Return the order in which to take the entries of θ, if W is wrongly filled column by column."""
    size = X.shape[1] * width
    return np.r_[np.arange(size).reshape(width, -1).T.ravel(), size : size + 2 * width + 1]


def _curves(draws: Array, X: Array, *, width: int, prior_vars: Array) -> Array:
    return _model(X, width, prior_vars).predictive(X, draws=draws).means


def _probe(seed: int, name: str, shape: tuple[int, ...]) -> dict[str, Any]:
    X = draw_features(seed, n=5, d=2) / 3
    return {name: np.random.default_rng(seed).normal(size=shape), "X": X, "width": 3, "prior_vars": np.array([2, 0.6])}


network_curves = Exercise(
    "network_curves",
    _curves,
    see="chapter 20, equation (20.1)",
    probe=lambda seed: _probe(seed, "draws", (4, 13)),
    mistakes=[
        Mistake(
            "variance-as-scale",
            lambda draws, X, width, prior_vars: _curves(draws, X, width=width, prior_vars=prior_vars**2),
            "The prior's scales are wrong. What does prior_vars hold, and what multiplies a standard Gaussian?",
        ),
        Mistake(
            "width-not-scaled",
            lambda draws, X, width, **rest: _curves(
                draws * _factors(X, width, output_weights=np.sqrt(width)), X, width=width, **rest
            ),
            "Your curves would grow without limit as hidden units are added.",
        ),
        Mistake(
            "inputs-not-scaled",
            lambda draws, X, **rest: _curves(draws, X * np.sqrt(X.shape[1]), **rest),
            "That is right for one input. What keeps a unit's weighted sum the same size when there are more?",
        ),
        Mistake(
            "weights-by-column",
            lambda draws, X, width, **rest: _curves(draws[:, _by_columns(X, width)], X, width=width, **rest),
            "The first layer's weights have gone to the wrong units. Which of them lie next to each other in θ?",
        ),
    ],
)


def _jacobian(theta: Array, X: Array, *, width: int, prior_vars: Array) -> Array:
    return _model(X, width, prior_vars).jacobian(theta, X)


def _with_slope(slope: Any, theta: Array, X: Array, width: int, prior_vars: Array) -> Array:
    """Return the Jacobian with slope(h) for the derivative of tanh at a unit whose output is h."""
    network = _model(X, width, prior_vars).network(theta)
    J = _jacobian(theta, X, width=width, prior_vars=prior_vars)
    (H,) = network.hidden(X)
    inputs = np.sqrt(prior_vars[0]) * np.c_[X / np.sqrt(X.shape[1]), np.ones(len(X))]
    first = inputs[:, :, None] * (slope(H) * network.layers[1].weights.T)[:, None, :]
    return np.c_[first.reshape(len(X), -1), J[:, -width - 1 :]]


network_jacobian = Exercise(
    "network_jacobian",
    _jacobian,
    see="chapter 20, equation (20.1), and chapter 12, equation (12.4)",
    probe=lambda seed: _probe(seed, "theta", (13,)),
    rtol=1e-5,
    atol=1e-6,
    mistakes=[
        Mistake(
            "derivative-at-activation",
            lambda theta, X, width, prior_vars: _with_slope(lambda H: 1 - np.tanh(H) ** 2, theta, X, width, prior_vars),
            "The last layer's columns are right. In the others, has tanh been applied once or twice?",
        ),
        Mistake(
            "activation-skipped",
            lambda theta, X, width, prior_vars: _with_slope(np.ones_like, theta, X, width, prior_vars),
            "The last layer's columns are right. What lies between a unit's weighted sum and its output?",
        ),
        Mistake(
            "inner-scale-dropped",
            lambda theta, X, width, prior_vars: (
                _jacobian(theta, X, width=width, prior_vars=prior_vars)
                * _factors(X, width, first_layer=prior_vars[0] ** -0.5)
            ),
            "The first layer's columns are all off by one factor. How fast does a weighted sum move with its bias?",
        ),
        Mistake(
            "weights-by-column",
            lambda theta, X, width, **rest: _jacobian(theta, X, width=width, **rest)[
                :, np.argsort(_by_columns(X, width))
            ],
            "The right columns are there, but those for W are not in the order of θ.",
        ),
    ],
)


def _relu_kernel(A: Array, B: Array, *, prior_vars: Array) -> Array:
    sizes = [A.shape[1], *[1] * len(prior_vars)]
    return BayesianMLP(sizes, prior_vars=prior_vars, noise_var=1, activation=relu).wide_kernel(A, B)


def _relu_kernel_with(A: Array, B: Array, prior_vars: Array, *, bias: float = 1, stale: bool = False) -> Array:
    both = np.vstack([A, B])
    first = prior_vars[0] * (1 + both @ both.T / both.shape[1])
    K = first
    for var in prior_vars[1:]:
        sd = np.sqrt(np.diag(first if stale else K))
        angle = np.arccos(np.clip(K / np.outer(sd, sd), -1, 1))
        K = var * (bias + np.outer(sd, sd) * (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / (2 * np.pi))
    return np.asarray(K[: len(A), len(A) :])


deep_relu_kernel = Exercise(
    "deep_relu_kernel",
    _relu_kernel,
    see="chapter 20, equation (20.3)",
    probe=lambda seed: {
        "A": draw_features(seed, n=3, d=2),
        "B": draw_features(seed + 10, n=4, d=2),
        "prior_vars": np.array([1.5, 2.5, 0.7]),
    },
    mistakes=[
        Mistake(
            "later-biases-dropped",
            lambda A, B, prior_vars: _relu_kernel_with(A, B, prior_vars, bias=0),
            "Every layer has biases, and each is the same at both inputs. What does that add to the covariance?",
        ),
        Mistake(
            "stale-variances",
            lambda A, B, prior_vars: _relu_kernel_with(A, B, prior_vars, stale=True),
            "That is right for one hidden layer. The covariance changes from layer to layer; what else does?",
        ),
        Mistake(
            "inputs-not-scaled",
            lambda A, B, **rest: _relu_kernel(A * np.sqrt(A.shape[1]), B * np.sqrt(A.shape[1]), **rest),
            "That is right for one input. What is the prior variance of a first-layer weight when there are more?",
        ),
    ],
)
