"""Arrays whose SIMD vectors do not straddle cache lines."""

import math

import numpy as np
from numpy.typing import DTypeLike

from unbend.core.types import Array

_CACHE_LINE = 64


def aligned(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
    """Like `np.zeros`, which aligns to 16 bytes only."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(n_bytes + _CACHE_LINE, np.uint8)
    start = -buffer.ctypes.data % _CACHE_LINE
    return buffer[start : start + n_bytes].view(dtype).reshape(shape)
