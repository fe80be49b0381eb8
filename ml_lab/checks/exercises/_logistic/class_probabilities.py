"""Exercises on chapter 7: learning the probabilities of several classes, adjusting them and acting on them."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import draw_features
from ml_lab.checks.exercises._shared import hardened
from ml_lab.classification import LogisticModel
from ml_lab.core._labels import Indices
from ml_lab.core._validation import Array


def _votes_probe(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    X = draw_features(seed, n=5, d=2)
    return {"W": rng.normal(size=(2, 3)), "b": rng.normal(size=3), "X": X, "votes": rng.uniform(0, 3, (5, 3))}


def _scored(log_p: Array, X: Array, votes: Array) -> tuple[float, Array, Array]:
    """Treat a vote for class k as a one-hot example, which pulls by equation (7.13)."""
    pulls = np.einsum("ik,ikc->ic", votes, np.exp(log_p)[:, None] - np.eye(votes.shape[1]))
    return -float(np.vdot(votes, log_p)), X.T @ pulls, pulls.sum(axis=0)


def _soft(W: Array, b: Array, X: Array, votes: Array) -> tuple[float, Array, Array]:
    return _scored(log_softmax(LogisticModel(W, b).logits(X), axis=1), X, votes)


def _one_vote_assumed(W: Array, b: Array, X: Array, votes: Array) -> tuple[float, Array, Array]:
    pulls = LogisticModel(W, b).predict_proba(X) - votes
    return _soft(W, b, X, votes)[0], X.T @ pulls, pulls.sum(axis=0)


def _shifted_by(top: float, W: Array, b: Array, X: Array, votes: Array) -> tuple[float, Array, Array]:
    z = X @ W + b - top
    return _scored(z - np.log(np.exp(z).sum(axis=1, keepdims=True)), X, votes)


_UNSTABLE = "An exponential has overflowed, or rounded to zero before its logarithm. Can each row stay in logarithms?"

soft_label_loss = Exercise(
    "soft_label_loss",
    _soft,
    see="chapter 7, equations (7.13) and (7.14)",
    returns=("the loss", "the gradient in W", "the gradient in b"),
    probe=_votes_probe,
    mistakes=[
        Mistake(
            "one-vote-assumed",
            _one_vote_assumed,
            "The loss is right. Which step towards (7.13) needed the labels to add up to 1?",
        ),
        Mistake(
            "votes-normalised",
            lambda W, b, X, votes: _soft(W, b, X, votes / votes.sum(axis=1, keepdims=True)),
            "That gives every example the same say, however many votes it had.",
        ),
        Mistake(
            "mean-for-sum",
            lambda W, b, X, votes: _soft(W, b, X, votes / len(X)),
            "That averages over the examples. Our loss is a total.",
        ),
        Mistake(
            "softmax-wrong-axis",
            lambda W, b, X, votes: _scored(log_softmax(X @ W + b, axis=0), X, votes),
            "Your probabilities add up to 1 over the examples. Over what should they?",
        ),
        Mistake("unstable", partial(_shifted_by, 0.0), _UNSTABLE),
        Mistake("unstable", lambda W, b, X, votes: _shifted_by(np.max(X @ W + b), W, b, X, votes), _UNSTABLE),
        Mistake("unstable", lambda W, b, X, votes: _scored(np.log(softmax(X @ W + b, axis=1)), X, votes), _UNSTABLE),
        Mistake(
            "unstable",
            lambda W, b, X, votes: _scored(np.log(np.exp(X @ W + b) / np.exp(X @ W + b).sum(1)[:, None]), X, votes),
            _UNSTABLE,
        ),
    ],
)


def _draw_chances(seed: int, n: int) -> Array:
    return np.random.default_rng([seed, n]).dirichlet([1, 1, 1], n)


def _shift(P: Array, *, old: Array, new: Array) -> Array:
    joint = P @ np.diag(new / old)
    return joint / np.linalg.norm(joint, 1, axis=1)[:, None]


shift_prevalence = Exercise(
    "shift_prevalence",
    _shift,
    see="chapter 1, equation (1.4)",
    probe=lambda seed: {
        "P": _draw_chances(seed, 4),
        "old": _draw_chances(seed, 2)[0],
        "new": _draw_chances(seed, 2)[1],
    },
    mistakes=[
        Mistake(
            "old-prior-kept",
            lambda P, old, new: _shift(P, old=np.ones_like(old), new=new),
            "P already has a prior in it. If the prevalences do not change, what should you return?",
        ),
        Mistake(
            "ratio-inverted",
            lambda P, old, new: _shift(P, old=new, new=old),
            "In your answer a class that has become rarer becomes more probable.",
        ),
        Mistake("not-normalised", lambda P, old, new: P * new / old, "What should each row add up to?"),
        Mistake(
            "wrong-axis",
            lambda P, old, new: P * new / old / np.sum(P * new / old, axis=0),
            "Your probabilities add up to 1 over the examples. Over what should they?",
        ),
    ],
)


def _cheapest(P: Array, costs: Array) -> tuple[Indices, Array]:
    return _with_expected_costs(np.inner(P, costs).argmin(axis=1), P, costs)


def _with_expected_costs(actions: Indices, P: Array, costs: Array) -> tuple[Indices, Array]:
    return actions, np.einsum("ik,ik->i", P, costs[actions])


_LIKELIEST = "That acts as if the likeliest class were certain. What about an unlikely class that is costly to miss?"

cheapest_actions = Exercise(
    "cheapest_actions",
    _cheapest,
    returns=("the actions", "the expected costs"),
    probe=lambda seed: {"P": _draw_chances(seed, 12), "costs": 10 * _draw_chances(seed, 3)},
    mistakes=[
        Mistake("likeliest-class", lambda P, costs: _cheapest(hardened(P), costs), _LIKELIEST),
        Mistake("likeliest-class", lambda P, costs: _with_expected_costs(P.argmax(axis=1), P, costs), _LIKELIEST),
        Mistake(
            "costs-transposed",
            lambda P, costs: _cheapest(P, costs.T),
            "Does a row of costs belong to an action, or to a class?",
        ),
        Mistake(
            "dearest-action",
            lambda P, costs: _with_expected_costs(_cheapest(P, -costs)[0], P, costs),
            "Those are the worst actions. The table holds costs, not rewards.",
        ),
    ],
)
