import subprocess
import sys

from tests.helpers.support import ROOT


def modules_after(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split())


def test_the_package_alone_imports_nothing_else():
    assert modules_after("import ml_lab") - modules_after("pass") == {"ml_lab"}


def test_the_mathematics_and_the_data_import_no_plotting_and_no_scikit_learn():
    loaded = modules_after("import ml_lab.core, ml_lab.inference, ml_lab.regression, ml_lab.datasets")
    assert not loaded & {"matplotlib", "sklearn", "pandas", "IPython", "nbformat"}


def test_data_and_plots_import_no_model():
    loaded = modules_after("import ml_lab.datasets, ml_lab.plots")
    assert {name.split(".")[1] for name in loaded if name.startswith("ml_lab.")} == {"datasets", "plots"}
