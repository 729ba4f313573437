"""From similarities, interaction counts and edge lists to dissimilarities."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from unbend.core.errors import InputError
from unbend.core.types import Array, Table
from unbend.core.validation import as_table, require_memory
from unbend.graph.links import LengthRule, all_distances, links_of


def from_similarity(
    A: Any, method: str = "inverse", *, scale: float | None = None, ceiling: float | None = None
) -> Any:
    """Turn similarities, or counts of interactions, into dissimilarities.

    The two directions of a pair are averaged into S. Pairs without a value are joined by shortest
    paths, and a network's connected components are set 1.5 longest paths apart, with a notice.

    Parameters
    ----------
    A : square array, data frame or sparse matrix, or a frame of edges
        The diagonal is ignored, and NaN is unknown. A frame of edges has the columns source,
        target and, optionally, weight; repeated and reversed edges add up.
    method : {"inverse", "exp", "subtract"}
        `1 / S`, `exp(-S / scale)` or `ceiling - S`. Under "inverse", zero means no link. If any
        link is missing, every pair gets its shortest path, lest a weak link count as farther
        than none.
    scale : float, optional
        For "exp"; by default the mean size of the nonzero similarities.
    ceiling : float, optional
        For "subtract": the similarity of identical things. By default the first round number
        (1, 2, 5, 10, ...) above all of S, with a notice.

    Returns
    -------
    array of shape (n, n)
        Symmetric and finite, with a zero diagonal. Edges give a pandas frame, labelled by node in
        order of first appearance.

    Examples
    --------
    >>> from_similarity([[0, 3, 0], [1, 0, 4], [0, 4, 0]])[0].tolist()
    [0.0, 0.5, 0.75]
    """
    if (edges := _edge_columns(A)) is None:
        links = links_of(_as_square(A), zero_is_known=method != "inverse")
    else:
        names, weights = matrix_from_edges(*edges)
        links = links_of(weights, zero_is_known=False)
    distances = all_distances(links, LengthRule.of(links, method, scale=scale, ceiling=ceiling))
    return pd.DataFrame(distances, index=names, columns=names, copy=False) if edges else distances


def matrix_from_edges(source: Any, target: Any, weight: Any = None) -> tuple[list[Any], Any]:
    """The nodes in order of first appearance, and the symmetric CSR matrix of their weights.

    Repeated and reversed edges add up. An edge from a node to itself only names the node.
    """
    ends = np.column_stack([np.asarray(source, object), np.asarray(target, object)])
    nodes, names = pd.factorize(ends.ravel())
    nodes = nodes.reshape(-1, 2)
    if (unnamed := nodes < 0).any():
        row, end = np.argwhere(unnamed)[0]
        raise InputError(f"The edge at row {row} has no {('source', 'target')[end]}. Drop it.")
    weights = np.ones(len(nodes)) if weight is None else _as_weights(weight)
    kept = nodes[:, 0] != nodes[:, 1]
    one_way = scipy.sparse.csr_array((weights[kept], tuple(nodes[kept].T)), (len(names),) * 2)
    return names.tolist(), one_way + one_way.T


def _as_weights(weight: Any) -> Array:
    given = np.asarray(weight)
    weights = pd.to_numeric(given, errors="coerce").astype(np.float64)
    if (bad := ~np.isfinite(weights)).any():
        row = bad.argmax()
        raise InputError(
            f"The weight of the edge at row {row} is {given[row]}. Give a number, or drop the edge."
        )
    return weights


def _edge_columns(A: Any) -> list[Array] | None:
    """Source, target and perhaps weight, if `A` is a frame of edges."""
    if not hasattr(A, "columns"):
        return None
    names = list(A.columns)
    by_role = {str(name).lower(): name for name in names}
    if {"source", "target"} <= by_role.keys():
        ends = [by_role["source"], by_role["target"]]
        others = [name for name in names if name not in ends]
        weight = others if len(others) == 1 else [n for n in others if str(n).lower() == "weight"]
        return [A[name].to_numpy() for name in ends + weight]
    if len(names) not in (2, 3):
        return None
    columns = [A[name].to_numpy() for name in names]
    node_kinds = "OU" if len(A) == len(names) else "OUiu"  # a square of integers is a matrix
    return columns if all(end.dtype.kind in node_kinds for end in columns[:2]) else None


def _as_square(A: Any) -> Table:
    if isinstance(A, pd.DataFrame) and A.index.is_unique and set(A.index) == set(A.columns):
        A = A[A.index]  # the labels say which column goes with which row
    elif isinstance(A, np.ndarray) and A.ndim == 2 and A.dtype.kind == "f":
        require_memory(9 * A.size, "A copy of the similarities", "Keep fewer rows.")
        A = np.where(np.eye(len(A), A.shape[1], dtype=bool), 0, A)  # 1 / distance is infinite
    matrix = as_table(A, missing=True)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"A matrix of similarities must be square; got shape {matrix.shape}. "
            "For an edge list, give a frame with the columns source, target and weight."
        )
    return matrix
