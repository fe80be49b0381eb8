"""Whether Markov chains agree with each other, and how many independent draws they are worth.

Both diagnostics split each chain in two, so that a drifting chain disagrees with itself, and work on
ranks, so that heavy tails do no harm. These are also ArviZ's defaults.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from ml_lab.core._validation import Array, as_matrix


def r_hat(draws: ArrayLike) -> float:
    """Return R-hat, which compares the spread of all the draws with the spread within each half of a chain.

    It is near 1 if the chains agree in both location and spread. Distrust a run with a value above 1.01.
    Chains that have all missed the same region agree too, so a low value proves nothing.

    Parameters
    ----------
    draws : array of shape (n_chains, n_draws)
        One quantity, such as ``chains.draws[:, :, 0]``, with at least 4 draws in each chain.

    Examples
    --------
    >>> draws = np.random.default_rng(0).normal(size=(2, 1000))
    >>> round(r_hat(draws), 2), round(r_hat(draws + [[0], [2]]), 1)
    (1.0, 1.5)
    """
    halves = _halves(draws)
    distances = np.abs(halves - np.median(halves))
    return max(scale_reduction(_normal_scores(halves)), scale_reduction(_normal_scores(distances)))


def effective_sample_size(draws: ArrayLike) -> float:
    """Estimate how many independent draws would locate the centre of the distribution equally well.

    This is the "bulk" effective sample size. It exceeds the number of draws if successive draws are
    negatively correlated, as those of Hamiltonian Monte Carlo can be.

    Parameters
    ----------
    draws : array of shape (n_chains, n_draws)
        One quantity, such as ``chains.draws[:, :, 0]``, with at least 4 draws in each chain.

    Examples
    --------
    >>> draws = np.random.default_rng(0).normal(size=(4, 500))
    >>> round(effective_sample_size(draws.repeat(10, axis=1)), -3)  # repeats add nothing
    2000.0
    """
    scores = _normal_scores(_halves(draws))
    return independent_equivalent(scores.size, _autocorrelation(scores))


def independent_equivalent(n_draws: int, correlation: Array) -> float:
    """Return how many independent draws these are worth, given their correlation at each lag from 0: (19.5)."""
    # Sums of neighbouring correlations are positive and falling in a reversible chain. Once the
    # estimates stop being so they are noise, which is where Geyer's rule cuts the series off.
    n_pairs = max((len(correlation) - 1) // 2, 1)
    pairs = correlation[: 2 * n_pairs].reshape(-1, 2).sum(axis=1)
    cut = int(np.argmin(np.append(pairs[:-1] > 0, False)))
    remainder = correlation[2 * cut] if pairs[cut] >= 0 else max(correlation[2 * cut], 0)
    time = 2 * np.minimum.accumulate(pairs[:cut]).sum() - 1 + remainder
    return float(n_draws / max(time, 1 / np.log10(n_draws)))  # the floor tames a noisy estimate near 0


def _halves(draws: ArrayLike) -> Array:
    draws = as_matrix(draws, "draws")
    half = draws.shape[1] // 2
    if half < 2:
        raise ValueError(f"draws must have at least 4 draws in each row, but has shape {draws.shape}")
    halves = np.vstack([draws[:, :half], draws[:, -half:]])
    if np.ptp(halves) == 0:
        raise ValueError("draws are all equal, so there is no spread to judge. If no chain moved, lower step_size.")
    return halves


def _normal_scores(draws: Array) -> Array:
    """Replace each draw by the standard normal quantile of its rank. Ties share their mean rank."""
    _, places, counts = np.unique(draws.ravel(), return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    return ndtri((ranks - 3 / 8) / (draws.size + 1 / 4))[places].reshape(draws.shape)


def _variances(draws: Array) -> tuple[float, float]:
    """Return the variance within a chain, and an estimate of the variance that counts their disagreement."""
    within = draws.var(axis=1, ddof=1).mean()
    return within, draws.var(axis=1).mean() + draws.mean(axis=1).var(ddof=1)


def scale_reduction(draws: Array) -> float:
    """Return R-hat for these rows as they are, neither split nor ranked: equation (19.6)."""
    if not np.ptp(draws, axis=1).any():  # no chain moves
        return np.inf if np.ptp(draws) else 0.0
    within, overall = _variances(draws)
    return float(np.sqrt(overall / within))


def _autocorrelation(draws: Array) -> Array:
    """Return the correlation at each lag from 0. Chains that disagree keep it high at every lag."""
    n = draws.shape[1]
    spectrum = np.fft.rfft(draws - draws.mean(axis=1, keepdims=True), 2 * n)  # padding stops lags wrapping round
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[:, :n].mean(axis=0) / n
    within, overall = _variances(draws)
    return np.append(1.0, 1 - (within - covariance[1:]) / overall)
