"""Distances from queries to the rows of the cells that they probe: the core of every search."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from unbend.backends.cpu.bounds import require_same, require_within
from unbend.backends.cpu.lane_memory import load, repeat_column, store
from unbend.backends.cpu.lanes import N_SUMS, SINGLE, TILE, WIDTH, first_lane, lanes_at_most, zeros
from unbend.backends.cpu.memory import aligned
from unbend.backends.cpu.shortlist import NO_ROW, Shortlists, best_keys, empty_shortlists, offer
from unbend.core.compiler import Compiled, kernel
from unbend.core.threads import for_blocks
from unbend.core.types import Array


class Panels(NamedTuple):
    """Rows sorted by cell and transposed in sixteens. Spare lanes are infinitely far away."""

    values: Array  # (n_panels, n_features, WIDTH)
    rows: Array  # (n_panels, WIDTH), the row in each lane
    starts: Array  # (n_cells + 1,), each cell's first panel


def pack_panels(points: Array, order: Array, cell_sizes: Array) -> Panels:
    """`order` lists the rows of the first cell, then those of the second, and so on."""
    starts = np.concatenate([[0], np.cumsum(-(-cell_sizes // WIDTH))])
    shift = starts[:-1] * WIDTH - (np.cumsum(cell_sizes) - cell_sizes)
    rows = np.full((starts[-1], WIDTH), NO_ROW, np.int32)
    rows.reshape(-1)[np.arange(len(order)) + np.repeat(shift, cell_sizes)] = order

    def points_of(chosen: Array) -> Array:
        block = points.take(chosen, axis=0, mode="clip")
        block[chosen == NO_ROW] = np.inf
        return block

    return Panels(panel_values(points_of, rows.ravel()), rows, starts)


def panel_values(points_of: Callable[[Array], Array], rows: Array) -> Array:
    """The points of each `WIDTH` rows, feature by feature. They are fetched a block at a time."""
    n_features = points_of(rows[:1]).shape[1]
    values = aligned((len(rows) // WIDTH, n_features, WIDTH))

    def fill(start: int, stop: int) -> None:
        points = points_of(rows[start * WIDTH : stop * WIDTH])
        values[start:stop] = points.reshape(-1, WIDTH, n_features).mT

    for_blocks(fill, len(values), 1 + 2**13 // n_features)
    return values


def scan(
    term: Compiled, panels: Panels, queries: Array, probes: Array, k: int, max_panels: int
) -> Array:
    """The keys of the `k` nearest rows in the cells that each row of `probes` names.

    No more than `max_panels` of any cell are read.
    """
    require_same(panels.values.shape[1], queries.shape[1])
    require_within(probes, len(panels.starts) - 1)
    shortlists = empty_shortlists(len(queries), k)
    group, tile = np.empty(N_SUMS, np.int32), aligned((N_SUMS, WIDTH))
    # A query's nearest cell goes first, after which few rows of the others pass the threshold.
    for cells in (probes[:, :1], probes[:, 1:]):
        ends = np.zeros(len(panels.starts), np.int64)
        visitors = np.empty(cells.size, np.int32)
        _list_visitors(cells.copy(), ends, visitors)
        _scanner(term)(*panels, max_panels, queries, visitors, ends, shortlists, group, tile)
    return best_keys(shortlists)


@kernel
def _list_visitors(probes: Array, ends: Array, visitors: Array) -> None:
    """Counting sort: the queries that probe cell c end at `visitors[ends[c]]`."""
    for query in range(probes.shape[0]):
        for probe in range(probes.shape[1]):
            ends[probes[query, probe] + 1] += 1
    for cell in range(1, len(ends)):
        ends[cell] += ends[cell - 1]
    for query in range(probes.shape[0]):
        for probe in range(probes.shape[1]):
            visitors[ends[probes[query, probe]]] = query
            ends[probes[query, probe]] += 1


@cache
def _scanner(term: Compiled) -> Compiled:
    @kernel
    def scan_cells(
        values: Array,
        rows: Array,
        starts: Array,
        max_panels: int,
        queries: Array,
        visitors: Array,
        ends: Array,
        shortlists: Shortlists,
        group: Array,
        tile: Array,
    ) -> None:
        for cell in range(len(starts) - 1):
            last_panel = min(starts[cell + 1], starts[cell] + max_panels)
            # A group of queries shares each load of a panel.
            for first in range(ends[cell - 1] if cell else 0, ends[cell], N_SUMS):
                size = min(N_SUMS, ends[cell] - first)
                for member in range(N_SUMS):
                    group[member] = visitors[first + min(member, size - 1)]

                for panel in range(starts[cell], last_panel):
                    sums = zeros(TILE)
                    for feature in range(queries.shape[1]):
                        candidates = load(values, (panel, feature), SINGLE)
                        sums += term(candidates - repeat_column(queries, group, feature, TILE))
                    store(tile, 0, sums)

                    for member in range(size):
                        query = group[member]
                        hits = lanes_at_most(load(tile, member, SINGLE), shortlists.limits[query])
                        while hits:
                            lane = first_lane(hits)
                            offer(shortlists, query, tile[member, lane], rows[panel, lane])
                            hits &= hits - 1

    return scan_cells
