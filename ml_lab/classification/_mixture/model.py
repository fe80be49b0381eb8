"""The Gaussian mixture: a Gaussian classifier whose label is summed out. Chapter 10."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.classification._classifier import log_softmax
from ml_lab.classification._components import as_covariances, as_means, without_uninformative_features
from ml_lab.classification._gaussian_classifier import log_joint
from ml_lab.core._frames import fitted_columns, require_columns
from ml_lab.core._labels import as_proportions
from ml_lab.core._validation import Array, as_matrix, store


@dataclass(frozen=True, eq=False, init=False)
class Mixture:
    """The density Σₖ πₖ 𝒩(x | μₖ, Σₖ).

    Parameters
    ----------
    weights : array of shape (K,)
        The proportions πₖ: positive, and summing to 1.
    means : array of shape (K, d)
    covariances : array of shape (K, d, d), or (d, d) if shared

    Examples
    --------
    >>> mixture = Mixture([0.75, 0.25], [[0], [2]], [[1]])
    >>> mixture.responsibilities([[1]]).round(6), mixture.log_density([[1]]).round(4)
    (array([[0.75, 0.25]]), array([-1.4189]))
    """

    weights: Array
    means: Array
    covariances: Array

    def __init__(self, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> None:
        weights = as_proportions(weights, "weights")
        means = as_means(means, len(weights))
        store(self, weights=weights, means=means, covariances=as_covariances(covariances, means))

    def log_density(self, X: ArrayLike) -> Array:
        """Return log p(x) for each row of `X`, which has shape (n, d)."""
        return log_softmax(log_joint(self._as_inputs(X), self.weights, self.means, self.covariances))[1]

    def responsibilities(self, X: ArrayLike) -> Array:
        """Return the probability that each row of `X` came from each component, of shape (n, K)."""
        return np.exp(log_softmax(self._scores(X))[0]).T

    def _scores(self, X: ArrayLike) -> Array:
        X = without_uninformative_features(self._as_inputs(X), self.means, self.covariances)
        return log_joint(X, self.weights, self.means, self.covariances)

    def _as_inputs(self, X: ArrayLike) -> Array:
        require_columns(X, fitted_columns(self))
        return as_matrix(X, "X", n_columns=self.means.shape[1])


def unchecked_mixture(weights: Array, means: Array, covariances: Array) -> Mixture:
    """Return a `Mixture` from parameters that an E step has used. Checking them would take as long as that step."""
    mixture = object.__new__(Mixture)
    store(mixture, weights=weights, means=means, covariances=(covariances + covariances.mT) / 2)
    return mixture
