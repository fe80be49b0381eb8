"""The MAP estimate under a Gaussian prior: chapter 3."""

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.core import Gaussian
from ml_lab.core._lapack import solve_triangular
from ml_lab.core._linalg import independent_examples, penalised_factor, row_basis
from ml_lab.core._validation import Array, as_examples, as_matrix, as_nonnegative, as_positive, as_vector
from ml_lab.regression._least_squares import least_squares


def ridge(X: ArrayLike, y: ArrayLike, *, penalty: float) -> Array:
    """Return the weights that minimise RSS + penalty × ‖θ‖²: equation (3.4).

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)
    penalty : float
        λ = σ²/τ², for noise variance σ² and prior variance τ². Zero gives `least_squares`.

    Returns
    -------
    array of shape (d,)

    Examples
    --------
    >>> ridge([[1]], [3], penalty=1).round(6)
    array([1.5])
    """
    penalty = as_nonnegative(penalty, "penalty")
    if penalty == 0:
        return least_squares(X, y)
    R, c, _ = independent_examples(*as_examples(X, y))
    if len(R) < R.shape[1]:  # the answer lies in the span of the rows, so solve for one number per row
        basis, R, c = row_basis(R, c)
        return basis @ solve_triangular(*penalised_factor(R, c, penalty)[:2])
    T, b, _ = penalised_factor(R, c, penalty)  # TᵀT = XᵀX + λI and Tᵀb = Xᵀy
    return solve_triangular(T, b)


def shrinkage_factors(X: ArrayLike, *, penalty: float) -> Array:
    """Return the fraction of the least-squares fit that ridge keeps in each direction: equation (3.5).

    Their sum is the effective number of parameters.

    Parameters
    ----------
    X : array of shape (n, d)
    penalty : float
        Positive.

    Returns
    -------
    array of shape (min(n, d),)
        One factor for each singular value of `X`, largest first.

    Examples
    --------
    >>> shrinkage_factors([[3, 0], [0, 1]], penalty=1)
    array([0.9, 0.5])
    """
    squares = np.linalg.svd(as_matrix(X, "X"), compute_uv=False) ** 2
    return squares / (squares + as_positive(penalty, "penalty"))


def ridge_sampling_distribution(X: ArrayLike, *, true_weights: ArrayLike, noise_var: float, penalty: float) -> Gaussian:
    """Return how the ridge weights vary when the noise is drawn afresh: equation (3.7).

    This describes the estimator over repeated experiments. It is not a posterior.

    Parameters
    ----------
    X : array of shape (n, d)
    true_weights : array of shape (d,)
        The weights that generate the targets.
    noise_var : float
    penalty : float
        Positive.

    Examples
    --------
    >>> spread = ridge_sampling_distribution([[1]], true_weights=[3], noise_var=4, penalty=1)
    >>> spread.mean.round(6), spread.var.round(6)
    (array([1.5]), array([1.]))
    """
    X = as_matrix(X, "X")
    true_weights = as_vector(true_weights, "true_weights", length=X.shape[1])
    noise_var = as_positive(noise_var, "noise_var")
    penalty = as_positive(penalty, "penalty")
    R, noiseless, _ = independent_examples(X, X @ true_weights)
    U, s, Vt = np.linalg.svd(R, full_matrices=False)
    gain = Vt.T * (s / (s**2 + penalty))  # the ridge weights are gain @ Uᵀy
    return Gaussian(gain @ (U.T @ noiseless), noise_var * gain @ gain.T)
