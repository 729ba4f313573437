"""Each figure shows the numbers that it was given."""

import itertools

import numpy as np
import pytest
from matplotlib.offsetbox import AnnotationBbox
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

from unbend import nearest_neighbors, plot

CORNER = np.array([[0.0, 0], [3, 0], [3, 4]])
CHAIN = np.array([[0, 3, 0], [3, 0, 4], [0, 4, 0]])


def test_the_spectrum_keeps_its_negative_part():
    ax = plot.spectrum([1, -2, 9, 1e-12, 4])
    assert [bar.get_height() for bar in ax.patches] == [9, 4, 1, -2]
    assert len({bar.get_facecolor() for bar in ax.patches}) == 3


def test_residual_variance_counts_axes_from_one():
    assert_allclose(plot.residual_variance([0.4, 0.1]).lines[0].get_xydata(), [[1, 0.4], [2, 0.1]])


def test_shepard_draws_each_known_pair_once():
    given = squareform([1, np.nan, 2], checks=False)
    dots = plot.shepard(given, CORNER).collections[0].get_offsets()
    assert sorted(map(tuple, dots)) == [(1, 3), (2, 4)]


def test_shepard_samples_different_pairs_and_its_fit_rises():
    X = np.random.default_rng(0).normal(size=(60, 4))
    ax = plot.shepard(squareform(pdist(X)), X[:, :2], monotone=True, max_pairs=500)
    given = np.asarray(ax.collections[0].get_offsets()[:, 0])
    assert len(set(given)) == 500
    assert set(given) <= set(pdist(X))
    assert (np.diff(ax.lines[0].get_ydata()) >= 0).all()


def test_a_heavier_edge_is_wider():
    edges = plot.network(CORNER, CHAIN).collections[0]
    assert_allclose(edges.get_segments(), [CORNER[:2], CORNER[1:]])
    assert edges.get_linewidth()[0] < edges.get_linewidth()[1]


def test_the_neighbour_graph_has_each_link_once():
    line = plot.neighbor_graph(CORNER, nearest_neighbors(CORNER, 1)).lines[0].get_xydata()
    assert_allclose(line.reshape(-1, 3, 2)[:, :2], [CORNER[:2], CORNER[1:]])


@pytest.mark.parametrize("X", [CORNER, np.pad(CORNER, [(0, 0), (0, 1)])])
def test_a_geodesic_is_measured_beside_the_straight_line(X):
    [legend] = plot.geodesic(X, CHAIN, 0, 2).artists
    assert [text.get_text() for text in legend.texts] == ["Along the graph: 7", "Straight: 5"]


def test_images_sit_at_their_points_and_do_not_overlap():
    Y = np.random.default_rng(0).normal(size=(300, 2))
    ax = plot.images(Y, np.arange(300).repeat(4).reshape(-1, 2, 2))
    ax.figure.draw_without_rendering()
    boxes = [artist for artist in ax.artists if isinstance(artist, AnnotationBbox)]
    assert len(boxes) > 20
    assert all((Y[box.offsetbox.get_data()[0, 0]] == box.xy).all() for box in boxes)
    extents = [box.get_window_extent() for box in boxes]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(extents, 2))


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda: plot.shepard(np.zeros((2, 2)), CORNER), "each of the 3 points"),
        (lambda: plot.geodesic(CORNER, np.zeros((3, 3)), 0, 2), "No path"),
        (lambda: plot.neighbor_graph(np.eye(4), np.eye(4)), "4 columns"),
        (lambda: plot.images(CORNER, np.zeros((3, 4))), "reshape"),
        (lambda: plot.spectrum([]), "finite numbers"),
    ],
)
def test_what_cannot_be_drawn_is_named(draw, cause):
    with pytest.raises(ValueError, match=cause):
        draw()
