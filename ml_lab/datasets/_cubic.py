"""The running example of Part I: a cubic curve seen through Gaussian noise."""

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.datasets._arguments import require_whole, two_streams
from ml_lab.datasets._shared import Array


def cubic_example() -> tuple[Array, Array]:
    """Return the eight points (x, y) of Part I.

    They were invented for this course, and lie close to `cubic_curve`. The book models them with a
    noise standard deviation of 0.3.
    """
    x = np.array([-1.0, -0.8, -0.5, -0.3, 0.0, 0.2, 0.6, 0.9])
    y = np.array([-0.21, 0.64, 0.71, 1.12, 0.33, 0.41, -0.12, 0.58])
    return x, y


def cubic_curve(x: ArrayLike) -> Array:
    """Return 0.5 - 1.2x - 0.2x² + 1.6x³, the truth in the book's simulations."""
    try:
        x = np.asarray(x, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"x must hold real numbers: {error}") from None
    if x.size == 0:
        raise ValueError(f"x is empty: its shape is {x.shape}")
    if not np.isfinite(x).all():
        raise ValueError("x must be finite, but holds NaN or infinity")
    return 0.5 - 1.2 * x - 0.2 * x**2 + 1.6 * x**3


def make_cubic(n_examples: int, *, rng: np.random.Generator | int) -> tuple[Array, Array]:
    """Draw points (x, y): x uniform between -1 and 1, and y = `cubic_curve` plus noise.

    The noise is Gaussian with standard deviation 0.3. With the same seed, a smaller sample is the
    beginning of a larger one.

    Examples
    --------
    >>> x, y = make_cubic(50, rng=0)
    >>> x.shape, y.shape
    ((50,), (50,))
    """
    require_whole(n_examples, "n_examples", at_least=1)
    inputs, noise = two_streams(rng)
    x = inputs.uniform(-1, 1, n_examples)
    return x, cubic_curve(x) + noise.normal(0, 0.3, n_examples)
