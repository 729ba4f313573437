"""A grid's distances and adjacency, against what its shape implies."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import shortest_path

from unbend.methods.som.grid import WRAPPED_AXES, make_grid
from unbend.plot.tiling import Tiling

SHAPES = [(4, 9), (9, 4), (1, 6)]
FLAT = ["sheet", "cylinder", "torus"]


@pytest.mark.parametrize(("shape", "topology"), list(product(SHAPES, FLAT)))
def test_square_cells_are_as_far_apart_as_their_wrapped_offsets(shape, topology):
    grid, cells = make_grid(shape, topology), np.array(list(np.ndindex(shape)))
    offsets = abs(cells[:, None] - cells)
    for axis in range(WRAPPED_AXES[topology]):
        offsets[..., axis] = np.minimum(offsets[..., axis], shape[axis] - offsets[..., axis])
    assert_array_equal(grid.steps, offsets.sum(axis=2))
    assert_allclose(grid.distances, np.linalg.norm(offsets, axis=2), rtol=1e-6)
    assert_array_equal(grid.adjacent, offsets.max(axis=2) == 1)


@pytest.mark.parametrize(("shape", "topology"), list(product(SHAPES, FLAT)))
def test_hexagons_touch_at_distance_one_and_steps_are_shortest_paths(shape, topology):
    grid = make_grid(shape, topology, "hexagonal")
    assert_array_equal(grid.adjacent, np.isclose(grid.distances, 1))
    assert_array_equal(grid.steps, shortest_path(grid.adjacent, unweighted=True))
    if topology == "torus" and min(shape) > 1:
        assert (grid.adjacent.sum(axis=1) == 6).all()


@pytest.mark.parametrize("n_cells", [12, 42, 162])
def test_a_sphere_has_twelve_pentagons_and_otherwise_hexagons(n_cells):
    grid = make_grid((n_cells,), "sphere")
    assert sorted(grid.adjacent.sum(axis=1)) == [5] * 12 + [6] * (n_cells - 12)
    assert_allclose(np.linalg.norm(grid.positions, axis=1), 1)


@pytest.mark.parametrize(("shape", "lattice"), list(product(SHAPES, ["square", "hexagonal"])))
def test_cells_touch_on_paper_just_where_they_do_in_training(shape, lattice):
    grid = make_grid(shape, "sheet", lattice)
    corners = [{*map(tuple, outline.round(6))} for outline in Tiling.of(grid).outlines]
    touching = [[a is not b and bool(a & b) for a in corners] for b in corners]
    assert_array_equal(touching, grid.adjacent)
