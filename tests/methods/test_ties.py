"""A map shows nothing of the order of the rows, however many distances tie."""

from functools import partial

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

from unbend import SNE, TSNE, UMAP, Isomap, nearest_neighbors
from unbend.metrics.catalogue import make_metric
from unbend.metrics.rows import Rows
from unbend.neighbors.distinct import DistinctRows

N_ROWS = 200
EYE = np.eye(N_ROWS)
SETS = np.column_stack([EYE, np.random.default_rng(0).random((N_ROWS, 100)) < 0.015])
TIED = {
    "features": (EYE, "euclidean"),
    "sets": (SETS, "jaccard"),
    "sparse": (scipy.sparse.csr_array(SETS), "cosine"),
    "distances": (1 - EYE, "precomputed"),
    "graph": (scipy.sparse.csr_array(1 - EYE), "precomputed"),
}


def lists(X, metric, k, given=None):
    rows = DistinctRows.of(Rows.read(X, make_metric(metric)), given)
    return rows.neighbors(k, np.random.default_rng(0))


def trend(values):
    return abs(spearmanr(np.arange(len(values)), values)[0])


@pytest.mark.parametrize("method", [TSNE, SNE, UMAP, partial(Isomap, 10)])
@pytest.mark.parametrize("kind", ["features", "sets"])
def test_early_rows_do_not_go_to_the_centre(method, kind):
    X, metric = TIED[kind]
    Y = (model := method(metric=metric)).fit_transform(X)
    assert trend(np.linalg.norm(Y - Y.mean(axis=0), axis=1)) < 0.25
    assert_allclose(model.transform(X), Y, atol=1e-5)


@pytest.mark.parametrize("kind", TIED)
@pytest.mark.parametrize("is_given", [False, True])
def test_no_row_is_listed_for_its_number(kind, is_given):
    X, metric = TIED[kind]
    by_number = nearest_neighbors(X, 10, metric)
    found = lists(X, metric, 10, by_number if is_given else None)
    counts = np.bincount(found.indices.ravel(), minlength=N_ROWS)
    assert trend(counts) < 0.25 and counts.max() < N_ROWS / 2 < (by_number.indices == 0).sum()
    assert_allclose(found.distances, by_number.distances, rtol=1e-5)


@pytest.mark.parametrize("metric", ["cityblock", "precomputed"])
def test_drawn_neighbours_lie_at_their_distances_among_duplicates(metric):
    X = np.random.default_rng(0).integers(2, size=(N_ROWS, 8)).astype(float)
    distinct = X[np.sort(np.unique(X, axis=0, return_index=True)[1])]
    found = lists(cdist(X, X, "cityblock") if metric == "precomputed" else X, metric, 10)
    true = cdist(distinct, distinct, "cityblock")
    assert_allclose(np.take_along_axis(true, found.indices, axis=1), found.distances, rtol=1e-5)
    assert_allclose(np.sort(true)[:, 1:11], found.distances, rtol=1e-5)


def test_lists_from_another_metric_are_kept():
    given = nearest_neighbors(SETS, 10, "jaccard")
    assert_array_equal(lists(SETS, "euclidean", 10, given).indices, given.indices)
