"""Approximate search: a query reads only the nearest inverted-file (IVF) lists, made by k-means.

Every query reads a fixed number of lists. That is too few for a rare or new row, which lies about
as far from many centres. So a second pass reads each list whose centre is farther than the nearest
by less than a margin, a share of the distance to the k-th neighbour found so far.
"""

from typing import Self

import numpy as np

from unbend.backends.cpu.bounds import require_same, require_within
from unbend.backends.cpu.candidates import NO_ROW, nearest_candidates, unpack
from unbend.backends.primitives import cluster_means, dot_rows, pack_panels, scan, scan_everything
from unbend.core.compiler import Compiled
from unbend.core.devices import arrays_like, for_row_blocks, is_on_gpu, to_gpu, to_host
from unbend.core.errors import notify
from unbend.core.tables import spread_sample
from unbend.core.threads import for_blocks
from unbend.core.types import Array, Move
from unbend.formulas.metrics import squared
from unbend.linalg.principal_axes import rough_axes
from unbend.neighbors.indexes import FlatIndex, Index, PanelIndex

TARGET_RECALL = 0.97
_LIST_SIZE = 224
_SAMPLE_SIZE = 320
FEWEST_PROBES = 3
# By the triangle inequality a margin of 2 misses nothing. But a neighbour seldom lies straight
# towards another centre, and this one misses a few percent.
_MARGIN = 0.3
# Between clusters in few dimensions it misses more, unless the probes are many.
_WIDEST_MARGIN, _FEW_PROBES = 0.45, 8
_SPARE_CENTRES = 8  # ranked beyond the probes, so that few queries need a second ranking
# The bound on work: rows read per query, or pairs in all where that allows more.
_MAX_ROWS_READ = 32_768
_MAX_PAIRS = 10**10
_TINY = 1e-30  # in place of the distance between duplicates

_MAX_FLAT_CENTRES = 1024  # beyond this, the centres get lists of their own
_CENTRES_PER_LIST = 48
_KMEANS_ROWS_PER_LIST = 24
_KMEANS_ROUNDS = 3
_MIN_FEATURES = 384
_AXES = 128
_SHORTLIST_RECALL = 0.988  # what is left of the target goes to the IVF lists
_MAX_SHORTLIST = 6  # times k; a longer one would cost more than the axes save
_LONGER_SHORTLIST = 4  # times the usual length, for a query in doubt
_DOUBTED = 0.01  # the share of the stored rows that are given it
_LONG_LIST = 1500  # in which tuning looks for the true neighbours


