"""Two classes in the plane that no straight line separates."""

from numbers import Real

import numpy as np

from ml_lab.datasets._arguments import require_whole, two_streams
from ml_lab.datasets._shared import Array, Integers


def make_moons(n_examples: int, *, rng: np.random.Generator | int, noise_sd: float = 0.15) -> tuple[Array, Integers]:
    """Draw points from two interlocking half circles of radius 1, with Gaussian noise on each coordinate.

    The labels alternate between 0 (the upper moon) and 1. With the same seed, a smaller sample is the
    beginning of a larger one.

    Returns
    -------
    X : array of shape (n_examples, 2)
    y : array of shape (n_examples,)

    Examples
    --------
    >>> X, y = make_moons(6, rng=0)
    >>> X.shape, y
    ((6, 2), array([0, 1, 0, 1, 0, 1]))
    """
    require_whole(n_examples, "n_examples", at_least=1)
    if not isinstance(noise_sd, Real) or not 0 <= noise_sd < np.inf:
        raise ValueError(f"noise_sd must be a finite number of 0 or more, but is {noise_sd!r}")
    inputs, noise = two_streams(rng)
    position = inputs.uniform(0, 1, n_examples)  # how far along its arc each point lies
    y = np.arange(n_examples) % 2
    arc = np.column_stack([np.cos(np.pi * position), np.sin(np.pi * position)])
    return np.where(y[:, None] == 0, arc, np.array([1.0, 0.5]) - arc) + noise.normal(0, noise_sd, arc.shape), y
