"""Classes of cells, by Ward's clustering of their vectors."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from unbend.core.errors import InputError
from unbend.core.types import Array
from unbend.graph.partitions import Classes, cut, largest_first, silhouette

_MOST_SUGGESTED = 12
_OUTLIERS = 0.05  # of the rows


@dataclass(frozen=True, eq=False)
class CellClasses(Classes):
    """`Classes`, and the cells behind them.

    Attributes
    ----------
    cell_labels : int array of n_cells
    linkage : array of shape (n_cells - 1, 4)
        Ward's tree, as `scipy.cluster.hierarchy` describes one.
    """

    cell_labels: Array
    linkage: Array


def classify_cells(distances: Array, counts: Array, n_classes: Any) -> tuple[Array, Array]:
    """Each cell's class, and the tree. `counts` are the rows in each cell."""
    tree = linkage(squareform(distances, checks=False), "ward")
    if isinstance(n_classes, str) and n_classes == "auto":
        most = min(_MOST_SUGGESTED, 1 + round(len(counts) ** 0.5), len(counts))
        n_classes = max(range(2, most + 1), key=lambda n: _merit(distances, cut(tree, n), counts))
    elif not (isinstance(n_classes, Integral) and 1 <= int(n_classes) <= len(counts)):
        raise InputError(
            f"The number of classes must be 'auto', or from 1 to the map's {len(counts):,} cells; "
            f"got {n_classes!r}."
        )
    return largest_first(cut(tree, int(n_classes)), counts), tree


def _merit(distances: Array, labels: Array, counts: Array) -> tuple[bool, float]:
    """A cut that only parts a few outliers from all the rest has a wide silhouette, and no use."""
    is_useful = np.bincount(labels, counts).max() < (1 - _OUTLIERS) * counts.sum()
    return bool(is_useful), silhouette(distances, labels, counts)
