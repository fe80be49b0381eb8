"""Estimating the error on new data from the data at hand: chapter 3."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.core._validation import Array, as_examples, as_function, as_integer, as_rng, as_vector


def cross_validate(
    X: ArrayLike,
    y: ArrayLike,
    *,
    fit: Callable[[Array, Array], Callable[[Array], ArrayLike]],
    n_folds: int,
    rng: np.random.Generator | int,
) -> Array:
    """Return each example's squared error under a fit that never saw its fold.

    The mean of the result is the cross-validation error, equation (3.10).

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)
    fit : function from (X, y) to a function from X to predictions
        Everything that is learned from data, scaling included, belongs inside it.
    n_folds : int
        From 2 to n. With n, one example is left out at a time.
    rng : numpy.random.Generator or int
        Deals the examples into folds. Pass the same seed to compare methods on the same folds.

    Returns
    -------
    array of shape (n,)

    Examples
    --------
    >>> def fit_mean(X, y):
    ...     return lambda X_new: np.full(len(X_new), y.mean())
    >>> cross_validate([[0], [0], [0]], [1, 2, 3], fit=fit_mean, n_folds=3, rng=0)
    array([2.25, 0.  , 2.25])
    """
    X, y = as_examples(X, y)
    fit = as_function(fit, "fit")
    n_folds = as_integer(n_folds, "n_folds", at_least=2)
    if n_folds > len(y):
        raise ValueError(f"n_folds must be at most the number of examples, {len(y)}, but is {n_folds}")

    fold = as_rng(rng).permutation(len(y)) % n_folds
    predictions = np.empty(len(y))
    for k in range(n_folds):
        held_out = fold == k
        predict = as_function(fit(X[~held_out], y[~held_out]), "fit(X, y)")
        predictions[held_out] = as_vector(predict(X[held_out]), "fit(X, y)(X_new)", length=int(held_out.sum()))
    return (y - predictions) ** 2  # the terms of (3.10)
