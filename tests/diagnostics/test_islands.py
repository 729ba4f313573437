import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from unbend.diagnostics.islands import find_islands


def islands(X, metric="euclidean"):
    return find_islands(X, metric, np.random.default_rng(0))


@given(st.lists(st.integers(3, 40), min_size=2, max_size=8), st.integers(0, 99))
def test_they_are_those_of_single_linkage(sizes, seed):
    X = np.repeat(60 * np.eye(8)[: len(sizes)], sizes, axis=0)
    X += np.random.default_rng(seed).normal(size=X.shape)
    found = islands(X)
    assert adjusted_rand_score(found, fcluster(linkage(X, "single"), 30, "distance")) == 1
    assert np.bincount(found).tolist() == sorted(sizes, reverse=True)
    assert (islands(cdist(X, X), "precomputed") == found).all()


def test_a_lone_row_is_no_island_and_duplicates_follow_their_row():
    X = np.random.default_rng(0).normal(size=(50, 4))
    X[30:] += 40
    X[0] = -500
    assert islands(np.vstack([X, X[45]])).tolist() == [-1] + [0] * 29 + [1] * 21
    assert islands(X[:30]) is None


@pytest.mark.parametrize("shape", [(12, 2), (30, 3), (200, 1), (200, 2)])
def test_one_cloud_rarely_has_any(shape):
    rng = np.random.default_rng(0)
    assert sum(islands(rng.normal(size=shape)) is not None for _ in range(100)) <= 2
