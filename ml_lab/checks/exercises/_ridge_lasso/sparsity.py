"""Exercises on chapter 4: MAP estimates under priors with a corner."""

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import MEAN, regression_probe
from ml_lab.core._validation import Array
from ml_lab.regression import lasso, lasso_coordinate_descent

_HALF = "Check the factor between the penalty and the threshold: our RSS has no ½ in front."
_ONE_WAY = "Your estimate never falls below the centre, even when the data pull that way."


def _shrink_towards(x: Array, y: Array, *, centre: float, scale: float, noise_var: float) -> float:
    return centre + lasso(x[:, None], y - centre * x, penalty=2 * noise_var / scale)[0]


shrink_towards = Exercise(
    "shrink_towards",
    _shrink_towards,
    see="chapter 4, equations (4.2) and (4.4)",
    probe=lambda seed: {
        "x": np.array([1.0, -2.0, 0.5]),
        "y": np.array([3.0, -5.0, 2.0]) * (-1) ** seed,
        "centre": 0.7,
        "scale": 0.4,
        "noise_var": 0.6,
    },
    mistakes=[
        Mistake("lasso-factor-two", lambda x, y, scale, **rest: _shrink_towards(x, y, scale=scale / 2, **rest), _HALF),
        Mistake(
            "lasso-factor-two",
            lambda x, y, scale, **rest: _shrink_towards(x, y, scale=scale * 2, **rest),
            "Your threshold is half what it should be. Follow the 2 in the Gaussian's exponent into the penalty.",
        ),
        Mistake(
            "centre-ignored",
            lambda x, y, centre, **rest: _shrink_towards(x, y, centre=0, **rest),
            "That shrinks towards zero. Where is this prior's corner?",
        ),
        Mistake(
            "threshold-loses-sign",
            lambda x, y, centre, **rest: centre + abs(_shrink_towards(x, y, centre=centre, **rest) - centre),
            _ONE_WAY,
        ),
        Mistake(
            "threshold-loses-sign",
            lambda x, y, centre, **rest: max(centre, _shrink_towards(x, y, centre=centre, **rest)),
            _ONE_WAY,
        ),
        Mistake(
            "unit-column-assumed",
            lambda x, y, centre, **rest: centre + (_shrink_towards(x, y, centre=centre, **rest) - centre) * (x @ x),
            "That is right only if x has length 1. What is the curvature of the RSS?",
        ),
        Mistake(
            "threshold-not-scaled",
            lambda x, y, scale, **rest: _shrink_towards(x, y, scale=scale / (x @ x), **rest),
            "Your threshold on the least-squares weight ignores how much data there is. More should lower it.",
        ),
        Mistake(
            "centre-not-added",
            lambda x, y, centre, **rest: _shrink_towards(x, y, centre=centre, **rest) - centre,
            "That is the right distance from the centre.",
        ),
    ],
)


def _enlarged(X: Array, y: Array, l2_penalty: float) -> tuple[Array, Array]:
    return np.vstack([X, np.sqrt(l2_penalty) * np.eye(X.shape[1])]), np.pad(y, (0, X.shape[1]))


def _elastic_net(X: Array, y: Array, *, l1_penalty: float, l2_penalty: float) -> Array:
    return lasso(*_enlarged(X, y, l2_penalty), penalty=l1_penalty)


elastic_net = Exercise(
    "elastic_net",
    _elastic_net,
    see="chapter 4, equation (4.7)",
    atol=1e-4,
    probe=regression_probe(l1_penalty=3.0, l2_penalty=1.7),
    mistakes=[
        Mistake(
            "lasso-factor-two",
            lambda X, y, l1_penalty, l2_penalty: _elastic_net(X, y, l1_penalty=2 * l1_penalty, l2_penalty=l2_penalty),
            _HALF,
        ),
        Mistake(
            "ridge-factor-two",
            lambda X, y, l1_penalty, l2_penalty: _elastic_net(X, y, l1_penalty=l1_penalty, l2_penalty=2 * l2_penalty),
            "Your squared penalty acts twice as strongly as it should. The RSS is a square too.",
        ),
        Mistake(
            "l2-ignored",
            lambda X, y, l1_penalty, l2_penalty: lasso(X, y, penalty=l1_penalty),
            "That is the plain lasso. What does the squared penalty do to the curvature in one weight?",
        ),
        Mistake(
            "one-sweep",
            lambda X, y, l1_penalty, l2_penalty: (
                lasso_coordinate_descent(*_enlarged(X, y, l2_penalty), penalty=l1_penalty, max_sweeps=1).weights
            ),
            "That is the state after one sweep. Once the later weights have moved, is the first still optimal?",
        ),
    ],
)


def _optimality_gaps(X: Array, y: Array, weights: Array, *, penalty: float) -> Array:
    return _gaps(X, y, weights, penalty * np.where(weights > 0, 1, -1), penalty * np.where(weights < 0, -1, 1))


def _gaps(X: Array, y: Array, weights: Array, lowest: Array | float, highest: Array | float) -> Array:
    pull = 2 * (y - X @ weights) @ X
    return np.abs(pull - np.clip(pull, lowest, highest))


optimality_gaps = Exercise(
    "optimality_gaps",
    _optimality_gaps,
    see="chapter 4, equations (4.3) and (4.5)",
    probe=regression_probe(weights=MEAN * [1, 0, -1], penalty=3.0),
    mistakes=[
        Mistake(
            "lasso-factor-two",
            lambda *data, penalty: _optimality_gaps(*data, penalty=2 * penalty) / 2,
            "The slope of the RSS is half what it should be. Does ours have a ½ in front?",
        ),
        Mistake(
            "corner-has-slope-zero",
            lambda X, y, weights, penalty: _gaps(X, y, weights, penalty * np.sign(weights), penalty * np.sign(weights)),
            "That gives |θ| the single slope 0 at its corner. Which slopes does it have there?",
        ),
        Mistake(
            "corner-everywhere",
            lambda X, y, weights, penalty: _gaps(X, y, weights, -penalty, penalty),
            "That is the rule for a weight of zero. Away from zero, |θ| has just one slope.",
        ),
        Mistake(
            "gradient-sign",
            lambda X, y, weights, penalty: _optimality_gaps(X, 2 * X @ weights - y, weights, penalty=penalty),
            "The slope of the RSS has the wrong sign. How does a residual move when a weight grows?",
        ),
    ],
)
