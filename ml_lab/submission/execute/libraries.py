"""Choosing the libraries that the fork server imports once, so that no student's process has to."""

import re
from collections.abc import Sequence

from ml_lab.submission.notebook.original import Original

_ALWAYS = ("numpy.random", "scipy.linalg", "scipy.optimize", "scipy.special", "scipy.stats", "matplotlib.pyplot")
# The list is fixed, because an arbitrary module may not work after a fork.
_IF_IMPORTED = re.compile(
    r"(?m)^\s*(?:from|import) +((?:sklearn|scipy|pandas|seaborn|sympy|statsmodels|networkx)\b[\w.]*)"
)


def libraries_to_preload(originals: Sequence[Original]) -> tuple[str, ...]:
    text = "\n".join(original.text for original in originals)
    if "sys.modules" in text:  # a test looks at what the student has imported
        return ()
    modules = set(_IF_IMPORTED.findall(text))
    if "load_diabetes" in text:
        modules |= {"sklearn.datasets.data", "sklearn.datasets.descr"}
    if "pandas" in modules:
        modules |= {"pandas.io.formats.html", "pandas.io.formats.string", "pandas.plotting._matplotlib"}
    if "ml_lab" in text:
        modules |= {f"ml_lab.{name}" for original in originals for name in original.allowed_imports}
    return (*_ALWAYS, *sorted(modules))
