"""Logistic regression by Newton's method: chapter 7."""

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.classification._logistic.fit_result import Run, summarise, warn_of_failure
from ml_lab.classification._logistic.model import LogisticFit
from ml_lab.classification._logistic.objective import Objective
from ml_lab.classification._logistic.separation import is_separable
from ml_lab.classification._logistic.softmax import softmax_gradient, softmax_hessian
from ml_lab.classification._logistic.whitening import whitened_objective
from ml_lab.core._labels import Indices, as_labels
from ml_lab.core._lapack import cholesky_solve
from ml_lab.core._linalg import blocks, floored_cholesky
from ml_lab.core._validation import Array, as_integer, as_matrix, as_nonnegative

MAX_STEPS = 200
_TOLERANCE = 1e-12  # stop once a step promises less than this fraction of the objective
_PERFECT_FIT = 1e-6  # only separable classes let the unpenalised objective fall this low


def fit_logistic(X: ArrayLike, y: ArrayLike, *, penalty: float = 0.0, max_steps: int = MAX_STEPS) -> LogisticFit:
    """Minimise -2 log likelihood + penalty × ‖weights‖² by Newton's method: equations (7.9) and (7.11).

    Two classes give logistic regression, and more give softmax regression. A step that does not lower
    the objective is halved until it does. The bias is not penalised, and the features need no scaling.

    Parameters
    ----------
    X : array of shape (n, d)
        Without a column of ones. For counts, such as 2 failures in 6 trials, give each trial its own row.
    y : array of shape (n,)
        Integers or strings.
    penalty : float
        1/τ², for a Gaussian prior of variance τ² on each weight. scikit-learn's ``C`` is τ².
    max_steps : int

    Warns
    -----
    SeparationWarning
        If there is no penalty, and a linear boundary splits the classes with every example on its own side or
        on the boundary. The weights are then finite, and give the objective's lower limit to about six
        decimal places, but their size means nothing. An overlap of less than about 1e-10 of a feature's range
        is lost in rounding error, and counts as none.
    RankDeficiencyWarning
        If there is no penalty, and a column is constant or depends on others. The weights are the shortest.
    ConvergenceWarning
        If the steps run out.

    Examples
    --------
    >>> fit = fit_logistic([[0], [0], [1], [1], [1], [1]], ["a", "b", "a", "b", "b", "b"])
    >>> np.exp(fit.weights).round(6), fit.weights_se.round(3)
    (array([3.]), array([1.826]))
    >>> fit.predict_proba([[1]]).round(6)
    array([[0.25, 0.75]])
    """
    X = as_matrix(X, "X")
    penalty = as_nonnegative(penalty, "penalty")
    classes, index = as_labels(y, n_examples=len(X))
    max_steps = as_integer(max_steps, "max_steps", at_least=1)
    objective, basis = whitened_objective(X, index, len(classes), penalty)  # (7.11), with uncorrelated features
    run = newton(objective, penalised=penalty > 0, max_steps=max_steps)  # w ← w - H⁻¹∇L, by the functions below
    H = hessian(objective, np.exp(run.log_p))  # at the minimum, for the standard errors (7.10)
    remedy = "Raise max_steps or the penalty, and look for extreme values in X."
    warn_of_failure(run, f"Newton's method had not converged after {len(run.path) - 1} steps. {remedy}")
    return summarise(run, run.path @ basis.T, objective, basis, H, classes)


def hessian(objective: Objective, P: Array) -> Array:
    """Return H = XᵀWX plus the penalty's part, where W is diagonal. Row k of `P` holds the probabilities of class k."""
    if objective.n_classes > 2:
        return softmax_hessian(objective, P)
    X = objective.design
    W = P[1] * P[0]  # p(1 - p)
    XtWX = sum((X[rows].T * W[rows]) @ X[rows] for rows in blocks(len(X)))  # (7.6), in blocks to save memory
    return XtWX + objective.prior_precision


def gradient(objective: Objective, w: Array, P: Array, rows: slice | Indices = slice(None)) -> Array:
    """Return ∇L = Xᵀ(p - y) over the examples in `rows`, plus their share of the penalty's gradient."""
    if objective.n_classes > 2:
        return softmax_gradient(objective, w, P, rows)
    X = objective.design[rows]
    y = objective.one_hot[1, rows]
    p_minus_y = (1 - y) * P[1] - y * P[0]  # where y = 1 this is -(1 - p), which keeps its digits as p nears 1
    share = len(X) / len(objective.design)
    return X.T @ p_minus_y + share * (objective.prior_precision @ w)  # (7.5)


def newton(objective: Objective, *, penalised: bool, max_steps: int) -> Run:
    """Take Newton steps from w = 0, until the next one promises almost nothing."""
    w = np.zeros(objective.n_parameters)
    value, log_p = objective.evaluate(w)
    path = [w]
    values = [value]
    for _ in range(max_steps):
        P = np.exp(log_p)
        g = gradient(objective, w, P)
        H = hessian(objective, P)
        step = -cholesky_solve(floored_cholesky(H), g)  # -H⁻¹∇L (7.9)
        decrement = -float(g @ step)  # the squared Newton decrement: twice the fall that the quadratic model promises
        converged = decrement <= _TOLERANCE * value

        found = _backtrack(objective, w, step, value, decrement)
        if found is None:  # rounding error hides whatever is left to gain
            converged = decrement <= np.sqrt(_TOLERANCE) * value
            break
        w, value, log_p = found
        path.append(w)
        values.append(value)
        if converged or (not penalised and value < _PERFECT_FIT):
            break
    separable = not penalised and is_separable(objective, w, H, decrement)
    return Run(np.reshape(path, (len(path), *objective.shape)), values, log_p, converged, separable)


def _backtrack(
    objective: Objective, w: Array, step: Array, value: float, decrement: float
) -> tuple[Array, float, Array] | None:
    """Halve the step until the objective falls by enough of what its slope promises: the Armijo condition."""
    # The last step gains less than rounding error, yet doubles the number of correct digits in w.
    slack = _TOLERANCE * value if decrement <= _TOLERANCE * value else 0.0
    for halvings in range(50):
        size = 0.5**halvings
        candidate = w + size * step
        new_value, log_p = objective.evaluate(candidate)
        if new_value < value - 1e-4 * size * decrement + slack:
            return candidate, new_value, log_p
    return None
