"""Numba kernels for the CPU. Each fills its own rows of arrays that the caller made."""
