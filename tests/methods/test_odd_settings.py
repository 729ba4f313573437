"""Settings far from the defaults still give a good map, or are refused at once."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits

from tests.measures import label_agreement, neighbor_recall, swiss_roll
from unbend import MDS, PCA, SNE, TSNE, UMAP, UnbendWarning, nearest_neighbors
from unbend.metrics.catalogue import make_metric
from unbend.metrics.rows import Rows
from unbend.neighbors.distinct import DistinctRows

X, LABELS = load_digits(return_X_y=True)
FEW = X[:300]
ODD_STARTS = {
    "large": lambda scores: 1e3 * scores,
    "huge": lambda scores: 1e30 * scores,
    "tiny": lambda scores: 1e-30 * scores,
    "far away": lambda scores: scores + 1e10,
    "flat": lambda scores: scores * [1, 0],
    "on a line": lambda scores: scores[:, [0, 0]],
    "on four spots": np.sign,
}


@pytest.mark.parametrize(("n_epochs", "least"), [(11, 0.9), (20, 0.95), (30, 0.96)])
def test_few_epochs_part_the_digits(n_epochs, least):
    assert label_agreement(UMAP(n_epochs=n_epochs).fit_transform(X), LABELS) > least


def test_few_epochs_sort_out_a_random_start():
    assert label_agreement(UMAP(n_epochs=20, init="random").fit_transform(X), LABELS) > 0.93


@pytest.mark.parametrize("keyword", ["repulsion_strength", "negative_sample_rate"])
def test_no_repulsion_draws_a_warning(keyword):
    with pytest.warns(UnbendWarning, match="collapse"):
        UMAP(n_epochs=5, **{keyword: 0}).fit(FEW)


@pytest.mark.filterwarnings("ignore:There are only")
@pytest.mark.parametrize("n_rows", [2, 3, 10])
def test_few_epochs_keep_few_rows_apart(n_rows):
    Y = UMAP(n_epochs=20, init="random").fit_transform(np.eye(n_rows))
    assert pdist(Y).min() > 0.01


def test_few_epochs_keep_a_sheet_smooth():
    rows, _ = swiss_roll(1000)
    assert neighbor_recall(rows, UMAP(n_epochs=11).fit_transform(rows)) > 0.65


@pytest.fixture(scope="module", params=[UMAP, TSNE, SNE, MDS])
def usual(request):
    return request.param().fit(FEW)


@pytest.mark.parametrize("odd", ODD_STARTS)
def test_any_start_leads_to_a_good_map(usual, odd):
    start = ODD_STARTS[odd](PCA(2).fit_transform(FEW))
    Y = type(usual)(init=start).fit_transform(FEW)
    assert neighbor_recall(FEW, Y) > 0.85 * neighbor_recall(FEW, usual.embedding_)


@pytest.mark.parametrize("method", [UMAP, TSNE, SNE])
def test_a_start_on_one_spot_becomes_a_random_one(method):
    with pytest.warns(UnbendWarning, match="one spot"):
        Y = method(init=np.zeros((len(FEW), 2))).fit_transform(FEW)
    assert label_agreement(Y, LABELS[: len(FEW)]) > 0.9


@pytest.mark.parametrize(
    ("method", "one_step"),
    [(UMAP, {"n_epochs": 1}), (TSNE, {"max_iter": 1})],
)
def test_an_earlier_map_is_taken_as_it_is(method, one_step):
    earlier = method().fit_transform(FEW) + 20
    Y = method(init=earlier, learning_rate=1e-6, **one_step).fit_transform(FEW)
    assert np.abs(Y - earlier).max() < 1e-3


def test_without_epochs_any_start_is_kept():
    start = 1e3 * FEW[:, 20:22]
    assert_array_equal(UMAP(init=start, n_epochs=0).fit_transform(FEW), start)


def test_densmap_adds_200_epochs():
    default, stated = (UMAP(densmap=True, n_epochs=n).fit_transform(FEW) for n in (None, 700))
    assert_array_equal(default, stated)


@pytest.mark.parametrize("method", [UMAP, TSNE])
def test_too_many_axes_are_refused(method):
    with pytest.raises(ValueError, match="n_components=129 is more than the 128 axes"):
        method(n_components=129).fit(FEW)


@pytest.mark.slow
def test_a_hundred_axes_serve_for_clustering():
    assert label_agreement(UMAP(n_components=100).fit_transform(FEW), LABELS[: len(FEW)]) > 0.95


def test_a_few_tied_rows_draw_their_neighbours_and_the_rest_keep_theirs():
    """The last 60 rows are all equally far from each other, and far from the cloud."""
    cloud = np.random.default_rng(0).normal(size=(300, 60)) + 50
    X = np.vstack([cloud, np.eye(60)])
    rows = DistinctRows.of(Rows.read(X, make_metric("euclidean")))
    found, by_number = rows.neighbors(8, np.random.default_rng(0)), nearest_neighbors(X, 8)
    assert_array_equal(found.indices[:300], by_number.indices[:300])
    assert found.indices[300:].min() >= 300 and (found.indices != np.arange(360)[:, None]).all()
    assert (
        np.bincount(found.indices[300:].ravel()).max()
        < 20
        < np.bincount(by_number.indices[300:].ravel()).max()
    )
