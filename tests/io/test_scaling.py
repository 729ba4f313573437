import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import datasets
from sklearn.decomposition import PCA

from unbend.preprocess.scaling import Standardizing, has_like_units

rng = np.random.default_rng(0)
DIGITS, WINE = datasets.load_digits().data, datasets.load_wine().data
RATINGS = rng.integers(1, 6, (200, 12))

LIKE = {
    "pixels": DIGITS,
    "pixels of a few rows": DIGITS[:15],
    "components": PCA(40).fit_transform(DIGITS),
    "components of unscaled data": PCA(5).fit_transform(WINE),
    "ratings": RATINGS,
    "counts": rng.poisson(rng.lognormal(-1, 1.5, 300), (200, 300)),
    "lengths": datasets.load_iris().data,
}
UNLIKE = {
    "wine": WINE,
    "centred wine": WINE - WINE.mean(axis=0),
    "breast cancer": datasets.load_breast_cancer().data,
    "diabetes": datasets.load_diabetes(scaled=False).data,
    "ratings and an income": np.column_stack([RATINGS, rng.normal(4e4, 1e4, 200)]),
    "metres and kilograms": rng.normal([1.7, 70], [0.1, 12], (50, 2)),
}


@pytest.mark.parametrize("name", LIKE | UNLIKE)
def test_units_are_recognised_with_or_without_a_constant_column(name):
    values = (LIKE | UNLIKE)[name]
    assert has_like_units(values) == (name in LIKE)
    assert has_like_units(np.insert(values, 0, 9999, axis=1)) == (name in LIKE)


@pytest.mark.parametrize("factor", [1e-200, 1, 1e200])
def test_standardising_ignores_magnitude_and_spares_constants(factor):
    frame = pd.DataFrame(np.insert(WINE, 0, 0.1, axis=1) * factor)
    scaled = Standardizing.of(frame).apply(frame).to_numpy()
    assert_allclose(scaled[:, 0], 0, atol=1e-12)
    assert_allclose(scaled[:, 1:], (WINE - WINE.mean(axis=0)) / WINE.std(axis=0), atol=1e-10)
