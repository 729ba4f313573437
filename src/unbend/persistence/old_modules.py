"""The modules in which a pickle of format 1 looks for its classes. Part of `upgrade`.

Unpickling imports them before any of our code can step in, so `unbend` installs this finder. A
public class is forwarded to where it lives now; any other becomes an `Old`, for `upgrade` to read.
"""

import sys
from copy import copy
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_METHODS = "pca classical_mds mds isomap lle sne tsne umap som growing_som"
_MODULES = (
    *("stages", "io.models", "io.preparation", "io.categories", "io.gaps"),
    *(f"methods.{name}" for name in _METHODS.split()),
)
_RESULTS = {
    "Classes": "graph.partitions",
    "CellClasses": "methods.som.ward",
    "Grid": "methods.som.grid",
}


class Old:
    """Only holds the attributes that it was stored with."""


@cache
def old_class(name: str) -> type:
    return type(name, (Old,), {})


class _OldModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        package = sys.modules["unbend"]
        if name in _RESULTS:
            return getattr(import_module(f"unbend.{_RESULTS[name]}"), name)
        if name in (*package.__all__, "Preparer", "PreparedMap"):
            return getattr(package, name)
        if name[0].isupper() and not self.__name__.startswith("unbend.methods."):
            return old_class(name)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


class OldModuleFinder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if not name.startswith("unbend."):
            return None
        own = name.removeprefix("unbend.")
        if own not in _MODULES and not own.startswith(("stages.", "io.models.", "io.preparation.")):
            return None
        spec: Any = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:  # without a loader, it is a folder of stale caches
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        spec.loader = copy(spec.loader)  # of a method's module, which no longer has its estimator
        spec.loader.create_module = self.create_module
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _OldModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        return
