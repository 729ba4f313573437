"""The decorators through which all compiled code passes. Numba is imported on their first use."""

import hashlib
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from unbend.core.kernel_cache import harden_cache

Compiled = Callable[..., Any]

_OPTIONS = {
    "error_model": "numpy",
    # All of fastmath but the flags that assume away NaN and infinity.
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
    # Compiled code allocates nothing, so it need not count references to shared arrays.
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_IMPORT = re.compile(r"\n *(?:from (\S+) )?import (\([^)]*|.*)")  # far cheaper than parsing
_STARTED = time.time()
_formula_modules: set[str] = set()
_callbacks: list[Callable[[], object]] = []


def formula(function: Callable[..., Any]) -> Compiled:
    """A function that kernels inline, and that Python can still call as it stands."""
    from numba.extending import register_jitable

    _formula_modules.add(function.__module__)
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Compiled:
    """Compile a loop on first use, free of the GIL, and keep the machine code on disk."""
    from numba import njit

    _listen()
    compiled: Any = jit_cached(njit, function, nogil=True, **_OPTIONS)
    # Before it loads a kernel, Numba imports all that it can compile, and starts its runtime for
    # arrays. That takes longer than a small map, and these kernels need neither.
    if load := getattr(getattr(compiled, "_cache", None), "_load_overload", None):
        compiled._cache.load_overload = load
    return compiled


def jit_cached(jit: Callable[..., Any], function: Any, **options: Any) -> Compiled:
    """Numba notices edits to a kernel's own file only, so its name gets a hash of the rest."""
    with suppress(OSError, RuntimeError):  # a source is unknown, or no directory is writable
        digest = hashlib.sha256(_fingerprint(function).encode()).hexdigest()
        function.__qualname__ = f"{function.__name__}_{digest[:16]}"
        harden_cache(compiled := jit(cache=True, **options)(function))
        return compiled
    return jit(**options)(function)


def _fingerprint(value: Any) -> str:
    """Of a function's module, the compiled code that it imports, and what the closure captures."""
    if not hasattr(value, "__closure__"):
        return repr(value)
    modules = [__name__, value.__module__]
    for module in modules:
        modules += [name for name in _scan(module)[1] if name not in modules]
    captured = [_fingerprint(cell.cell_contents) for cell in value.__closure__ or ()]
    return repr([value.__name__, captured, [_scan(module)[0] for module in modules]])


@cache
def _scan(name: str) -> tuple[str, list[str]]:
    """A hash of a module's source, and its imports that kernels may inline."""
    path = Path(getattr(sys.modules.get(name), "__file__", None) or "")
    source = path.read_text("utf-8", "replace")
    if _STARTED < path.stat().st_mtime <= time.time():
        raise OSError(f"{path} may have changed since it was imported.")
    found = set()
    for origin, names in _IMPORT.findall("\n" + source):
        if dots := len(origin) - len(origin.lstrip(".")):
            package = str(sys.modules[name].__package__).rsplit(".", dots - 1)[0]
            origin = f"{package}.{origin[dots:]}".rstrip(".")
        found |= {origin, *(f"{origin}.{n}".lstrip(".") for n in re.findall(r"[\w.]+", names))}
    ours = {n for n in found if n.startswith(("unbend.backends", "unbend.formulas"))}
    inlined = (ours & sys.modules.keys()) | (found & _formula_modules)
    return hashlib.sha256(source.encode()).hexdigest(), sorted(inlined)


@contextmanager
def on_first_compilation(callback: Callable[[], object]) -> Iterator[None]:
    """Call back once, on the compiling thread, if a CPU kernel is not found in the cache."""
    _callbacks.append(callback)
    try:
        yield
    finally:
        with suppress(ValueError):
            _callbacks.remove(callback)


@cache
def _listen() -> None:
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            while _callbacks:
                _callbacks.pop()()

        def on_end(self, _: object) -> None: ...

    event.register("numba:compile", Listener())
