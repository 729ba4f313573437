"""The two decorators through which all compiled code passes."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.extending import register_jitable

Compiled = Callable[..., Any]

_OPTIONS = {
    "error_model": "numpy",
    # All of fastmath but the flags that assume away NaN and infinity.
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
    # Compiled code allocates nothing, so it need not count references to shared arrays.
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def formula(function: Callable[..., Any]) -> Compiled:
    """A function that kernels inline, and that Python can still call as it stands."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Compiled:
    """Compile a loop on first use, free of the GIL, and keep the machine code on disk."""
    # Numba files its cache under this name, and notices edits to the kernel's own file only.
    captured = [cell.cell_contents.__name__ for cell in function.__closure__ or ()]
    function.__qualname__ = "_".join([function.__name__, *captured, _source_digest()])
    try:
        return njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no directory is writable
        return njit(nogil=True, **_OPTIONS)(function)


@cache
def _source_digest() -> str:
    package = Path(__file__).parents[1]
    sources = [Path(__file__), *package.glob("formulas/*.py"), *package.glob("backends/cpu/*.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()[:8]
