import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.spatial.distance import cdist, squareform
from scipy.stats import entropy
from sklearn.manifold._t_sne import _joint_probabilities

from unbend import nearest_neighbors
from unbend.graph.affinities import fuzzy_affinities, perplexity_affinities, perplexity_weights


@given(
    st.integers(0, 99), st.integers(1, 50), st.floats(1.5, 25), st.sampled_from([1e-20, 1, 1e20])
)
def test_each_row_has_the_perplexity_asked_for(seed, n_rows, perplexity, unit):
    distances = np.sort(np.random.default_rng(seed).lognormal(size=(n_rows, 30)), axis=1)
    weights = perplexity_weights((distances * unit).astype(np.float32), perplexity)
    assert_allclose(weights.sum(axis=1), 1, rtol=1e-5)
    assert_allclose(np.exp(entropy(weights, axis=1)), perplexity, rtol=1e-3)


@pytest.mark.parametrize("distance", [0.0, 3.0])
def test_tied_neighbours_share_equally(distance):
    assert_allclose(perplexity_weights(np.full((2, 8), distance), 3), 1 / 8)


def test_joint_probabilities_equal_scikit_learns(blobs):
    X = blobs[0][:100]
    expected = squareform(_joint_probabilities(cdist(X, X, "sqeuclidean"), 12, 0))
    found = perplexity_affinities(nearest_neighbors(X, 99), 12).toarray() / len(X)
    assert_allclose(found, expected, rtol=2e-3, atol=1e-8)


@pytest.mark.parametrize(("n_sure", "union"), [(1, 1), (0, 0.7), (2, 0.2), (2.5, 0), (0.5, 0.5)])
def test_fuzzy_graph_equals_a_slow_one(blobs, n_sure, union):
    found = nearest_neighbors(blobs[0], 14)
    links = np.zeros((240, 240))
    for row, distances in enumerate(found.distances):
        gaps = np.maximum(distances - np.interp(n_sure, range(15), [0, *distances]), 0)
        sigma = brentq(lambda s, gaps=gaps: np.exp(-gaps / s).sum() - np.log2(15), 1e-4, 1e3)
        links[row, found.indices[row]] = np.exp(-gaps / sigma)
    expected = union * (1 - (1 - links) * (1 - links.T)) + (1 - union) * links * links.T
    graph = fuzzy_affinities(found, n_sure, union).toarray()
    assert_allclose(graph, expected, atol=1e-4 if union else 2e-4)
