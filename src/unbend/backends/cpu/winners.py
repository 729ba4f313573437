"""Each row's two nearest of a few codes. Rows lie in the lanes, so choosing needs no branch."""

from functools import cache

import numpy as np

from unbend.backends.cpu.bounds import require_same
from unbend.backends.cpu.lane_memory import load, store
from unbend.backends.cpu.lanes import N_SUMS, WIDTH, depth, zeros
from unbend.backends.cpu.memory import aligned
from unbend.core.compiler import Compiled, formula, kernel
from unbend.core.threads import for_blocks
from unbend.core.types import Array, Number

_STACK = depth(N_SUMS // 2)
_ROWS = len(_STACK) * WIDTH
_WORK_PER_BLOCK = 2**26


def nearest_codes(term: Compiled, codes: Array, rows: Array) -> tuple[Array, Array, Array]:
    """The winners, the runners-up, and the winners' sums of `term`. Ties go to the first code."""
    require_same(codes.shape[1], rows.shape[1])
    found = np.empty((3, len(rows) + _ROWS), np.float32)

    def work(start: int, stop: int) -> None:
        _finder(term)(start, stop, codes, rows, aligned((rows.shape[1], _ROWS)), found)

    for_blocks(work, len(rows), _ROWS * (1 + _WORK_PER_BLOCK // (_ROWS * codes.size)))
    winners, runners_up, sums = found[:, : len(rows)]
    return winners.astype(np.int32), runners_up.astype(np.int32), sums


@cache
def _finder(term: Compiled) -> Compiled:
    @kernel
    def find_winners(
        start: int, stop: int, codes: Array, rows: Array, tile: Array, found: Array
    ) -> None:
        last = len(codes) - 1
        for first in range(start, stop, _ROWS):
            for lane in range(_ROWS):
                row = rows[min(first + lane, len(rows) - 1)]
                for feature in range(len(row)):
                    tile[feature, lane] = row[feature]

            none = zeros(_STACK)
            best = none, none, none + np.inf, none + np.inf
            for a in range(0, len(codes), 3):  # three codes share each load of the rows
                b, c = min(a + 1, last), min(a + 2, last)
                to_a = to_b = to_c = zeros(_STACK)
                for feature in range(len(tile)):
                    values = load(tile, feature, _STACK)
                    to_a += term(values - codes[a, feature])
                    to_b += term(values - codes[b, feature])
                    to_c += term(values - codes[c, feature])
                best = _ranked(best, a, to_a)
                best = _ranked(best, b, to_b) if b > a else best
                best = _ranked(best, c, to_c) if c > b else best
            store(found, (0, first), best[0])
            store(found, (1, first), best[1])
            store(found, (2, first), best[2])

    return find_winners


@formula
def _ranked(best: tuple[Number, ...], code: int, sums: Number) -> tuple[Number, ...]:
    """The two best codes and their sums, after one more. A comparison is 1 or 0."""
    winner, runner_up, least, next_least = best
    wins, places = sums < least, sums < next_least
    return (
        winner + wins * (code - winner),
        runner_up + places * (code - runner_up) + wins * (winner - code),
        min(least, sums),
        min(next_least, max(least, sums)),
    )
