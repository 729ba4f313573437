"""Search among wide rows: a shortlist along a few principal axes, then exact distances."""

import numpy as np

from unbend.backends.cpu.rerank import nearest_candidates
from unbend.backends.primitives import dot_rows
from unbend.core.compiler import Compiled
from unbend.core.devices import to_gpu
from unbend.core.tables import spread_sample
from unbend.core.threads import for_blocks
from unbend.core.types import Array
from unbend.formulas.metrics import squared
from unbend.linalg.principal_axes import rough_axes
from unbend.neighbors.indexes import FlatIndex, Index
from unbend.neighbors.ivf import IvfIndex, ivf_index, tuning_sample

_MIN_FEATURES = 384
_AXES = 128
_SHORTLIST_RECALL = 0.988  # what is left of the target goes to the IVF lists
_MAX_SHORTLIST = 6  # times k; a longer one would cost more than the axes save
_LONG_LIST = 1500  # in which tuning looks for the true neighbours


class ShortlistIndex(Index):
    def __init__(self, points: Array, directions: Array, lists: IvfIndex, length: int) -> None:
        self.points, self.directions, self.lists, self.length = points, directions, lists, length

    def search_block(self, queries: Array, k: int) -> tuple[Array, Array]:
        reduced = dot_rows(queries, self.directions)
        candidates = self.lists.search_block(reduced, max(self.length, k))[0]
        return nearest_candidates(self.points, queries, candidates, k)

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
    ranked, _ = lists.search_everything(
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
    return index
