import json
from pathlib import Path

import pytest
from hypothesis import settings
from sklearn.datasets import load_digits, make_blobs

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    folder = Path(__file__).parents[2] / "shared" / "reference"
    if not folder.is_dir():
        pytest.skip("the reference data is not in ../shared/reference")
    return folder


@pytest.fixture(scope="session")
def expected(reference):
    return json.loads((reference / "expected.json").read_text())


@pytest.fixture(scope="session")
def digits():
    return load_digits(return_X_y=True)


@pytest.fixture
def blobs():
    """Three groups, two of which touch."""
    return make_blobs(240, 6, centers=3, center_box=(-3.5, 3.5), random_state=3)
