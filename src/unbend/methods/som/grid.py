"""The cells of a SOM: the one account of them that training, scores and figures share."""

import math
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from unbend.core.types import Array
from unbend.core.validation import require_memory

WRAPPED_AXES = {"string": 0, "sheet": 0, "cylinder": 1, "torus": 2, "sphere": 0}
ROW_HEIGHT = 3**0.5 / 2  # of hexagons that are 1 wide
_BYTES_PER_PAIR = 44  # of cells, at the peak of building the grid or of training on it


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells are numbered as `np.ravel_multi_index` would number them in `shape`.

    Attributes
    ----------
    topology, lattice : str
    shape : tuple
    positions : array of shape (n_cells, n_axes)
        Cut open and laid flat, with neighbours 1 apart; or on the unit sphere.
    distances : array of shape (n_cells, n_cells)
        Straight along the surface, round the seams if that is shorter, in widths of a cell.
    steps : array of shape (n_cells, n_cells)
        The fewest moves through sides of cells.
    adjacent : boolean array of shape (n_cells, n_cells)
        Whether two cells touch, at a side or a corner.
    """

    topology: str
    lattice: str
    shape: tuple[int, ...]
    positions: Array
    distances: Array
    steps: Array
    adjacent: Array

    def __len__(self) -> int:
        return len(self.positions)

    def rolled_up(self) -> Array:
        """The cells in space, with each wrapped axis bent into a ring."""
        n_wrapped = WRAPPED_AXES[self.topology]
        lengths = _extents(self.shape, self.lattice)[:n_wrapped]
        angles = 2 * np.pi * self.positions[:, :n_wrapped] / lengths
        rings = np.stack([np.cos(angles), np.sin(angles)], axis=2) * lengths[:, None] / (2 * np.pi)
        return np.hstack([rings.reshape(len(self), -1), self.positions[:, n_wrapped:]])


def make_grid(shape: tuple[int, ...], topology: str = "sheet", lattice: str = "square") -> Grid:
    n_cells = math.prod(shape)
    require_memory(_BYTES_PER_PAIR * n_cells**2, f"A map of {n_cells:,} cells", "Use fewer cells.")
    if topology == "sphere":
        return _sphere(*shape)
    lattice = lattice if len(shape) == 2 else "square"
    positions = np.indices(shape, float).reshape(len(shape), -1).T.copy()
    if lattice == "hexagonal":
        positions[:, 0] += positions[:, 1] % 2 / 2
        positions[:, 1] *= ROW_HEIGHT

    distances, steps, rings = np.full((3, len(positions), len(positions)), np.inf, np.float32)
    for shift in _repeats(shape, topology, lattice):
        copy = positions + shift
        np.minimum(distances, cdist(positions, copy), out=distances)
        if lattice == "square":
            np.minimum(steps, cdist(positions, copy, "cityblock"), out=steps)
            np.minimum(rings, cdist(positions, copy, "chebyshev"), out=rings)
        else:
            np.minimum(steps, _hexagonal_steps(positions, copy), out=steps)
    adjacent = (rings if lattice == "square" else steps) == 1
    return Grid(topology, lattice, shape, positions, distances.copy(), steps.copy(), adjacent)


def sphere_sizes(most: int) -> list[int]:
    """The numbers of cells that tile a sphere evenly."""
    return [10 * splits**2 + 2 for splits in range(1, 1 + math.isqrt(max(most - 2, 10) // 10))]


def _extents(shape: tuple[int, ...], lattice: str) -> Array:
    return np.array(shape, float) * ([1, ROW_HEIGHT] if lattice == "hexagonal" else 1)


def _repeats(shape: tuple[int, ...], topology: str, lattice: str) -> Array:
    """The shifts that lay a copy of the grid against each of its seams."""
    periods = np.diag(_extents(shape, lattice))
    if lattice == "hexagonal":  # an odd number of rows closes up only with half a cell's twist
        periods[1, 0] = shape[1] % 2 / 2
    n_wrapped = WRAPPED_AXES[topology]
    return np.array(list(product([-1, 0, 1], repeat=n_wrapped))) @ periods[:n_wrapped]


def _hexagonal_steps(a: Array, b: Array) -> Array:
    """A step to the next row also gains half a cell across."""
    across, rows = abs(a[:, :1] - b[:, 0]), abs(a[:, 1:] - b[:, 1]) / ROW_HEIGHT
    return np.rint(rows + np.maximum(across - rows / 2, 0))


def _sphere(n_cells: int) -> Grid:
    """An icosahedron's faces, cut into triangles. Twelve cells are pentagons, the rest hexagons."""
    splits, golden = math.isqrt(n_cells // 10), (1 + 5**0.5) / 2
    signs = product([-1, 1], [-golden, golden])
    corners = np.array([np.roll([0, a, b], turn) for a, b in signs for turn in range(3)])
    mixes = [(i, j, splits - i - j) for i in range(splits + 1) for j in range(splits + 1 - i)]
    # As whole-number mixes of the corners, the points that faces share are exactly equal.
    points = np.array(mixes) @ np.eye(12, dtype=int)[ConvexHull(corners).simplices]
    positions = np.unique(points.reshape(-1, 12), axis=0) @ corners
    positions /= np.linalg.norm(positions, axis=1, keepdims=True)

    adjacent = np.zeros((n_cells, n_cells), bool)
    for a, b in combinations(ConvexHull(positions).simplices.T, 2):
        adjacent[a, b] = adjacent[b, a] = True
    arcs = 2 * np.arcsin(np.minimum(cdist(positions, positions) / 2, 1))
    distances = (arcs / arcs[adjacent].mean()).astype(np.float32)
    steps = shortest_path(adjacent, "D", unweighted=True).astype(np.float32)
    return Grid("sphere", "hexagonal", (n_cells,), positions, distances, steps, adjacent)
