"""Exercises on chapter 8: the estimates of Gaussian naive Bayes, and the boundary that they give."""

from collections.abc import Callable

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import draw_features, draw_variances
from ml_lab.classification import GaussianClassifier, fit_gaussian_classifier
from ml_lab.core._labels import Labels
from ml_lab.core._validation import Array

Statistics = tuple[Array, Array, Array]
_LABELS = np.array([2, 0, 1, 0, 2, 0, 1, 0, 2, 0])


def _estimates(X: Array, y: Labels, *, shared: bool) -> Statistics:
    model = fit_gaussian_classifier(X, y, shared=shared)
    return model.class_priors, model.means, model.variances


def _varied(slip: str) -> Callable[..., Statistics]:
    """Return the estimates with one slip in the variances."""

    def wrong(X: Array, y: Labels, shared: bool) -> Statistics:
        (priors, means, own), sizes = _estimates(X, y, shared=False), np.bincount(y)[:, None]
        own = {"n - 1": own * sizes / (sizes - 1), "n - K": own * sizes / (sizes - 1), "root": own**0.5}.get(slip, own)
        pooled = {"plain": own.mean(axis=0), "total": X.var(axis=0), "n - K": (sizes - 1).T @ own / (sizes - 1).sum()}
        return priors, means, np.ones_like(own) * pooled.get(slip, priors @ own) if shared else own

    return wrong


_UNBIASED = "Those variances are too large. What does maximum likelihood divide by?"

class_estimates = Exercise(
    "class_estimates",
    _estimates,
    see="chapter 8, equations (8.4) and (8.6)",
    returns=("the class priors", "the means", "the variances"),
    probe=lambda seed: {"X": draw_features(seed, n=10, d=2), "y": _LABELS, "shared": seed == 1},
    mistakes=[
        Mistake("unweighted-pooling", _varied("plain"), "Every class has an equal say in your variance. Should it?"),
        Mistake("total-variance", _varied("total"), "That counts the distance between classes as spread within them."),
        Mistake("unbiased-for-mle", _varied("n - 1"), _UNBIASED),
        Mistake("unbiased-for-mle", _varied("n - K"), _UNBIASED),
        Mistake("std-for-variance", _varied("root"), "Your spreads have the features' units. Does a variance?"),
        Mistake(
            "sharing-ignored",
            lambda X, y, shared: _estimates(X, y, shared=False),
            "Each class has kept its own variances, although they were to be shared.",
        ),
    ],
)


def _merge(first: Statistics, second: Statistics) -> Statistics:
    return _merged(first, second)


def _merged(first: Statistics, second: Statistics, slip: str = "") -> Statistics:
    counts, means, variances = (np.array(pair) for pair in zip(first, second, strict=True))
    if slip != "empty":
        means, variances = np.nan_to_num(means), np.nan_to_num(variances)
    say = np.sign(counts) if slip == "equal" else counts
    shares = (say / say.sum(axis=0))[:, :, None]
    between = np.diff(means, axis=0)[0] ** 2 * {"within": 0, "whole": 1}.get(slip, shares.prod(axis=0))
    return counts.sum(axis=0), np.sum(shares * means, axis=0), np.sum(shares * variances, axis=0) + between


def _draw_batch(counts: list[int], seed: int) -> Statistics:
    return np.array(counts), draw_features(seed, n=3, d=2), draw_variances(seed, shape=(3, 2))


merge_batches = Exercise(
    "merge_batches",
    _merge,
    see="chapter 8, equation (8.4) and the solution to exercise 8.2",
    returns=("the counts", "the means", "the variances"),
    probe=lambda seed: {"first": _draw_batch([3, 9, 4], seed), "second": _draw_batch([8, 2, 5], seed + 10)},
    mistakes=[
        Mistake(
            "spread-between-batches-lost",
            lambda first, second: _merged(first, second, "within"),
            "Take two batches of one example each. Both have variance zero. Does their union?",
        ),
        Mistake(
            "batches-count-equally",
            lambda first, second: _merged(first, second, "equal"),
            "In your answer a small batch counts for as much as a large one.",
        ),
        Mistake(
            "whole-gap-added",
            lambda first, second: _merged(first, second, "whole"),
            "You add the whole squared gap between the two means. How far is each from the merged mean?",
        ),
        Mistake(
            "empty-class",
            lambda first, second: _merged(first, second, "empty"),
            "A class is absent from one batch. What is zero times NaN?",
        ),
    ],
)


def _roots(priors: Array, means: Array, variances: Array) -> Array:
    edge = GaussianClassifier(priors / priors.sum(), means[:, None], variances=variances[:, None]).boundary()
    roots = np.roots([edge.Q.item(), -2 * edge.r.item(), edge.c])
    return np.sort(roots[roots.imag == 0].real)


def _unsorted(priors: Array, means: Array, variances: Array, side: int) -> Array:
    return _roots(priors, means, variances)[:: side if variances[1] < variances[0] else -side]


_ORDER = "The points are right, but not their order. Which sign does the leading coefficient have?"
_DETERMINANT = "A wider class has a lower peak. Check the normalising constants, and the power of the variance in them."

boundary_points = Exercise(
    "boundary_points",
    _roots,
    see="chapter 8, equation (8.7)",
    probe=lambda seed: {
        "priors": np.array([0.4, 0.6]),
        "means": np.array([-1.0, 2.0 + seed]),
        "variances": np.array([[0.5, 3.0], [2.5, 0.7]])[seed % 2],
    },
    mistakes=[
        Mistake(
            "missing-class-prior",
            lambda priors, means, variances: _roots(np.ones(2), means, variances),
            "That is where the two densities cross. Is that enough if one class is commoner?",
        ),
        Mistake(
            "prior-factor-two",
            lambda priors, means, variances: _roots(np.sqrt(priors), means, variances),
            "The class priors have half their proper effect. When you cleared the halves, did every term double?",
        ),
        Mistake(
            "priors-swapped",
            lambda priors, means, variances: _roots(priors[::-1], means, variances),
            "In your answer a class loses ground as it becomes commoner.",
        ),
        Mistake(
            "log-determinant",
            lambda priors, means, variances: _roots(priors * variances**0.5, means, variances),
            _DETERMINANT,
        ),
        Mistake(
            "log-determinant",
            lambda priors, means, variances: _roots(priors / variances**0.5, means, variances),
            _DETERMINANT,
        ),
        Mistake(
            "variance-as-scale",
            lambda priors, means, variances: _roots(priors, means, variances**2),
            "That treats the variances as standard deviations.",
        ),
        Mistake("not-sorted", lambda priors, means, variances: _unsorted(priors, means, variances, 1), _ORDER),
        Mistake("not-sorted", lambda priors, means, variances: _unsorted(priors, means, variances, -1), _ORDER),
        Mistake(
            "log-determinant",
            lambda priors, means, variances: _roots(priors * variances**0.25, means, variances),
            _DETERMINANT,
        ),
    ],
)
