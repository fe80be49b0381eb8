"""Regression with Gaussian noise: linear models three ways, and Gaussian processes.

- Maximum likelihood (chapter 2): `least_squares`, `noise_variance` and `log_likelihood`. `fit_least_squares` adds
  standard errors.
- MAP (chapters 3 and 4): `ridge`, `lasso` and `lasso_path`, with `cross_validate` to choose the penalty.
- The full posterior (chapters 6 and 16): `posterior`, `predictive`, `log_evidence` and `maximise_evidence`.
- Gaussian processes (chapter 17): `gp_prior`, `gp_posterior` and `fit_gp`. Their `Kernel` is built from `RBF`,
  `Matern12`, `RationalQuadratic`, `Periodic` and `Linear` by sums and products.

For a linear model, `X` is the whole design matrix: no function adds a column of ones. For a free intercept,
use `fit_standardised`. Penalties refer to RSS + penalty × norm, with no factor ½ and no 1/n.
"""

from ml_lab.regression._bayes import Predictive, log_evidence, posterior, predictive
from ml_lab.regression._cross_validation import cross_validate
from ml_lab.regression._evidence import EvidenceFit, maximise_evidence
from ml_lab.regression._gp import GPPosterior, gp_posterior, gp_prior
from ml_lab.regression._gp_fit import GPFit, fit_gp
from ml_lab.regression._kernel_base import Kernel
from ml_lab.regression._kernels import RBF, Linear, Matern12, Periodic, RationalQuadratic
from ml_lab.regression._lasso_descent import lasso_coordinate_descent, soft_threshold
from ml_lab.regression._lasso_path import LassoPath, lasso, lasso_path
from ml_lab.regression._least_squares import (
    LeastSquaresFit,
    fit_least_squares,
    least_squares,
    log_likelihood,
    noise_variance,
)
from ml_lab.regression._ridge import ridge, ridge_sampling_distribution, shrinkage_factors
from ml_lab.regression._standardised import LinearFit, fit_standardised

__all__ = [
    "RBF",
    "EvidenceFit",
    "GPFit",
    "GPPosterior",
    "Kernel",
    "LassoPath",
    "LeastSquaresFit",
    "Linear",
    "LinearFit",
    "Matern12",
    "Periodic",
    "Predictive",
    "RationalQuadratic",
    "cross_validate",
    "fit_gp",
    "fit_least_squares",
    "fit_standardised",
    "gp_posterior",
    "gp_prior",
    "lasso",
    "lasso_coordinate_descent",
    "lasso_path",
    "least_squares",
    "log_evidence",
    "log_likelihood",
    "maximise_evidence",
    "noise_variance",
    "posterior",
    "predictive",
    "ridge",
    "ridge_sampling_distribution",
    "shrinkage_factors",
    "soft_threshold",
]