class IvfIndex(PanelIndex):
    def __init__(
        self,
        points: Array,
        term: Compiled,
        centres: "FlatIndex | IvfIndex",
        list_of: Array,
        n_probes: int = 12,
        margin: float = 0.0,
    ) -> None:
        self.term, self.centres, self.list_of, self.n_probes = term, centres, list_of, n_probes
        self.margin = margin
        self.n_lists = int(np.count_nonzero(centres.panels.rows != NO_ROW))
        if (order := self.centres.fast_order()) is not None:
            self.list_rank = np.argsort(order)
        else:
            self.list_rank = arrays_like(points).arange(self.n_lists)
        require_same(len(points), len(list_of))
        require_within(list_of, self.n_lists)
        list_sizes = np.bincount(self.list_of, minlength=self.n_lists)
        self.panels = pack_panels(points, np.argsort(self.list_of, kind="stable"), list_sizes)

    @classmethod
    def of(
        cls, points: Array, term: Compiled, rng: np.random.Generator, list_size: int = _LIST_SIZE
    ) -> "IvfIndex":
        means = _kmeans(points, max(1, len(points) // list_size), term, rng)
        centres = _index_centres(means, term, rng)
        return cls(points, term, centres, centres.search(points, 1)[0].ravel())

    def moved(self, move: Move) -> Self:
        moved = super().moved(move)
        moved.centres = self.centres.moved(move)
        moved.list_of, moved.list_rank = move(self.list_of), move(self.list_rank)
        return moved

    def search_block(
        self, queries: Array, k: int, n_kept: int | None = None
    ) -> tuple[Array, Array]:
        """Where the `k` rows are a shortlist, only the `n_kept` nearest set the margin."""
        if self.n_probes >= self.n_lists:
            return scan_everything(self.term, self.panels, queries, k)
        most = self._most_probes(k) if self.margin else 0
        n_ranked = max(self.n_probes, min(most, self.n_probes + _SPARE_CENTRES))
        lists, to_centres = self.centres.search_block(queries, n_ranked)
        # Only a heap of duplicates makes a list this long, and reading it all would be quadratic.
        keys = scan(self.term, self.panels, queries, lists[:, : self.n_probes], k, _LIST_SIZE + k)
        if n_ranked > self.n_probes:
            self._second_pass(queries, lists, to_centres, keys, n_kept or k)
        indices, raw = unpack(keys, k)
        if len(short := np.flatnonzero(indices[:, -1] == NO_ROW)):
            indices[short], raw[short] = scan_everything(self.term, self.panels, queries[short], k)
        return indices, raw

    def _second_pass(
        self, queries: Array, lists: Array, to_centres: Array, keys: Array, n_kept: int
    ) -> None:
        """Update `keys` from the lists in doubt: first those that are ranked, then any others."""
        n_read, k = self.n_probes, keys.shape[1]
        most, to_kth = self._most_probes(k), unpack(keys, k)[1][:, n_kept - 1]  # a view of the keys

        def reach(rows: Array | slice) -> Array:
            """The raw distance within which a centre's list is in doubt."""
            slack = self.margin * self._distances(to_kth[rows])
            distance = self._distances(to_centres[rows, 0]) + slack
            return distance * distance if self.term is squared else distance

        def read(rows: Array, probes: Array, in_doubt: Array) -> None:
            # One more list, which is empty, pads the probes to one length.
            starts = np.concatenate([self.panels.starts, self.panels.starts[-1:]])
            probes = np.where(in_doubt, probes, np.int32(self.n_lists))
            panels, max_panels = self.panels._replace(starts=starts), _LIST_SIZE + k
            keys[rows] = scan(self.term, panels, queries[rows], probes, k, max_panels, keys[rows])

        def read_widely(start: int, stop: int) -> None:
            rows = unsettled[start:stop]
            ranked, raw = scan_everything(self.term, self.centres.panels, queries[rows], most)
            in_doubt = raw < reach(rows)[:, None]
            if isinstance(self.centres, FlatIndex):
                in_doubt[:, : lists.shape[1]] = False
            else:  # the first ranking was approximate, and need not be the start of this one
                offsets = rows[:, None] * self.n_lists
                in_doubt &= ~np.isin(ranked + offsets, lists[rows] + offsets)
            if len(columns := np.flatnonzero(in_doubt.any(axis=0))):
                used = slice(int(columns[0]), int(columns[-1]) + 1)
                read(rows, ranked[:, used], in_doubt[:, used])

        if not len(rows := np.flatnonzero(to_centres[:, n_read] < reach(slice(None)))):
            return
        read(rows, lists[rows, n_read:], to_centres[rows, n_read:] < reach(rows)[:, None])
        if most > lists.shape[1]:
            unsettled = rows[to_centres[rows, -1] < reach(rows)]
            bytes_per_query = 8 * queries.shape[1] + 96 * most + 32 * k
            for_row_blocks(is_on_gpu(queries), read_widely, len(unsettled), 4096, bytes_per_query)

    def _distances(self, raw: Array) -> Array:
        return np.sqrt(raw) if self.term is squared else raw

    def _rows_allowed(self, k: int) -> int:
        return max(_MAX_ROWS_READ, _MAX_PAIRS // len(self.list_of), 4 * k)

    def _most_probes(self, k: int) -> int:
        return min(self.n_lists, max(1, self.n_lists * self._rows_allowed(k) // len(self.list_of)))

    def work_per_query(self) -> int:
        return self.panels.values.size * min(self.n_probes, self.n_lists) // self.n_lists

    def fast_order(self) -> Array:
        return np.argsort(self.list_rank[self.list_of], kind="stable")

    def search_everything(self, queries: Array, k: int) -> tuple[Array, Array]:
        usual, self.n_probes = self.n_probes, self.n_lists
        found = self.search(queries, k)
        self.n_probes = usual
        return found

    def tune(
        self,
        whole: Index,
        queries: Array,
        located: Array,
        true_rows: Array,
        true_raw: Array,
        fewest: int = FEWEST_PROBES,
    ) -> None:
        """Probe as few lists as let `whole` find `TARGET_RECALL` of the queries' true neighbours.

        `whole` is this index or one that is built on it, and `located` are the queries as this one
        sees them. Their true neighbours begin with themselves.
        """
        k = true_rows.shape[1] - 1
        most = self._most_probes(k)
        ranks, gaps = self._rank_lists(located, true_rows[:, 1:], most)
        needed = 1 + int(np.quantile(ranks, TARGET_RECALL + 0.005, method="higher"))
        self.n_probes = min(most, max(needed, fewest))
        if isinstance(self.centres, IvfIndex):
            self.centres.n_probes = max(12, needed // 2)

        def recall(found: Array) -> float:
            # By distance, since any of several tied rows is as good as another.
            return float((found[:, 1:] <= true_raw[:, -1:]).mean())

        while True:
            if most == self.n_lists and 2 * self.n_probes > self.n_lists:
                self.n_probes = most  # all of them, for little more
            whole.recall = recall(whole.search(queries, k + 1)[1])
            if whole.recall >= TARGET_RECALL or self.n_probes >= most:
                break
            self.n_probes = min(most, 1 + self.n_probes * 5 // 4)

        if self.n_probes < most:
            raw = true_raw if whole is self else self.search(located, k + 1)[1]
            radii = self._distances(to_host(raw[:, -1:]))
            self._add_second_pass(ranks, gaps / np.maximum(radii, _TINY), fewest)
            whole.recall = recall(whole.search_block(queries, k + 1)[1])

        if whole.recall < TARGET_RECALL:
            notify(
                f"The neighbour search stopped at its limit of {self._rows_allowed(k):,} "
                f"comparisons a row, having found about {whole.recall:.0%} of the true neighbours. "
                "The data varies in very many directions; fewer columns, by PCA say, would help."
            )

    def _rank_lists(self, queries: Array, rows: Array, most: int) -> tuple[Array, Array]:
        """The ranks of the lists that hold each query's `rows`, and the gaps to its centres.

        A gap is how much farther a centre is than the nearest. Only the `most` nearest are ranked.
        """
        exact = (
            self.centres.search_everything
            if isinstance(self.centres, IvfIndex)
            else self.centres.search
        )
        lists, raw = map(to_host, exact(queries, most))
        ranks = np.full((len(queries), self.n_lists), most - 1, np.int32)
        np.put_along_axis(ranks, lists, np.arange(most), axis=1)
        distances = self._distances(raw).astype(np.float64)
        ranks = np.take_along_axis(ranks, to_host(self.list_of[rows]), axis=1)
        return ranks, distances - distances[:, :1]

    def _add_second_pass(self, ranks: Array, margins: Array, fewest: int) -> None:
        """Set the margin, and drop the probes that it makes up for.

        `ranks` are those of the true neighbours' lists, and `margins` would reach each rank.
        """
        self.margin = _MARGIN
        if self.n_probes <= _FEW_PROBES:
            free = np.quantile(margins[:, self.n_probes], 0.05)  # hardly a query reads more lists
            self.margin = float(np.clip(free, _MARGIN, _WIDEST_MARGIN))
        if 2 * self.n_probes < margins.shape[1]:
            # In noise of many dimensions all centres are about as far, and every list would be in
            # doubt. So three queries in four must stay within twice the probes.
            self.margin = min(self.margin, float(np.quantile(margins[:, 2 * self.n_probes], 0.25)))
        is_missed = np.take_along_axis(margins, ranks, axis=1) >= self.margin
        left, n_allowed = np.sort(ranks[is_missed]), np.count_nonzero(ranks >= self.n_probes)
        needed = 1 + int(left[-1 - n_allowed]) if len(left) > n_allowed else 1
        self.n_probes = min(self.n_probes, max(needed, fewest))


def ivf_index(
    points: Array, term: Compiled, k: int, rng: np.random.Generator, fewest: int = FEWEST_PROBES
) -> IvfIndex:
    index, sample = IvfIndex.of(points, term, rng), points[tuning_sample(len(points), rng)]
    index.tune(index, sample, sample, *index.search_everything(sample, k + 1), fewest)
    return index


def tuning_sample(n_rows: int, rng: np.random.Generator) -> Array:
    return rng.choice(n_rows, min(n_rows, _SAMPLE_SIZE), replace=False)


def _index_centres(
    centres: Array, term: Compiled, rng: np.random.Generator
) -> FlatIndex | IvfIndex:
    if len(centres) <= _MAX_FLAT_CENTRES:
        return FlatIndex(centres, term)
    return IvfIndex.of(centres, term, rng, _CENTRES_PER_LIST)


def _kmeans(points: Array, n_lists: int, term: Compiled, rng: np.random.Generator) -> Array:
    """A few rounds of Lloyd's algorithm on a sample. Centres with no row are dropped."""
    size = min(len(points), n_lists * _KMEANS_ROWS_PER_LIST)
    sample = points[rng.choice(len(points), size, replace=False)]
    centres = sample[:n_lists]
    for _ in range(_KMEANS_ROUNDS):
        labels = _index_centres(centres, term, rng).search(sample, 1)[0].ravel()
        centres = cluster_means(sample, labels)
    return centres


class ShortlistIndex(Index):
    """For wide rows: a shortlist from IVF lists along a few axes, then exact distances."""

    def __init__(
        self,
        points: Array,
        directions: Array,
        lists: IvfIndex,
        length: int,
        least_share: float = 0.0,
    ) -> None:
        self.points, self.directions, self.lists, self.length = points, directions, lists, length
        self.least_share = least_share  # of the squared k-th distance that lies along the axes

    def search_block(self, queries: Array, k: int) -> tuple[Array, Array]:
        reduced, length = dot_rows(queries, self.directions), max(self.length, k)
        candidates, along_axes = self.lists.search_block(reduced, length, k)
        indices, raw = nearest_candidates(self.points, queries, candidates, k)
        # The axes rank rows badly for a query that lies unusually far off them.
        if len(rows := np.flatnonzero(along_axes[:, k - 1] < self.least_share * raw[:, -1])):
            length = min(_LONGER_SHORTLIST * length, len(self.points))
            candidates = self.lists.search_block(reduced[rows], length, k)[0]
            indices[rows], raw[rows] = nearest_candidates(self.points, queries[rows], candidates, k)
        return indices, raw

    def work_per_query(self) -> int:
        return self.lists.work_per_query() + 4 * (_AXES + self.length) * self.points.shape[1]

    def fast_order(self) -> Array:
        return self.lists.fast_order()

    def on_gpu(self) -> FlatIndex:
        return FlatIndex(to_gpu(self.points), squared)


def approximate_index(points: Array, term: Compiled, k: int, rng: np.random.Generator) -> Index:
    """A tuned shortlist where that suits the rows, and otherwise tuned IVF lists."""
    is_wide = term is squared and points.shape[1] >= _MIN_FEATURES
    return (is_wide and _shortlist_index(points, k, rng)) or ivf_index(points, term, k, rng)


def _shortlist_index(points: Array, k: int, rng: np.random.Generator) -> ShortlistIndex | None:
    """None if a few axes cannot tell near rows from far ones."""
    directions = rough_axes(points[spread_sample(len(points), 2000)], _AXES).directions
    directions = directions.astype(np.float32)
    reduced = np.empty((len(points), len(directions)), np.float32)

    def reduce(start: int, stop: int) -> None:
        reduced[start:stop] = dot_rows(points[start:stop], directions)

    for_blocks(reduce, len(points), 1024)
    sample, lists = tuning_sample(len(points), rng), IvfIndex.of(reduced, squared, rng)

    # No row is nearer than it is along the axes, so true neighbours seldom lie far down the list.
    most = _MAX_SHORTLIST * (k + 1)
    ranked, along_axes = lists.search_everything(
        reduced[sample], min(len(points), max(_LONG_LIST, 4 * most))
    )
    true_rows, true_raw = nearest_candidates(points, points[sample], ranked, k + 1)
    longest = ranked[:, :most]
    is_true = np.array([np.isin(*rows) for rows in zip(longest, true_rows[:, 1:], strict=True)])
    enough = is_true.mean(axis=0).cumsum() >= _SHORTLIST_RECALL * k
    if not enough.any():
        return None
    index = ShortlistIndex(points, directions, lists, 1 + int(enough.argmax()))
    lists.tune(index, points[sample], reduced[sample], true_rows, true_raw)
    shares = along_axes[:, k] / np.maximum(true_raw[:, k], _TINY)
    index.least_share = float(np.quantile(shares, _DOUBTED))
    return index
