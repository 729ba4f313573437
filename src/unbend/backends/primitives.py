"""The primitives that both devices have. Each runs where its arrays lie."""

from typing import Any

import numpy as np
import scipy.sparse

from unbend.backends import twinned
from unbend.backends.cpu import (
    bandwidths,
    barnes_hut,
    bfs,
    graphs,
    negative_sampling,
    out_of_sample,
    products,
    som,
)
from unbend.backends.cpu import scan as scanning
from unbend.backends.cpu.candidates import unpack
from unbend.core.compiler import Compiled
from unbend.core.threads import for_blocks
from unbend.core.types import Array
from unbend.formulas.forces import Forces

pack_panels = twinned("scan")(scanning.pack_panels)
scan = twinned("scan")(scanning.scan)
decaying_weights = twinned("bandwidths")(bandwidths.decaying_weights)
symmetrize = twinned("graphs")(graphs.symmetrize)
label_components = twinned("graphs")(graphs.label_components)
count_hops = twinned("bfs")(bfs.count_hops)
NegativeSamplingLayout = twinned("negative_sampling")(negative_sampling.NegativeSamplingLayout)
BarnesHutLayout = twinned("barnes_hut")(barnes_hut.BarnesHutLayout)
mean_shift = twinned("out_of_sample")(out_of_sample.mean_shift)
dot_rows = twinned("products")(products.dot_rows)
find_bmus = twinned("som")(som.find_bmus)
add_to_units = twinned("som")(som.add_to_units)


@twinned("products")
def row_sums(rows: Array) -> Array:
    """As a column. No row's sum depends on its batch."""
    return rows.sum(axis=1, keepdims=True)


@twinned("products")
def hash_words(words: Array, multipliers: Array) -> Array:
    """`words @ multipliers` modulo 2^64."""
    hashes = np.empty(len(words), np.uint64)

    def work(start: int, stop: int) -> None:
        hashes[start:stop] = words[start:stop] @ multipliers

    for_blocks(work, len(words), 1 + 2**17 // words.shape[1])
    return hashes


@twinned("scan")
def scan_everything(
    term: Compiled, panels: scanning.Panels, queries: Array, k: int
) -> tuple[Array, Array]:
    lists = np.arange(len(panels.starts) - 1, dtype=np.int32)
    probes = np.broadcast_to(lists, (len(queries), len(lists)))
    return unpack(scanning.scan(term, panels, queries, probes, k, len(panels.rows)), k)


@twinned("som")
def cluster_means(rows: Array, labels: Array) -> Array:
    """The k-means update, for the clusters that have any row."""
    _, clusters, counts = np.unique(labels, return_inverse=True, return_counts=True)
    shares = (1 / counts[clusters]).astype(np.float32)
    return scipy.sparse.csr_array((shares, (clusters, np.arange(len(rows))))) @ rows


@twinned("barnes_hut")
def sum_log_ratios(graph: Any, coordinates: Array, forces: Forces) -> float:
    """The sum of p log(p / q) over all edges, for weights p and unnormalised similarities q."""
    n_rows, block_size = len(coordinates), 1024
    sums = np.empty(-(-n_rows // block_size))

    def work(start: int, stop: int) -> None:
        ends = graph.indptr[start : stop + 1]
        edges, own = slice(ends[0], ends[-1]), coordinates[start:stop].repeat(np.diff(ends), 0)
        offsets = coordinates.take(graph.indices[edges], 0) - own
        squares, weights = np.einsum("ij,ij->i", offsets, offsets), graph.data[edges]
        q = forces.similarity(squares, forces.parameters, pow)
        sums[start // block_size] = (weights * np.log(weights / q)).sum(dtype=np.float64)

    for_blocks(work, n_rows, block_size)
    return float(sums.sum())
