"""Learning a probability: the Beta prior with Bernoulli or binomial data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, betaln, xlog1py, xlogy

from ml_lab.core._validation import (
    Array,
    as_array,
    as_counts,
    as_instance,
    as_integer,
    as_positive,
    as_tails,
    as_vector,
    require,
    store,
)


@dataclass(frozen=True)
class Beta:
    """A belief about a probability θ, with density proportional to θ^(a-1) (1-θ)^(b-1).

    Parameters
    ----------
    a, b : float
        Positive. They act as counts of successes and of failures already seen.

    Examples
    --------
    >>> Beta(3, 2).mean
    0.6
    """

    a: float
    b: float

    def __post_init__(self) -> None:
        store(self, a=as_positive(self.a, "a"), b=as_positive(self.b, "b"))

    @property
    def mean(self) -> float:
        """The mean, which is also the probability that the next trial succeeds."""
        return self.a / (self.a + self.b)

    @property
    def var(self) -> float:
        """The variance."""
        return self.mean * (1 - self.mean) / (self.a + self.b + 1)

    @property
    def mode(self) -> float:
        """Where the density peaks. A flat or U-shaped density has no single peak: that is a ValueError."""
        if self.a > 1 and self.b > 1:
            return (self.a - 1) / (self.a + self.b - 2)
        if self.a == self.b or max(self.a, self.b) < 1:
            raise ValueError(f"a = {self.a:g} and b = {self.b:g} give a density with no single mode")
        return float(self.a > self.b)

    def log_density(self, points: ArrayLike) -> Array:
        """Return the log density at each of `points`, which lie between 0 and 1."""
        points = as_array(points, "points")
        require((points >= 0) & (points <= 1), points, "points", "between 0 and 1")
        return xlogy(self.a - 1, points) + xlog1py(self.b - 1, -points) - betaln(self.a, self.b)

    def interval(self, *, mass: float = 0.95) -> tuple[float, float]:
        """Return the credible interval that holds the probability `mass` and leaves equal tails."""
        lower, upper = betaincinv(self.a, self.b, as_tails(mass))
        return float(lower), float(upper)


def bernoulli_posterior(outcomes: ArrayLike, *, prior: Beta) -> Beta:
    """Update a belief about a probability with a sequence of single trials.

    Parameters
    ----------
    outcomes : array of shape (n,)
        1 or True for a success, 0 or False for a failure.
    prior : Beta

    Examples
    --------
    >>> bernoulli_posterior([1, 1, 0], prior=Beta(2, 2))
    Beta(a=4.0, b=3.0)
    """
    outcomes = as_vector(outcomes, "outcomes")
    require((outcomes == 0) | (outcomes == 1), outcomes, "outcomes", "0 or 1")
    return binomial_posterior(int(outcomes.sum()), n_trials=len(outcomes), prior=prior)


def binomial_posterior(successes: int, *, n_trials: int, prior: Beta) -> Beta:
    """Update a belief about a probability with a count of successes.

    Parameters
    ----------
    successes : int
    n_trials : int
    prior : Beta

    Examples
    --------
    >>> binomial_posterior(7, n_trials=10, prior=Beta(2, 2))
    Beta(a=9.0, b=5.0)
    """
    successes = as_integer(successes, "successes", at_least=0)
    failures = float(_failures(np.array(successes, dtype=float), n_trials))
    prior = as_instance(prior, "prior", Beta)
    return Beta(prior.a + successes, prior.b + failures)


def binomial_predictive(successes: ArrayLike, *, n_trials: int, probability: Beta) -> Array:
    """Return the beta-binomial probability of each count of successes in `n_trials` new trials.

    Parameters
    ----------
    successes : int, or array of any shape
    n_trials : int
    probability : Beta
        The belief about the probability of success. With the prior, the result is the evidence.

    Examples
    --------
    >>> binomial_predictive([0, 1, 2, 3], n_trials=3, probability=Beta(1, 1)).round(6)
    array([0.25, 0.25, 0.25, 0.25])
    """
    successes = as_counts(successes, "successes")
    failures = _failures(successes, n_trials)
    a = as_instance(probability, "probability", Beta).a
    b = probability.b
    log_orderings = -np.log1p(successes + failures) - betaln(successes + 1, failures + 1)
    return np.exp(log_orderings + betaln(a + successes, b + failures) - betaln(a, b))


def _failures(successes: Array, n_trials: int) -> Array:
    n_trials = as_integer(n_trials, "n_trials", at_least=0)
    require(successes <= n_trials, successes, "successes", f"at most n_trials = {n_trials}")
    return n_trials - successes
