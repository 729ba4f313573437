"""The decorator through which every CUDA kernel passes."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numba import cuda

from unbend.core.compiler import jit_cached

_THREADS_PER_BLOCK = 128
_FEWEST_BLOCKS, _MOST_BLOCKS = 128, 2**20  # Numba warns of fewer


class Kernel:
    """Call it as the function is written. Its first argument is the number of items.

    The function loops over `range(cuda.grid(1), n_items, cuda.gridsize(1))`, so that any number
    of threads gives the same result. Arrays must be on the device, and in C order.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function

    def __call__(self, n_items: int, *args: Any) -> None:
        if n_items:
            self.launch(n_items, *_narrowed(args))

    def launch(self, n_items: int, *args: Any) -> None:
        self.compiled[grid_for(n_items)](n_items, *args)

    @cached_property
    def compiled(self) -> Any:
        return jit_cached(cuda.jit, self.function)


def _narrowed(value: Any) -> Any:
    """A Python float would widen the kernel's sums to float64."""
    if isinstance(value, tuple):
        return tuple(map(_narrowed, value))
    return np.float32(value) if isinstance(value, float) else value


def grid_for(n_items: int) -> tuple[int, int]:
    n_blocks = -(-n_items // _THREADS_PER_BLOCK)
    return min(max(n_blocks, _FEWEST_BLOCKS), _MOST_BLOCKS), _THREADS_PER_BLOCK
