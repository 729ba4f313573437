"""Random numbers as a hash of a counter, so that no thread's draws depend on another's."""

import numpy as np

from unbend.core.compiler import formula

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIXER = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)


@formula
def mix(state: np.uint64, counter: int) -> np.uint64:
    """A new 64-bit state that depends on every bit of `state` and of `counter`."""
    state = state + np.uint64(counter) * _GOLDEN
    state = (state ^ (state >> _HALF)) * _MIXER
    return (state ^ (state >> _HALF)) * _MIXER


@formula
def below(state: np.uint64, bound: int) -> np.uint64:
    """A uniform integer in `range(bound)`, for a bound up to 2**32."""
    return ((state >> _HALF) * np.uint64(bound)) >> _HALF
