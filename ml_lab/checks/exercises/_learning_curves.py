"""An exercise on chapter 9: comparing two classifiers on the same splits."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import draw_examples
from ml_lab.core._labels import Labels
from ml_lab.core._validation import Array

Method = Callable[[Array, Labels, Array], Labels]


def _curve(first: Method, second: Method, X: Array, y: Labels, orders: Labels, sizes: Labels) -> tuple[Array, Array]:
    return _compared(first, second, X, y, orders, sizes)


def _compared(
    first: Method, second: Method, X: Array, y: Labels, orders: Labels, sizes: Labels, *, slip: str = ""
) -> tuple[Array, Array]:
    def error(method: Method, order: Labels, size: int) -> float:
        train, test = order[:size], order[{"leak": 0, "fixed": sizes.max()}.get(slip, size) :]
        return float(np.mean(method(X[train], y[train], X[test]) != y[test]))

    one, two = (np.array([[error(f, order, size) for size in sizes] for order in orders]) for f in (first, second))
    gaps, M = two - one if slip == "sign" else one - two, len(orders)
    spread = one.var(axis=0) + two.var(axis=0) if slip == "unpaired" else gaps.var(axis=0)
    return gaps.mean(axis=0), np.sqrt(spread / {"spread": (M - 1) / M, "divisor": M}.get(slip, M - 1))


def _slipped(slip: str) -> Callable[..., tuple[Array, Array]]:
    return lambda *arguments: _compared(*arguments, slip=slip)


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


paired_learning_curve = Exercise(
    "paired_learning_curve",
    _curve,
    see="chapter 9, equation (9.9) and exercise 9.5",
    returns=("the mean differences", "the standard errors"),
    probe=_splits_probe,
    mistakes=[
        Mistake("tested-on-training-set", _slipped("leak"), "Some of your test examples were also used for training."),
        Mistake(
            "fixed-test-set", _slipped("fixed"), "Your test set is the same at every size. Which examples are left?"
        ),
        Mistake("difference-reversed", _slipped("sign"), "If the first method errs more, which sign should you get?"),
        Mistake(
            "unpaired",
            _slipped("unpaired"),
            "That treats the two methods' errors as independent. What do they share on each split?",
        ),
        Mistake(
            "spread-for-standard-error",
            _slipped("spread"),
            "That is how much one split varies. Would it shrink if you had more splits?",
        ),
        Mistake(
            "biased-variance",
            _slipped("divisor"),
            "The standard errors are a little too small. What does NumPy's `std` divide by, unless told otherwise?",
        ),
    ],
)
