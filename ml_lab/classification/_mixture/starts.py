"""Where EM begins."""

import numpy as np

from ml_lab.core._labels import UNLABELLED, Indices
from ml_lab.core._validation import Array


def random_assignment(X: Array, index: Indices, n_components: int, rng: np.random.Generator) -> Indices:
    """Choose one example as each component's centre, and give every unlabelled example to the nearest.

    A component with labelled examples takes one of those. Any other takes an example with probability
    proportional to its squared distance from the centres so far, as in k-means++.
    """
    sd = X.std(axis=0)
    Z = (X - X[0]) / np.where(sd > 0, sd, 1.0)
    free = index == UNLABELLED
    nearest = np.full(len(X), np.inf)
    assignment = index.copy()
    for k in range(n_components):
        chances = 1.0 * (index == k) if k <= index.max() else free * (nearest if k else 1.0)
        centre = rng.choice(len(X), p=chances / chances.sum() if chances.any() else None)
        distances = np.sum((Z - Z[centre]) ** 2, axis=1)
        assignment[free & (distances < nearest)] = k
        nearest = np.minimum(nearest, distances)
    return assignment
