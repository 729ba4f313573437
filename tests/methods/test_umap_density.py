"""densMAP: its radii, its force and its maps."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from tests.measures import brute_neighbors, label_agreement
from unbend import UMAP, nearest_neighbors
from unbend.backends.cpu.densmap import VARIANCE_SHIFT, DensityForce
from unbend.backends.cpu.negative_sampling import NegativeSamplingLayout
from unbend.formulas.forces import umap_forces
from unbend.graph.affinities import fuzzy_affinities

pytestmark = pytest.mark.filterwarnings("ignore:The neighbour graph has")

GROUPS = np.arange(300) % 3
X = np.random.default_rng(0).normal(size=(300, 4)) * 3.0 ** GROUPS[:, None] + 40 * np.eye(4)[GROUPS]


def radii(rows):
    return np.log((brute_neighbors(rows, 14)[1] ** 2).mean(axis=1))


def slow_radii(rows, weights):
    return np.log((weights * cdist(rows, rows, "sqeuclidean")).sum(axis=1) / weights.sum(axis=1))


@settings(max_examples=10)
@given(st.integers(0, 99), st.integers(8, 40), st.floats(0.5, 2), st.floats(0.7, 1.3))
def test_the_force_is_the_gradient_of_the_correlation(seed, n_rows, a, b):
    rng = np.random.default_rng(seed)
    graph = fuzzy_affinities(nearest_neighbors(rng.normal(size=(n_rows, 3)), 4))
    Y, wanted = rng.normal(size=(n_rows, 2)), rng.normal(size=n_rows)

    def reward(Y):
        found = slow_radii(Y, (graph.toarray() > 0) / (1 + a * cdist(Y, Y) ** (2 * b)))
        spreads = wanted.std() * np.sqrt(found.var() + VARIANCE_SHIFT)
        return 3 * graph.sum() / 2 * np.cov(found, wanted, bias=True)[0, 1] / spreads

    nudges = 1e-5 * np.eye(Y.size).reshape(-1, *Y.shape)
    slopes = np.reshape([(reward(Y + h) - reward(Y - h)) / 2e-5 for h in nudges], Y.shape)
    layout = NegativeSamplingLayout(graph, Y, umap_forces(a, b))
    forces = DensityForce(layout, wanted, 3).forces().transpose(0, 2, 1).reshape(-1, 2)
    assert_allclose(forces[:n_rows], slopes[layout.order], atol=5e-3 * np.abs(slopes).max())


def test_wide_groups_get_more_room():
    def agreement(**params):
        Y = UMAP(**params).fit_transform(X)
        assert label_agreement(Y, GROUPS) > 0.98
        return np.corrcoef(radii(X), radii(Y))[0, 1]

    assert agreement() < 0.4
    assert agreement(densmap=True) > 0.9


@pytest.mark.parametrize("off", [{"dens_lambda": 0}, {"dens_frac": 0}])
def test_no_weight_or_no_epochs_give_the_plain_map(off):
    Y = UMAP(densmap=True, **off).fit_transform(X)
    assert_array_equal(Y, UMAP(n_epochs=700).fit_transform(X))


@pytest.mark.parametrize("unit", [1e-15, 1, 1e15])
def test_the_radii_that_are_returned_equal_slow_ones(unit):
    model = UMAP(output_dens=True, n_epochs=50)
    Y, in_data, on_map = model.fit_transform(unit * X)
    assert_allclose(in_data, slow_radii(unit * X, model.graph_.toarray()), atol=1e-3)
    assert_allclose(on_map, slow_radii(Y, UMAP(n_epochs=0).fit(Y).graph_.toarray()), atol=1e-2)


def test_duplicates_share_their_radii():
    parts = UMAP(densmap=True, output_dens=True, n_epochs=50).fit_transform(np.vstack([X, X[:20]]))
    for part in parts:
        assert_array_equal(part[300:], part[:20])


def test_a_plain_refit_forgets_the_radii():
    model = UMAP(output_dens=True, n_epochs=5).fit(X).set_params(output_dens=False).fit(X)
    assert not {"rad_orig_", "rad_emb_"} & vars(model).keys()


def test_radii_that_differ_by_rounding_exert_no_force():
    rng = np.random.default_rng(0)
    graph = fuzzy_affinities(nearest_neighbors(X, 4))
    layout = NegativeSamplingLayout(graph, rng.normal(size=(300, 2)), umap_forces(1, 1))
    noise = rng.normal(size=300)
    faint, real = (DensityForce(layout, 5 + size * noise, 2).forces() for size in (1e-6, 1))
    assert np.abs(faint).max() < 1e-3 * np.abs(real).max()


def test_threads_do_not_change_the_bytes(monkeypatch):
    monkeypatch.setattr("unbend.backends.cpu.graph_layout.MIN_SLICES", 2)
    one, two = (UMAP(densmap=True, n_epochs=30, n_jobs=n).fit_transform(X) for n in (1, 2))
    assert_array_equal(one, two)
