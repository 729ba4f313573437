"""Input that could be read as something else: it is read rightly, refused, or gets a notice."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors, kneighbors_graph
from sklearn.pipeline import make_pipeline

import unbend
from tests.contract.test_repeatable import quick
from unbend import MDS, PCA, SOM, UMAP, ClassicalMDS, UnbendWarning, plot

X = np.random.default_rng(0).normal(size=(40, 3))
D = cdist(X, X)
NAMES = pd.Index([f"row {i}" for i in range(len(X))])
ORDER = np.random.default_rng(1).permutation(len(X))
FRAME, SQUARE = pd.DataFrame(X, NAMES, list("abc")), pd.DataFrame(D, NAMES, NAMES)
MAP, SHUFFLED = FRAME[["a", "b"]], FRAME.iloc[ORDER]


def silently():
    return warnings.catch_warnings(action="error", category=UnbendWarning)


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except ValueError as error:
        return str(error).replace(" or a masked value", "")


def drawn(ax):
    parts = []
    for panel in ax.figure.axes:
        for shapes in panel.collections:
            parts += [shapes.get_offsets(), shapes.get_facecolor(), shapes.get_array()]
            parts += [path.vertices for path in shapes.get_paths()]
        parts += [line.get_xydata() for line in panel.lines]
        parts += [(text.get_text(), text.xy) for text in panel.texts if hasattr(text, "xy")]
    return [repr(np.asarray(part, object).tolist()) for part in parts]


def with_gap(values):
    """One value masked, and the same value NaN."""
    mask = np.arange(values.size).reshape(values.shape) == 7
    return np.ma.array(values, mask=mask), np.where(mask, np.nan, values)


def test_masked_is_missing_in_every_method(make):
    masked, gappy = with_gap(X)
    fit, fitted = quick(make()).fit_transform, quick(make()).fit(X)
    for function in (fit, fitted.transform):
        assert_array_equal(outcome(function, masked), outcome(function, gappy))
    assert_array_equal(fit(np.ma.array(X)), fitted.embedding_)


@pytest.mark.parametrize(
    ("function", "values"),
    [
        (lambda M: MDS(metric="precomputed").fit_transform(M), D),
        (lambda M: MDS().fit_transform(X, weights=M), D),
        (lambda M: UMAP(init=M).fit_transform(X), X[:, :2]),
        (lambda M: unbend.dissimilarity(M, "gower"), (9 * X).astype(int)),
        (lambda M: unbend.dissimilarity(list(M), "gower"), X),
        (lambda M: unbend.from_similarity(M, "exp"), D),
        (lambda M: unbend.prepare(M).transform(M), X),
        (lambda M: unbend.score(X, M).per_row, X[:, 0]),
        (lambda M: unbend.explain(X, M).table.r2, X),
        (lambda M: drawn(plot.scatter(M)), X),
        (lambda M: drawn(plot.scatter(X, M)), X[:, 0]),
        (lambda M: drawn(plot.scatter(X, M)), np.arange(40) % 3),
        (lambda M: drawn(plot.shepard(M, X)), np.triu(D) + 2 * np.tril(D)),
        (lambda M: drawn(plot.network(X, M)), np.triu(D)),
    ],
)
def test_masked_is_missing_in_every_argument(function, values):
    masked, gappy = with_gap(values)
    assert_array_equal(outcome(function, masked), outcome(function, gappy))


def test_row_names_are_kept_and_saved(make, tmp_path):
    model = quick(make()).fit(FRAME)
    unbend.save(model, tmp_path / "model.unbend")
    for kept in (model, unbend.load(tmp_path / "model.unbend"), pickle.loads(pickle.dumps(model))):
        assert list(kept.row_names_) == list(NAMES)
        assert type(kept.embedding_) is np.ndarray
    assert not hasattr(model.fit(X), "row_names_")


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(40, 0, -1),
        pd.Index(np.arange(40) + 5, dtype="Int64"),
        pd.date_range("2020", periods=40, tz="UTC"),
        pd.period_range("2020", periods=40, freq="M"),
        pd.MultiIndex.from_product([list("abcd"), range(10)]),
        pd.CategoricalIndex(NAMES),
        pd.Index([None, 1, *NAMES[2:]]),
    ],
    ids=lambda index: type(index).__name__,
)
def test_any_index_still_matches_after_loading(index, tmp_path):
    frame = FRAME.set_axis(index)
    unbend.save(PCA(2).fit(frame), tmp_path / "model.unbend")
    model = unbend.load(tmp_path / "model.unbend")
    assert drawn(plot.biplot(model, frame.a.iloc[ORDER])) == drawn(plot.biplot(model, X[:, 0]))


@pytest.mark.parametrize(
    "function",
    [
        lambda rows, _: drawn(plot.scatter(MAP, rows.c)),
        lambda rows, _: drawn(plot.scatter(MAP, names=rows.index.to_series())),
        lambda rows, _: drawn(plot.projection(X, MAP, 50 + 9 * rows.c)),
        lambda rows, _: drawn(plot.biplot(PCA(2).fit(FRAME), rows.c)),
        lambda rows, _: drawn(plot.som_rows(SOM((3, 3)).fit(FRAME), rows.c)),
        lambda rows, _: drawn(plot.som_planes(SOM((3, 3)).fit(FRAME), rows[["c"]])),
        lambda rows, _: drawn(plot.trust(MAP, unbend.score(rows, MAP))),
        lambda _, pairs: drawn(plot.shepard(pairs, MAP)),
        lambda _, pairs: drawn(plot.network(MAP, pairs)),
        lambda rows, _: unbend.score(FRAME, rows[["a", "b"]]).per_row,
        lambda rows, _: unbend.explain(MAP, rows).table.r2,
        lambda rows, _: unbend.explain(MAP, {"c": rows.c}).table.r2,
        lambda rows, _: quick(UMAP(supervised=True)).fit_transform(FRAME, rows.c > 0),
        lambda rows, _: MDS().fit_transform(FRAME, init=rows[["a", "b"]]),
        lambda _, pairs: MDS().fit_transform(FRAME, weights=pairs),
        lambda rows, _: PCA(2).fit_like(PCA(2).fit(X), FRAME, places=rows[["a", "b"]]).embedding_,
    ],
)
def test_two_labelled_things_are_matched(function):
    with silently():
        found = function(SHUFFLED, SQUARE.iloc[ORDER, ::-1])
    assert_array_equal(found, function(FRAME, SQUARE))


@pytest.mark.parametrize("build", [MDS, unbend.SNE, unbend.TSNE, UMAP])
def test_a_labelled_init_is_matched(build):
    maps = [quick(build(init=init)).fit_transform(FRAME) for init in (MAP, MAP.iloc[ORDER])]
    assert_array_equal(*maps)


def test_names_that_do_not_pair_off_are_refused():
    for names in (["other", *NAMES[:-1]], [NAMES[-1], *NAMES[-1:0:-1]]):
        with pytest.raises(ValueError, match="not one to one"):
            plot.scatter(MAP, FRAME.c.set_axis(names))


def test_a_fitted_array_is_matched_to_a_sorted_frame():
    model = PCA(2).fit(FRAME)
    for Y in (model.embedding_, model.transform(FRAME), PCA(2).fit_transform(FRAME)):
        with pytest.warns(UnbendWarning, match="matched by name"):
            found = unbend.explain(Y, FRAME.sort_values("c"))
        assert_allclose(found.table.r2, unbend.explain(Y, FRAME).table.r2)


@pytest.mark.parametrize("first", [0, 1])
def test_counting_numbers_in_another_order_are_refused(first):
    frame = FRAME.set_axis(range(first, first + len(FRAME)))
    for Y in (frame[["a", "b"]], PCA(2).fit_transform(frame)):
        for call in (plot.scatter, unbend.explain, lambda Y, c: unbend.score(c.to_frame(), Y)):
            with pytest.raises(ValueError, match=r"same numbers .* in another order"):
                call(Y, frame.c.sort_values())


def test_rows_that_were_renumbered_after_the_fit_stay_paired_by_position():
    frame = FRAME.set_axis(range(1, len(FRAME) + 1)).sort_values("c")
    Y = PCA(2).fit_transform(frame)
    with pytest.warns(UnbendWarning, match="paired by position"):
        found = unbend.explain(Y, frame.set_axis(range(1, len(FRAME) + 1)))
    assert_allclose(found.table.r2, unbend.explain(Y, frame).table.r2)


def test_an_array_that_was_sorted_in_place_has_lost_its_names():
    Y = PCA(2).fit_transform(FRAME)
    expected = unbend.explain(Y, FRAME).table.r2
    Y[:] = Y[ORDER]
    with silently():
        assert_allclose(unbend.explain(Y, FRAME.iloc[ORDER]).table.r2, expected)


def test_a_fit_on_the_shuffled_rows_gets_no_notice():
    frame = FRAME.reset_index(drop=True).iloc[ORDER]
    with silently():
        for Y in (PCA(2).fit_transform(frame), PCA(2).fit_transform(frame.to_numpy())):
            unbend.explain(Y, frame)
            plot.trust(Y, unbend.score(frame.to_numpy(), Y), frame.c)
        plot.scatter(frame[:30].reset_index(drop=True), frame.c[:30])
        plot.scatter(frame[:30].reset_index(drop=True)[5:], frame.c[5:30])
        plot.scatter(MAP.set_axis([0, 1] * 20), FRAME.c.set_axis([0, 1] * 20))


@pytest.mark.takes("metric")
@pytest.mark.parametrize("names", [NAMES, pd.RangeIndex(40)], ids=["text", "numbers"])
def test_columns_of_distances_are_matched_by_name(make, names):
    frame, model = pd.DataFrame(D, names, names), quick(make(metric="precomputed"))
    assert_array_equal(model.fit_transform(frame), model.fit_transform(frame.iloc[:, ORDER]))
    new = frame[:5] + 0.1
    assert_array_equal(model.transform(new.iloc[:, ORDER]), model.transform(new))


def test_numbered_columns_of_distances_are_judged_by_the_diagonal():
    fit = ClassicalMDS(metric="precomputed").fit_transform
    assert_array_equal(fit(pd.DataFrame(D, ORDER)), fit(D))
    assert_array_equal(fit(pd.DataFrame(D).iloc[ORDER]), fit(D[ORDER][:, ORDER]))


def test_distances_as_features_get_a_notice(make):
    with pytest.warns(UnbendWarning, match="metric='precomputed'"):
        quick(make()).fit(D)


def test_other_squares_are_features():
    with silently():
        for square in (D + np.eye(40), D[ORDER], 1.0 * (D < 1) - np.eye(40), np.cov(X)):
            PCA(2).fit(square)
        PCA(2).fit(unbend.prepare(SQUARE, kind="table", scale="none").transform(SQUARE))


@pytest.mark.takes("metric")
def test_one_triangle_is_mirrored(make):
    model, above = quick(make(metric="precomputed")), ~np.tri(40, dtype=bool)
    whole = model.fit_transform(D)
    for triangle in (np.tril(D), np.where(above, D, np.nan)):
        assert_array_equal(model.fit_transform(triangle), whole)
        assert_array_equal(model.transform(triangle), model.transform(D))
    whole = model.fit_transform(scipy.sparse.csr_array(D))
    assert_array_equal(model.fit_transform(scipy.sparse.csr_array(np.triu(D))), whole)


def test_a_triangle_is_not_halved_in_a_shepard_diagram():
    assert drawn(plot.shepard(np.tril(D), X)) == drawn(plot.shepard(D, X))


def test_lists_that_fall_get_a_notice():
    distances, indices = NearestNeighbors(n_neighbors=10).fit(X).kneighbors(X)
    with pytest.warns(UnbendWarning, match="fall along each list"):
        quick(UMAP(precomputed_knn=(indices, np.exp(-distances)))).fit(X)
    with silently():
        quick(UMAP(precomputed_knn=(indices, distances))).fit(X)


def test_affinities_as_distances_get_a_notice(blobs):
    graph = quick(UMAP()).fit(rows := blobs[0]).graph_
    for given in (graph, graph.toarray()):
        with pytest.warns(UnbendWarning, match="connectivities"):
            unbend.nearest_neighbors(given, 5, "precomputed")
    with silently():
        unbend.nearest_neighbors(
            kneighbors_graph(rows, 15, mode="distance") / 100, 5, "precomputed"
        )


def test_haversine_asks_for_radians():
    places = np.array([[48.86, 2.35], [51.51, -0.13]])
    with pytest.raises(ValueError, match="radians"):
        unbend.dissimilarity(places, "haversine")
    with pytest.warns(UnbendWarning, match="radians"):
        unbend.dissimilarity([[1.35, 103.82], [-0.18, -78.47]], "haversine")
    kilometres = 6371 * unbend.dissimilarity(np.radians(places), "haversine")
    assert kilometres[0, 1] == pytest.approx(344, abs=1)


def uphill(a, b):
    return np.abs(a - b).sum() + max(b[0] - a[0], 0)


def both_ways(a, b):
    return uphill(a, b) / 2 + uphill(b, a) / 2


@pytest.mark.takes("metric")
def test_an_asymmetric_function_is_averaged(make):
    with pytest.warns(UnbendWarning, match="metric is not symmetric"):
        model = pickle.loads(pickle.dumps(quick(make(metric=uphill)).fit(X)))
    symmetric = quick(make(metric=both_ways)).fit(X)
    assert_array_equal(model.embedding_, symmetric.embedding_)
    assert_array_equal(model.transform(X[:5] + 0.1), symmetric.transform(X[:5] + 0.1))


def test_one_zero_among_similarities_gets_a_notice():
    similarities = np.exp(-D)
    with silently():
        unbend.from_similarity(similarities)
        unbend.from_similarity(similarities * (D < 1.8))  # a network
    similarities[0, 1] = similarities[1, 0] = 0
    with pytest.warns(UnbendWarning, match="1 of the 780 pairs"):
        unbend.from_similarity(similarities)


class Annotated:
    obsm, shape = None, X.shape


@pytest.mark.parametrize(
    "function",
    [
        *(unbend.explore, unbend.prepare, unbend.from_similarity, unbend.compare, plot.scatter),
        lambda data: unbend.dissimilarity(data, "gower"),
        lambda data: unbend.explore(X, data),
        lambda data: unbend.explain(X, data),
        lambda data: unbend.score(X, data),
    ],
)
def test_anndata_is_refused_by_name(function):
    with pytest.raises(ValueError, match="AnnData"):
        function(Annotated())


def test_classical_mds_has_the_shares_of_pca():
    pca, scaling = PCA(2).fit(X), ClassicalMDS(metric="precomputed").fit(D)
    assert plot.share_labels(scaling) == [s.replace("PC", "PCo") for s in plot.share_labels(pca)]
    heights = [bar.get_height() for bar in plot.scree(scaling).patches]
    assert_allclose(heights, pca.explained_variance_ratio_)


@pytest.mark.parametrize(
    "name",
    [
        *("biplot", "scree", "share_labels", "scatter", "spectrum", "residual_variance"),
        *("comparison", "dimension", "neighbor_choice", "som_rows", "som_planes"),
        *("som_profiles", "som_counts", "som_distances", "som_convergence"),
    ],
)
def test_a_figure_says_what_it_takes(name):
    for model in (MDS().fit(X), PCA(), make_pipeline(PCA()).fit(X)):
        with pytest.raises(ValueError, match="takes"):
            getattr(plot, name)(model)
