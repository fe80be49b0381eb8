"""Exercises on chapter 2: features for a time series, and the error on held-out years."""

from collections.abc import Iterable

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import regression_probe
from ml_lab.checks.exercises._shared import Fit
from ml_lab.core import polynomial_features
from ml_lab.core._validation import Array
from ml_lab.regression import least_squares, noise_variance


def _seasonal_features(t: Array, *, degree: int, n_harmonics: int) -> Array:
    return _assembled(t, degree, 2 * np.pi * np.arange(1, n_harmonics + 1))


def _assembled(
    t: Array, degree: int, frequencies: Iterable[float], waves: tuple[np.ufunc, ...] = (np.sin, np.cos)
) -> Array:
    seasons = [wave(frequency * t) for frequency in frequencies for wave in waves]
    return np.column_stack([polynomial_features(t, degree=degree), *seasons])


seasonal_features = Exercise(
    "seasonal_features",
    _seasonal_features,
    see="chapter 2, on polynomial features",
    probe=lambda seed: {"t": np.array([-0.7, 0.15, 2.4]) * seed, "degree": 2, "n_harmonics": 2},
    mistakes=[
        Mistake(
            "missing-intercept",
            lambda t, **sizes: _seasonal_features(t, **sizes)[:, 1:],
            "A column is missing. With yours, could the trend be anything but zero at t = 0?",
        ),
        Mistake(
            "wrong-period",
            lambda t, degree, n_harmonics: _assembled(t, degree, np.arange(1.0, n_harmonics + 1)),
            "Those waves repeat every 6.28 years.",
        ),
        Mistake(
            "harmonics-from-zero",
            lambda t, degree, n_harmonics: _assembled(t, degree, 2 * np.pi * np.arange(n_harmonics)),
            "Your first wave does not move at all. Where does `range` start?",
        ),
        Mistake(
            "cosine-first",
            lambda t, degree, n_harmonics: _assembled(
                t, degree, 2 * np.pi * np.arange(1, n_harmonics + 1), (np.cos, np.sin)
            ),
            "Those are the right columns. Check their order against the question.",
        ),
    ],
)


def _forecast_errors(fit: Fit, X: Array, y: Array, t: Array, *, cutoff: float) -> tuple[float, ...]:
    past = t < cutoff
    fitted = fit(X[past], y[past])
    return tuple(noise_variance(X[rows], y[rows], weights=fitted) ** 0.5 for rows in (past, ~past))


forecast_errors = Exercise(
    "forecast_errors",
    _forecast_errors,
    see="chapter 2, on held-out error",
    returns=("the error on the past", "the error on the future"),
    probe=regression_probe(fit=least_squares, t=np.array([3.0, 6, 0, 5, 1, 4, 2]), cutoff=4),
    mistakes=[
        Mistake(
            "future-leak",
            lambda fit, X, y, t, cutoff: _forecast_errors(lambda *past: fit(X, y), X, y, t, cutoff=cutoff),
            "That fit has already seen the future that it is asked to predict.",
        ),
        Mistake(
            "root-missing",
            lambda *data, cutoff: tuple(np.square(_forecast_errors(*data, cutoff=cutoff))),
            "Those errors are not in the units of y.",
        ),
        Mistake(
            "cutoff-in-the-past",
            lambda *data, cutoff: _forecast_errors(*data, cutoff=np.nextafter(cutoff, np.inf)),
            "On which side does an example exactly at the cutoff belong?",
        ),
        Mistake(
            "assumes-sorted",
            lambda fit, X, y, t, cutoff: _forecast_errors(fit, X, y, np.sort(t), cutoff=cutoff),
            "That takes the first rows to be the past. The times need not be in order.",
        ),
    ],
)
