"""Naive Bayes for features that are 0 or 1: chapter 8."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.classification._classifier import Classifier
from ml_lab.classification._logistic.model import LogisticModel, from_class_scores
from ml_lab.core._labels import Labels, as_classes, as_labels, as_proportions
from ml_lab.core._validation import Array, as_matrix, as_nonnegative, require, store


@dataclass(frozen=True, eq=False, init=False)
class BernoulliNaiveBayes(Classifier):
    """A classifier in which, given the class, each feature is an independent coin flip.

    Parameters
    ----------
    class_priors : array of shape (K,)
    probabilities : array of shape (K, d)
        The probability that feature j is 1 in class k.
    classes : array of shape (K,), optional
        The labels, by default 0 to K - 1.

    Examples
    --------
    >>> BernoulliNaiveBayes([0.5, 0.5], [[0.2], [0.6]]).predict_proba([[1]]).round(6)
    array([[0.25, 0.75]])
    """

    class_priors: Array
    probabilities: Array
    classes: Labels

    def __init__(self, class_priors: ArrayLike, probabilities: ArrayLike, *, classes: ArrayLike | None = None) -> None:
        priors = as_proportions(class_priors, "class_priors")
        p = as_matrix(probabilities, "probabilities")
        if len(p) != len(priors):
            raise ValueError(f"probabilities must have a row for each of the {len(priors)} classes, but has {len(p)}")
        require((p >= 0) & (p <= 1), p, "probabilities", "between 0 and 1")
        store(self, class_priors=priors, probabilities=p, classes=as_classes(classes, n_classes=len(priors)))

    def to_logistic(self) -> LogisticModel:
        """Return the logistic model that gives the same probabilities."""
        p = self.probabilities
        if np.any((p == 0) | (p == 1)):
            raise ValueError("a probability of 0 or 1 would need an infinite weight; fit with a positive smoothing")
        bias = np.log(self.class_priors) + np.log1p(-p).sum(axis=1)
        return from_class_scores((np.log(p) - np.log1p(-p)).T, bias, self.classes)

    def _scores(self, X: ArrayLike) -> Array:
        p = self.probabilities
        X = _as_binary(X, n_columns=p.shape[1])
        never = p == 0
        always = p == 1
        log_on = np.log(np.where(never, 1, p))
        log_off = np.log1p(-np.where(always, 0, p))
        scores = (log_on - log_off) @ X.T + (np.log(self.class_priors) + log_off.sum(axis=1))[:, None]
        if never.any() or always.any():  # kept out of the product above, where 0 × ∞ would give NaN
            impossible = (1.0 * never - always) @ X.T + always.sum(axis=1, keepdims=True) > 0
            if impossible.all(axis=0).any():
                row = np.argmax(impossible.all(axis=0))
                raise ValueError(f"X[{row}] has probability 0 in every class; fit with a positive smoothing")
            scores[impossible] = -np.inf
        return scores


def fit_bernoulli_naive_bayes(X: ArrayLike, y: ArrayLike, *, smoothing: float = 1.0) -> BernoulliNaiveBayes:
    """Estimate each feature's probability in each class by counting.

    Parameters
    ----------
    X : array of shape (n, d)
        Zeros and ones.
    y : array of shape (n,)
        Integers or strings.
    smoothing : float
        Added to the count of ones and to the count of zeros. With 0, the maximum likelihood estimate,
        a value that a class has never shown rules that class out.

    Examples
    --------
    >>> fit_bernoulli_naive_bayes([[0], [0], [1], [0]], ["ham", "ham", "spam", "spam"]).probabilities
    array([[0.25],
           [0.5 ]])
    """
    X = _as_binary(X)
    smoothing = as_nonnegative(smoothing, "smoothing")
    classes, index = as_labels(y, n_examples=len(X))
    counts = np.bincount(index)
    ones = np.array([(index == k) @ X for k in range(len(classes))])
    probabilities = (ones + smoothing) / (counts[:, None] + 2 * smoothing)
    return BernoulliNaiveBayes(counts / len(X), probabilities, classes=classes)


def _as_binary(X: ArrayLike, n_columns: int | None = None) -> Array:
    X = as_matrix(X, "X", n_columns=n_columns)
    require((X == 0) | (X == 1), X, "X", "0 or 1")
    return X
