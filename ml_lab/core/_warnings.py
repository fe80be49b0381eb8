"""Warnings for results that exist but should not be trusted blindly."""

import inspect
import warnings


class MLLabWarning(UserWarning):
    """The base class of every warning that `ml_lab` gives."""


class RankDeficiencyWarning(MLLabWarning):
    """The columns of a design matrix are linearly dependent, so the data do not fix the weights."""


class ConvergenceWarning(MLLabWarning):
    """An iteration stopped before it reached its tolerance."""


class SeparationWarning(MLLabWarning):
    """A linear boundary separates the classes, so logistic regression has no maximum likelihood estimate."""


class CollapseWarning(MLLabWarning):
    """A component of a mixture has shrunk onto a few examples, where the likelihood grows without bound."""


def warn(warning: MLLabWarning) -> None:
    """Give the warning at the user's line, however deep inside the library it arose."""
    frame = inspect.currentframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("ml_lab."):
        frame = frame.f_back
        level = level + 1
    warnings.warn(warning, stacklevel=level)
