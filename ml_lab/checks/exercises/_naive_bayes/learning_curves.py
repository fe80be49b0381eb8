"""An exercise on chapter 9: comparing two classifiers on the same splits."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ml_lab.checks._exercise import Exercise
from ml_lab.checks.exercises._probes import draw_examples
from ml_lab.checks.exercises._shared import slips_of
from ml_lab.core._labels import Labels
from ml_lab.core._validation import Array

Method = Callable[[Array, Labels, Array], Labels]


def _curve(first: Method, second: Method, X: Array, y: Labels, orders: Labels, sizes: Labels) -> tuple[Array, Array]:
    return _curve_with(first, second, X, y, orders, sizes)


def _curve_with(
    first: Method, second: Method, X: Array, y: Labels, orders: Labels, sizes: Labels, *, slip: str = ""
) -> tuple[Array, Array]:
    def error(method: Method, order: Labels, size: int) -> float:
        train = order[:size]
        test = order[size:]
        if slip == "tested-on-training-set":
            test = order
        if slip == "fixed-test-set":
            test = order[sizes.max() :]
        return float(np.mean(method(X[train], y[train], X[test]) != y[test]))

    one, two = (np.array([[error(f, order, size) for size in sizes] for order in orders]) for f in (first, second))
    gaps = two - one if slip == "difference-reversed" else one - two
    ddof = 0 if slip == "biased-variance" else 1
    variance = one.var(0, ddof=ddof) + two.var(0, ddof=ddof) if slip == "unpaired" else gaps.var(0, ddof=ddof)
    return gaps.mean(axis=0), np.sqrt(variance if slip == "spread-for-standard-error" else variance / len(orders))


def _splits_probe(seed: int) -> dict[str, Any]:
    X, targets = draw_examples(seed, n=23, d=2)
    return {
        "first": lambda X, y, new: y[np.abs(new[:, :1] - X[:, 0]).argmin(axis=1)],
        "second": lambda X, y, new: y[np.abs(new[:, 1:] - X[:, 1]).argmin(axis=1)],
        "X": X,
        "y": (targets > np.median(targets)).astype(int),
        "orders": np.random.default_rng(seed).random((4, 23)).argsort(axis=1),
        "sizes": np.array([4, 7, 12]),
    }


_HINTS = {
    "tested-on-training-set": "Some of your test examples were also used for training.",
    "fixed-test-set": "Your test set is the same at every size. Which examples are left?",
    "difference-reversed": "If the first method errs more, which sign should you get?",
    "unpaired": "That treats the two methods' errors as independent. What do they share on each split?",
    "spread-for-standard-error": "That is how much one split varies. Would it shrink if you had more splits?",
    "biased-variance": "The standard errors are a little too small. What does NumPy's `std` divide by, by default?",
}

paired_learning_curve = Exercise(
    "paired_learning_curve",
    _curve,
    see="chapter 9, equation (9.9) and exercise 9.5",
    returns=("the mean differences", "the standard errors"),
    probe=_splits_probe,
    mistakes=slips_of(_curve_with, _HINTS),
)
