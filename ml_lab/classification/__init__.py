"""Classification: logistic regression, generative classifiers and Gaussian mixtures.

- Discriminative (chapter 7): `fit_logistic` uses Newton's method. `fit_logistic_gradient_descent` and
  `fit_logistic_sgd` minimise the same objective.
- Generative (chapters 8 and 9): `fit_bernoulli_naive_bayes` and `fit_gaussian_classifier`.
- With some labels or none (chapter 10): `fit_mixture`.

`X` holds the features alone, with no column of ones: every model has a bias of its own. Labels may be any
integers or strings. A model's `classes` lists them, and gives the order of the columns of `predict_proba`.
Penalties refer to -2 log likelihood + penalty × ‖weights‖², so the penalty is 1/τ² for a prior variance τ².
"""

from ml_lab.classification._bernoulli import BernoulliNaiveBayes, fit_bernoulli_naive_bayes
from ml_lab.classification._gaussian_classifier import GaussianClassifier, QuadraticBoundary, fit_gaussian_classifier
from ml_lab.classification._logistic.descent import fit_logistic_gradient_descent, fit_logistic_sgd
from ml_lab.classification._logistic.model import LogisticFit, LogisticModel
from ml_lab.classification._logistic.newton import fit_logistic
from ml_lab.classification._mixture.fit import MixtureFit, fit_mixture
from ml_lab.classification._mixture.model import Mixture

__all__ = [
    "BernoulliNaiveBayes",
    "GaussianClassifier",
    "LogisticFit",
    "LogisticModel",
    "Mixture",
    "MixtureFit",
    "QuadraticBoundary",
    "fit_bernoulli_naive_bayes",
    "fit_gaussian_classifier",
    "fit_logistic",
    "fit_logistic_gradient_descent",
    "fit_logistic_sgd",
    "fit_mixture",
]
