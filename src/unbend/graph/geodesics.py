"""Geodesic distances: the lengths of the shortest paths along a neighbour graph."""

from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import dijkstra

from unbend.backends.cpu.dijkstra import PathFinder
from unbend.backends.cpu.kd_tree import spatial_order
from unbend.backends.cpu.simd import WIDTH
from unbend.backends.primitives import label_components
from unbend.core.errors import InputError
from unbend.core.tables import map_rows, spread_sample
from unbend.core.threads import for_blocks_with_bar
from unbend.core.types import Array, Neighbors
from unbend.core.validation import require_memory
from unbend.linalg.classical_scaling import Scaling, classical_scaling
from unbend.linalg.rounding import WIDE_RANGE
from unbend.metrics.rows import Between
from unbend.neighbors.indexes import smallest_per_row

SHORTEST_EDGE = 1e-37  # a sparse matrix would take a length of zero for no edge
_OUTLYING, _MAX_OUTLIERS = 1e4, 256  # times the typical reach; each costs a pass over the rows
_ROWS_IN_CACHE = 2**15
_MAX_SWEPT_ROWS = 10_000  # a larger sheet takes so many sweeps that one search a source is faster


def with_exact_outliers(neighbors: Neighbors, between: Between) -> Neighbors:
    """Search the farthest rows again in float64: in float32 all others are equally far from them.

    Classical scaling gives an outlier an axis, whose direction its edges decide.
    """
    (n_rows, k), reach = neighbors.indices.shape, neighbors.distances[:, -1]
    if not len(far := np.flatnonzero(reach / _OUTLYING > _typical(reach))):
        return neighbors
    indices, distances = neighbors.indices.copy(), neighbors.distances.astype(np.float64)
    far = far[np.argsort(-reach[far], kind="stable")[:_MAX_OUTLIERS]]
    for rows in np.array_split(far, min(len(far), 1 + len(far) * n_rows // 2**22)):
        exact = between(rows, np.arange(n_rows))
        exact[np.arange(len(rows)), rows] = np.nan
        indices[rows], distances[rows] = smallest_per_row(exact, k)
    return Neighbors(indices, distances, neighbors.recall)


def length_graph(neighbors: Neighbors, radius: float = np.inf) -> Any:
    """Links two rows if either lists the other within `radius`."""
    within = np.isfinite(neighbors.distances) & (neighbors.distances <= radius)
    lengths = np.maximum(neighbors.distances[within], SHORTEST_EDGE)
    lengths = lengths if _needs_float64(lengths) else lengths.astype(np.float32, copy=False)
    indptr = np.concatenate([[0], np.cumsum(within.sum(axis=1))])
    links = scipy.sparse.csr_matrix(
        (lengths, neighbors.indices[within], indptr), (len(within),) * 2
    )
    return links.maximum(links.T)


def paths_from(graph: Any, sources: Array) -> Array:
    """Geodesic distances of shape (n_rows, n_sources), in a connected graph."""
    if _needs_float64(graph.data):
        return _paths_in_float64(graph, sources)
    n_rows = graph.shape[0]
    place = np.arange(n_rows, dtype=np.int32)
    if n_rows > _ROWS_IN_CACHE:  # renumber the rows, so that linked ones are near in memory
        order = _nearby_order(graph)
        place[order] = np.arange(n_rows)
        graph = graph[order]
        graph.indices = place[graph.indices]
    finder, lengths = PathFinder(graph), np.empty((n_rows, len(sources)), np.float32)
    is_swept = n_rows <= _MAX_SWEPT_ROWS

    def work(start: int, stop: int) -> None:
        some = place[sources[start:stop]]
        found = finder.from_far_ones(some) if is_swept else [finder.from_one(i)[0] for i in some]
        lengths[:, start:stop] = np.transpose(found)[place]

    for_blocks_with_bar("Computing geodesics", work, len(sources), WIDTH if is_swept else 8)
    return lengths


def all_paths(graph: Any) -> Array:
    """The square matrix of geodesic distances in a connected graph."""
    n_rows = graph.shape[0]
    if _needs_float64(graph.data):
        return _paths_in_float64(graph, np.arange(n_rows))
    finder, order = PathFinder(graph), _nearby_order(graph)
    lengths = np.empty((n_rows, n_rows), np.float32)

    def work(start: int, stop: int) -> None:
        lengths[order[start:stop]] = finder.from_near_ones(order[start:stop])

    for_blocks_with_bar("Computing geodesics", work, n_rows, WIDTH)
    return lengths


def _needs_float64(lengths: Array) -> bool:
    """Whether one edge is so long that float32 would round off the steps of a path through it."""
    return bool(lengths.max(initial=0) / WIDE_RANGE > _typical(lengths))


def _typical(lengths: Array) -> float:
    some = lengths[:: 1 + len(lengths) // 4096]
    some = some[some > 2 * SHORTEST_EDGE]
    return float(np.median(some)) if len(some) else np.inf


def _paths_in_float64(graph: Any, sources: Array) -> Array:
    need = 8 * graph.shape[0] * len(sources)
    require_memory(need, "Geodesics across such long gaps", "Drop the outliers, or use landmarks.")
    graph, lengths = graph.astype(np.float64), np.empty((graph.shape[0], len(sources)))

    def work(start: int, stop: int) -> None:
        lengths[:, start:stop] = dijkstra(graph, indices=sources[start:stop]).T

    for_blocks_with_bar("Computing geodesics", work, len(sources), 1 + 2**17 // len(lengths))
    return lengths


def _nearby_order(graph: Any) -> Array:
    """The rows, such that those near in the list are near in the graph."""
    finder = PathFinder(graph)
    lengths = [finder.from_one(0)[0]]
    for _ in range(2):  # each from the row that is farthest from the sources so far
        lengths.append(finder.from_one(int(np.min(lengths, axis=0).argmax()))[0])
    return spatial_order(np.nan_to_num(np.column_stack(lengths), posinf=0))


def fill_unknown(distances: Array, k: int = 64) -> Array:
    """Replace each NaN by a shortest path through known distances, each row's `k` least."""
    if not np.isnan(distances.sum()):
        return distances
    purpose, remedy = "Filling in unknown distances", "Use a sample of the rows."
    require_memory(18 * distances.size, purpose, remedy)
    graph = length_graph(Neighbors(*smallest_per_row(distances, min(k, len(distances)))))
    if label_components(graph).any():
        n_known = distances.size - np.isnan(distances).sum()
        require_memory(18 * distances.size + 64 * n_known, purpose, remedy)
        graph = length_graph(Neighbors(*smallest_per_row(distances, len(distances))))
    if (roots := label_components(graph)).any():
        raise InputError(
            f"No chain of known distances leads from row 0 to row {roots.argmax()}, so they have "
            "no place on one map. Supply a distance between the groups, or map them apart."
        )
    paths = all_paths(graph)
    return np.where(np.isnan(distances), np.minimum(paths, paths.T), distances)


def scale_geodesics(
    paths: Array, landmarks: Array | None, n_axes: int, n_rough: int = 0
) -> tuple[Scaling, Array]:
    """Classical scaling of geodesics to the landmarks (None for all rows), and the map."""
    if landmarks is None:
        scaling = classical_scaling(paths, n_axes, n_rough=n_rough)
        return scaling, scaling.coordinates
    among = paths[landmarks].astype(np.float64)
    scaling = classical_scaling((among + among.T) / 2, n_axes, n_rough=n_rough)
    return scaling, map_rows(scaling.place, paths, np.float64)


def residual_variances(
    paths: Array, landmarks: Array | None, coordinates: Array, n_pairs: int = 2**19
) -> Array:
    """1 - r^2 between geodesic distances and those on the map, for its first 1, 2, ... axes.

    Exact up to `n_pairs` pairs, and from that many beyond.
    """
    landmarks = np.arange(len(paths)) if landmarks is None else landmarks
    rows = spread_sample(len(paths), n_pairs // len(landmarks) + 1)
    require_memory(44 * len(rows) * len(landmarks), "Comparing geodesics", "Use fewer landmarks.")
    apart = rows[:, None] != landmarks
    lengths = paths[rows][apart].astype(np.float64)
    lengths -= lengths.mean()
    squares, variances = np.zeros(apart.shape), []
    for axis in coordinates.T:
        squares += (axis[rows, None] - axis[landmarks]) ** 2
        on_map = np.sqrt(squares[apart])
        on_map -= on_map.mean()
        scale = np.sqrt((lengths**2).sum()) * np.sqrt((on_map**2).sum())
        variances.append(1 - ((lengths * on_map).sum() / scale) ** 2 if scale else 0.0)
    return np.maximum(variances, 0)
