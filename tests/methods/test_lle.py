import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import manifold

from tests.measures import r_squared, swiss_roll, up_to_sign
from unbend import LocallyLinearEmbedding as LLE
from unbend.methods.lle import alignment
from unbend.methods.lle.local_models import MODELS, hessian, ltsa


@pytest.mark.parametrize("n_rows", [150, 700])
def test_standard_fits_and_places_as_scikit_learn_does(n_rows):
    X, new = swiss_roll(n_rows, 0.1)[0], swiss_roll(30, seed=1)[0]
    models = LLE(12), manifold.LocallyLinearEmbedding(n_neighbors=12, eigen_solver="dense")
    ours, theirs = (np.vstack([model.fit_transform(X), model.transform(new)]) for model in models)
    assert_allclose(up_to_sign(ours, theirs), theirs, atol=1e-5)
    assert models[0].reconstruction_error_ == pytest.approx(
        models[1].reconstruction_error_, rel=1e-4
    )


def test_modified_agrees_with_scikit_learns():
    X = swiss_roll(700, 0.1)[0]
    theirs = manifold.LocallyLinearEmbedding(
        n_neighbors=12, method="modified", eigen_solver="dense"
    )
    assert (
        r_squared(theirs.fit_transform(X), LLE(12, method="modified").fit_transform(X)).min()
        > 0.999
    )


def test_faces_equal_the_reference(read, expected):
    model, expected = LLE(12).fit(read("isomap_faces")), expected["isomap_faces"]["lle"]
    points = np.array(expected["points"])
    assert_allclose(up_to_sign(model.embedding_, points), points, atol=1e-5)
    assert model.reconstruction_error_ == pytest.approx(expected["reconstruction_error"], rel=1e-4)


@given(st.integers(0, 99), st.sampled_from(list(MODELS)), st.integers(2, 15))
def test_a_penalty_is_never_negative_and_spares_constants(seed, model, n_features):
    forms = MODELS[model](np.random.default_rng(seed).normal(size=(5, 11, n_features)), 2, 1e-3)
    assert_allclose(forms, forms.mT, atol=1e-9)
    assert_allclose(forms.sum(axis=2), 0, atol=1e-8)
    assert np.linalg.eigvalsh(forms).min() > -1e-8


def test_hessian_penalises_the_quadratic_terms_only_and_so_differs_from_ltsa():
    rng = np.random.default_rng(0)
    flat = rng.normal(size=(13, 2))
    patch = (flat @ rng.normal(size=(2, 5)))[None]
    form = hessian(patch, 2, 0)[0]
    assert_allclose(form @ flat, 0, atol=1e-9)
    assert (flat[:, 0] * flat[:, 1]) @ form @ (flat[:, 0] * flat[:, 1]) > 0.1
    assert (
        np.linalg.matrix_rank(form, 1e-9),
        np.linalg.matrix_rank(ltsa(patch, 2, 0)[0], 1e-9),
    ) == (3, 10)


@pytest.mark.parametrize("method", ["hessian", "ltsa", "modified"])
@pytest.mark.parametrize("noise", [0, 0.25])
def test_auto_unrolls_the_roll(method, noise):
    X, flat = swiss_roll(1000, noise)
    assert r_squared(flat, LLE(method=method).fit_transform(X)).mean() > 0.97


def test_auto_is_nearly_as_good_as_the_best_k():
    X, flat = swiss_roll(1000)
    best = max(r_squared(flat, LLE(k).fit_transform(X)).mean() for k in (8, 10, 12, 16, 20))
    assert r_squared(flat, LLE().fit_transform(X)).mean() > best - 0.05


def test_hessian_names_the_neighbours_that_it_needs():
    with pytest.raises(ValueError, match="n_neighbors=10 or more"):
        LLE(9, 3, method="hessian").fit(swiss_roll(50)[0])


def test_a_thick_cloud_is_refused_before_it_is_factored(monkeypatch):
    monkeypatch.setattr(alignment, "_MAX_FRONT", 400)
    assert LLE(10).fit_transform(swiss_roll(2000)[0]).shape == (2000, 2)
    with pytest.raises(ValueError, match="thin sheet"):
        LLE(10).fit(np.random.default_rng(0).normal(size=(2000, 30)))
