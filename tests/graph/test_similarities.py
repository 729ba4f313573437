import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform

from unbend import UnbendWarning, from_similarity

LIKES = np.array([[np.nan, 3, 1], [1, 99, 6], [1, 2, 0]])  # the means are 2, 1 and 4


@pytest.mark.parametrize(
    ("settings", "distances"),
    [
        ({}, [1 / 2, 1, 1 / 4]),
        ({"method": "exp", "scale": 2}, np.exp([-1, -0.5, -2])),
        ({"method": "subtract", "ceiling": 10}, [8, 9, 6]),
    ],
)
def test_directions_are_averaged_and_the_diagonal_is_ignored(settings, distances):
    assert_allclose(from_similarity(LIKES, **settings), squareform(distances))


def test_the_default_ceiling_is_announced():
    with pytest.warns(UnbendWarning, match="subtracted from 5"):
        assert from_similarity(LIKES, "subtract")[0, 1] == 3


def test_a_frames_columns_are_matched_to_its_rows():
    frame = pd.DataFrame(LIKES, list("abc"), list("abc"))
    assert_array_equal(from_similarity(frame[list("cab")]), from_similarity(LIKES))


@pytest.mark.filterwarnings("ignore:The similarity is zero or unknown")
@given(arrays(float, (7, 7), elements=st.sampled_from([0, 0, 0, 1, 2, 7])))
def test_missing_links_get_the_paths_of_floyd_and_warshall(counts):
    counts += np.eye(7, k=1)  # connected
    counts[0, 6] = counts[6, 0] = 0
    with np.errstate(divide="ignore"):
        paths = 2 / (counts + counts.T)
    np.fill_diagonal(paths, 0)
    for via in range(7):
        paths = np.minimum(paths, paths[:, [via]] + paths[via])
    assert_allclose(from_similarity(counts), paths)
    assert_allclose(from_similarity(scipy.sparse.csr_array(counts)), paths)


def test_an_edge_list_agrees_with_networkx(reference, expected):
    paths = from_similarity(pd.read_csv(reference / "lesmis_edges.csv"))
    row_sums = paths.sum()[expected["lesmis"]["labels"]]
    assert_allclose(row_sums, expected["lesmis"]["inverse_weight_paths"]["row_sums"])


def test_components_are_set_apart_and_reported():
    edges = pd.DataFrame({"source": list("abx"), "target": list("bcy")})
    with pytest.warns(UnbendWarning, match="2 connected components"):
        paths = from_similarity(edges)
    assert (paths.a.c, paths.a.y) == (2, 3)


@pytest.mark.parametrize(
    ("A", "settings", "cause"),
    [
        (np.ones((2, 3)), {}, "square"),
        (np.eye(3), {}, "No two nodes are linked"),
        (-LIKES, {}, "method='subtract'"),
        (LIKES, {"method": "log"}, "Unknown method"),
        (LIKES, {"scale": 2}, "takes no scale"),
        (LIKES, {"method": "subtract", "ceiling": 3}, "above ceiling"),
    ],
)
def test_what_cannot_be_converted_is_named(A, settings, cause):
    with pytest.raises(ValueError, match=cause):
        from_similarity(A, **settings)
