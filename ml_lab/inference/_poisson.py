"""Learning a rate: the Gamma prior with Poisson counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, gammaincinv, gammaln, xlogy

from ml_lab.core._validation import (
    Array,
    as_array,
    as_counts,
    as_instance,
    as_positive,
    as_tails,
    as_vector,
    require,
    store,
)


@dataclass(frozen=True)
class Gamma:
    """A belief about a positive number θ, with density proportional to θ^(shape-1) exp(-rate θ).

    Parameters
    ----------
    shape, rate : float
        Positive. They act as `shape` events seen in `rate` periods. NumPy and SciPy take the
        scale instead, which is 1 / rate.

    Examples
    --------
    >>> Gamma(shape=8, rate=4).mean
    2.0
    """

    shape: float
    rate: float

    def __post_init__(self) -> None:
        store(self, shape=as_positive(self.shape, "shape"), rate=as_positive(self.rate, "rate"))

    @property
    def mean(self) -> float:
        """The mean."""
        return self.shape / self.rate

    @property
    def var(self) -> float:
        """The variance."""
        return self.mean / self.rate

    @property
    def mode(self) -> float:
        """Where the density peaks."""
        return max(self.shape - 1, 0) / self.rate

    def log_density(self, points: ArrayLike) -> Array:
        """Return the log density at each of `points`, none of which is negative."""
        points = as_array(points, "points")
        require(points >= 0, points, "points", "0 or more")
        log_normaliser = gammaln(self.shape) - self.shape * np.log(self.rate)
        return xlogy(self.shape - 1, points) - self.rate * points - log_normaliser

    def interval(self, *, mass: float = 0.95) -> tuple[float, float]:
        """Return the credible interval that holds the probability `mass` and leaves equal tails."""
        lower, upper = gammaincinv(self.shape, as_tails(mass)) / self.rate
        return float(lower), float(upper)


def poisson_posterior(counts: ArrayLike, *, prior: Gamma) -> Gamma:
    """Update a belief about a rate with the number of events in each of n equal periods.

    Parameters
    ----------
    counts : array of shape (n,)
    prior : Gamma

    Examples
    --------
    >>> poisson_posterior([2, 0, 5], prior=Gamma(1, 1))
    Gamma(shape=8.0, rate=4.0)
    """
    counts = as_vector(as_counts(counts, "counts"), "counts")
    prior = as_instance(prior, "prior", Gamma)
    return Gamma(prior.shape + counts.sum(), prior.rate + len(counts))


def poisson_predictive(counts: ArrayLike, *, rate: Gamma) -> Array:
    """Return the negative binomial probability of each count in one new period.

    Parameters
    ----------
    counts : int, or array of any shape
    rate : Gamma
        The belief about the mean number of events in a period.

    Examples
    --------
    >>> poisson_predictive([0, 1, 2], rate=Gamma(1, 1)).round(6)
    array([0.5  , 0.25 , 0.125])
    """
    counts = as_counts(counts, "counts")
    a = as_instance(rate, "rate", Gamma).shape
    b = rate.rate
    log_coefficient = -np.log(a + counts) - betaln(a, counts + 1)  # Γ(a + count) / (Γ(a) count!)
    return np.exp(log_coefficient - a * np.log1p(1 / b) - counts * np.log1p(b))
