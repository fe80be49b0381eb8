"""Exercises on chapter 3: cross-validation."""

from functools import partial

import numpy as np

from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import regression_probe
from ml_lab.checks.exercises._shared import Fit
from ml_lab.core._validation import Array
from ml_lab.regression import fit_standardised, ridge


def _leave_one_out(X: Array, y: Array, *, penalty: float) -> Array:
    refits = [ridge(np.delete(X, i, axis=0), np.delete(y, i), penalty=penalty) for i in range(len(y))]
    return y - np.sum(X * refits, axis=1)


def _in_sample(X: Array, y: Array, *, penalty: float) -> Array:
    return y - X @ ridge(X, y, penalty=penalty)


leave_one_out_residuals = Exercise(
    "leave_one_out_residuals",
    _leave_one_out,
    see="chapter 3, equations (3.4) and (3.10)",
    probe=regression_probe(penalty=2.5),
    mistakes=[
        Mistake("in-sample", _in_sample, "Each of those examples had a part in its own prediction."),
        Mistake(
            "leverage-multiplied",
            lambda X, y, penalty: _in_sample(X, y, penalty=penalty) ** 2 / _leave_one_out(X, y, penalty=penalty),
            "Yours are smaller than the training residuals. Should leaving an example out make it easier to predict?",
        ),
        Mistake(
            "leverage-without-penalty",
            lambda X, y, penalty: _in_sample(X, y, penalty=penalty) / (1 - np.diag(X @ np.linalg.pinv(X))),
            "Your H is that of least squares. Which matrix takes y to the fitted values of ridge?",
        ),
        Mistake(
            "residual-sign",
            lambda X, y, penalty: -_leave_one_out(X, y, penalty=penalty),
            "Every sign is reversed. Which way round does the question subtract?",
        ),
        Mistake(
            "predictions-for-residuals",
            lambda X, y, penalty: y - _leave_one_out(X, y, penalty=penalty),
            "Those are the right predictions. The question asks for their errors.",
        ),
    ],
)


def _squared_errors(fit: Fit, X: Array, y: Array, folds: Array) -> list[Array]:
    masks = [folds == label for label in np.unique(folds)]
    return [(y[out] - fit_standardised(X[~out], y[~out], solve=fit).predict(X[out])) ** 2 for out in masks]


def _cross_validate_with(
    fit: Fit,
    X: Array,
    y: Array,
    folds: Array,
    *,
    train_by: str = "in",
    test_by: str = "in",
    level_by: str = "in",
    ddof: int = 0,
    restore: bool = True,
) -> float:
    """Cross-validate, taking each mean and spread from the rows "in" the fit, held "out", or from "all"."""
    total = 0.0
    for label in np.unique(folds):
        rows = {"in": folds != label, "out": folds == label, "all": np.full(len(y), True)}
        Z_in, Z_out = (
            (X[rows[part]] - X[rows[source]].mean(axis=0)) / X[rows[source]].std(axis=0, ddof=ddof)
            for part, source in [("in", train_by), ("out", test_by)]
        )
        level = y[rows[level_by]].mean()
        total += np.sum((y[rows["out"]] - restore * level - Z_out @ fit(Z_in, y[rows["in"]] - level)) ** 2)
    return total / len(y)


cross_validation_error = Exercise(
    "cross_validation_error",
    lambda fit, X, y, folds: np.concatenate(_squared_errors(fit, X, y, folds)).mean(),
    see="chapter 3, equations (3.9) and (3.10)",
    probe=regression_probe(fit=partial(ridge, penalty=2.5), folds=np.array([0, 1, 2, 0, 1, 2, 0])),
    mistakes=[
        Mistake(
            "scaling-leak",
            partial(_cross_validate_with, train_by="all", test_by="all"),
            "The held-out rows have had a part in the standardisation, which is part of the fit.",
        ),
        Mistake(
            "fold-scaled-by-itself",
            partial(_cross_validate_with, test_by="out"),
            "The held-out fold is on a scale of its own. On which scale were the weights learned?",
        ),
        Mistake(
            "unbiased-spread",
            partial(_cross_validate_with, ddof=1),
            "Nearly. The question asks for the standard deviation that divides by the number of rows.",
        ),
        Mistake(
            "mean-of-folds",
            lambda *data: np.mean([errors.mean() for errors in _squared_errors(*data)]),
            "That gives every fold an equal say. The folds differ in size, and every example should count once.",
        ),
        Mistake(
            "target-leak",
            partial(_cross_validate_with, level_by="all"),
            "The held-out targets have had a part in the targets' mean.",
        ),
        Mistake(
            "mean-not-restored",
            partial(_cross_validate_with, restore=False),
            "What was the fit trained to predict: the targets, or something else?",
        ),
    ],
)
