import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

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


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("share_missing", [0, 0.2])
@pytest.mark.parametrize("n_rows", [1, 7, 20_000])
@pytest.mark.filterwarnings("ignore:Counted as constant")
def test_means_and_scales_are_scikit_learns_to_the_bit(dtype, order, share_missing, n_rows):
    rng = np.random.default_rng(0)
    spreads = [1, 1e3, 0, 0, 0, *10.0 ** np.arange(-17, -5)]
    values = rng.normal([0, 1e9, 0, 0.1, -7, *[1 / 3] * 12], spreads, (n_rows, 17)).astype(dtype)
    if share_missing:
        values = values * 1.0
        values[1:][rng.random(values[1:].shape) < share_missing] = np.nan
    frame = pd.DataFrame(np.asarray(values, order=order), copy=False)
    ours = Standardizing.of(frame)
    theirs = StandardScaler().fit(np.ldexp(frame.to_numpy() * 1.0, -ours.exponents))
    assert ours.means.tobytes() == theirs.mean_.tobytes()
    # Its rule for constants ignores the type, and grows with the number of rows.
    varies = (ours.spreads != 1) & (theirs.scale_ != 1)
    assert ours.spreads[varies].tobytes() == theirs.scale_[varies].tobytes()
    assert (ours.spreads[2:7] == 1).all() and (varies[0] or n_rows == 1)
