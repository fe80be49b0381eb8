import pytest

from tests.claims.printed import FINDERS, complaint


def pytest_runtest_call(item):
    """Fail a claim if the book no longer prints what the claim was checked against."""
    for marker in item.iter_markers():
        if marker.name in FINDERS and (message := complaint(marker.name, *marker.args, **marker.kwargs)):
            pytest.fail(message, pytrace=False)
