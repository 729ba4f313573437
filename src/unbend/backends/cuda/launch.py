"""The decorator through which every CUDA kernel passes."""

import hashlib
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numba import cuda

_THREADS_PER_BLOCK = 128
_FEWEST_BLOCKS, _MOST_BLOCKS = 128, 2**20  # Numba warns of fewer


class Kernel:
    """Call it as the function is written. Its first argument is the number of items.

    The function loops over `range(cuda.grid(1), n_items, cuda.gridsize(1))`, so that any number
    of threads gives the same result. Arrays must be on the card, and in C order.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function

    def __call__(self, n_items: int, *args: Any) -> None:
        if n_items:
            # A Python float would widen the kernel's sums to float64.
            self.launch(n_items, *(np.float32(a) if isinstance(a, float) else a for a in args))

    def launch(self, n_items: int, *args: Any) -> None:
        self.compiled[grid_for(n_items)](n_items, *args)

    @cached_property
    def compiled(self) -> Any:
        # Numba files its cache under this name, and notices edits to the kernel's own file only.
        cells = [cell.cell_contents for cell in self.function.__closure__ or ()]
        captured = [getattr(value, "__name__", str(value)) for value in cells]
        self.function.__qualname__ = "_".join([self.function.__name__, *captured, _source_digest()])
        try:
            return cuda.jit(cache=True)(self.function)
        except RuntimeError:  # no directory is writable
            return cuda.jit(self.function)


def grid_for(n_items: int) -> tuple[int, int]:
    n_blocks = -(-n_items // _THREADS_PER_BLOCK)
    return min(max(n_blocks, _FEWEST_BLOCKS), _MOST_BLOCKS), _THREADS_PER_BLOCK


@cache
def _source_digest() -> str:
    package = Path(__file__).parents[2]
    sources = [*package.glob("formulas/*.py"), *package.glob("backends/*/*.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()[:8]
