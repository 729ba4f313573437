"""The same seed gives the same bytes, and a row's place does not depend on its batch."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from tests.measures import label_agreement, placed_agreement


def quick(model):
    """Few steps: these promises do not need a finished map."""
    few = {"n_epochs": 30, "max_iter": 5, "n_neighbors": 10}
    return model.set_params(**{name: few[name] for name in few.keys() & model.get_params()})


def most_rows(make):
    """Enough for many blocks and, where the work is not quadratic, an approximate search."""
    return (
        12_300
        if make().get_params().keys() & {"n_epochs", "early_exaggeration", "n_landmarks", "whiten"}
        else 1500
    )


@pytest.fixture(scope="module")
def tied_rows():
    """With ties and copies."""
    rng = np.random.default_rng(0)
    X = np.round(rng.normal(size=(12_000, 4)) @ rng.normal(size=(4, 12)) * 2)
    return np.vstack([X[:300], X])


def test_same_bytes_at_any_number_of_threads(make, tied_rows):
    X = tied_rows[: most_rows(make)]
    maps = []
    for n_jobs in (1, 2, 8):
        maps.append(quick(make(n_jobs=n_jobs)).fit_transform(X))
        quick(make(random_state=None)).fit(tied_rows[-40 - n_jobs :, :5])  # must leave no trace
    assert maps[0].tobytes() == maps[1].tobytes() == maps[2].tobytes()


def test_a_refit_forgets_the_fits_before_it(make, tied_rows):
    model, X, new = quick(make()), tied_rows[250:400], tied_rows[400:450]
    first = model.fit_transform(X), model.transform(new)
    model.fit(1e3 * tied_rows[-90:, :5].astype(np.float32))
    assert model.fit_transform(X).tobytes() == first[0].tobytes()
    assert model.transform(new).tobytes() == first[1].tobytes()


@pytest.mark.slow
def test_threads_that_fit_at_once_do_not_disturb_each_other(make, tied_rows):
    def fit(seed):
        return quick(make(random_state=seed)).fit_transform(
            tied_rows[: most_rows(make) // 2 + seed]
        )

    with ThreadPoolExecutor(4) as pool:
        for seed, Y in enumerate(pool.map(fit, range(4))):
            assert_array_equal(Y, fit(seed))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_transform_works_after_a_fork(make, tied_rows):
    model, new = quick(make(n_jobs=2)).fit(tied_rows[:600]), tied_rows[600:3000]
    expected = model.transform(new)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(model.transform, (new,)).get(60), expected)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.slow
def test_a_rows_place_does_not_depend_on_its_batch(make, tied_rows, is_large):
    model = quick(make()).fit(tied_rows[: most_rows(make) if is_large else 500])
    before = pickle.dumps(model)
    rng = np.random.default_rng(1)
    size = 5000 if is_large else 20_100
    crowd = tied_rows[rng.integers(12_000, size=size)] + rng.normal(size=(size, 12))
    chosen, order = rng.choice(size, 100, replace=False), rng.permutation(100)
    new = crowd[chosen]

    together = model.transform(new)
    assert_array_equal(np.vstack([model.transform(row[None]) for row in new]), together)
    assert_array_equal(model.transform(new[order]), together[order])
    assert_array_equal(model.transform(crowd)[chosen], together)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("is_large", [False, True])
def test_fitted_rows_get_their_fitted_place(make, tied_rows, is_large):
    X = tied_rows[: most_rows(make) if is_large else 500]
    model = quick(make()).fit(X)
    noise = 1e-6 * np.random.default_rng(0).normal(size=X.shape)
    assert_array_equal(model.transform(X), model.embedding_)
    assert_allclose(model.transform(X + noise), model.embedding_, atol=1e-4)


@pytest.mark.slow
def test_new_rows_land_among_their_kind(make, digits):
    X, labels = digits
    new = np.arange(len(X)) % 4 == 0
    model = make().fit(X[~new])
    placed = placed_agreement(model.transform(X[new]), labels[new], model.embedding_, labels[~new])
    assert placed > 0.9 * label_agreement(model.embedding_, labels[~new])


@pytest.mark.takes("metric")
def test_new_rows_can_come_as_distances(make, blobs):
    X, labels = blobs
    model = make(metric="precomputed").fit(cdist(X[:180], X[:180]))
    placed = model.transform(cdist(X[180:], X[:180]))
    assert placed_agreement(placed, labels[180:], model.embedding_, labels[:180]) > 0.9
