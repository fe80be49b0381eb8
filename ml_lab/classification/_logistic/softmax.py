"""The gradient and the Hessian of the objective for any number of classes.

With two classes they reduce to (7.5) and (7.6), which `fit_logistic` writes out.

`P` holds the probabilities, of shape (K, n). `Objective` explains the contrasts C.
"""

from itertools import combinations

import numpy as np

from ml_lab.classification._logistic.objective import Objective
from ml_lab.core._labels import Indices
from ml_lab.core._linalg import blocks
from ml_lab.core._validation import Array


def softmax_gradient(objective: Objective, w: Array, P: Array, rows: slice | Indices = slice(None)) -> Array:
    """Return Σ Cᵀ(p - y) xᵀ over `rows`, plus their share of the penalty's gradient, flattened like w."""
    Y = objective.one_hot[:, rows]
    residuals = P * (1 - Y)  # p - y (7.13), at the classes other than the example's own
    residuals -= Y * residuals.sum(axis=0)  # at its own, p - 1 is minus the sum of the others, which keeps its digits
    share = P.shape[1] / len(objective.index)
    of_penalty = w.reshape(objective.shape) @ objective.prior_precision
    return (objective.contrasts.T @ residuals @ objective.design[rows] + share * of_penalty).ravel()


def softmax_hessian(objective: Objective, P: Array) -> Array:
    """Return Σ Cᵀ(diag(p) - ppᵀ)C ⊗ xxᵀ, plus the penalty's part."""
    C = objective.contrasts
    K = objective.n_classes
    m, q = objective.shape
    full = np.zeros((K, K, q, q))
    for j, k in combinations(range(K), 2):
        full[j, k] = -_weighted_gram(objective.design, P[j] * P[k])
        full[k, j] = full[j, k]
    full[range(K), range(K)] = -full.sum(axis=1)  # p(1 - p) is p times the sum of the others
    left = (C.T @ full.reshape(K, -1)).reshape(m, K, q * q)
    reduced = (C.T @ left).reshape(m, m, q, q)
    reduced[range(m), range(m)] += objective.prior_precision
    return reduced.swapaxes(1, 2).reshape(m * q, m * q)


def _weighted_gram(X: Array, weights: Array) -> Array:
    """Return Σ weight xxᵀ. Written as a matrix times its own transpose, it takes half the arithmetic."""
    roots = np.sqrt(weights)
    weighted = (X[rows].T * roots[rows] for rows in blocks(len(X)))
    return np.asarray(sum(B @ B.T for B in weighted))
