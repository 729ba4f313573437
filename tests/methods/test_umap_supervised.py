"""UMAP with labels or numeric targets."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs

from tests.measures import brute_neighbors, label_agreement, placed_agreement
from unbend import UMAP, UnbendWarning, nearest_neighbors
from unbend.graph.affinities import fuzzy_affinities
from unbend.methods.umap.supervision import read_targets, supervise

pytestmark = pytest.mark.filterwarnings("ignore:The neighbour graph has")

# Groups that overlap, so that the labels tell something new.
X, LABELS = make_blobs(300, 5, centers=3, center_box=(-1.5, 1.5), random_state=1)
SOME = np.where(np.arange(300) % 2, LABELS, -1)
WORDS = np.array(["ash", "elm", "oak", None])[SOME]


def fitted(y, rows=X, **params):
    return UMAP(supervised=True, n_epochs=100, **params).fit(rows, y)


def test_unasked_labels_draw_a_warning_and_change_nothing():
    with pytest.warns(UnbendWarning, match="y is unused.*supervised=True"):
        Y = UMAP(n_epochs=20).fit_transform(X, LABELS)
    assert_array_equal(Y, UMAP(n_epochs=20).fit_transform(X))


@pytest.mark.filterwarnings("error")
def test_labels_can_be_declined_in_silence():
    Y = UMAP(n_epochs=20, supervised=False).fit_transform(X, LABELS)
    assert_array_equal(Y, UMAP(n_epochs=20).fit_transform(X))


def test_labels_part_the_classes_and_new_rows_find_theirs():
    assert label_agreement(UMAP(n_epochs=100).fit_transform(X), LABELS) < 0.85
    model = fitted(LABELS[:240], X[:240])
    assert label_agreement(model.embedding_, LABELS[:240]) > 0.95
    placed = model.transform(X[240:])
    assert placed_agreement(placed, LABELS[240:], model.embedding_, LABELS[:240]) > 0.7


def test_more_target_weight_leaves_less_between_classes():
    def share_between(weight):
        links = fitted(LABELS, target_weight=weight).graph_.tocoo()
        return links.data[LABELS[links.row] != LABELS[links.col]].sum() / links.data.sum()

    assert share_between(0) > 2 * share_between(0.5) > 2 * share_between(1)


@given(st.integers(0, 99), st.floats(0, 0.8), st.booleans())
def test_the_graph_equals_a_slow_one(seed, weight, is_class):
    rng = np.random.default_rng(seed)
    graph = fuzzy_affinities(nearest_neighbors(rng.normal(size=(30, 3)), 6))
    y = rng.integers(3, size=30) if is_class else rng.normal(size=30)
    y = np.where(rng.random(30) < 0.2, np.nan, y)
    links, gaps = graph.toarray().astype(float), np.abs(y[:, None] - y)
    gaps = np.sign(gaps) if is_class else gaps / np.nanmean(gaps[links > 0])
    links *= np.exp(-np.where(np.isnan(gaps), 1, np.minimum(gaps * 2.5 / (1 - weight), 20)))
    links /= links.max(axis=1, keepdims=True)
    found = supervise(graph, read_targets(y, 30, "auto"), weight).toarray()
    assert_allclose(found, 1 - (1 - links) * (1 - links.T), atol=2e-3)


@pytest.mark.parametrize(
    "y",
    [
        WORDS,
        [np.nan if word is None else word for word in WORDS],
        SOME.astype(str),
        np.where(SOME < 0, np.nan, SOME),
        pd.Series(WORDS, dtype="category"),
        pd.Series(SOME, dtype="Int64").mask(SOME < 0),
        pl.Series(list(WORDS)),
        SOME[:, None],
        np.ma.masked_array(LABELS, SOME < 0),
    ],
    ids=["None", "list", "digits", "NaN", "category", "nullable", "polars", "column", "masked"],
)
def test_any_spelling_of_the_labels_gives_one_graph(y):
    assert_array_equal(fitted(y).graph_.toarray(), fitted(SOME).graph_.toarray())


def test_rows_without_a_label_join_their_class_and_form_none():
    Y, known = fitted(SOME).embedding_, SOME >= 0
    assert label_agreement(Y, known) < 0.8
    assert placed_agreement(Y[~known], LABELS[~known], Y[known], LABELS[known]) > 0.6  # chance: 1/3


def test_a_quantity_varies_smoothly_over_the_map_in_any_unit():
    def roughness(Y):
        return np.abs(X[brute_neighbors(Y, 5)[0], 4] - X[:, 4:]).mean()

    model = fitted(X[:, 4])
    assert roughness(model.embedding_) < 0.6 * roughness(UMAP(n_epochs=100).fit_transform(X))
    assert_allclose(
        fitted(1e200 * X[:, 4], target_metric="l2").graph_.data, model.graph_.data, 1e-5
    )


@pytest.mark.parametrize(("metric", "ratio"), [("euclidean", 5 / 4), ("manhattan", 7 / 4)])
def test_several_targets_are_compared_by_their_metric(metric, ratio):
    targets = read_targets([[0, 0], [3, 4], [0, 4], [np.nan, 1]], 4, metric)
    far, near, unknown = targets.unlikeness(np.zeros(3, int), np.arange(1, 4))
    assert far / near == pytest.approx(ratio)
    assert np.isnan(unknown)


@pytest.mark.parametrize("y", [np.arange(300), pd.date_range("2020", periods=300)])
def test_classes_that_look_like_a_quantity_draw_a_warning_unless_declared(y):
    with pytest.warns(UnbendWarning, match="300 classes.*target_metric='euclidean'"):
        assert np.isfinite(fitted(y).embedding_).all()
    with warnings.catch_warnings(action="error"):
        fitted(y, target_metric="categorical")


def test_duplicates_share_a_label_a_mean_target_or_none():
    def graph(y):
        return fitted(y, np.vstack([X, X[:1]])).graph_.toarray()

    rest, numbers = list(LABELS[1:]), list(X[1:, 4])
    assert_array_equal(graph([-1, *rest, 2]), graph([2, *rest, 2]))
    assert_allclose(graph([0, *numbers, 1]), graph([0.5, *numbers, np.nan]), atol=1e-6)
    with pytest.warns(UnbendWarning, match="2 rows have a duplicate with another label"):
        assert_array_equal(graph([1, *rest, 2]), graph([-1, *rest, -1]))


@pytest.mark.parametrize("y", [np.full(300, -1), np.zeros(300), np.full(300, 0.5)])
def test_targets_that_tell_nothing_leave_the_graph_as_labels_of_one_class_do(y):
    assert_allclose(fitted(y).graph_.toarray(), fitted(["all"] * 300).graph_.toarray(), atol=1e-5)


@pytest.mark.parametrize(
    ("y", "metric", "cause"),
    [
        (None, "auto", "requires y"),
        (LABELS[:7], "auto", "X has 300 rows"),
        (WORDS, "euclidean", "needs finite numbers"),
        (np.where(SOME < 0, np.inf, 0.5), "auto", "needs finite numbers"),
        (X, "categorical", "5 columns"),
        (LABELS, "ordinal", "target_metric"),
    ],
)
def test_bad_targets_are_refused(y, metric, cause):
    with pytest.raises(ValueError, match=cause):
        fitted(y, target_metric=metric)


def test_fit_like_says_how_to_start_from_an_old_map():
    with pytest.raises(ValueError, match="give init=reference"):
        UMAP(supervised=True).fit_like(fitted(LABELS), X)
