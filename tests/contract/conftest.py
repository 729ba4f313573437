"""Every test in this folder runs on every method of the catalogue that it applies to."""

import inspect
import warnings

import pytest

from unbend import UnbendWarning
from unbend.methods.catalogue import METHODS


def pytest_generate_tests(metafunc):
    """`@pytest.mark.takes("metric")` limits a test to the methods with such an argument."""
    if "make" in metafunc.fixturenames:
        needed = {name for mark in metafunc.definition.iter_markers("takes") for name in mark.args}
        methods = {name: m.make for name, m in METHODS.items() if needed <= arguments(m.make())}
        metafunc.parametrize("make", methods.values(), ids=list(methods))


def arguments(estimator):
    return {*estimator.get_params(), *inspect.signature(estimator.fit).parameters}


@pytest.fixture(autouse=True)
def quiet_notices():
    with warnings.catch_warnings(action="ignore", category=UnbendWarning):
        yield
