"""The two steps of expectation-maximisation for a Gaussian mixture: chapter 10."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ml_lab.classification._classifier import log_softmax
from ml_lab.classification._components import as_matrices, diagonals, require_no_overflow
from ml_lab.classification._gaussian_classifier import log_joint, scatter
from ml_lab.classification._mixture.model import Mixture
from ml_lab.classification._mixture.starts import random_assignment
from ml_lab.core._columns import column_means
from ml_lab.core._labels import UNLABELLED, Indices
from ml_lab.core._lapack import is_positive_definite
from ml_lab.core._validation import Array

_FLOOR = 1e-10  # no variance falls below this fraction of the feature's variance over all the examples
_ROUNDING = 1e-6  # the error in one log density when a variance is at the floor
_TWINS = 0.02  # two components whose log densities differ by a constant, give or take this, are the same


class Parameters(NamedTuple):
    weights: Array
    means: Array
    covs: Array
    collapsed: bool


class Run(NamedTuple):
    path: list[Parameters]
    log_likelihoods: list[float]
    converged: bool


class EM:
    """The two steps, for one data set and one form of covariance."""

    def __init__(self, X: Array, index: Indices, K: int, diagonal: bool, shared: bool, min_var: float) -> None:
        X = np.asfortranarray(X)  # with few features, NumPy is much faster down long columns than along short rows
        self.X = X
        self.index = index
        self.K = K
        self.diagonal = diagonal
        self.shared = shared
        overall = _column_variances(X)
        self.constant = np.flatnonzero(overall == 0)
        self.floor = np.maximum(min_var, _FLOOR * np.where(overall > 0, overall, 1.0))
        self.unasked = (self.floor > min_var) & (overall > 0)  # the features whose floor is ours, and not the user's
        self.offsets = X - X[0]  # averaging these leaves no rounding error in the mean of a constant column
        self.ruled_out = (index != UNLABELLED) & (index != np.arange(K)[:, None])

    def e_step(self, parameters: Parameters) -> tuple[Array, float]:
        """Return the responsibilities, of shape (K, n), and the log likelihood."""
        scores = log_joint(self.X, parameters.weights, parameters.means, parameters.covs)
        scores[self.ruled_out] = -np.inf  # a label leaves one term in the sum over components
        log_responsibilities, log_densities = log_softmax(scores)
        return np.exp(log_responsibilities), float(log_densities.sum())

    def m_step(self, responsibilities: Array, *, shared: bool) -> Parameters:
        """Fit a Gaussian classifier to examples that are divided among the classes."""
        counts = np.maximum(responsibilities.sum(axis=1), 1e-100)  # a component may have lost every example
        means = self.X[0] + responsibilities @ self.offsets / counts[:, None]
        scatters = [
            scatter(self.X, means[k], diagonal=self.diagonal, weights=responsibilities[k]) for k in range(self.K)
        ]
        covs, shrunk = self.floored(_covariances(np.array(scatters), counts, shared=shared))
        return Parameters(counts / counts.sum(), means, covs, shrunk or bool(counts.min() < 1e-8))

    def floored(self, covs: Array) -> tuple[Array, bool]:
        """Raise each variance to the floor, and say whether that hid a collapse.

        Clipping the eigenvalues gives the best covariance above the floor, so the likelihood still never
        falls. Adding a constant to the variances would lose that guarantee.
        """
        if self.diagonal:
            raised = covs < self.floor
            is_unasked = self.unasked
            covs = np.maximum(covs, self.floor)
        elif all(map(is_positive_definite, covs - np.diag(self.floor))):  # much cheaper than the eigenvalues
            return covs, False
        else:
            units = np.outer(np.sqrt(self.floor), np.sqrt(self.floor))
            values, vectors = np.linalg.eigh(covs / units)
            raised = values < 1
            is_unasked = self.unasked @ vectors**2 > 0.01  # for each direction, whether it involves such a feature
            covs = covs + units * ((vectors * np.maximum(1 - values, 0)[:, None]) @ vectors.swapaxes(1, 2))
            covs[:, self.constant] = 0  # free of the eigenvalues' rounding error
            covs[:, :, self.constant] = 0
            covs[:, self.constant, self.constant] = self.floor[self.constant]
        return covs, bool(np.any(raised & is_unasked))

    def has_twins(self, parameters: Parameters) -> bool:
        """Return whether two components are all but the same. EM cannot part them, so it stalls short of a maximum."""
        scores = log_joint(self.X, parameters.weights, parameters.means, parameters.covs)
        unlabelled = scores[self.index.max() + 1 :]  # a label holds its own component in place
        return any(np.std(a - b) < _TWINS for a, b in combinations(unlabelled, 2))

    def random_start(self, rng: np.random.Generator) -> Parameters:
        assignment = random_assignment(self.X, self.index, self.K, rng)
        # Pooling keeps a cluster of one example from starting out collapsed.
        return self.m_step(1.0 * (assignment == np.arange(self.K)[:, None]), shared=True)

    def given_start(self, start: Mixture) -> Parameters:
        shape = (self.K, self.X.shape[1])
        covariances = start.covariances
        if start.means.shape != shape:
            raise ValueError(f"start must have means of shape {shape}, but they have shape {start.means.shape}")
        covs = diagonals(covariances) if self.diagonal else covariances
        if np.any(as_matrices(covs) != covariances) or (self.shared and np.any(covs != covs[0])):
            raise ValueError("start must have covariances of the form that covariance and shared ask for")
        return Parameters(start.weights, start.means, *self.floored(covs))

    def run(self, path: list[Parameters], history: list[float], max_steps: int, tolerance: float) -> Run:
        """Alternate the steps from the end of `path`. `history` holds the log likelihoods before that point."""
        responsibilities, log_likelihood = self.e_step(path[-1])
        path = [*path]
        history = [*history, log_likelihood]
        converged = len(history) > 1 and history[-1] - history[-2] <= tolerance * len(self.X)
        while not converged and len(path) <= max_steps:
            parameters = self.m_step(responsibilities, shared=self.shared)
            responsibilities, log_likelihood = self.e_step(parameters)
            gain = (log_likelihood - history[-1]) / len(self.X)
            converged = gain <= tolerance
            if not -_ROUNDING < gain < 0:  # a last step that lost only rounding error is not worth keeping
                path.append(parameters)
                history.append(log_likelihood)
        return Run(path, history, converged)


def _covariances(scatters: Array, counts: Array, *, shared: bool) -> Array:
    """Turn each component's scatter matrix into its covariance. Pooling weights the components by their sizes."""
    if shared:
        return np.repeat([scatters.sum(axis=0) / counts.sum()], len(counts), axis=0)
    return (scatters.T / counts).T


def _column_variances(X: Array) -> Array:
    with np.errstate(over="ignore"):
        return require_no_overflow(scatter(X, column_means(X), diagonal=True) / len(X))
