"""Next year's rows: how novel they are, and a new map that lies like the old one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

import unbend
from tests.measures import brute_neighbors, label_agreement


def test_novelty_ranks_the_distance_to_the_nearest_fitted_row(make, blobs):
    fitted, new = blobs[0][:160], 1.1 * blobs[0][160:]
    usual = brute_neighbors(fitted, 1)[1].ravel()
    expected = 100 * (usual < cdist(new, fitted).min(axis=1, keepdims=True)).mean(axis=1)
    model = make().fit(np.vstack([fitted, fitted[:50]]))
    assert_allclose(model.novelty(new), expected, atol=0.7)
    assert_array_equal(model.novelty(new[:1]), model.novelty(new)[:1])
    assert not model.novelty(fitted).any()


@pytest.mark.takes("metric")
@pytest.mark.parametrize("metric", ["cosine", "chebyshev"])
def test_novelty_is_the_same_from_distances(make, blobs, metric):
    fitted, new = blobs[0][:160], blobs[0][160:] + 0.5
    from_rows = make(metric=metric).fit(fitted).novelty(new)
    model = make(metric="precomputed").fit(cdist(fitted, fitted, metric))
    assert_allclose(model.novelty(cdist(new, fitted, metric)), from_rows, atol=0.7)


@pytest.mark.parametrize("method", [unbend.UMAP, unbend.PCA])
def test_a_digit_that_was_left_out_is_novel(method, digits):
    X, labels = digits
    new, scores = np.arange(len(X)) % 4 == 0, []
    for digit in range(10):
        novelty = method().fit(X[~new & (labels != digit)]).novelty(X[new])
        scores.append(roc_auc_score(labels[new] == digit, novelty))
    assert np.mean(scores) >= 0.9


@pytest.mark.parametrize("method", [unbend.UMAP, unbend.PCA])
def test_rows_from_the_same_source_have_even_percentiles_at_any_size(method):
    X = np.random.default_rng(0).normal(size=(14_000, 6))
    novelty = method().fit(X[:12_000]).novelty(X[12_000:])
    assert_allclose(np.percentile(novelty, [10, 50, 90, 99]), [10, 50, 90, 99], atol=4)


def test_a_kohonen_map_judges_a_row_by_the_values_that_it_has(blobs):
    X = np.where(np.random.default_rng(0).random((240, 6)) < 0.1, np.nan, blobs[0])
    new = np.vstack([X[200:], X[200] + 30, np.full(6, np.nan)])
    *usual, far, empty = unbend.SOM().fit(X[:200]).novelty(new)
    assert (30 < np.mean(usual) < 70, far, np.isnan(empty)) == (True, 100, True)


@pytest.mark.parametrize("method", [unbend.UMAP, unbend.TSNE])
def test_placed_digits_vote_as_well_as_fitted_ones(method, digits):
    X, labels = digits
    new = np.arange(len(X)) % 4 == 0
    model = method().fit(X[~new])
    vote = KNeighborsClassifier(10).fit(model.embedding_, labels[~new])
    among_fitted = (vote.predict(None) == labels[~new]).mean()
    assert vote.score(model.transform(X[new]), labels[new]) > among_fitted - 0.02


def test_a_refitted_map_lies_like_the_old_one(make, blobs):
    X, labels = blobs
    old = make().fit(X[:200])
    places = np.vstack([old.transform(X[:220]), np.full_like(old.embedding_[:20], np.nan)])
    # The same rows in another frame, in which a plain fit would point its axes elsewhere.
    model = make(random_state=1).fit_like(old, -X[:, ::-1], places=places)
    moves = np.linalg.norm(model.embedding_[:200] - old.embedding_, axis=1)
    most = 0.3 if isinstance(model, unbend.TSNE) else 0.2  # its map grows with the rows
    assert np.median(moves) < most * np.median(pdist(old.embedding_))
    assert label_agreement(model.embedding_, labels) > 0.9
    assert_array_equal(model.transform(-X[:, ::-1]), model.embedding_)
    nearby = model.transform(0.02 - X[:, ::-1]) - model.embedding_
    assert np.median(np.linalg.norm(nearby, axis=1)) < 0.1 * np.median(pdist(old.embedding_))


def test_turning_changes_no_distance_and_is_undone(blobs):
    X = blobs[0]
    plain, turned = unbend.PCA().fit(X), unbend.PCA().fit_like(unbend.UMAP().fit(X), X)
    assert_allclose(pdist(turned.embedding_), pdist(plain.embedding_))
    rebuilt = [model.inverse_transform(model.embedding_) for model in (plain, turned)]
    assert_allclose(*rebuilt)
    assert_array_equal(turned.fit(X).embedding_, plain.embedding_)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (unbend.PCA(3), unbend.UMAP(), "has 3 axes"),
        (unbend.PCA(), unbend.SOM(), "follow only another one"),
        (unbend.SOM((4, 4)), unbend.SOM((5, 4)), "same topology and shape"),
    ],
)
def test_an_unsuitable_reference_is_refused(blobs, old, new, cause):
    with pytest.raises(ValueError, match=cause):
        new.fit_like(old.fit(blobs[0]), blobs[0])
