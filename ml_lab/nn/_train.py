"""Minibatch training of any differentiable model: chapter 12."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.autodiff import value_and_grad
from ml_lab.core import ConvergenceWarning
from ml_lab.core._validation import Array, as_array, as_function, as_instance, as_integer, as_nonnegative, as_rng
from ml_lab.core._warnings import warn
from ml_lab.nn._optimisers import Optimiser, all_finite

_PROBE_SIZE = 64  # the fewest examples on which divergence is judged
_PROBE_STEPS = 10  # while the loss looks sound, the fewest steps between two such judgements
_BLOW_UP = 1000  # a loss that has risen by this many times its starting size is not coming back


class DivergenceWarning(ConvergenceWarning):
    """Training made the loss much worse, usually because the steps were too large."""


@dataclass(frozen=True, eq=False)
class Training:
    """The result and the history of a training run.

    Attributes
    ----------
    parameters : nested like the start
        Where training ended. If the loss blew up, where it was when last found sound.
    losses : array of shape (n_epochs,)
        The mean loss per example in each epoch, taken as the parameters moved. A run that blew up has
        fewer entries, and the last may be infinite or NaN.
    batch_losses : array of shape (n_steps,)
        The loss of each minibatch, just before its step.
    diverged : bool
        Whether the loss blew up, or ended far above its start.
    """

    parameters: Any
    losses: Array
    batch_losses: Array
    diverged: bool

    @property
    def converged(self) -> bool:
        """Whether the loss levelled off: over the last tenth of the run it moved by at most 1% of its range.

        A plateau need not be a minimum, least of all when a schedule has shrunk the steps to nothing.
        """
        if self.diverged or len(self.losses) < 2:
            return False
        earlier = self.losses[-1 - max(len(self.losses) // 10, 1)]
        return bool(abs(self.losses[-1] - earlier) <= 0.01 * np.ptp(self.losses))


def train(
    loss: Callable[..., Any],
    start: Any,
    data: Sequence[ArrayLike],
    *,
    optimiser: Optimiser,
    n_epochs: int,
    batch_size: int,
    rng: np.random.Generator | int,
    schedule: Callable[[float], float] | None = None,
) -> Training:
    """Minimise a mean loss by passing through the shuffled examples a minibatch at a time.

    The number of epochs is a budget, so using it up gives no warning: look at ``converged``.

    Parameters
    ----------
    loss : function
        ``loss(parameters, *batch)`` is the mean loss of a batch, written for `ml_lab.autodiff`.
    start : array, or lists, tuples and dicts of arrays
    data : tuple of arrays, such as (X, y)
        Each has one row for each example, and keeps its dtype.
    optimiser : SGD, Momentum or Adam
    n_epochs : int
        The number of passes.
    batch_size : int
        The last batch of an epoch may be smaller. With n or more, every step sees all the data.
    rng : numpy.random.Generator or seed
    schedule : function, optional
        From the fraction of the steps already taken to a factor on the step size.
        ``lambda done: 1 - done`` lowers it steadily, which quietens the noise of the minibatches.

    Warns
    -----
    DivergenceWarning
        If the loss blows up, which stops the run, or ends more than max(1, its starting size) above its start.

    Examples
    --------
    >>> from ml_lab.nn import SGD, squared_loss
    >>> def loss(w, x, y):
    ...     return squared_loss(w * x, y)
    >>> data = ([1, 2, 3], [2, 4, 6])
    >>> run = train(loss, 0.0, data, optimiser=SGD(step_size=0.05), n_epochs=30, batch_size=2, rng=0)
    >>> float(run.parameters.round(6)), run.converged
    (2.0, True)
    """
    loss = as_function(loss, "loss")
    arrays = _as_data(data)
    rng = as_rng(rng)
    n_epochs = as_integer(n_epochs, "n_epochs", at_least=1)
    n = len(arrays[0])
    batch_size = as_integer(batch_size, "batch_size", at_least=1)
    schedule = (lambda _: 1.0) if schedule is None else as_function(schedule, "schedule")
    state = as_instance(optimiser, "optimiser", Optimiser).start(start)  # type: ignore[type-abstract]
    loss_and_gradient = value_and_grad(loss)
    cuts = range(0, n, batch_size)
    n_steps = n_epochs * len(cuts)

    # The same examples each time, so that a hard minibatch is not mistaken for divergence.
    probe_rows = rng.permutation(n)[: max(batch_size, _PROBE_SIZE)]
    probe = [array[probe_rows] for array in arrays]
    first = loss_and_gradient(state.parameters, *probe)[0]
    if not np.isfinite(first):
        raise ValueError(f"loss must be finite at the start, but is {first}")
    margin = max(abs(first), 1)
    sound = state

    losses = []
    batch_losses = []
    for _ in range(n_epochs):
        with np.errstate(all="ignore"):  # divergence gets our own warning, below
            total = 0.0
            order = rng.permutation(n)
            for rows in (order[cut : cut + batch_size] for cut in cuts):
                value, gradient = loss_and_gradient(state.parameters, *(array[rows] for array in arrays))
                scale = as_nonnegative(schedule(state.n_steps / n_steps), "schedule(done)")
                state = optimiser.step(state, gradient, scale=scale)
                batch_losses.append(value)
                total += value * len(rows)
            losses.append(total / n)
            if losses[-1] < first + margin and state.n_steps < min(sound.n_steps + _PROBE_STEPS, n_steps):
                continue  # with one batch an epoch, probing each time would double the forward passes
            last = float(loss(state.parameters, *probe)) if all_finite(state.parameters) else np.inf
        if not last < first + _BLOW_UP * margin:  # true of NaN too
            break
        sound = state

    diverged = not last < first + margin
    if diverged:
        change = f"the loss went from {first:.3g} to {last:.3g} in {len(losses)} epoch(s)"
        warn(DivergenceWarning(f"Training diverged: {change}. Lower the optimiser's step_size, or scale the data."))
    return Training(sound.parameters, np.array(losses), np.array(batch_losses), diverged)


def _as_data(data: Sequence[ArrayLike]) -> list[Any]:
    if not isinstance(data, tuple | list) or not data:
        raise ValueError("data must be a tuple of one or more arrays, such as (X, y)")
    shapes = [as_array(array, f"data[{k}]").shape for k, array in enumerate(data)]
    if () in shapes or len({shape[0] for shape in shapes}) > 1:
        raise ValueError(f"data must hold arrays with the same number of rows, but their shapes are {shapes}")
    return [np.asarray(array) for array in data]
