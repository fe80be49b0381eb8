"""Exercises on chapter 8: the estimates of Gaussian naive Bayes, and the boundary that they give."""

from functools import partial

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import draw_features, draw_variances
from ml_lab.checks.exercises._shared import slips_of
from ml_lab.classification import GaussianClassifier, fit_gaussian_classifier
from ml_lab.core._labels import Labels
from ml_lab.core._validation import Array

Statistics = tuple[Array, Array, Array]
_LABELS = np.array([2, 0, 1, 0, 2, 0, 1, 0, 2, 0])


def _estimates(X: Array, y: Labels, *, shared: bool) -> Statistics:
    model = fit_gaussian_classifier(X, y, shared=shared)
    return model.class_priors, model.means, model.variances


def _estimates_with(X: Array, y: Labels, shared: bool, *, slip: str) -> Statistics:
    priors, means, variances = _estimates(X, y, shared=False)
    sizes = np.bincount(y)[:, None]
    if slip in ("unbiased-in-each-class", "unbiased-when-pooled"):
        variances = variances * sizes / (sizes - 1)
    if slip == "std-for-variance":
        variances = variances**0.5
    if not shared:
        return priors, means, variances

    if slip == "unweighted-pooling":
        pooled = variances.mean(axis=0)
    elif slip == "total-variance":
        pooled = X.var(axis=0)
    elif slip == "unbiased-when-pooled":
        pooled = (sizes - 1).T @ variances / (sizes - 1).sum()
    else:
        pooled = priors @ variances
    return priors, means, np.tile(pooled, (len(priors), 1))


_VARIANCE_HINTS = {
    "unweighted-pooling": "Every class has an equal say in your variance. Should it?",
    "total-variance": "That counts the distance between classes as spread within them.",
    "std-for-variance": "Your spreads have the features' units. Does a variance?",
}
_UNBIASED = "Those variances are too large. What does maximum likelihood divide by?"

class_estimates = Exercise(
    "class_estimates",
    _estimates,
    see="chapter 8, equations (8.4) and (8.6)",
    returns=("the class priors", "the means", "the variances"),
    probe=lambda seed: {"X": draw_features(seed, n=10, d=2), "y": _LABELS, "shared": seed == 1},
    mistakes=[
        *slips_of(_estimates_with, _VARIANCE_HINTS),
        Mistake("unbiased-for-mle", partial(_estimates_with, slip="unbiased-in-each-class"), _UNBIASED),
        Mistake("unbiased-for-mle", partial(_estimates_with, slip="unbiased-when-pooled"), _UNBIASED),
        Mistake(
            "sharing-ignored",
            lambda X, y, shared: _estimates(X, y, shared=False),
            "Each class has kept its own variances, although they were to be shared.",
        ),
    ],
)


def _merge(first: Statistics, second: Statistics) -> Statistics:
    return _merge_with(first, second)


def _merge_with(first: Statistics, second: Statistics, slip: str = "") -> Statistics:
    counts, means, variances = (np.array(pair) for pair in zip(first, second, strict=True))
    if slip != "empty-class":
        means = np.nan_to_num(means)
        variances = np.nan_to_num(variances)
    say = np.sign(counts) if slip == "batches-count-equally" else counts
    shares = (say / say.sum(axis=0))[:, :, None]
    squared_gap = (means[1] - means[0]) ** 2
    if slip == "spread-between-batches-lost":
        between = 0
    elif slip == "whole-gap-added":
        between = squared_gap
    else:
        between = squared_gap * shares.prod(axis=0)
    return counts.sum(axis=0), np.sum(shares * means, axis=0), np.sum(shares * variances, axis=0) + between


def _draw_batch(counts: list[int], seed: int) -> Statistics:
    return np.array(counts), draw_features(seed, n=3, d=2), draw_variances(seed, shape=(3, 2))


_MERGE_HINTS = {
    "spread-between-batches-lost": "Take two batches of one example each. Both have variance zero. Does their union?",
    "batches-count-equally": "In your answer a small batch counts for as much as a large one.",
    "whole-gap-added": "You add the whole squared gap between the two means. How far is each from the merged mean?",
    "empty-class": "A class is absent from one batch. What is zero times NaN?",
}

merge_batches = Exercise(
    "merge_batches",
    _merge,
    see="chapter 8, equation (8.4) and the solution to exercise 8.2",
    returns=("the counts", "the means", "the variances"),
    probe=lambda seed: {"first": _draw_batch([3, 9, 4], seed), "second": _draw_batch([8, 2, 5], seed + 10)},
    mistakes=slips_of(_merge_with, _MERGE_HINTS),
)


def _roots(priors: Array, means: Array, variances: Array) -> Array:
    edge = GaussianClassifier(priors / priors.sum(), means[:, None], variances=variances[:, None]).boundary()
    roots = np.roots([edge.Q.item(), -2 * edge.r.item(), edge.c])
    return np.sort(roots[roots.imag == 0].real)


def _unsorted(priors: Array, means: Array, variances: Array, *, order: int) -> Array:
    """Order the roots as the quadratic formula does: the order flips with the sign of the leading coefficient."""
    return _roots(priors, means, variances)[:: order if variances[1] < variances[0] else -order]


def _with_extra_power(priors: Array, means: Array, variances: Array, *, power: float) -> Array:
    """Multiply each class's density by this power of its variance."""
    return _roots(priors * variances**power, means, variances)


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
        *(Mistake("log-determinant", partial(_with_extra_power, power=p), _DETERMINANT) for p in (0.5, -0.5, 0.25)),
        Mistake(
            "variance-as-scale",
            lambda priors, means, variances: _roots(priors, means, variances**2),
            "That treats the variances as standard deviations.",
        ),
        *(Mistake("not-sorted", partial(_unsorted, order=order), _ORDER) for order in (1, -1)),
    ],
)
