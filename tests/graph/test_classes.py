"""What `find_groups` is built from, each against a slow and obvious version."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from scipy.stats import binom
from sklearn import cluster
from sklearn.datasets import load_digits, make_blobs, make_moons, make_swiss_roll
from sklearn.metrics import adjusted_rand_score

from unbend.backends.cpu import k_means
from unbend.backends.cpu.k_means import KMeans
from unbend.diagnostics.valleys import Valleys
from unbend.graph.partitions import agreement


@pytest.mark.parametrize(
    ("n_rows", "n_ours", "n_theirs"),
    [(1, 1, 1), (9, 1, 1), (9, 1, 3), (4, 50, 50), (200_000, 2, 5)],
)
def test_agreement_is_the_adjusted_rand_index(n_rows, n_ours, n_theirs):
    rng = np.random.default_rng(0)
    ours = rng.integers(n_ours, size=n_rows)
    theirs = (ours + rng.integers(2, size=n_rows)) % n_theirs
    assert agreement(ours, theirs) == pytest.approx(adjusted_rand_score(ours, theirs))


def test_k_means_is_as_tight_as_that_of_scikit_learn():
    X, rng = load_digits().data[:500], np.random.default_rng(0)
    runs = [KMeans(X).run(12, rng) for _ in range(30)]
    theirs = [cluster.KMeans(12, random_state=seed).fit(X).inertia_ for seed in range(30)]
    assert np.mean([squares for _, squares in runs]) == pytest.approx(np.mean(theirs), rel=0.01)

    centres, squares = runs[0]
    to_centres = cdist(X, centres, "sqeuclidean")
    assert squares == pytest.approx(to_centres.min(axis=1).sum(), rel=1e-5)
    assert_allclose(
        centres, [X[to_centres.argmin(axis=1) == i].mean(0) for i in range(12)], atol=1e-4
    )


def test_k_means_gives_each_distinct_row_one_centre_at_most():
    centres, squares = KMeans(np.repeat(np.eye(3), 30, axis=0)).run(8, np.random.default_rng(0))
    assert sorted(centres.tolist()) == sorted(np.eye(3).tolist())
    assert squares == 0


def test_a_centre_without_rows_moves_to_the_farthest_row():
    model, centres = KMeans(np.array([[-1.0], [0], [9]])), np.array([[0], [-50]], np.float32)
    buffers = np.zeros((2, 64), np.float32), np.zeros((2, 1)), np.zeros(2), np.full(3, -1)
    k_means._lloyd(model.points, model.tiles, 0.0, centres, *buffers)
    assert centres.tolist() == [[-0.5], [9]]


def slow_groups(points, centres):
    sparseness = np.sort(cdist(points, points))[:, 5]
    squares, parts = cdist(centres, centres, "sqeuclidean"), cdist(points, centres).argmin(axis=1)
    joined = np.zeros(squares.shape, bool)
    for a, b in combinations(range(len(centres)), 2):
        if (squares[a] + squares[b] < squares[a, b]).any():
            continue
        offsets, axis = points - centres[a], centres[b] - centres[a]
        along = offsets @ axis / (axis @ axis)
        across = ((offsets - along[:, None] * axis) ** 2).sum(axis=1)
        near = np.isin(parts, [a, b])
        near |= across <= np.median(across[near])
        first, middle, last = (sparseness[near & (abs(along - at) <= 0.2)] for at in (0, 0.5, 1))
        count, peak = len(middle), min(len(first), len(last))
        joined[a, b] = not (
            count <= 0.6 * peak
            and binom.cdf(count, count + peak, 0.5) < 0.05 / (len(centres) - 1)
            and (
                count < max(10, peak / 10) or np.median(middle) > np.quantile([*first, *last], 0.65)
            )
        )
    return connected_components(joined, directed=False)[1]


@pytest.mark.parametrize(
    "X",
    [
        load_digits().data,
        make_moons(1000, noise=0.12, random_state=0)[0],
        make_swiss_roll(1500, random_state=0)[0],
        make_blobs(1500, 4, centers=7, cluster_std=2, random_state=0)[0],
    ],
)
def test_valleys_are_those_of_a_test_of_one_pair_at_a_time(X):
    model, valleys, rng = KMeans(X[::2]), Valleys(X[1::2]), np.random.default_rng(0)
    for count in range(1, 17):
        centres, _ = model.run(count, rng)
        assert_array_equal(valleys.groups_of(centres), slow_groups(X[1::2], centres))
