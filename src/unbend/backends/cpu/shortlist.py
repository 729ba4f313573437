"""Each query's nearest rows so far, as a sorted row of 64-bit keys.

A key is a float32 distance above a row number. Distances are never negative, so keys sort by
distance and then by row, and a shortlist does not depend on the order of the offers.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from unbend.backends.cpu.lane_memory import Memory
from unbend.backends.cpu.lanes import shuffle, splat
from unbend.backends.cpu.memory import aligned
from unbend.core.types import Array

NO_ROW = 2**31 - 1
_EMPTY = int(np.finfo(np.float32).max.view(np.int32)) << 32 | NO_ROW
_CHUNK = 8
_KEYS = ir.VectorType(ir.IntType(64), _CHUNK)


def empty_shortlists(n_queries: int, k: int) -> Array:
    shortlists = aligned((n_queries, -(-k // _CHUNK) * _CHUNK), np.int64)
    shortlists.fill(_EMPTY)
    return shortlists


def unpack(shortlists: Array, k: int) -> tuple[Array, Array]:
    """Views of the row numbers and the distances. An unfilled place holds `NO_ROW`."""
    return shortlists.view(np.int32)[:, : 2 * k : 2], shortlists.view(np.float32)[:, 1 : 2 * k : 2]


@intrinsic
def distance_at(typing: Any, shortlists: Any, index: Any) -> Any:
    def emit(*call: Any) -> ir.Value:
        memory = Memory(*call)
        key = memory.cell(memory.address(0, memory.indices(1)), 0, ir.FloatType())
        return memory.read(key, 1, ir.FloatType())

    return types.float32(shortlists, index), emit


@intrinsic
def offer(typing: Any, shortlists: Any, query: Any, distance: Any, row: Any) -> Any:
    """Insert a row where it belongs, and drop the farthest.

    Each place takes the median of its own key, the key before it and the new one. That has no
    branch to mispredict, which makes it several times faster than a heap.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        memory = Memory(context, builder, signature, args)
        word = _KEYS.element
        high = builder.shl(builder.zext(builder.bitcast(args[2], ir.IntType(32)), word), word(32))
        new = splat(builder, builder.or_(high, builder.zext(args[3], word)), _CHUNK)

        start = memory.address(0, memory.indices(1))
        shape = context.make_array(shortlists)(context, builder, args[0]).shape
        length = builder.extract_value(shape, 1)
        previous = cgutils.alloca_once_value(builder, _KEYS(0))
        with cgutils.for_range_slice(builder, word(0), length, word(_CHUNK)) as (place, _):
            chunk = builder.gep(start, [place])
            own = memory.read(chunk, 0, _KEYS)
            before = shuffle(
                builder, builder.load(previous), own, range(_CHUNK - 1, 2 * _CHUNK - 1)
            )
            later = builder.select(builder.icmp_signed(">", before, new), before, new)
            memory.write(chunk, 0, builder.select(builder.icmp_signed("<", own, later), own, later))
            builder.store(own, previous)

    return types.void(shortlists, query, types.float32, types.int32), emit
