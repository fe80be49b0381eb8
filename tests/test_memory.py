import subprocess
import sys

import pytest

from tests.helpers.support import ROOT

DATA = """
from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)
X, truth = rng.standard_normal((1_000_000, 20)), np.linspace(-1, 1, 20)
y = X @ truth + rng.normal(0, 0.5, len(X))
"""

REGRESSION = """
from functools import partial

from ml_lab.core import Gaussian
from ml_lab.regression import *

model = {"prior": Gaussian.isotropic(20, var=4), "noise_var": 0.25}

for predictions in (
    X @ least_squares(X, y),
    X @ ridge(X, y, penalty=1),
    X @ lasso(X, y, penalty=1),
    X @ lasso_path(X, y).at(penalty=1),
    predictive(X, weights=posterior(X, y, **model), noise_var=0.25).mean,
    fit_standardised(X, y, solve=partial(ridge, penalty=1)).predict(X),
):
    assert np.std(predictions - X @ truth) < 0.01
assert abs(log_evidence(X, y, **model) / len(y) + np.log(2 * np.pi * np.e * 0.25) / 2) < 0.01
"""

CLASSIFICATION = """
from ml_lab.classification import *

for fit in (fit_logistic, fit_gaussian_classifier):
    assert np.mean(fit(X, y > 0).predict(X) == (y > 0)) > 0.9
"""

PEAK = """
# getrusage would count the memory of the process that started this one.
print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak resident memory from /proc")
@pytest.mark.parametrize("fits", [REGRESSION, CLASSIFICATION], ids=["regression", "classification"])
def test_a_million_examples_of_twenty_features_fit_in_a_gigabyte(fits):
    peak_bytes = 1024 * int(subprocess.check_output([sys.executable, "-c", DATA + fits + PEAK], cwd=ROOT))
    print(f"Peak resident memory: {peak_bytes / 1e6:.0f} MB")
    assert peak_bytes < 1e9
