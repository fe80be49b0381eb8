"""Gaussian naive Bayes, and linear and quadratic discriminant analysis: chapters 8 and 9."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve

from ml_lab.classification._classifier import Classifier
from ml_lab.classification._components import (
    as_covariances,
    as_matrices,
    as_means,
    as_variances,
    average,
    diagonals,
    is_diagonal,
    log_joint,
    scatter,
    total_variances,
)
from ml_lab.classification._logistic.model import LogisticModel, from_class_scores
from ml_lab.core._columns import column_means
from ml_lab.core._labels import Labels, as_classes, as_labels, as_proportions
from ml_lab.core._validation import Array, as_matrix, as_nonnegative, store
from ml_lab.core._warnings import RankDeficiencyWarning, warn

_STAND_IN = 1e-9  # replaces a variance of zero, as a fraction of the feature's variance over all classes


@dataclass(frozen=True, eq=False)
class QuadraticBoundary:
    """The surface xᵀQx - 2rᵀx + c = 0. The left side is -2 times the log odds of the second class.

    Attributes
    ----------
    Q : array of shape (d, d)
        Σ₁⁻¹ - Σ₀⁻¹.
    r : array of shape (d,)
        Σ₁⁻¹μ₁ - Σ₀⁻¹μ₀.
    c : float
        μ₁ᵀΣ₁⁻¹μ₁ - μ₀ᵀΣ₀⁻¹μ₀ + log(det Σ₁ / det Σ₀) - 2 log(π₁ / π₀).
    """

    Q: Array
    r: Array
    c: float


@dataclass(frozen=True, eq=False, init=False)
class GaussianClassifier(Classifier):
    """Bayes' rule for classes that are each Gaussian.

    Parameters
    ----------
    class_priors : array of shape (K,)
    means : array of shape (K, d)
    covariances : array of shape (K, d, d), or (d, d) if shared
    variances : array of shape (K, d), or (d,) if shared
        For naive Bayes, in place of `covariances`. Whichever you give, both can be read afterwards.
    classes : array of shape (K,), optional
        The labels, by default 0 to K - 1.

    Examples
    --------
    >>> model = GaussianClassifier([0.5, 0.5], [[0], [0]], variances=[[1], [4]])
    >>> model.predict_proba([[0]]).round(4)
    array([[0.6667, 0.3333]])
    >>> model.boundary().Q
    array([[-0.75]])
    """

    class_priors: Array
    means: Array
    variances: Array
    classes: Labels

    def __init__(
        self,
        class_priors: ArrayLike,
        means: ArrayLike,
        covariances: ArrayLike | None = None,
        *,
        variances: ArrayLike | None = None,
        classes: ArrayLike | None = None,
    ) -> None:
        priors = as_proportions(class_priors, "class_priors")
        means = as_means(means, len(priors))
        if covariances is not None and variances is None:
            spread = as_covariances(covariances, means)
        elif variances is not None and covariances is None:
            spread = as_variances(variances, means)
        else:
            raise ValueError("covariances or variances must be given, but not both")
        names = as_classes(classes, n_classes=len(priors))
        store(self, class_priors=priors, means=means, variances=diagonals(spread), classes=names, _spread=spread)

    @property
    def covariances(self) -> Array:
        """Each class's covariance matrix, of shape (K, d, d), even if they are diagonal or shared."""
        return as_matrices(self.__dict__["_spread"])

    @property
    def shared(self) -> bool:
        """Whether every class has the same covariance, which makes the boundaries linear."""
        spread = self.__dict__["_spread"]
        return bool(np.all(spread == spread[0]))

    def to_logistic(self) -> LogisticModel:
        """Return the logistic model that gives the same probabilities. The covariance must be shared."""
        if not self.shared:
            raise ValueError("the classes' covariances differ, so the log odds are not linear; fit with shared=True")
        cov = self.__dict__["_spread"][0]
        shifts = (self.means - self.means[0]).T
        weights = shifts / cov[:, None] if cov.ndim == 1 else cho_solve(cho_factor(cov), shifts)
        # μₖᵀΣ⁻¹μₖ - μ₀ᵀΣ⁻¹μ₀ is a difference of squares, and loses fewer digits as a product.
        bias = np.log(self.class_priors) - 0.5 * np.sum((self.means + self.means[0]).T * weights, axis=0)
        return from_class_scores(weights, bias, self.classes)

    def boundary(self) -> QuadraticBoundary:
        """Return the coefficients of the boundary between two classes."""
        if len(self.classes) != 2:
            raise ValueError(f"a single boundary needs two classes, but there are {len(self.classes)}")
        cov0, cov1 = self.covariances
        mean0, mean1 = self.means
        factor0 = cho_factor(cov0)
        factor1 = cho_factor(cov1)
        Q = cho_solve(factor1, cho_solve(factor0, cov0 - cov1).T)  # Σ₁⁻¹(Σ₀ - Σ₁)Σ₀⁻¹
        shift = cho_solve(factor1, mean1 - mean0)
        at_origin = self._scores(np.zeros((1, len(Q))))[:, 0]
        return QuadraticBoundary((Q + Q.T) / 2, shift + Q @ mean0, float(2 * (at_origin[0] - at_origin[1])))

    def _scores(self, X: ArrayLike) -> Array:
        X = as_matrix(X, "X", n_columns=self.means.shape[1])
        spread = self.__dict__["_spread"]
        # A feature that is the same in every class cancels in Bayes' rule. Left in, it could swamp the rest.
        matters = np.any((self.means != self.means[0]) | (self.variances != self.variances[0]), axis=0)
        if spread.ndim == 3:
            matters |= np.any(np.count_nonzero(spread, axis=2) > 1, axis=0)
        if not matters.all():
            X = np.where(matters, X, self.means[0])
        return log_joint(X, self.class_priors, self.means, spread)


