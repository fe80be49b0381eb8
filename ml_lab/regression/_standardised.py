"""A fit that depends on neither the units nor the origin of any feature: chapter 3."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from ml_lab.core._columns import column_scales, without_rounding_noise
from ml_lab.core._frames import column_names, fitted_columns, require_columns, with_columns
from ml_lab.core._validation import Array, as_examples, as_function, as_matrix, as_vector


def fit_standardised(X: ArrayLike, y: ArrayLike, *, solve: Callable[[Array, Array], ArrayLike]) -> LinearFit:
    """Fit with a free intercept, on features of mean 0 and standard deviation 1: equation (3.9).

    Parameters
    ----------
    X : array of shape (n, d)
        Without a column of ones. A constant column gets the weight 0. So does one that varies only by rounding
        error, with a `RankDeficiencyWarning`.
    y : array of shape (n,)
    solve : function from (X, y) to weights
        It receives the standardised features and the centred targets.

    Examples
    --------
    >>> from functools import partial
    >>> from ml_lab.regression import ridge
    >>> fit = fit_standardised([[0], [2]], [10, 14], solve=partial(ridge, penalty=2))
    >>> fit.weights.round(6), round(fit.bias, 6)
    (array([1.]), 11.0)
    """
    names = column_names(X)
    X, y = as_examples(X, y)
    X = without_rounding_noise(X)
    solve = as_function(solve, "solve")
    centre = X.mean(axis=0)
    scale = column_scales(X)
    standardised = X - centre
    standardised /= scale
    weights = as_vector(solve(standardised, y - y.mean()), "solve(X, y)", length=X.shape[1]) / scale
    bias = float(y.mean() - centre @ weights)  # (3.9)
    return with_columns(LinearFit(weights, bias), names)


@dataclass(frozen=True, eq=False)
class LinearFit:
    """Weights and an intercept, in the units of the original data.

    Attributes
    ----------
    weights : array of shape (d,)
    bias : float
        The intercept.
    """

    weights: Array
    bias: float

    def predict(self, X: ArrayLike) -> Array:
        """Return the fitted value for each row of `X`."""
        require_columns(X, fitted_columns(self))
        return as_matrix(X, "X", n_columns=len(self.weights)) @ self.weights + self.bias
