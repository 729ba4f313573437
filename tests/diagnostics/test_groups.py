import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_blobs, make_moons, make_swiss_roll
from sklearn.metrics import adjusted_rand_score

from unbend import find_groups

RNG = np.random.default_rng(0)
TURNS = RNG.uniform(0, 2 * np.pi, 800)
ONE_PIECE = {
    "gaussian": RNG.normal(size=(600, 20)),
    "square": RNG.random((1500, 2)),
    "skewed": RNG.lognormal(size=(800, 4)),
    "ring": np.column_stack([np.cos(TURNS), np.sin(TURNS)]),
    "roll": make_swiss_roll(1500, random_state=0)[0],
}
GROUPED = {
    "unequal": make_blobs([500, 100, 30], 5, random_state=1),
    "twelve": make_blobs(720, 20, centers=12, random_state=0),
    "moons": make_moons(1000, noise=0.06, random_state=0),
}


@pytest.mark.parametrize("name", ONE_PIECE)
def test_auto_invents_no_groups(name):
    assert find_groups(ONE_PIECE[name]).n_clusters == 1


@pytest.mark.parametrize("name", GROUPED)
def test_auto_finds_those_that_there_are(name):
    X, labels = GROUPED[name]
    classes = find_groups(X)
    assert adjusted_rand_score(labels, classes.row_labels) > 0.98
    assert classes.stability > 0.8
    assert (np.diff(classes.sizes) <= 0).all()


def test_the_cut_runs_through_the_gap_between_unequal_groups():
    X, species = load_iris(return_X_y=True)
    assert (find_groups(X).row_labels == (species == 0)).all()


def test_a_forced_cut_of_noise_is_unstable():
    classes = find_groups(ONE_PIECE["gaussian"], 4)
    assert classes.n_clusters == 4
    assert classes.stability < 0.3


def test_distances_give_the_classes_of_their_rows_and_features_give_profiles(blobs):
    frame = pd.DataFrame(blobs[0], columns=list("abcdef"))
    classes = find_groups(frame, 3)
    as_distances = find_groups(cdist(frame, frame), 3, metric="precomputed")
    assert adjusted_rand_score(classes.row_labels, as_distances.row_labels) == 1
    pd.testing.assert_index_equal(classes.profiles.columns, frame.columns)
    assert_allclose(classes.profiles, frame.groupby(classes.row_labels).mean())


@pytest.mark.parametrize("n_clusters", ["auto", 4])
def test_threads_change_nothing(n_clusters):
    one, three = (find_groups(GROUPED["moons"][0], n_clusters, n_jobs=n) for n in (1, 3))
    assert (one.row_labels == three.row_labels).all()
    assert one.stability == three.stability


def test_more_classes_than_distinct_rows_are_refused():
    with pytest.raises(ValueError, match="too many for 3 distinct"):
        find_groups(np.repeat(np.eye(3), 9, axis=0), 4)
