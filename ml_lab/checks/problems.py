"""Seeded inputs for test cells, made so that they hide no mistake.

Centred data hide a missing intercept, orthogonal columns hide ignored correlations, and a variance of 1
hides a standard deviation put in its place. These inputs have none of those properties.
"""

import numpy as np

from ml_lab.core._validation import Array, as_integer

__all__ = ["gaussian", "regression", "variances"]


def regression(*, n: int, d: int, seed: int) -> tuple[Array, Array]:
    """Return X of shape (n, d), with uncentred, correlated columns of unequal length, and noisy targets y."""
    n, d, rng = as_integer(n, "n", at_least=1), as_integer(d, "d", at_least=1), _generator(seed, 0)
    X = (rng.normal(size=(n, d)) + 0.6 * rng.normal(size=(n, 1)) + 0.5) * rng.uniform(0.5, 2, d)
    return X, X @ rng.normal(size=d) + rng.normal(1.5, 0.7, n)


def variances(*, n: int, seed: int) -> Array:
    """Return n variances between 0.1 and 5."""
    return 0.1 * 50 ** _generator(seed, 1).random(as_integer(n, "n", at_least=1))


def gaussian(*, d: int, seed: int) -> tuple[Array, Array]:
    """Return a mean away from zero, of shape (d,), and a covariance with correlations, of shape (d, d)."""
    d, rng = as_integer(d, "d", at_least=1), _generator(seed, 2)
    root = rng.normal(0.4, 0.6, (d, d))
    return rng.normal(1, 1.5, d), root @ root.T + 0.2 * np.eye(d)


def _generator(seed: int, stream: int) -> np.random.Generator:
    """Give each kind of input its own stream, so that one seed can serve a whole test."""
    return np.random.default_rng([as_integer(seed, "seed", at_least=0), stream])
