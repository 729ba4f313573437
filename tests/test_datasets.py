import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits, make_swiss_roll

import unbend
from tests.measures import label_agreement


def test_pca_overlays_two_groups_of_customers_that_tsne_separates():
    ratings = unbend.datasets.ratings()
    groups = ratings.pop("group").to_numpy()
    flat = unbend.PCA().fit_transform(ratings)
    tea, coffee = flat[groups == "tea lovers"], flat[groups == "coffee lovers"]
    assert (abs(tea.mean(axis=0) - coffee.mean(axis=0)) < tea.std(axis=0) / 2).all()
    assert label_agreement(unbend.TSNE().fit_transform(ratings), groups) > 0.98


def test_the_train_times_are_the_published_ones(reference):
    assert_array_equal(unbend.datasets.trains(), pd.read_csv(reference / "sncf.csv", index_col=0))


def test_the_digits_are_scikit_learns():
    source = load_digits()
    expected = pd.DataFrame(source.data, columns=source.feature_names)
    expected["digit"] = pd.Categorical(source.target)
    pd.testing.assert_frame_equal(unbend.datasets.digits(), expected, check_exact=True)


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("seed", [int, np.random.RandomState])
def test_the_swiss_roll_is_scikit_learns(noise, seed):
    points, position = make_swiss_roll(500, noise=noise, random_state=seed(4))
    expected = pd.DataFrame(points, columns=["x", "y", "z"]).assign(position=position)
    made = unbend.datasets.swiss_roll(500, noise, seed(4))
    pd.testing.assert_frame_equal(made, expected, check_exact=True)


@pytest.mark.parametrize("settings", [{"n_samples": 0}, {"noise": -1}, {"noise": np.nan}])
def test_an_impossible_roll_is_refused(settings):
    with pytest.raises(ValueError, match="n_samples >= 1 and noise >= 0"):
        unbend.datasets.swiss_roll(**settings)


def test_the_examples_do_not_import_scikit_learn():
    code = (
        "import sys; from unbend.datasets import EXAMPLES; "
        "[example.load() for example in EXAMPLES.values()]; sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
