"""Kernels do not check their indices, so arrays that a model file may supply are checked first."""

from unbend.core.errors import InputError
from unbend.core.types import Array


def require_same(size: int, *others: int) -> None:
    if any(other != size for other in others):
        raise _misfit()


def require_within(indices: Array, size: int) -> None:
    if indices.size and not 0 <= indices.min() <= indices.max() < size:
        raise _misfit()


def _misfit() -> InputError:
    return InputError("The arrays of this model do not fit together. Fit it anew.")
