"""Exercises on chapter 10: a tied M step for Gaussian components, and predicting a missing measurement."""

from typing import Any

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import draw_features, draw_gaussian
from ml_lab.checks.exercises._shared import hardened, slips_of
from ml_lab.classification import Mixture
from ml_lab.core._validation import Array


def _new_means(X: Array, r: Array, old_means: Array) -> Array:
    pairs = zip(r.T, old_means, strict=True)
    return np.array([np.average(X, axis=0, weights=shares) if shares.any() else old for shares, old in pairs])


def _scatters(X: Array, r: Array, means: Array) -> Array:
    """Return each component's weighted sum of squared distances."""
    return np.asarray(np.einsum("ik,ikj->k", r, (X[:, None] - means) ** 2))


def _with_variance_about(X: Array, r: Array, means: Array) -> tuple[Array, float]:
    return means, float(_scatters(X, r, means).sum() / X.size)


def _spherical_m_step(X: Array, r: Array, old_means: Array) -> tuple[Array, float]:
    return _with_variance_about(X, r, _new_means(X, r, old_means))


def _divided_by_n(X: Array, r: Array, old_means: Array) -> tuple[Array, float]:
    shrinkage = np.where(r.any(axis=0), r.mean(axis=0), 1)  # an empty component keeps its mean
    return _with_variance_about(X, r, _new_means(X, r, old_means) * shrinkage[:, None])


def _unweighted_pooling(X: Array, r: Array, old_means: Array) -> tuple[Array, float]:
    means = _new_means(X, r, old_means)
    return means, float(np.mean(_scatters(X, r, means) / r.sum(axis=0)) / X.shape[1])


def _m_step_probe(seed: int) -> dict[str, Any]:
    X = draw_features(seed, n=7, d=4)
    rng = np.random.default_rng(seed)
    return {"X": X, "r": rng.dirichlet([1, 2, 3], 7), "old_means": rng.normal(size=(3, 4))}


spherical_m_step = Exercise(
    "spherical_m_step",
    _spherical_m_step,
    see="chapter 10, the derivation of equation (10.6)",
    returns=("the means", "the variance"),
    probe=_m_step_probe,
    mistakes=[
        Mistake(
            "em-divides-by-n",
            _divided_by_n,
            "Your means are pulled towards the origin. How many examples does one component hold?",
        ),
        Mistake(
            "em-stale-mean",
            lambda X, r, old: (_new_means(X, r, old), _with_variance_about(X, r, old)[1]),
            "The means are right, but the variance is too large. From which means do you measure the distances?",
        ),
        Mistake(
            "dimension-forgotten",
            lambda X, r, old: (_new_means(X, r, old), _spherical_m_step(X, r, old)[1] * X.shape[1]),
            "That is the mean squared distance, over all the features together. What is the determinant of σ²I?",
        ),
        Mistake(
            "unweighted-pooling",
            _unweighted_pooling,
            "That is a plain average of the components' variances. Should a small one count as much as a large one?",
        ),
        Mistake(
            "std-for-variance",
            lambda X, r, old: (_new_means(X, r, old), np.sqrt(_spherical_m_step(X, r, old)[1])),
            "That is a standard deviation. Which was asked for?",
        ),
        Mistake(
            "empty-component",
            lambda X, r, old: _with_variance_about(X, r, r.T @ X / r.sum(axis=0)[:, None]),
            "A component with no responsibility gives 0/0. What should happen to its mean?",
        ),
    ],
)


def _measurement_with(
    x: Array, weights: Array, means: Array, covariances: Array, *, slip: str = ""
) -> tuple[float, float]:
    """Work from the last row of each precision matrix."""
    priors = np.full(len(weights), 1 / len(weights)) if slip == "missing-class-prior" else weights
    r = Mixture(priors, means[:, :-1], covariances[:, :-1, :-1]).responsibilities([x])[0]
    rows = np.linalg.inv(covariances)[:, -1]
    variances = 1 / rows[:, -1]
    centres = means[:, -1] - variances * np.sum(rows[:, :-1] * (x - means[:, :-1]), axis=1)
    if slip == "observed-ignored":
        r = weights
    if slip == "best-component-only":
        r = hardened(r)
    if slip == "correlation-ignored":
        centres = means[:, -1]
        variances = covariances[:, -1, -1]
    if slip == "marginal-variance":
        variances = covariances[:, -1, -1]
    between = 0 if slip == "within-components-only" else r @ centres**2 - (r @ centres) ** 2
    within = 0 if slip == "between-components-only" else r @ variances
    return float(r @ centres), float(within + between)


def _measurement(x: Array, weights: Array, means: Array, covariances: Array) -> tuple[float, float]:
    return _measurement_with(x, weights, means, covariances)


def _mixture_probe(seed: int) -> dict[str, Any]:
    means, covariances = map(np.array, zip(*(draw_gaussian(k, d=3) for k in range(2)), strict=True))
    x = means[:, :-1].mean(axis=0) + 0.1 * seed
    return {"x": x, "weights": np.array([0.3, 0.7]), "means": means, "covariances": covariances}


_HINTS = {
    "observed-ignored": "You average with the weights. Are the components still that probable, given x?",
    "missing-class-prior": "Your responsibilities treat the components as equally common.",
    "best-component-only": "That trusts the most probable component completely. The others are still possible.",
    "correlation-ignored": "You use x only to weigh the components. Does it say nothing within a component?",
    "marginal-variance": "The mean is right. Does knowing x also narrow each component?",
    "within-components-only": "The mean is right. What if the components were narrow, but disagreed?",
    "between-components-only": "The mean is right. With a single component your variance would be zero.",
}

missing_measurement = Exercise(
    "missing_measurement",
    _measurement,
    see="chapter 10, equations (10.1) and (10.3)",
    returns=("the mean", "the variance"),
    probe=_mixture_probe,
    mistakes=slips_of(_measurement_with, _HINTS),
)
