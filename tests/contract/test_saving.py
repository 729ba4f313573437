"""A model comes back from its file whole."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline

import unbend


def reloaded(model, folder):
    unbend.save(model, folder / "model.unbend")
    return unbend.load(folder / "model.unbend")


@pytest.mark.parametrize("form", [np.asfortranarray, np.float32, scipy.sparse.csr_array])
def test_a_reloaded_model_gives_the_same_bytes(make, blobs, tmp_path, form):
    old, new = form(blobs[0][:200]), form(blobs[0][200:])
    model = make().fit(old)
    loaded = reloaded(model, tmp_path)
    assert (type(loaded), vars(loaded).keys()) == (type(model), vars(model).keys())
    assert loaded.get_params() == model.get_params()
    assert loaded.transform(new).tobytes() == model.transform(new).tobytes()
    assert_array_equal(loaded.novelty(new), model.novelty(new))
    unbend.save(loaded, tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model.unbend").read_bytes()


def test_so_does_a_pipeline_from_a_raw_frame(make, blobs, tmp_path):
    frame = pd.DataFrame(np.exp(blobs[0])).add_prefix("x").assign(group=blobs[1].astype(str))
    frame.iloc[::17, 2] = np.nan
    model = make_pipeline(unbend.prepare(frame, transform="log"), make()).fit(frame[:200])
    placed = reloaded(model, tmp_path).transform(frame.iloc[200:, ::-1])
    assert placed.tobytes() == model.transform(frame[200:]).tobytes()


@pytest.mark.parametrize("n_columns", [3, 12, 400])
def test_so_does_each_index_of_many_rows(tmp_path, n_columns):
    rng = np.random.default_rng(0)
    X = np.round(rng.normal(size=(9500, 5)) @ rng.normal(size=(5, n_columns)), 1)
    model = unbend.UMAP(n_epochs=5).fit(X[:9000])
    placed = reloaded(model, tmp_path).transform(X[9000:])
    assert placed.tobytes() == model.transform(X[9000:]).tobytes()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_reloaded_kohonen_map_finds_the_same_classes(blobs, tmp_path, metric):
    model = unbend.SOM((5, 4), lattice="hexagonal", metric=metric).fit(blobs[0])
    before, after = (one.cluster(3, n_seeds=2) for one in (model, reloaded(model, tmp_path)))
    assert before.stability == after.stability
    pd.testing.assert_frame_equal(before.profiles, after.profiles)
