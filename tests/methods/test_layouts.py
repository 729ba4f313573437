"""The quality of finished UMAP and t-SNE maps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.datasets import make_swiss_roll
from sklearn.manifold._t_sne import _joint_probabilities, _kl_divergence

from tests.measures import brute_neighbors, label_agreement, neighbor_recall
from unbend import TSNE, UMAP, UnbendWarning
from unbend.layout.optimize import fit_umap_curve

pytestmark = pytest.mark.filterwarnings("ignore:The neighbour graph has")
both = pytest.mark.parametrize("method", [UMAP, TSNE])


@pytest.mark.parametrize(("method", "floor"), [(UMAP, 0.49), (TSNE, 0.58)])
def test_digits_keep_their_neighbours(method, floor, digits):
    X, labels = digits
    Y = method().fit_transform(X)
    assert neighbor_recall(X, Y) > floor
    assert label_agreement(Y, labels) > 0.97


@both
@pytest.mark.parametrize("noise", [0, 0.002])
@pytest.mark.parametrize("n_rows", [300, 3000])
def test_a_straight_line_comes_out_unfolded(method, noise, n_rows):
    rng = np.random.default_rng(0)
    along = np.sort(rng.random(n_rows))
    Y = method().fit_transform(
        along[:, None] * rng.normal(size=10) + noise * rng.normal(size=(n_rows, 10))
    )
    assert abs(spearmanr(along, Y[:, 0])[0]) > 0.98  # it may wiggle, but not double back


def test_umap_unrolls_a_swiss_roll():
    X, along = make_swiss_roll(2000, random_state=0)
    assert abs(spearmanr(along, UMAP().fit_transform(X)[:, 0])[0]) > 0.98


@both
@pytest.mark.parametrize("init", ["pca", "geodesic", "spectral", "random"])
def test_every_start_leads_to_a_good_map(method, init, blobs):
    assert label_agreement(method(init=init).fit_transform(blobs[0]), blobs[1]) > 0.9


@both
def test_a_given_start_sets_the_orientation(method, blobs):
    X, _ = blobs
    start = -method().fit_transform(X)
    assert np.corrcoef(method(init=start).fit_transform(X)[:, 0], start[:, 0])[0, 1] > 0.9
    with pytest.raises(ValueError, match="init has shape"):
        method(init=start[:5]).fit(X)


@both
def test_another_seed_gives_another_map(method, blobs):
    assert (
        method(random_state=1).fit_transform(blobs[0]) != method().fit_transform(blobs[0])
    ).any()


def test_umap_curve_has_the_published_parameters():
    assert_allclose(fit_umap_curve(0.1), (1.577, 0.895), atol=1e-3)


def test_min_dist_and_spread_set_the_spacing(blobs):
    def spacing(**params):
        return np.median(brute_neighbors(UMAP(**params).fit_transform(blobs[0]), 3)[1])

    assert spacing(min_dist=0) < spacing() < spacing(min_dist=0.8)
    assert spacing(min_dist=0.5, spread=5) == pytest.approx(5 * spacing(), rel=0.1)
    with pytest.raises(ValueError, match="must not exceed spread"):
        spacing(min_dist=2)


def test_umap_graph_covers_all_rows_with_duplicates(blobs):
    X, _ = blobs
    graph = UMAP().fit(np.vstack([X, X[:1]])).graph_.toarray()
    assert_allclose(graph, graph.T)
    assert_allclose(graph[:240, :240], UMAP().fit(X).graph_.toarray(), atol=1e-4)
    assert np.flatnonzero(graph[240]).tolist() == [0]


def test_tsne_reports_the_divergence_of_its_map(blobs):
    X = blobs[0][:91]  # every row is then every other's neighbour
    model = TSNE().fit(X)
    p = _joint_probabilities(cdist(X, X, "sqeuclidean"), 30, 0)
    assert model.kl_divergence_ == pytest.approx(
        _kl_divergence(model.embedding_.ravel(), p, 1, 91, 2)[0], abs=0.005
    )


def test_tsne_reduces_wide_data_and_says_so(blobs):
    X, labels = blobs
    rng = np.random.default_rng(0)
    wide = X @ rng.normal(size=(6, 501)) + rng.normal(size=(240, 501))
    with pytest.warns(UnbendWarning, match="501 columns to 100 by PCA"):
        model = TSNE().fit(wide)
    assert label_agreement(model.embedding_, labels) > 0.9
    assert_allclose(model.transform(wide), model.embedding_)


@pytest.mark.filterwarnings("error")
def test_tsne_can_be_told_not_to_reduce():
    wide = np.random.default_rng(0).normal(size=(100, 600))
    assert TSNE(pca_components=None).fit_transform(wide).shape == (100, 2)
