"""Deciding whether the maximum likelihood estimate exists.

An example's margins are its own class's logit less each of the others. The classes are separable if some
w makes no margin negative and at least one positive: along that w the likelihood rises for ever.
"""

import numpy as np
from scipy.optimize import linprog

from ml_lab.classification._logistic.objective import Objective
from ml_lab.core._validation import Array

_ROUNDING = 1e-9  # a margin this close to zero, for a design row of length 1, lies on the boundary


def is_separable(objective: Objective, w: Array, hessian: Array, decrement: float) -> bool:
    """Decide, from the last iterate of Newton's method on a whitened objective with no penalty."""
    if np.sum(_margins(objective, w) <= _ROUNDING) == len(objective.index):
        return True  # the only margins that are not positive are those of a class against itself
    # Along a separating direction of length 1, the curvature is at most twice the Newton decrement.
    curvatures, directions = np.linalg.eigh(hessian)
    if curvatures[0] > 10 * decrement + 1e-12:
        return False
    return _has_separating_direction(objective, directions[:, curvatures < 1e6 * decrement + 1e-4])


def _has_separating_direction(objective: Objective, directions: Array) -> bool:
    """Maximise the sum of the margins, keeping each at 0 or more, over combinations of the flat `directions`.

    This is a linear programme. Few of its nK constraints matter, so we add them only as they are broken.
    """
    Z = objective.design
    C = objective.contrasts
    index = objective.index
    lengths = np.sqrt(np.einsum("ij,ij->i", Z, Z))
    total = (((C[index] - C.mean(axis=0)) / lengths[:, None]).T @ Z).ravel() @ directions
    constraints = np.zeros((0, len(total)))
    used = np.zeros((len(C), len(Z)), dtype=bool)
    while True:
        solution = linprog(
            -total / max(np.abs(total).max(), _ROUNDING),
            A_ub=-constraints,
            b_ub=np.full(len(constraints), _ROUNDING / 2),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": _ROUNDING / 10, "presolve": False},
        )
        if not solution.success:
            return False
        margins = _margins(objective, directions @ solution.x) / lengths
        broken = np.flatnonzero((margins < -_ROUNDING) & ~used)
        if len(broken) == 0:
            return bool(margins.max() > 0.1)  # a true direction can be stretched until it meets the bounds
        worst = broken[np.argsort(margins.flat[broken])[: 50 + 2 * len(total)]]
        used.flat[worst] = True
        k, i = np.unravel_index(worst, margins.shape)
        rows = (C[index[i]] - C[k])[:, :, None] * (Z[i] / lengths[i, None])[:, None, :]
        constraints = np.vstack([constraints, rows.reshape(len(worst), -1) @ directions])


def _margins(objective: Objective, w: Array) -> Array:
    logits = objective.logits(w)
    return logits[objective.index, np.arange(logits.shape[1])] - logits
