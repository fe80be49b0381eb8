"""The objective of logistic regression, equation (7.11). Its derivatives are in `newton` and `softmax`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import helmert

from ml_lab.classification._classifier import log_softmax
from ml_lab.core._labels import Indices
from ml_lab.core._validation import Array


@dataclass(frozen=True, eq=False)
class Objective:
    """Half of (7.11): L + penalty × ‖weights‖² / 2, as a function of w, which holds the bias and the weights.

    With two classes w has length q, and the log odds are wᵀx for a row x of the design. K logits have only
    K - 1 degrees of freedom, so with more classes w holds the rows of a (K - 1, q) matrix M, and they are C M x.
    """

    design: Array  # (n, q): the book's X̃, a constant column and then the features
    index: Indices  # (n,): each example's class
    n_classes: int
    penalty_root: Array  # P, such that the penalty term is ‖Pw‖²

    @cached_property
    def contrasts(self) -> Array:
        """C, of shape (K, K - 1). Its columns are orthonormal, so CM is as long as M."""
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
        """The shape of M."""
        return self.n_classes - 1, self.design.shape[1]

    @property
    def n_parameters(self) -> int:
        return (self.n_classes - 1) * self.design.shape[1]

    def logits(self, w: Array, rows: slice | Indices = slice(None)) -> Array:
        return np.dot(self.contrasts, w.reshape(self.shape) @ self.design[rows].T)

    def log_probabilities(self, w: Array, rows: slice | Indices = slice(None)) -> Array:
        """Return the log probability of each class for each example, of shape (K, n)."""
        if self.n_classes > 2:
            return log_softmax(self.logits(w, rows))[0]  # (7.12)
        z = self.design[rows] @ w  # (7.1)
        # log sigmoid(∓z) = min(∓z, 0) - log(1 + exp(-|z|)), in which nothing overflows.
        return np.minimum(np.array([-z, z]), 0.0) - np.log1p(np.exp(-np.abs(z)))  # (7.2)

    def log_likelihood(self, log_p: Array) -> float:
        """Return -L, where L is the sum of the losses (7.3)."""
        return float(np.vdot(self.one_hot, log_p))

    def evaluate(self, w: Array) -> tuple[float, Array]:
        """Return the value, and the log probabilities, from which the derivatives follow."""
        log_p = self.log_probabilities(w)
        penalised = w.reshape(self.shape) @ self.penalty_root.T
        return 0.5 * float(np.vdot(penalised, penalised)) - self.log_likelihood(log_p), log_p
