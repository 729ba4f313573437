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
    from unbend.diagnostics.comparison import compare as compare
    from unbend.diagnostics.dimension.estimate import intrinsic_dimension as intrinsic_dimension
    from unbend.diagnostics.explanation import explain as explain
    from unbend.diagnostics.groups import find_groups as find_groups
    from unbend.diagnostics.neighborhood import choose_neighbors as choose_neighbors
    from unbend.diagnostics.scores import score as score
    from unbend.io.models.files import load as load
    from unbend.io.models.files import save as save
    from unbend.io.preparation.preparer import prepare as prepare
    from unbend.io.reading import read as read
    from unbend.methods.classical_mds import ClassicalMDS as ClassicalMDS
    from unbend.methods.growing_som import GrowingSOM as GrowingSOM
    from unbend.methods.isomap import Isomap as Isomap
    from unbend.methods.lle import LocallyLinearEmbedding as LocallyLinearEmbedding
    from unbend.methods.mds import MDS as MDS
    from unbend.methods.pca import PCA as PCA
    from unbend.methods.sne import SNE as SNE
    from unbend.methods.som import SOM as SOM
    from unbend.methods.tsne import TSNE as TSNE
    from unbend.methods.umap import UMAP as UMAP
    from unbend.report.exploration import explore as explore
    from unbend.stages.dissimilarities.matrix import dissimilarity as dissimilarity
    from unbend.stages.neighbors.search import nearest_neighbors as nearest_neighbors
    from unbend.stages.similarities import from_similarity as from_similarity

__version__ = "0.1.0"

_HOMES = {
    "ClassicalMDS": "methods.classical_mds",
    "GrowingSOM": "methods.growing_som",
    "Isomap": "methods.isomap",
    "LocallyLinearEmbedding": "methods.lle",
    "MDS": "methods.mds",
    "Neighbors": "core.types",
    "PCA": "methods.pca",
    "SNE": "methods.sne",
    "SOM": "methods.som",
    "TSNE": "methods.tsne",
    "UMAP": "methods.umap",
    "UnbendWarning": "core.errors",
    "choose_neighbors": "diagnostics.neighborhood",
    "compare": "diagnostics.comparison",
    "dissimilarity": "stages.dissimilarities.matrix",
    "explain": "diagnostics.explanation",
    "explore": "report.exploration",
    "find_groups": "diagnostics.groups",
    "from_similarity": "stages.similarities",
    "intrinsic_dimension": "diagnostics.dimension.estimate",
    "load": "io.models.files",
    "nearest_neighbors": "stages.neighbors.search",
    "prepare": "io.preparation.preparer",
    "read": "io.reading",
    "save": "io.models.files",
    "score": "diagnostics.scores",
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
