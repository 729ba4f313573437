"""Which grids can be built, and which suits a table."""

import math
from numbers import Integral
from typing import Any

import numpy as np

from unbend.core.errors import InputError
from unbend.core.types import Array
from unbend.methods.som.grid import sphere_sizes

MAX_CELLS = 10_000
_MAX_AUTO_CELLS, _MAX_AUTO_RATIO = 1600, 2


def checked_shape(shape: Any, topology: str, lattice: str) -> tuple[int, ...]:
    sides = tuple(shape) if np.ndim(shape) else (shape,)
    if not sides or not all(isinstance(side, Integral) and int(side) >= 1 for side in sides):
        raise InputError(f"shape takes whole numbers, 1 or more, as in shape=8,6; got {shape!r}.")
    sides = tuple(map(int, sides))
    n_cells = math.prod(sides)
    if not 2 <= n_cells <= MAX_CELLS:
        raise InputError(f"shape={shape!r} must have 2 to {MAX_CELLS:,} cells, not {n_cells:,}.")
    if topology == "sphere":
        if len(sides) > 1 or n_cells not in sphere_sizes(MAX_CELLS):
            nearest = sorted(sphere_sizes(MAX_CELLS), key=lambda size: abs(size - n_cells))[:2]
            raise InputError(
                f"A sphere's shape is one number of cells, of the form 10 f^2 + 2; got {shape!r}. "
                f"Use shape={min(nearest)} or shape={max(nearest)}."
            )
    elif topology == "string":
        if max(sides) < n_cells:
            raise InputError(f"A string has one side. Use shape={n_cells}, or topology='sheet'.")
        return (n_cells,)
    elif len(sides) == 1 or (len(sides) > 2 and (topology, lattice) != ("sheet", "square")):
        raise InputError(
            f"A {topology} of {lattice} cells needs two sides, as in shape=(8, 6); got {shape!r}. "
            "A string has one, and only a sheet of square cells can have more."
        )
    return sides


def suitable_shape(topology: str, n_distinct: int, layout: Array) -> tuple[int, ...]:
    """About 5 sqrt(n) cells, with sides in the ratio of the first two principal spreads."""
    n_cells = min(round(5 * n_distinct**0.5), n_distinct, _MAX_AUTO_CELLS)
    if topology == "sphere":
        sizes = sphere_sizes(min(n_distinct, _MAX_AUTO_CELLS))
        return (min(sizes, key=lambda size: abs(size - n_cells)),)
    if topology == "string":
        return (max(2, n_cells // 2),)
    wide, narrow = layout[:, :2].std(axis=0)
    ratio = wide / max(narrow, wide / _MAX_AUTO_RATIO)
    height = max(1, round((n_cells / ratio) ** 0.5))
    return max(height, n_cells // height), min(height, n_cells // height)
