"""Maps from a neighbour search that was made elsewhere."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsTransformer, NearestNeighbors
from sklearn.pipeline import make_pipeline

from tests.measures import label_agreement, placed_agreement
from unbend import TSNE, UMAP, nearest_neighbors

pytestmark = pytest.mark.filterwarnings("ignore:The neighbour graph has")


def lists_of(X, k):
    """Each row comes first in its own list."""
    return NearestNeighbors(n_neighbors=k).fit(X).kneighbors(X)[::-1]


def graph_of(X, **params):
    return UMAP(n_epochs=0, **params).fit(X).graph_.toarray()


@pytest.mark.parametrize(("method", "k"), [(UMAP, 14), (TSNE, 90)])
def test_a_graph_from_scikit_learn_is_mapped_and_extended(method, k, blobs):
    X, labels = blobs
    pipeline = make_pipeline(KNeighborsTransformer(n_neighbors=k), method(metric="precomputed"))
    Y = pipeline.fit_transform(X[:200])
    assert label_agreement(Y, labels[:200]) > 0.9
    assert placed_agreement(pipeline.transform(X[200:]), labels[200:], Y, labels[:200]) > 0.9
    assert_array_equal(pipeline.transform(X[:200]), Y)


@pytest.mark.filterwarnings("ignore:The values in precomputed_knn fall")
def test_every_way_to_give_the_neighbours_leads_to_one_graph(blobs):
    X, _ = blobs
    expected, noise = graph_of(X), np.random.default_rng(0).normal(size=X.shape)
    indices, distances = lists_of(X, 20)
    for lists in [
        (indices[:, :15], distances[:, :15]),
        (indices, distances, object()),
        [indices[:, :0:-1], distances[:, :0:-1]],
        (np.where(np.arange(20) < 17, indices, -1), np.where(np.arange(20) < 17, distances, 0)),
    ]:
        assert_allclose(graph_of(noise, precomputed_knn=lists), expected, atol=1e-4)
    sparse = KNeighborsTransformer(n_neighbors=20).fit_transform(X)
    assert_allclose(graph_of(sparse, metric="precomputed"), expected, atol=1e-4)


def test_lists_may_hold_duplicates_and_new_rows_are_still_placed(blobs):
    X, labels = (np.concatenate([part[:200], part[:5].repeat(20, axis=0)]) for part in blobs)
    model = UMAP(precomputed_knn=lists_of(X, 15), densmap=True).fit(X)
    placed = model.transform(blobs[0][200:])
    assert placed_agreement(placed, blobs[1][200:], model.embedding_, labels) > 0.9


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda i, d: (i[:9], d[:9]), "each of the 240 rows"),
        (lambda i, d: (i,), "two arrays"),
        (lambda i, d: (d, i), "whole numbers"),
        (lambda i, d: (i, d.astype(str)), "whole numbers"),
        (lambda i, d: (i, None), "two arrays"),
        (lambda i, d: (i[:, :9], d[:, :9]), "lists 8 other rows.*n_neighbors=15"),
        (lambda i, d: (i, -d), "negative"),
        (lambda i, d: (i + 240, d), "rows of X"),
        (lambda i, d: (i[:, [1] * 15], d), "none twice"),
    ],
)
def test_unsound_lists_are_refused(spoil, cause, blobs):
    with pytest.raises(ValueError, match=f"precomputed_knn.*{cause}"):
        graph_of(blobs[0], precomputed_knn=spoil(*lists_of(blobs[0], 15)))


def test_two_searches_are_refused(blobs):
    X, _ = blobs
    with pytest.raises(ValueError, match="not both"):
        UMAP(precomputed_knn=lists_of(X, 15)).fit(X, neighbors=nearest_neighbors(X, 14))
