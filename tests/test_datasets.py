import pandas as pd
from numpy.testing import assert_array_equal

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
