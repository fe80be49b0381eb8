"""From any optimiser's run on the logistic objective to the fitted model, with its standard errors."""

from dataclasses import dataclass

import numpy as np

from ml_lab.classification._logistic.model import LogisticFit, float_if_scalar
from ml_lab.classification._logistic.objective import Objective
from ml_lab.classification._logistic.softmax import softmax_hessian
from ml_lab.core._labels import Labels
from ml_lab.core._lapack import solve_triangular
from ml_lab.core._linalg import floored_cholesky
from ml_lab.core._validation import Array
from ml_lab.core._warnings import ConvergenceWarning, SeparationWarning, warn


@dataclass(frozen=True, eq=False)
class Run:
    """What an optimiser did: w and the objective after each step, and the last log probabilities."""

    path: Array  # (n_steps + 1, K - 1, q): each w as the matrix M of `Objective`
    values: list[float]
    log_p: Array
    converged: bool
    separable: bool


def warn_of_failure(run: Run, not_converged: str) -> None:
    """Warn if there is no minimum, or else, with the given message, if the run did not reach it."""
    if run.separable:
        warn(
            SeparationWarning(
                "The classes are separable: a linear boundary splits them, or some of them, with no example on "
                "the wrong side. The likelihood keeps rising as the weights grow, so their size and their "
                "standard errors mean nothing. Use a positive penalty, such as penalty=1."
            )
        )
    elif not run.converged:
        warn(ConvergenceWarning(not_converged))


def summarise(run: Run, path: Array, whitened: Objective, basis: Array, classes: Labels) -> LogisticFit:
    """Build the result. `path` is that of `run` in the units of the data."""
    # The covariance of w is H⁻¹ = L⁻ᵀL⁻¹, so the standard error of aᵀw is the length of L⁻¹a: (7.10).
    C = whitened.contrasts[1] if len(classes) == 2 else whitened.contrasts
    L = floored_cholesky(softmax_hessian(whitened, np.exp(run.log_p)))  # H where the run ended
    a = np.einsum("...m,jq->mq...j", C, basis).reshape(len(L), -1)  # (C ⊗ basis)ᵀ: a column for each parameter
    root = solve_triangular(L, a, lower=True)
    errors = np.hypot.reduce(root, axis=0, initial=0.0).reshape(*C.shape[:-1], -1).T
    path = path.swapaxes(1, 2) @ C.T
    return LogisticFit(
        weights=path[-1, 1:].copy(),
        bias=float_if_scalar(path[-1, 0].copy()),
        classes=classes,
        weights_se=errors[1:],
        bias_se=float_if_scalar(errors[0]),
        log_likelihood=whitened.log_likelihood(run.log_p),
        objectives=2 * np.array(run.values),
        weights_path=path[:, 1:],
        bias_path=path[:, 0],
        converged=run.converged and not run.separable,
        separable=run.separable,
    )
