"""Checks on the generators' arguments. Students may import this package, so it cannot use `ml_lab.core`."""

import numpy as np


def two_streams(rng: np.random.Generator | int) -> list[np.random.Generator]:
    """Return a generator for the inputs and one for the noise, so that a small sample begins a larger one."""
    if not isinstance(rng, np.random.Generator) and not (isinstance(rng, int | np.integer) and rng >= 0):
        raise ValueError(f"rng must be a numpy.random.Generator or a seed of 0 or more, but is {rng!r}")
    return np.random.default_rng(rng).spawn(2)


def require_whole(value: object, name: str, *, at_least: int) -> None:
    if not isinstance(value, int | np.integer) or value < at_least:
        raise ValueError(f"{name} must be a whole number of at least {at_least}, but is {value!r}")