def fit_gaussian_classifier(
    X: ArrayLike,
    y: ArrayLike,
    *,
    covariance: str = "diagonal",
    shared: bool = False,
    added_var: float = 0.0,
) -> GaussianClassifier:
    """Fit a Gaussian to each class by maximum likelihood, dividing by n and not by n - 1.

    A feature that is constant within a class has no density, so its variance there is set to 1e-9 of its
    variance over all the examples. A feature that is constant over all the examples is ignored.

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)
        Integers or strings.
    covariance : {"diagonal", "full"}
        Diagonal is naive Bayes. Full is linear discriminant analysis if shared, and quadratic if not.
    shared : bool
        Whether all classes have one covariance.
    added_var : float
        Added to every variance, in the squared units of the features. It tempers the estimates from a
        small sample, or from features that are nearly constant, such as pixels.

    Warns
    -----
    RankDeficiencyWarning
        If a full covariance is singular for another reason than a constant feature. Its empty directions
        are given the same small variance.

    Examples
    --------
    >>> model = fit_gaussian_classifier([[-1], [1], [1], [3]], [0, 0, 1, 1], shared=True)
    >>> logistic = model.to_logistic()
    >>> logistic.weights, round(logistic.bias, 6)
    (array([2.]), -2.0)
    """
    X = as_matrix(X, "X")
    diagonal = is_diagonal(covariance, shared)
    classes, index = as_labels(y, n_examples=len(X))
    added_var = as_nonnegative(added_var, "added_var")
    counts = np.bincount(index).astype(float)
    priors = counts / len(X)
    with np.errstate(over="ignore", invalid="ignore"):  # total_variances reports an overflow
        moments = [_moments(X.compress(index == k, axis=0), diagonal) for k in range(len(classes))]
        means, scatters = map(np.array, zip(*moments, strict=True))
        overall = total_variances(counts, means, scatters) + added_var
    overall[overall == 0] = 1.0

    spread = average(scatters, counts, shared=shared)
    variances = diagonals(spread) + added_var
    variances = np.where(variances > 1e-24 * overall, variances, _STAND_IN * overall)
    if diagonal:
        return GaussianClassifier(priors, means, variances=variances, classes=classes)
    spread[:, range(X.shape[1]), range(X.shape[1])] = variances
    return GaussianClassifier(priors, means, _made_definite(spread, np.sqrt(overall)), classes=classes)


def _moments(members: Array, diagonal: bool) -> tuple[Array, Array]:
    mean = column_means(members)
    return mean, scatter(members, mean, diagonal=diagonal)


def _made_definite(covariances: Array, overall_sd: Array) -> Array:
    """Give a small variance to each direction that has none, and leave definite matrices exactly as they are."""
    sd = np.sqrt(diagonals(covariances))
    singular = np.linalg.eigvalsh(covariances / (sd[:, :, None] * sd[:, None]))[:, 0] < 1e-13 * len(overall_sd)
    if singular.any():
        warn(
            RankDeficiencyWarning(
                "A covariance matrix is singular: some features depend on others, or a class has too few "
                "examples. Use a positive added_var, covariance='diagonal', or fewer features."
            )
        )
    units = np.outer(overall_sd, overall_sd)  # the same for all classes, so a redundant feature favours none
    for k in np.flatnonzero(singular):
        values, vectors = np.linalg.eigh(covariances[k] / units)
        linked = np.count_nonzero(covariances[k], axis=0) > 1  # the others stay exactly uncorrelated
        lift = (vectors * np.maximum(_STAND_IN - values, 0)) @ vectors.T
        covariances[k] += lift * units * np.outer(linked, linked)
    return covariances
