"""What the loaders share: the readers of the bundled files, and the types of what they return."""

import csv
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Integers = NDArray[np.int64]
Strings = NDArray[np.str_]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Examples for supervised learning.

    Attributes
    ----------
    X : array of shape (n, d)
    y : array of shape (n,)
        Floats for regression, integers for classes.
    feature_names : tuple of d strings
    """

    X: Array
    y: NDArray[Any]
    feature_names: tuple[str, ...]


def read_text(name: str) -> str:
    return (files("ml_lab.datasets") / "data" / name).read_text(encoding="utf-8")


def read_table(name: str) -> dict[str, Strings]:
    """Read a bundled CSV file into one array of text for each column."""
    header, *rows = csv.reader(read_text(name).splitlines())
    return dict(zip(header, np.array(rows).T, strict=True))
