"""Settings for pytest, including ``pytest --nbval book solutions``."""

import json
from functools import cache
from importlib.util import find_spec

import pytest

# The student copies are blank, so they fail by design.
collect_ignore = ["book/assignments"]


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that start kernels or build the site")
    parser.addoption("--download", action="store_true", help="also run the tests that need the network")


def pytest_collection_modifyitems(config, items):
    for item in items:
        for kind in ("slow", "download"):
            if item.get_closest_marker(kind) and not config.getoption(kind):
                item.add_marker(pytest.mark.skip(reason=f"run with --{kind}"))
        if item.path.suffix == ".ipynb" and (missing := missing_packages(item.path)):
            item.add_marker(pytest.mark.skip(reason=f"needs {missing}, which is not installed"))


@cache
def missing_packages(notebook):
    """Name the optional packages that the notebook's metadata asks for, and that are not installed."""
    needs = json.loads(notebook.read_bytes())["metadata"].get("ml_lab", {}).get("needs", [])
    return " and ".join(name for name in needs if not find_spec(name))


def pytest_collectstart(collector):
    # A figure's HTML changes with matplotlib's version. Its caption comes as plain text too, which is compared.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html",)
