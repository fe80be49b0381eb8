"""Choosing the two variances of linear regression by the evidence: chapter 16."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from ml_lab.core._lapack import left_singular
from ml_lab.core._linalg import EPSILON, independent_examples
from ml_lab.core._validation import Array, as_examples
from ml_lab.core._warnings import ConvergenceWarning, warn

_MARGIN = np.log(1e8)  # this far beyond every γ², each shrinkage factor is 0 or 1 to eight digits
_SPACING = 0.25  # in log λ; a shrinkage factor takes about 4 to switch


@dataclass(frozen=True, eq=False)
class EvidenceFit:
    """The variances under which the targets are most probable.

    Attributes
    ----------
    noise_var, prior_var : float
        σ² and τ². Their ratio is the penalty of ridge.
    log_evidence : float
    converged : bool
        False if the evidence is greatest in the limit where a variance is zero. That variance is then tiny.
    """

    noise_var: float
    prior_var: float
    log_evidence: float
    converged: bool


def maximise_evidence(X: ArrayLike, y: ArrayLike) -> EvidenceFit:
    """Maximise `log_evidence` over the noise variance σ² and the prior 𝒩(0, τ²I).

    For each ratio λ = σ²/τ² the best σ² has a closed form. What is left is a function of λ alone, which
    can have several peaks, so the whole range is scanned and no start is needed.

    Parameters
    ----------
    X : array of shape (n, d)
        The prior covers every column, a constant one too.
    y : array of shape (n,)

    Warns
    -----
    ConvergenceWarning
        If the targets are best explained with no noise, or with no weights.

    Examples
    --------
    >>> fit = maximise_evidence([[1], [1]], [2, 4])
    >>> round(fit.noise_var, 6), round(fit.prior_var, 6)
    (2.0, 8.0)
    """
    X, y = as_examples(X, y)
    for name, array in (("X", X), ("y", y)):
        if not array.any():
            raise ValueError(f"{name} must have an entry that is not zero, or the evidence has no single maximum")
    R, c, least_rss = independent_examples(X, y)
    U, gamma = left_singular(R)
    spectrum = _Spectrum(len(y), gamma**2, (U.T @ c) ** 2, least_rss)

    log_penalty, log_evidence, converged = _highest_peak(spectrum)
    penalty = float(np.exp(log_penalty))
    noise_var = float(spectrum.noise_var(log_penalty))
    prior_var = noise_var / penalty
    if not converged:
        lost = "prior_var" if penalty > gamma[0] ** 2 else "noise_var"
        warn(ConvergenceWarning(f"The evidence is greatest as {lost} goes to zero. Set it yourself, or add examples."))
    return EvidenceFit(noise_var, prior_var, log_evidence, converged)


@dataclass(frozen=True, eq=False)
class _Spectrum:
    """All that the evidence needs of the data. Each method takes log λ, or a vector of them, and uses the best σ²."""

    n: int
    gamma_squared: Array  # γⱼ²
    projections_squared: Array  # (uⱼᵀy)²
    least_rss: float  # the RSS of least squares

    def ratios(self, log_penalty: Array | float) -> Array:
        return np.multiply.outer(
            self.gamma_squared, np.exp(-log_penalty)
        )  # γⱼ²/λ, signal to noise, with a row for each j

    def noise_var(self, log_penalty: Array | float) -> Array:
        return (self.least_rss + self.projections_squared @ (1 / (1 + self.ratios(log_penalty)))) / self.n

    def log_evidence(self, log_penalty: Array | float) -> Array:
        log_det = np.log1p(self.ratios(log_penalty)).sum(axis=0)
        return -0.5 * (self.n * np.log(2 * np.pi * math.e * self.noise_var(log_penalty)) + log_det)

    def slope(self, log_penalty: Array | float) -> Array:
        """Return the derivative of `log_evidence`, which is half of d_eff - ‖μₙ‖²/τ²."""
        ratios = self.ratios(log_penalty)
        residual_share = 1 / (1 + ratios)  # of each direction, what the fit does not explain
        factors = ratios * residual_share
        noise_var = (self.least_rss + self.projections_squared @ residual_share) / self.n
        return (factors.sum(axis=0) - self.projections_squared @ (factors * residual_share) / noise_var) / 2


def _highest_peak(spectrum: _Spectrum) -> tuple[float, float, bool]:
    """Return the best log λ, the log evidence there, and whether it is a peak and not an end of the range."""
    log_squares = np.log(spectrum.gamma_squared[spectrum.gamma_squared > 0])
    # Nearly noiseless targets put the peak lower, by the share of them that least squares leaves unexplained.
    unexplained = spectrum.least_rss / (spectrum.n * spectrum.projections_squared.sum() + spectrum.least_rss)
    lowest = log_squares[-1] - _MARGIN + (np.log(unexplained) if unexplained > (100 * EPSILON) ** 2 else 0)
    grid = np.arange(lowest, log_squares[0] + _MARGIN, _SPACING)
    slopes = spectrum.slope(grid)
    # Near zero, the sign of a slope is rounding error.
    clear = np.abs(slopes) > 1e-12
    grid = grid[clear]
    slopes = slopes[clear]
    if len(grid) == 0:
        raise ValueError("X must let the evidence tell noise from signal, but XXᵀ is a multiple of I; add examples")
    crossings = np.flatnonzero((slopes[:-1] > 0) & (slopes[1:] < 0))
    peaks = [brentq(spectrum.slope, grid[k], grid[k + 1]) for k in crossings]
    candidates = np.array([*peaks, grid[0], grid[-1]])
    heights = spectrum.log_evidence(candidates)
    best = int(heights.argmax())
    return float(candidates[best]), float(heights[best]), best < len(peaks)
