"""The safeguards of Newton's method: how much of each step to take, and when to stop."""

import numpy as np

from ml_lab.classification._logistic.fit_result import Run
from ml_lab.classification._logistic.objective import Objective
from ml_lab.classification._logistic.separation import is_separable
from ml_lab.core._validation import Array

MAX_STEPS = 200
_TOLERANCE = 1e-12  # stop once a step promises less than this fraction of the objective
_PERFECT_FIT = 1e-6  # only separable classes let the unpenalised objective fall this low


class LineSearch:
    """The current w, which starts at 0, and the steps that led to it."""

    def __init__(self, objective: Objective, *, penalised: bool, max_steps: int) -> None:
        self.w = np.zeros(objective.n_parameters)
        self.is_finished = False
        self._objective = objective
        self._penalised = penalised
        self._max_steps = max_steps
        self._value, self._log_p = objective.evaluate(self.w)
        self._path = [self.w]
        self._values = [self._value]
        self._decrement = np.inf
        self._converged = False

    def probabilities(self) -> Array:
        """Return the probability of each class for each example at w, of shape (K, n)."""
        return np.exp(self._log_p)

    def move(self, step: Array, gradient: Array) -> None:
        """Add Newton's step to w, or as much of it as lowers the objective, and decide whether to stop."""
        # The squared Newton decrement: twice the fall that the quadratic model promises.
        previous = self._decrement
        self._decrement = -float(gradient @ step)
        # Near a minimum the decrement collapses. If it only shrinks, the curvature is fading as fast as the slope,
        # and the minimum may be far away. Without a penalty, `is_separable` reports that.
        is_fading = self._penalised and self._promises_little and self._decrement > previous / 100
        self._converged = self._promises_little and not is_fading
        found = self._backtrack(step)
        if found is None:  # rounding error hides whatever is left to gain
            self._converged = self._decrement <= np.sqrt(_TOLERANCE) * self._value and not is_fading
            self.is_finished = True
            return
        self.w, self._value, self._log_p = found
        self._path.append(self.w)
        self._values.append(self._value)
        fits_perfectly = not self._penalised and self._value < _PERFECT_FIT
        self.is_finished = self._converged or fits_perfectly or len(self._path) > self._max_steps

    def result(self, H: Array) -> Run:
        """Return the record of the run, given the Hessian that was used for the last step."""
        separable = not self._penalised and is_separable(self._objective, self.w, H, self._decrement)
        path = np.reshape(self._path, (len(self._path), *self._objective.shape))
        return Run(path, self._values, self._log_p, self._converged, separable)

    @property
    def _promises_little(self) -> bool:
        return self._decrement <= _TOLERANCE * self._value

    def _backtrack(self, step: Array) -> tuple[Array, float, Array] | None:
        """Halve the step until the objective falls by enough of what its slope promises: the Armijo condition."""
        # The last step gains less than rounding error, yet doubles the number of correct digits in w.
        slack = _TOLERANCE * self._value if self._promises_little else 0.0
        for halvings in range(50):
            size = 0.5**halvings
            candidate = self.w + size * step
            value, log_p = self._objective.evaluate(candidate)
            if value < self._value - 1e-4 * size * self._decrement + slack:
                return candidate, value, log_p
        return None
