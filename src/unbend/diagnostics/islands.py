"""Groups that wide gaps part, however small or many they are."""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from unbend.core.types import Array
from unbend.graph.components import bridge_components, split_components
from unbend.graph.geodesics import length_graph
from unbend.graph.partitions import largest_first
from unbend.metrics.catalogue import MetricChoice, make_metric
from unbend.metrics.rows import Rows
from unbend.neighbors.distinct import DistinctRows

_NEIGHBORS, _LEAST_ROWS = 10, 3
_WIDE, _UNUSUAL = 2, 3


def find_islands(X: Any, metric: MetricChoice, rng: np.random.Generator) -> Array | None:
    """Each row's island, the largest first, or -1 for a row on its own. None if there is only one.

    Every gap between islands is at least twice as wide as any step that joins the rows within one.
    So the minimum spanning tree is cut where the lengths of its edges jump.
    """
    rows = DistinctRows.of(Rows.read(X, make_metric(metric)))
    if len(rows) < 2 * _LEAST_ROWS:
        return None
    graph = length_graph(rows.neighbors(min(_NEIGHBORS, len(rows) - 1), rng, least=1))
    tree = minimum_spanning_tree(bridge_components(graph, split_components(graph), rows.between()))
    tree.data **= 1 / rows.source.metric.power
    lengths = np.sort(tree.data)
    steps, gaps = lengths[:-1], lengths[1:]
    # Along a line, steps vary so widely by chance that a gap must stand out from that too.
    is_jump = gaps >= np.maximum(_WIDE * steps, steps + _UNUSUAL * (steps - np.median(steps)))
    is_jump[: len(rows) - len(rows) // _LEAST_ROWS - 1] = False  # these would leave only crumbs
    if not is_jump.any():
        return None
    tree.data[tree.data > lengths[is_jump.argmax()]] = 0
    tree.eliminate_zeros()
    islands = connected_components(tree, directed=False)[1]
    sizes = np.bincount(islands)
    if np.sum(sizes >= _LEAST_ROWS) < 2:
        return None
    islands = largest_first(islands)
    return np.where(islands < np.sum(sizes > 1), islands, -1)[rows.duplicates.inverse]
