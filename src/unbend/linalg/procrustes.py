"""The Procrustes transform: one map laid over another, with no distance on it changed."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes

from unbend.backends.primitives import dot_rows
from unbend.core.threads import serial_blas
from unbend.core.types import Array


@dataclass(frozen=True, eq=False)
class Procrustes:
    """A rotation or reflection, and then a shift."""

    rotation: Array
    shift: Array

    @classmethod
    def onto(cls, target: Array, source: Array) -> "Procrustes":
        """The closest fit in least squares, over the rows that both place."""
        known = np.isfinite(target + source).all(axis=1)
        ours, theirs = (points[known].astype(np.float64) for points in (source, target))
        with serial_blas:
            rotation, _ = orthogonal_procrustes(ours - ours.mean(0), theirs - theirs.mean(0))
        return cls(rotation, theirs.mean(0) - ours.mean(0) @ rotation)

    def apply(self, points: Array) -> Array:
        return (dot_rows(points, self.rotation.T) + self.shift).astype(points.dtype)

    def undo(self, points: Array) -> Array:
        return dot_rows(points - self.shift, self.rotation).astype(points.dtype)
