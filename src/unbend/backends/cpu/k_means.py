"""A whole run of k-means in one call. Its rounds are too short to be worth a return to Python."""

import numpy as np

from unbend.backends.cpu.simd import WIDTH, depth, zeros
from unbend.backends.cpu.simd_memory import aligned, load, store
from unbend.core.compiler import formula, kernel
from unbend.core.types import Array

_STACK = depth(4)
_ROWS = len(_STACK) * WIDTH
_MAX_ROUNDS = 300
_SETTLED = 1e-4  # the centres' squared steps, as a share of a column's mean variance


class KMeans:
    """Greedy k-means++ and then Lloyd's algorithm, with the defaults of scikit-learn."""

    def __init__(self, points: Array) -> None:
        self.origin = np.median(points, axis=0)  # so that no far row costs the others their digits
        self.points = np.ascontiguousarray(points - self.origin, np.float32)
        self.tolerance = _SETTLED * float(points.var(axis=0).mean())
        self.tiles = aligned((-(-len(points) // _ROWS), points.shape[1], _ROWS))
        self.tiles.mT[:] = np.resize(self.points, self.tiles.mT.shape)

    def run(self, count: int, rng: np.random.Generator) -> tuple[Array, float]:
        """The centres, at most one a distinct row, and the sum of squared distances to them."""
        draws = rng.random((count, 2 + int(np.log(count))))
        centres = np.empty((count, self.points.shape[1]), np.float32)
        found, least = aligned((2, len(self.tiles) * _ROWS)), np.empty(len(self.points), np.float32)
        centres = centres[: _plus_plus(self.points, self.tiles, draws, centres, found, least)]
        totals = np.zeros(centres.shape), np.zeros(len(centres)), np.full(len(self.points), -1)
        _lloyd(self.points, self.tiles, self.tolerance, centres, found, *totals)
        return self.origin + centres, float(found[1, : len(self.points)].sum(dtype=np.float64))


@kernel
def _find_nearest(tiles: Array, centres: Array, found: Array) -> None:
    """Each row's nearest centre, and below it the squared distance. A comparison is 1 or 0."""
    for tile in range(len(tiles)):
        nearest, least = zeros(_STACK), zeros(_STACK) + np.inf
        for centre in range(len(centres)):
            squares = zeros(_STACK)
            for axis in range(centres.shape[1]):
                difference = load(tiles, (tile, axis), _STACK) - centres[centre, axis]
                squares += difference * difference
            nearest += (squares < least) * (centre - nearest)
            least = min(least, squares)
        store(found, (0, tile * _ROWS), nearest)
        store(found, (1, tile * _ROWS), least)


@kernel
def _plus_plus(
    points: Array, tiles: Array, draws: Array, centres: Array, found: Array, least: Array
) -> int:
    """Each centre is the best of a few rows, drawn by their squared distance to those before."""
    chosen = int(draws[0, 0] * len(points))
    for count in range(len(centres)):
        for axis in range(points.shape[1]):
            centres[count, axis] = points[chosen, axis]
        _find_nearest(tiles, points[chosen : chosen + 1], found)
        total = 0.0
        for row in range(len(points)):
            least[row] = min(least[row], found[1, row]) if count else found[1, row]
            total += least[row]
        if total == 0 or count + 1 == len(centres):
            break

        best = np.inf
        for draw in draws[count + 1]:
            candidate = _row_at(least, draw * total)
            _find_nearest(tiles, points[candidate : candidate + 1], found)
            left = 0.0
            for row in range(len(points)):
                left += min(least[row], found[1, row])
            if left < best:
                chosen, best = candidate, left
    return count + 1


@formula
def _row_at(weights: Array, running_sum: float) -> int:
    row = 0
    while running_sum >= weights[row] and row < len(weights) - 1:
        running_sum -= weights[row]
        row += 1
    return row


@kernel
def _lloyd(
    points: Array, tiles: Array, tolerance: float, centres: Array, found: Array, *totals: Array
) -> None:
    """Few rows change sides in a round, so only those are moved between the `sums`."""
    sums, sizes, labels = totals
    _find_nearest(tiles, centres, found)
    for _ in range(_MAX_ROUNDS):
        for row in range(len(points)):
            old, new = labels[row], int(found[0, row])
            if new != old:
                labels[row] = new
                _add(sums, sizes, new, points[row], 1)
                if old >= 0:
                    _add(sums, sizes, old, points[row], -1)

        steps = 0.0
        for centre in range(len(centres)):
            size = sizes[centre]
            spare = 0 if size else _take_farthest(found[1, : len(points)])
            for axis in range(points.shape[1]):
                mean = np.float32(sums[centre, axis] / size if size else points[spare, axis])
                steps += (mean - centres[centre, axis]) ** 2
                centres[centre, axis] = mean
        _find_nearest(tiles, centres, found)
        if steps <= tolerance:
            break


@formula
def _add(sums: Array, sizes: Array, centre: int, point: Array, sign: int) -> None:
    sizes[centre] += sign
    for axis in range(len(point)):
        sums[centre, axis] += sign * point[axis]


@formula
def _take_farthest(squares: Array) -> int:
    """A new place for a centre that has lost all its rows."""
    farthest = 0
    for row in range(len(squares)):
        if squares[row] > squares[farthest]:
            farthest = row
    squares[farthest] = 0
    return farthest
