"""The objective of logistic regression, with its gradient and Hessian."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.linalg import helmert

from ml_lab.classification._classifier import log_softmax
from ml_lab.core._labels import Indices
from ml_lab.core._lapack import cholesky
from ml_lab.core._linalg import EPSILON, blocks
from ml_lab.core._validation import Array


@dataclass(frozen=True, eq=False)
class Objective:
    """Half of -2 log likelihood + penalty × ‖weights‖², as a function of θ, of shape (K - 1, q).

    K logits have only K - 1 degrees of freedom, so they are written as C θ z, for a row z of the design.
    """

    design: Array  # (n, q): a constant column, then the features
    index: Indices  # (n,): each example's class
    n_classes: int
    penalty_root: Array  # P, such that the penalty term is ‖θ Pᵀ‖²

    @cached_property
    def contrasts(self) -> Array:
        """C, of shape (K, K - 1). Its columns are orthonormal, so Cθ is as long as θ."""
        return np.array([[0.0], [1.0]]) if self.n_classes == 2 else helmert(self.n_classes).T

    @cached_property
    def one_hot(self) -> Array:
        """Of shape (K, n): 1 at each example's own class, and 0 at the others."""
        return 1.0 * (self.index == np.arange(self.n_classes)[:, None])

    @cached_property
    def prior_precision(self) -> Array:
        """PᵀP, the penalty's part of the Hessian."""
        return self.penalty_root.T @ self.penalty_root

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_classes - 1, self.design.shape[1]

    def logits(self, theta: Array, rows: slice | Indices = slice(None)) -> Array:
        return np.dot(self.contrasts, theta @ self.design[rows].T)

    def log_probabilities(self, theta: Array, rows: slice | Indices = slice(None)) -> Array:
        if self.n_classes > 2:
            return log_softmax(self.logits(theta, rows))[0]
        # log σ(±a) = min(±a, 0) - log(1 + exp(-|a|)), for the log odds a. The two classes share the second term.
        a = theta @ self.design[rows].T
        return np.minimum(np.concatenate([-a, a]), 0.0) - np.log1p(np.exp(-np.abs(a)))

    def evaluate(self, theta: Array) -> tuple[float, Array]:
        """Return the value, and the log probabilities, of shape (K, n), from which the derivatives follow."""
        log_p = self.log_probabilities(theta)
        penalised = theta @ self.penalty_root.T
        return 0.5 * float(np.vdot(penalised, penalised)) - self.log_likelihood(log_p), log_p

    def log_likelihood(self, log_p: Array) -> float:
        return float(np.vdot(self.one_hot, log_p))

    def gradient(self, theta: Array, log_p: Array, rows: slice | Indices = slice(None)) -> Array:
        """Return Σ (p - y) zᵀ over `rows`, plus their share of the penalty's gradient."""
        y = self.one_hot[:, rows]
        residuals = np.exp(log_p) * (1 - y)
        residuals -= y * residuals.sum(axis=0)  # p - 1 is minus the sum of the others, which avoids cancellation
        share = log_p.shape[1] / len(self.index)
        return self.contrasts.T @ residuals @ self.design[rows] + share * (theta @ self.prior_precision)

    def hessian(self, log_p: Array) -> Array:
        """Return Σ Cᵀ(diag(p) - ppᵀ)C ⊗ zzᵀ plus the penalty's part, for θ flattened by rows."""
        if self.n_classes == 2:
            return self._pair_curvature(log_p, 0, 1) + self.prior_precision
        m, q = self.shape
        full = np.zeros((m + 1, m + 1, q, q))
        for j, k in combinations(range(m + 1), 2):
            full[j, k] = full[k, j] = -self._pair_curvature(log_p, j, k)
        full[range(m + 1), range(m + 1)] = -full.sum(axis=1)  # p(1 - p) is p times the sum of the others
        left = (self.contrasts.T @ full.reshape(m + 1, -1)).reshape(m, m + 1, q * q)
        reduced = (self.contrasts.T @ left).reshape(m, m, q, q)
        reduced[range(m), range(m)] += self.prior_precision
        return reduced.swapaxes(1, 2).reshape(m * q, m * q)

    def _pair_curvature(self, log_p: Array, j: int, k: int) -> Array:
        """Return Σ pⱼ pₖ zzᵀ. Written as a matrix times its own transpose, it takes half the arithmetic."""
        roots = np.exp((log_p[j] + log_p[k]) / 2)
        weighted = (self.design[rows].T * roots[rows] for rows in blocks(len(roots)))
        return np.asarray(sum(W @ W.T for W in weighted))


def hessian_root(hessian: Array) -> Array:
    """Factorise the Hessian, raising any curvature that is lost in rounding error to the size of that error."""
    floor = max(EPSILON * hessian.trace(), 1e-200)
    while True:
        raised = hessian.copy()
        raised.flat[:: len(raised) + 1] += floor  # the diagonal
        try:
            return cholesky(raised)
        except np.linalg.LinAlgError:
            floor *= 10
