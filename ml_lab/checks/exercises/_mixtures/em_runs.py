"""Exercises on chapter 10: running EM, and marking the clusters that it finds."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.core._validation import Array

Step = Callable[[Any], Any]


def _climb(
    e_step: Step, m_step: Step, start: Any, *, tolerance: float, max_steps: int, gain: Step = lambda h: h[-1] - h[-2]
) -> tuple[list[Any], Array]:
    """Return all the parameters visited, and the objective at each."""
    path = [start]
    history = []
    while True:
        r, objective = e_step(path[-1])
        history.append(objective)
        if len(path) > max_steps or (len(path) > 1 and gain(history) < tolerance):
            return path, np.array(history)
        path.append(m_step(r))


def _run_with(*args: Any, last: int = -1, skip: int = 0, **options: Any) -> tuple[Any, Array]:
    path, history = _climb(*args, **options)
    return path[last], history[skip:]


def _run_em(e_step: Step, m_step: Step, start: Any, *, tolerance: float, max_steps: int) -> tuple[Any, Array]:
    return _run_with(e_step, m_step, start, tolerance=tolerance, max_steps=max_steps)


def _run_probe(seed: int) -> dict[str, Any]:
    """Halve the distance to a peak. The tolerance ends one probe, and the limit on steps ends the other."""
    steps = {"e_step": lambda theta: (theta / 2, -20 - theta**2), "m_step": lambda half: half}
    return steps | {"start": 5.0 + seed, "tolerance": 0.01, "max_steps": 3 if seed % 2 else 40}


run_em = Exercise(
    "run_em",
    _run_em,
    see="chapter 10, equation (10.7)",
    returns=("the parameters", "the history"),
    probe=_run_probe,
    mistakes=[
        Mistake(
            "start-not-recorded",
            partial(_run_with, skip=1),
            "The parameters are right. Which objective should the history begin with?",
        ),
        Mistake(
            "stale-parameters",
            partial(_run_with, last=-2),
            "The history is right, but your parameters are one step behind its last entry.",
        ),
        Mistake(
            "gain-sign",
            partial(_run_with, gain=lambda h: h[-2] - h[-1]),
            "That stops as soon as the objective rises. Does EM go up or down?",
        ),
        Mistake(
            "tolerance-ignored",
            partial(_run_with, gain=lambda h: np.inf),
            "That takes every step that it is allowed, however little it gains.",
        ),
        Mistake(
            "one-step-short",
            lambda *args, tolerance, max_steps: _run_em(*args, tolerance=tolerance, max_steps=max_steps - 1),
            "That stops one step before the limit. Does the start count as a step?",
        ),
        Mistake(
            "limit-ignored",
            lambda *args, tolerance, max_steps: _run_em(*args, tolerance=tolerance, max_steps=1000),
            "That goes on for as long as the gains are large. There is a second reason to stop.",
        ),
    ],
)


def _table(clusters: Array, labels: Array, n_classes: int) -> Array:
    """Return the share of the examples in each cluster (row) and class (column)."""
    return np.eye(n_classes)[clusters.astype(int)].T @ np.eye(n_classes)[labels.astype(int)] / len(labels)


def _matched(table: Array, *, maximize: bool = True) -> float:
    return float(table[linear_sum_assignment(table, maximize=maximize)].sum())


def _matched_accuracy(clusters: Array, labels: Array, *, n_classes: int) -> float:
    return _matched(_table(clusters, labels, n_classes))


def _greedy(table: Array) -> float:
    if table.size == 0:
        return 0.0
    row, column = np.unravel_index(table.argmax(), table.shape)
    return float(table.max()) + _greedy(np.delete(np.delete(table, row, axis=0), column, axis=1))


def _clusters_probe(seed: int) -> dict[str, Any]:
    counts = np.array([[9 + seed, 8, 1], [7, 2, 0], [5, 3, 4]])
    clusters, labels = np.repeat(np.indices((3, 3)).reshape(2, -1), counts.ravel(), axis=1)
    return {"clusters": clusters, "labels": labels, "n_classes": 3}


matched_accuracy = Exercise(
    "matched_accuracy",
    _matched_accuracy,
    see="chapter 10, on renumbering the components of equation (10.1)",
    probe=_clusters_probe,
    mistakes=[
        Mistake(
            "not-relabelled",
            lambda clusters, labels, n_classes: np.mean(clusters == labels),
            "That takes the clusters' numbers at face value. Would EM know which number to give to which?",
        ),
        Mistake(
            "majority-vote",
            lambda clusters, labels, n_classes: _table(clusters, labels, n_classes).max(axis=1).sum(),
            "Each cluster takes its commonest class. Can two of them then take the same one?",
        ),
        Mistake(
            "majority-vote",
            lambda clusters, labels, n_classes: _table(clusters, labels, n_classes).max(axis=0).sum(),
            "Each class takes its commonest cluster. Can two of them then take the same one?",
        ),
        Mistake(
            "greedy-matching",
            lambda clusters, labels, n_classes: _greedy(_table(clusters, labels, n_classes)),
            "Taking the largest count first can force poor pairs later. It is the total that must be largest.",
        ),
        Mistake(
            "worst-matching",
            lambda clusters, labels, n_classes: _matched(_table(clusters, labels, n_classes), maximize=False),
            "That is the worst pairing. Does the solver take its table for gains, or for costs?",
        ),
        Mistake(
            "repeats-counted-once",
            lambda clusters, labels, n_classes: _matched(np.sign(_table(clusters, labels, n_classes))) / len(labels),
            "No count in your table passes 1. With arrays as indices, += adds only once to a repeated position.",
        ),
    ],
)
