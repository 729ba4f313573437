"""Sets whose dimension is known."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.datasets import make_swiss_roll
from sklearn.neighbors import kneighbors_graph

from unbend import UnbendWarning, intrinsic_dimension

pytestmark = pytest.mark.filterwarnings("ignore::unbend.core.errors.UnbendWarning")

# The ranges of "correlation", "box" and "covering" over samples, and the answer of "local_pca".
RANGES = {
    "line": [(0.99, 1.00), (0.99, 1.00), (0.93, 1.02), 1],
    "sphere": [(2.00, 2.03), (2.04, 2.05), (1.92, 1.97), 2],
    "roll": [(1.96, 1.98), (2.09, 2.17), (1.80, 1.86), 2],
    "noisy roll": [(2.18, 2.35), (2.22, 2.28), (1.84, 1.94), 2],
    "cube": [(4.56, 4.67), (2.7, 3.4), (3.1, 3.4), 5],
    "sierpinski": [(1.57, 1.60), (1.58, 1.59), (1.47, 1.54), 2],
    "henon": [(1.18, 1.23), (1.26, 1.27), (1.22, 1.26), 2],
}


def sphere(n_rows, dimension):
    points = np.random.default_rng(0).normal(size=(n_rows, dimension + 1))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@cache
def known_sets(n_rows=5000):
    rng, orbit = np.random.default_rng(0), [(0.1, 0.1)]
    while len(orbit) < n_rows + 100:
        x, y = orbit[-1]
        orbit.append((1 - 1.4 * x * x + y, 0.3 * x))
    corners = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])
    return {
        "line": rng.random((n_rows, 1)) * [1, 2, 3],
        "sphere": sphere(n_rows, 2),
        "roll": make_swiss_roll(n_rows, random_state=0)[0],
        "noisy roll": make_swiss_roll(n_rows, noise=0.25, random_state=0)[0],
        "cube": rng.random((n_rows, 5)),
        "sierpinski": sum(corners[rng.integers(3, size=n_rows)] / 2**i for i in range(1, 30)),
        "henon": np.array(orbit[100:]),
    }


@pytest.mark.parametrize("name", RANGES)
def test_known_sets_fall_in_their_ranges(name):
    *ranges, whole = RANGES[name]
    for method, (low, high) in zip(["correlation", "box", "covering"], ranges, strict=True):
        assert (
            0.98 * low <= intrinsic_dimension(known_sets()[name], method).dimension <= 1.02 * high
        )
    assert intrinsic_dimension(known_sets()[name], "local_pca").dimension == whole


@pytest.mark.parametrize("method", ["correlation", "box", "covering"])
def test_the_answer_is_the_slope_of_the_curve_in_its_range(method):
    found = intrinsic_dimension(known_sets()["roll"], method)
    fitted = found.curve[found.curve.iloc[:, 0].between(*found.fit_range)]
    assert_allclose(abs(np.polyfit(*np.log(fitted.to_numpy(float)).T, 1)[0]), found.dimension, 0.01)


def test_the_correlation_curve_counts_the_rows_within_each_radius():
    X = known_sets()["roll"][:800]
    curve = intrinsic_dimension(X, "correlation").curve
    counts = [(cdist(X, X) <= radius).sum() / 800 - 1 for radius in curve.radius]
    assert_allclose(counts, curve.neighbors, rtol=0.02)


def test_the_neighbour_estimators_follow_their_formulas():
    X = known_sets()["cube"][:500]
    radii = np.sort(cdist(X, X), axis=1)[:, 1:21]
    by_k = [1 / np.log(radii[:, k - 1 : k] / radii[:, : k - 1]).mean() for k in range(10, 21)]
    assert_allclose(intrinsic_dimension(X, "mle").dimension, np.mean(by_k))
    x, y = np.sort(np.log(radii[:, 1] / radii[:, 0]))[:450], -np.log(1 - np.arange(450) / 500)
    assert_allclose(intrinsic_dimension(X, "twonn").dimension, x @ y / (x @ x))


@pytest.mark.parametrize("dimension", [1, 3, 8, 16])
def test_the_default_makes_up_for_a_finite_sample(dimension):
    X = np.random.default_rng(1).random((2500, dimension)) @ np.eye(dimension, 40)
    found = intrinsic_dimension(X)
    assert abs(found.dimension / dimension - 1) < 0.09
    assert found.interval[0] <= found.dimension <= found.interval[1]
    assert 0.98 * found.interval[0] <= dimension <= 1.02 * found.interval[1]


def test_the_faces_have_about_three_dimensions(reference):
    faces = pd.read_csv(reference / "isomap_faces.csv", index_col=0)
    assert 3 <= intrinsic_dimension(faces).dimension <= 4.5


@pytest.mark.parametrize("method", ["correlation", "covering", "mle", "twonn"])
def test_duplicates_units_and_the_form_of_the_input_change_nothing(method):
    X = known_sets()["roll"][:900]
    twice = np.vstack([X, X])
    forms = [(twice, "euclidean"), (1e-20 * X, "euclidean"), (cdist(twice, twice), "precomputed")]
    if method in ("mle", "twonn"):
        forms.append((kneighbors_graph(X, 25, mode="distance"), "precomputed"))
    found = [intrinsic_dimension(rows, method, metric=metric).dimension for rows, metric in forms]
    assert_allclose(found, intrinsic_dimension(X, method).dimension, rtol=1e-3)


@pytest.mark.parametrize("metric", ["cosine", "chebyshev", "kl", "hellinger"])
def test_every_metric_sees_the_same_surface(metric):
    assert abs(intrinsic_dimension(abs(sphere(1500, 2)) + 0.1, metric=metric).dimension - 2) < 0.15


def test_a_grid_is_measured_by_the_estimators_that_bear_ties():
    grid = np.indices((40, 40)).reshape(2, -1).T
    assert round(intrinsic_dimension(grid).dimension) == 2
    with pytest.raises(ValueError, match="equally far"):
        intrinsic_dimension(grid, "twonn")


@pytest.mark.parametrize(
    ("X", "method", "doubt"),
    [
        (sphere(300, 12), "auto", "too small"),
        (
            sphere(3000, 1) + 0.002 * np.random.default_rng(1).normal(size=(3000, 2)),
            "auto",
            "disagree",
        ),
        (sphere(3000, 5), "covering", "falls far short"),
    ],
)
def test_doubts_are_said(X, method, doubt):
    with pytest.warns(UnbendWarning, match=doubt):
        assert any(doubt in note for note in intrinsic_dimension(X, method).notes)


def test_a_clean_surface_raises_no_doubt():
    assert intrinsic_dimension(sphere(3000, 2)).notes == ()


@pytest.mark.parametrize(
    ("X", "settings", "cause"),
    [
        (np.ones((50, 3)), {}, "n_samples=1"),
        (sphere(50, 2), {"method": "box"}, "fewer than three scales"),
        (1 - np.eye(30), {"method": "local_pca", "metric": "precomputed"}, "needs coordinates"),
        (1 - np.eye(30), {"metric": "precomputed"}, "too alike"),
        (sphere(50, 2), {"method": "fractal"}, "Use one of"),
    ],
)
def test_what_has_no_answer_says_why(X, settings, cause):
    with pytest.raises(ValueError, match=cause):
        intrinsic_dimension(X, **settings)
