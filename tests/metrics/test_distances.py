import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from unbend.metrics.norms import Cosine, Euclidean, Manhattan
from unbend.metrics.rows import Rows


@pytest.mark.parametrize("n_features", [2, 4, 11])
@pytest.mark.parametrize(
    ("norm", "name"), [(Euclidean, "euclidean"), (Manhattan, "cityblock"), (Cosine, "cosine")]
)
def test_a_small_table_is_measured_in_float64(norm, name, n_features):
    X, rows = np.random.default_rng(0).normal(size=(301, n_features)), np.arange(0, 301, 9)
    found, expected = Rows(X, norm()).distance_rows(), cdist(X[rows], X, name)
    assert_allclose(found.from_rows(rows) * found.unit, expected, 1e-13, 1e-15)
    assert_allclose(found.from_rows(rows, 270) * found.unit, expected[:, :270], 1e-13, 1e-15)
    assert_allclose(found.among(rows) * found.unit, expected[:, rows], 1e-13, 1e-15)


def test_duplicates_tie_exactly_wherever_they_lie():
    X = np.tile(np.random.default_rng(0).normal(size=(7, 23)), (41, 1))
    found = Rows(X, Euclidean()).distance_rows()
    for width in range(257, 287):  # every length of a vector loop's remainder
        distances = found.from_rows(np.arange(7), width)
        assert_array_equal(distances, distances[:, np.arange(width) % 7])
