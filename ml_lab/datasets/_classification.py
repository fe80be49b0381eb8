"""Loaders for the real data sets whose targets are classes."""

import numpy as np

from ml_lab.datasets._shared import Dataset, read_table


def load_digits() -> Dataset:
    """Load 1,797 handwritten digits, labelled 0 to 9.

    Each row holds 8 × 8 pixels, from 0 (blank) to 16 (all ink), so ``X[i].reshape(8, 8)`` is the picture.
    Three pixels are blank in every one.

    Examples
    --------
    >>> digits = load_digits()
    >>> digits.X.shape, digits.y[:4]
    ((1797, 64), array([0, 1, 2, 3]))
    """
    return _load("optdigits.csv", label="digit")


def load_wdbc() -> Dataset:
    """Load the Wisconsin breast cancer data: 569 tumours, labelled 1 if malignant and 0 if benign.

    The 30 features describe cell nuclei, on scales from thousandths to thousands. scikit-learn's copy
    has the labels the other way round.
    """
    return _load("wdbc.csv", label="malignant")


def load_ionosphere() -> Dataset:
    """Load 351 radar returns, labelled 1 if they show structure in the ionosphere and 0 if not.

    The 34 features lie between -1 and 1. The first is 0 or 1, and always 1 in class 1. The second is always 0.
    """
    return _load("ionosphere.csv", label="good")


def load_sonar() -> Dataset:
    """Load 208 sonar echoes, labelled 1 for a metal cylinder and 0 for a rock.

    The features are the energies in 60 frequency bands, between 0 and 1. The rows are sorted by class,
    so shuffle them before you split them.
    """
    return _load("sonar.csv", label="mine")


def load_house_votes() -> Dataset:
    """Load 16 votes of the 435 US Representatives of 1984, labelled 1 for a Democrat and 0 for a Republican.

    A feature is 1 for yes and 0 otherwise. A missing vote (392 of the 6,960) is therefore coded as 0, like a no.
    """
    return _load("house_votes.csv", label="democrat")


def _load(name: str, *, label: str) -> Dataset:
    table = read_table(name)
    y = table.pop(label).astype(np.int64)
    X = np.column_stack(list(table.values()))
    return Dataset(np.where(X == "", "0", X).astype(float), y, tuple(table))  # only votes are ever missing
