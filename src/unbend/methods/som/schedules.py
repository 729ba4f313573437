"""How far, and how hard, a BMU moves the others as training goes on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from unbend.core.errors import InputError
from unbend.core.types import Array
from unbend.methods.som.grid import Grid

Setting = float | Sequence[float] | Callable[[float], float] | None

_NEGLIGIBLE = 1e-100  # smaller weights would only make subnormal, and so slow, products
_FINAL_WIDTH = 0.3  # of the Gaussian: neighbours then only steer cells that have no rows


@dataclass(frozen=True, eq=False)
class Neighborhood:
    """Gaussian in the straight distance or, if hard, all cells within so many steps."""

    grid: Grid
    is_hard: bool = False

    @property
    def distances(self) -> Array:
        return self.grid.steps if self.is_hard else self.grid.distances

    def weights(self, radius: float, bmu: int | slice = slice(None)) -> Array:
        distances = self.distances[bmu].astype(np.float64)
        if self.is_hard:
            return (distances <= radius).astype(np.float64)
        weights = np.exp(-0.5 * (distances / max(radius, 1e-3)) ** 2)
        weights[weights < _NEGLIGIBLE] = 0
        return weights

    def radii(self, setting: Setting, progress: Array) -> Array:
        if setting is not None:
            return values_of("radius", setting, progress)
        diameter = float(self.distances.max())
        if self.is_hard:
            last = min(1, diameter - 1)  # a radius that spans the grid would make all vectors equal
            return np.interp(progress, [0, 0.5], [max(last, diameter / 2), last])
        return values_of("radius", (max(1, diameter / 4), _FINAL_WIDTH), progress)


def learning_rates(setting: Setting, progress: Array) -> Array:
    return values_of("learning_rate", (0.5, 0.01) if setting is None else setting, progress, 1)


def values_of(name: str, setting: Any, progress: Array, most: float = np.inf) -> Array:
    """A constant, a function of progress, or a start and an end: geometric unless one is 0."""
    if callable(setting):
        return _checked(name, [setting(done) for done in progress.tolist()], most)
    if np.shape(setting) not in [(), (2,)]:
        raise InputError(f"{name} takes a number, a start and an end, or a function of progress.")
    start, end = _checked(name, setting if np.ndim(setting) else [setting] * 2, most)
    return start * (end / start) ** progress if start and end else start + (end - start) * progress


def _checked(name: str, values: Sequence[Any], most: float) -> Array:
    for value in values:
        if not (
            isinstance(value, Real) and 0 <= float(value) <= most and np.isfinite(float(value))
        ):
            allowed = f"from 0 to {most:g}" if np.isfinite(most) else "0 or more"
            raise InputError(f"{name} must be a number, {allowed}; got {value!r}.")
    return np.array(values, np.float64)
