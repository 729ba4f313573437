"""Kernels do not check their indices, so arrays that a model file may supply are checked first."""

from unbend.core.errors import InputError
from unbend.core.types import Array

_MISMATCH = "The arrays of this model do not fit together. Fit it anew."


def require_same(size: int, *others: int) -> None:
    if any(other != size for other in others):
        raise InputError(_MISMATCH)


def require_within(indices: Array, size: int) -> None:
    if indices.size and not 0 <= indices.min() <= indices.max() < size:
        raise InputError(_MISMATCH)
