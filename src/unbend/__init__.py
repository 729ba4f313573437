"""Fast manifold learning: turn a table into a map.

Names are imported on first use, so that `unbend --help` does not wait for NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unbend import datasets as datasets
    from unbend import plot as plot
    from unbend.core.errors import UnbendWarning as UnbendWarning
    from unbend.core.types import Neighbors as Neighbors
    from unbend.methods.pca import PCA as PCA
    from unbend.methods.tsne import TSNE as TSNE
    from unbend.methods.umap import UMAP as UMAP
    from unbend.stages.neighbors.search import nearest_neighbors as nearest_neighbors

__version__ = "0.1.0"

_HOMES = {
    "Neighbors": "core.types",
    "PCA": "methods.pca",
    "TSNE": "methods.tsne",
    "UMAP": "methods.umap",
    "UnbendWarning": "core.errors",
    "nearest_neighbors": "stages.neighbors.search",
}
_SUBPACKAGES = ("datasets", "plot")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES, "__version__"]
