"""The Spearman correlation between all distances in the data and on a map, at any size."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import squareform

from unbend.backends.cpu.histogram import N_BINS, Histogram, sum_of_products
from unbend.core.threads import for_blocks
from unbend.core.types import Array
from unbend.diagnostics.intervals import jackknife
from unbend.metrics.distance_rows import DistanceRows

_MAX_SORTED_ROWS = 1000
_GROUPS, _LARGEST_GROUP = 20, 500


@dataclass
class Ranking:
    """Sorts all pairs. Its subclasses are for rows that have too many."""

    data: DistanceRows
    on_map: DistanceRows

    def see(self, rows: Array, d: Array, e: Array) -> None:
        """Take note of some rows' distances, which another pass has at hand."""

    def estimate(self) -> tuple[float, float]:
        """The correlation, and its margin of error."""
        return self._among(np.arange(len(self.data))), 0

    def _among(self, rows: Array) -> float:
        pairs = (squareform(part.among(rows), checks=False) for part in (self.data, self.on_map))
        a, b = (ranks - ranks.mean() for ranks in map(_mid_ranks, pairs))
        return _correlation((a * a).sum(), (a * b).sum(), (b * b).sum())


def choose(
    data: DistanceRows, on_map: DistanceRows, n_scored: int, rng: np.random.Generator
) -> Ranking:
    if n_scored < len(data):
        size = min(n_scored // 3, _LARGEST_GROUP)
        groups = [rng.choice(len(data), size, replace=False) for _ in range(_GROUPS)]
        return _Sampled(data, on_map, groups)
    return (Ranking if len(data) <= _MAX_SORTED_ROWS else _Tallied)(data, on_map)


@dataclass
class _Tallied(Ranking):
    """Every pair, in no more memory than a histogram: one pass fills it, and one reads ranks."""

    tallies: tuple[Histogram, Histogram] = field(default_factory=lambda: (Histogram(), Histogram()))

    def see(self, rows: Array, d: Array, e: Array) -> None:
        for tally, distances in zip(self.tallies, (d, e), strict=True):
            tally.add(distances, rows)  # each pair once: row i with the i rows before it

    def estimate(self) -> tuple[float, float]:
        (of_d, dd), (of_e, ee) = (_centred_ranks(*tally.filled()) for tally in self.tallies)
        rows, sums = np.arange(len(self.data)), np.zeros(len(self.data))

        def work(block: slice) -> None:
            d, e = (part.from_rows(rows[block], block.stop) for part in (self.data, self.on_map))
            sums[block.start] = sum_of_products(d, e, rows[block], of_d, of_e)

        self.data.scan("Ranking distances", rows, work)
        return _correlation(dd, sums.sum(), ee), 0


@dataclass
class _Sampled(Ranking):
    """Pairs that share a row are not independent, so the error comes from separate groups."""

    groups: list[Array]

    def estimate(self) -> tuple[float, float]:
        found = np.empty(len(self.groups))

        def work(group: int, _: int) -> None:
            found[group] = self._among(self.groups[group])

        for_blocks(work, len(found), 1)
        return jackknife(lambda mean: mean, found)


def _mid_ranks(values: Array) -> Array:
    """As `scipy.stats.rankdata`, whose import would take longer than a small map."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[inverse]


def _centred_ranks(filled: Array, counts: Array) -> tuple[Array, float]:
    """The rank of each bin, and the sum of the squared ranks of all that it counted."""
    ranks = np.zeros(N_BINS, np.float32)
    ranks[filled] = (counts.cumsum() - counts / 2) / counts.sum() - 0.5
    return ranks, float((counts * ranks[filled].astype(np.float64) ** 2).sum())


def _correlation(aa: float, ab: float, bb: float) -> float:
    return float(np.clip(ab / np.sqrt(aa * bb), -1, 1)) if aa and bb else 0.0
