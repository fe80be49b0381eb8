"""Exercises on chapter 3: MAP estimates under Gaussian priors."""

import numpy as np

from ml_lab import regression
from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import MEAN, NOISE_VARS, regression_probe
from ml_lab.checks.exercises._shared import whitened
from ml_lab.core import Gaussian, with_constant
from ml_lab.core._validation import Array

ridge = Exercise(
    "ridge",
    regression.ridge,
    see="chapter 3, equation (3.4)",
    probe=regression_probe(penalty=2.5),
    mistakes=[
        Mistake(
            "lambda-without-identity",
            lambda X, y, penalty: np.linalg.solve(X.T @ X + penalty, X.T @ y),
            "That adds the penalty to every entry of XᵀX. Which entries should get it?",
        ),
        Mistake(
            "mean-for-sum",
            lambda X, y, penalty: regression.ridge(X, y, penalty=len(y) * penalty),
            "That weighs the penalty against the mean squared residual. Our objective has the sum.",
        ),
        Mistake(
            "penalty-squared",
            lambda X, y, penalty: regression.ridge(X, y, penalty=penalty**2),
            "The penalty acts as its own square. If you added rows to X, what happens to them in the RSS?",
        ),
        Mistake(
            "penalty-ignored",
            lambda X, y, penalty: regression.least_squares(X, y),
            "That is plain least squares: the penalty has had no effect.",
        ),
    ],
)


def _map_weights(X: Array, y: Array, *, prior_mean: Array, prior_vars: Array, noise_var: float) -> Array:
    return regression.posterior(X, y, prior=Gaussian(prior_mean, np.diag(prior_vars)), noise_var=noise_var).mean


map_weights = Exercise(
    "map_weights",
    _map_weights,
    see="chapter 3, equations (3.2) and (3.3)",
    probe=regression_probe(prior_mean=MEAN, prior_vars=NOISE_VARS[:3], noise_var=2.5),
    mistakes=[
        Mistake(
            "prior-mean-ignored",
            lambda X, y, prior_mean, **rest: _map_weights(X, y, prior_mean=0 * prior_mean, **rest),
            "That shrinks towards zero. With no data at all, what should the answer be?",
        ),
        Mistake(
            "prior-mean-added",
            lambda X, y, prior_mean, **rest: prior_mean + _map_weights(X, y, prior_mean=0 * prior_mean, **rest),
            "You shifted the weights, but not the targets. What does the prior mean already explain?",
        ),
        Mistake(
            "std-for-variance",
            lambda X, y, prior_mean, prior_vars, noise_var: _map_weights(
                X, y, prior_mean=prior_mean, prior_vars=np.sqrt(prior_vars), noise_var=np.sqrt(noise_var)
            ),
            "Your penalties are ratios of standard deviations. What stands in a Gaussian's exponent?",
        ),
        Mistake(
            "inverted-lambda",
            lambda X, y, prior_mean, prior_vars, noise_var: _map_weights(
                X, y, prior_mean=prior_mean, prior_vars=1 / prior_vars, noise_var=1 / noise_var
            ),
            "In your answer a wider prior pulls harder. Should it?",
        ),
        Mistake(
            "noise-ignored",
            lambda X, y, noise_var, **prior: _map_weights(X, y, noise_var=1, **prior),
            "That is right only for a noise variance of 1. Noisier data should count for less.",
        ),
    ],
)


def _with_intercept(X: Array, y: Array, noise_vars: Array, *, prior_var: float) -> tuple[Array, float]:
    return _centred_by(1 / noise_vars, X, y, noise_vars, prior_var)


def _centred_by(say: Array, X: Array, y: Array, noise_vars: Array, prior_var: float) -> tuple[Array, float]:
    x_centre = say @ X / say.sum()
    y_centre = say @ y / say.sum()
    slopes = regression.ridge(*whitened(X - x_centre, y - y_centre, noise_vars), penalty=1 / prior_var)
    return slopes, y_centre - x_centre @ slopes


def _penalised_intercept(X: Array, y: Array, noise_vars: Array, *, prior_var: float) -> tuple[Array, float]:
    both = regression.ridge(*whitened(with_constant(X), y, noise_vars), penalty=1 / prior_var)
    return both[1:], both[0]


ridge_with_intercept = Exercise(
    "ridge_with_intercept",
    _with_intercept,
    see="chapter 3, the derivation of equation (3.9)",
    returns=("the weights", "the intercept"),
    probe=regression_probe(noise_vars=NOISE_VARS, prior_var=0.3),
    mistakes=[
        Mistake(
            "penalised-intercept",
            _penalised_intercept,
            "That shrinks the intercept too. If you add 100 to every target, should the weights change?",
        ),
        Mistake(
            "plain-means",
            lambda X, y, noise_vars, prior_var: _centred_by(np.ones(len(y)), X, y, noise_vars, prior_var),
            "Centring on the plain means suits equal noise. Set the derivative in the intercept to zero afresh.",
        ),
        Mistake(
            "intercept-is-the-mean",
            lambda X, y, noise_vars, prior_var: (
                _with_intercept(X, y, noise_vars, prior_var=prior_var)[0],
                np.average(y, weights=1 / noise_vars),
            ),
            "The weights are right. That intercept belongs to the centred features, not to X.",
        ),
        Mistake(
            "inverted-lambda",
            lambda *data, prior_var: _with_intercept(*data, prior_var=1 / prior_var),
            "In your answer a wider prior shrinks more. Should it?",
        ),
        Mistake(
            "std-for-variance",
            lambda X, y, noise_vars, prior_var: _with_intercept(X, y, np.sqrt(noise_vars), prior_var=prior_var),
            "Does the log likelihood divide a squared residual by a standard deviation, or by a variance?",
        ),
        Mistake(
            "rows-by-variance",
            lambda X, y, noise_vars, prior_var: _with_intercept(X, y, noise_vars**2, prior_var=prior_var),
            "Whatever you divide a row by gets squared along with its residual.",
        ),
    ],
)
