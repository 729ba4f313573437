"""Kohonen maps, against the rules as written and against R's kohonen."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import nan_euclidean_distances

from unbend import SOM, GrowingSOM, UnbendWarning, plot
from unbend.methods.som.grid import make_grid
from unbend.methods.som.schedules import Neighborhood
from unbend.methods.som.vectors import VectorLearner


def rows_with_gaps(share, n_rows=150):
    rng = np.random.default_rng(0)
    X = rng.normal(5, 2, (n_rows, 4))
    X[:, 1:][rng.random((n_rows, 3)) < share] = np.nan
    return X


def started(X, n_cells):
    learner = VectorLearner.of(X)
    learner.initialize_at(np.arange(n_cells))
    return learner, learner.codebook().in_original_units()


def standardized(frame):
    return (frame - frame.mean()) / frame.std()


@pytest.mark.parametrize("is_hard", [False, True])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_online_steps_follow_the_rule(is_hard, gaps):
    X, grid = rows_with_gaps(gaps), make_grid((9, 8), "cylinder")
    learner, codes = started(X, len(grid))
    radii, rates = np.linspace(3, 0.5, 60), np.geomspace(0.5, 0.01, 60)
    learner.follow(np.arange(80, 140), Neighborhood(grid, is_hard), radii, rates)
    for row, radius, rate in zip(X[80:140], radii, rates, strict=True):
        winner = np.nansum((codes - row) ** 2, axis=1).argmin()
        gaussian = np.exp(-(grid.distances[winner] ** 2) / (2 * radius**2))
        pull = grid.steps[winner] <= radius if is_hard else gaussian
        codes += rate * pull[:, None] * np.nan_to_num(row - codes)
    assert_allclose(learner.codebook().in_original_units(), codes, atol=1e-3)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_a_batch_epoch_takes_weighted_means_of_the_known_values(gaps):
    X, grid = rows_with_gaps(gaps), make_grid((4, 5))
    learner, codes = started(X, len(grid))
    winners, distances = learner.compete()
    assert_array_equal(winners, nan_euclidean_distances(X, codes).argmin(axis=1))
    assert_allclose(distances, nan_euclidean_distances(X, codes).min(axis=1), atol=1e-5)
    learner.average(winners, Neighborhood(grid).weights(1.5))
    h = np.exp(-(grid.distances[:, winners] ** 2) / 4.5)
    means = h @ np.nan_to_num(X) / (h @ ~np.isnan(X))
    assert_allclose(learner.codebook().in_original_units(), means, rtol=1e-5)


def test_the_classic_start_is_distinct_rows():
    X = np.repeat(rows_with_gaps(0, 12), 9, axis=0)
    model = SOM((4, 3), algorithm="online", learning_rate=0, n_epochs=1).fit(X)
    assert sorted(cdist(model.codebook_, X[::9]).argmin(axis=1)) == list(range(12))
    assert model.quantization_error_ < 1e-5


def test_schedules_can_be_functions_of_progress():
    X, classic = rows_with_gaps(0), {"algorithm": "online", "neighborhood": "hard"}
    spelled_out = {
        "radius": lambda done: max(1, 4 - 6 * done),
        "learning_rate": lambda done: 0.5 * 0.02**done,
    }
    expected = SOM((5, 5), **classic).fit(X).codebook_
    assert_allclose(SOM((5, 5), **classic, **spelled_out).fit(X).codebook_, expected, atol=1e-4)
    assert not np.allclose(SOM((5, 5), **classic, radius=lambda _: 0).fit(X).codebook_, expected)


@pytest.mark.parametrize("shape", [(4, 9), (9, 4), (1, 6)])
@pytest.mark.parametrize("lattice", ["square", "hexagonal"])
@pytest.mark.parametrize("topology", ["sheet", "cylinder", "torus"])
def test_errors_are_those_of_the_codebook(shape, lattice, topology):
    X = rows_with_gaps(0.1)
    model = SOM(shape, topology=topology, lattice=lattice).fit(X)
    distances = nan_euclidean_distances(X, model.codebook_)
    best, second = np.argsort(distances, axis=1)[:, :2].T
    assert_array_equal(model.predict(X), best)
    assert_array_equal(model.embedding_, model.grid_.positions[best])
    obvious = distances.min(axis=1).mean(), 1 - model.grid_.adjacent[best, second].mean()
    assert_allclose([model.quantization_error_, model.topographic_error_], obvious, atol=1e-5)
    assert_allclose(model.errors(X), obvious, atol=1e-5)


def surface(topology, n_rows=3000):
    rng = np.random.default_rng(0)
    (a, b), points = 2 * np.pi * rng.random((2, n_rows)), rng.normal(size=(n_rows, 3))
    return {
        "string": np.column_stack([np.cos(a / 2), np.sin(a / 2)]),
        "sheet": np.column_stack([a, b]),
        "cylinder": np.column_stack([np.cos(a), np.sin(a), b / 2]),
        "torus": np.column_stack([np.cos(a), np.sin(a), np.cos(b), np.sin(b)]),
        "sphere": points / np.linalg.norm(points, axis=1, keepdims=True),
    }[topology]


@pytest.mark.parametrize("algorithm", ["batch", "online"])
@pytest.mark.parametrize(
    ("topology", "shape"),
    [
        ("string", 30),
        ("sheet", (10, 10)),
        ("cylinder", (14, 7)),
        ("torus", (10, 10)),
        ("sphere", 92),
    ],
)
def test_each_topology_lies_smoothly_on_its_own_shape(topology, shape, algorithm):
    model = SOM(shape, topology=topology, algorithm=algorithm).fit(surface(topology))
    assert model.topographic_error_ < 0.05
    assert model.counts_.min() > 0


@pytest.mark.parametrize("settings", [{}, {"algorithm": "online", "n_epochs": 3}])
def test_a_relational_map_of_euclidean_distances_is_the_ordinary_one(settings):
    X, new = np.split(rows_with_gaps(0), [120])
    ordinary = SOM((4, 3), init="rows", **settings).fit(X)
    relational = SOM((4, 3), init="rows", metric="precomputed", **settings).fit(cdist(X, X))
    assert_allclose(relational.codebook_ @ X, ordinary.codebook_, atol=1e-3)
    assert_array_equal(relational.predict(cdist(new, X)), ordinary.predict(new))
    assert_allclose(relational.code_distances(), ordinary.code_distances(), atol=1e-3)


def test_a_row_with_no_value_has_no_cell():
    X = rows_with_gaps(0.1)
    X[3] = np.nan
    with pytest.warns(UnbendWarning, match="no value"):
        model = SOM().fit(X)
    assert model.labels_[3] == model.cluster(2, n_seeds=1).row_labels[3] == -1
    assert np.isnan(model.embedding_).any(axis=1).nonzero()[0].tolist() == [3]


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"shape": (0, 4)}, "1 or more"),
        ({"shape": 60, "topology": "sphere"}, "shape=42 or shape=92"),
        ({"shape": (3, 4), "topology": "string"}, "shape=12"),
        ({"shape": 9, "topology": "torus"}, "two sides"),
        ({"shape": (200, 200)}, "10,000 cells"),
        ({"shape": (13, 13), "algorithm": "online"}, "150 distinct rows. Use a smaller shape"),
        ({"learning_rate": 0.1}, "algorithm='online'"),
        ({"radius": lambda _: -1}, "radius must be"),
    ],
)
def test_what_is_impossible_says_what_to_change(settings, remedy):
    with pytest.raises(ValueError, match=remedy):
        SOM(**settings).fit(rows_with_gaps(0))


def test_is_as_good_as_r_on_the_countries(reference, expected):
    un98 = expected["un98"]
    frame = pd.read_csv(reference / "un98.csv", index_col=0)
    X = standardized(frame.loc[un98["complete_rows"], un98["variables"]])
    ours = np.median([SOM((6, 6), random_state=seed).fit(X).errors(X) for seed in range(20)], 0)
    assert ours[0] <= 1.02 * np.median(un98["som_online"]["quantisation_error"])
    assert ours[1] <= 0.03 + np.median(un98["som_online"]["topographic_error"])


@pytest.mark.filterwarnings("ignore:2 rows have no value")
def test_rich_and_poor_countries_lie_at_opposite_ends(reference):
    frame = pd.read_csv(reference / "un98.csv", index_col=0).drop(columns="region")
    model = SOM((6, 6)).fit(standardized(frame))
    assert (model.labels_ >= 0).sum() == 205
    places = pd.DataFrame(model.embedding_, frame.index)
    rich, poor = (
        places.loc[pick(10).index].mean()
        for pick in (frame.GDPperCapita.nlargest, frame.lifeFemale.nsmallest)
    )
    assert np.linalg.norm(rich - poor) > 4


def test_classes_are_wards_and_profiles_their_rows_means():
    X, labels = make_blobs(400, 4, centers=4, random_state=2)
    frame = pd.DataFrame(100 * X, columns=list("abcd"))
    model = SOM((7, 5)).fit(frame)
    classes = model.cluster()
    assert adjusted_rand_score(labels, classes.row_labels) > 0.95  # a cell may straddle two blobs
    others = (SOM((7, 5), random_state=seed).fit(frame).cluster(n_seeds=0) for seed in range(10))
    assert np.median([adjusted_rand_score(labels, other.row_labels) for other in others]) > 0.98
    ward = fcluster(linkage(model.codebook_, "ward"), 4, "maxclust")
    assert adjusted_rand_score(ward, classes.cell_labels) == 1
    assert_allclose(classes.profiles, frame.groupby(classes.row_labels).mean())
    assert classes.stability > 0.95


@pytest.mark.parametrize(("model", "n_rows"), [(SOM((6, 6)), 300), (GrowingSOM(), 50)])
def test_classes_cut_from_noise_are_unstable(model, n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 8))
    assert model.fit(X).cluster(4).stability < 0.4


def test_a_class_of_empty_cells_is_mentioned():
    model = SOM(12, topology="string").fit([[0], [0.1], [5], [5.1]])
    with pytest.warns(UnbendWarning, match="No row falls in 8 of the 12 classes"):
        model.cluster(12, n_seeds=0)


@pytest.mark.parametrize(("n_rows", "n_cells"), [(30, 12), (51, 42), (300, 92)])
def test_a_sphere_takes_the_nearest_size_that_its_rows_can_fill(n_rows, n_cells):
    X = np.random.default_rng(0).normal(size=(n_rows, 3))
    assert SOM(topology="sphere").fit(X).shape_ == (n_cells,)


def test_one_outlier_is_not_the_whole_suggestion(blobs):
    classes = SOM((5, 5)).fit(np.vstack([blobs[0], np.full(6, 40)])).cluster(n_seeds=0)
    assert classes.sizes.max() < 200


@pytest.mark.parametrize(
    ("sides", "grid"),
    [
        ([1, 0], (100,)),
        ([1, 1], (10, 10)),
        ([4, 1], (20, 5)),
        ([1, 1, 1], (5, 5, 4)),
        ([4, 2, 1], (10, 5, 2)),
        ([1, 1, 1, 1], (3, 3, 3, 3)),
    ],
)
def test_a_growing_map_takes_the_shape_of_a_box(sides, grid):
    X = np.random.default_rng(0).random((2000, len(sides))) * sides
    assert GrowingSOM().fit(X).shape_ == grid


def test_a_growing_map_follows_a_bend_and_obeys_its_caps():
    turn, height = np.pi * np.random.default_rng(0).random((2, 2000))
    half_cylinder = np.column_stack([np.cos(turn), np.sin(turn), height / 2])
    assert GrowingSOM().fit(half_cylinder).shape_ == (14, 7)
    assert GrowingSOM(max_cells=20, max_dims=1).fit(half_cylinder).shape_ == (20,)


@pytest.mark.parametrize(
    "model",
    [
        SOM(2, topology="string", radius=0),
        SOM(2, topology="string", radius=0, metric="manhattan"),
        SOM(2, topology="string", radius=0, algorithm="online", learning_rate=(0.1, 1e-3)),
    ],
    ids=["batch", "relational", "online"],
)
def test_duplicates_count_as_often_as_they_come(model):
    model.fit(np.repeat([[0.0], [1], [10], [11]], [180, 20, 40, 160], axis=0))
    assert sorted(model.counts_) == [200, 200]
    assert_allclose(np.sort(model.codebook_.ravel()), [0.1, 10.8], atol=0.05)


def test_a_growing_map_counts_duplicates_too():
    def least_code(counts):
        return GrowingSOM(2).fit(np.repeat([[0.0], [1], [10], [11]], counts, 0)).codebook_.min()

    assert least_code([20, 180, 100, 100]) - least_code([180, 20, 100, 100]) == pytest.approx(
        0.8, abs=0.03
    )


@pytest.mark.parametrize("shape", [(4, 9), (9, 4), (1, 6)])
@pytest.mark.parametrize("lattice", ["square", "hexagonal"])
@pytest.mark.parametrize("topology", ["sheet", "cylinder", "torus"])
def test_training_pulls_the_cells_that_the_figure_takes_for_neighbours(shape, lattice, topology):
    X = rows_with_gaps(0)
    model = SOM(shape, topology=topology, lattice=lattice, n_epochs=2, init="pca").fit(X)
    grid, pulled = model.grid_, []
    for cell in range(len(grid)):
        learner, codes = started(X, len(grid))
        learner.follow(np.array([cell]), Neighborhood(grid, True), np.ones(1), np.ones(1))
        pulled.append((learner.codebook().in_original_units() != codes).any(axis=1))
    assert_array_equal(pulled, np.isclose(grid.distances, 1))
    assert grid.adjacent[np.array(pulled)].all()
    shades = plot.som_distances(model, ax=Figure().subplots()).collections[0].get_array()
    assert_allclose(shades, cdist(model.codebook_, model.codebook_).mean(1, where=pulled), 1e-5)
