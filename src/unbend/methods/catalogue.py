"""Every method, one line each. The command line and the contract tests both read this."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from unbend.core.errors import InputError

USUAL_METHOD = "umap"
FEW_ROWS = 30  # up to here, UMAP's 15 neighbours of a row would be half of the rows


@dataclass(frozen=True)
class Method:
    """Names its estimator without importing it, so that `--help` stays instant."""

    title: str
    estimator: str  # "module.Class", under unbend.methods
    summary: str
    preset: dict[str, Any] = field(default_factory=dict)

    def make(self, **params: Any) -> Any:
        module, name = self.estimator.split(".")
        return getattr(import_module(f"unbend.estimators.{module}"), name)(**self.preset | params)


METHODS = {
    "umap": Method("UMAP", "umap.UMAP", "keeps neighbours and a rough global layout"),
    "tsne": Method("t-SNE", "tsne.TSNE", "keeps close neighbours best"),
    "pca": Method("PCA", "pca.PCA", "keeps large distances, on straight axes"),
    "cmds": Method(
        "Classical MDS", "classical_mds.ClassicalMDS", "does for distances what PCA does"
    ),
    "mds": Method("MDS", "mds.MDS", "fits all the distances as closely as it can"),
    "nmds": Method("NMDS", "mds.MDS", "keeps the order of the distances", {"loss": "nonmetric"}),
    "isomap": Method("Isomap", "isomap.Isomap", "unrolls a curved sheet, keeping its distances"),
    "lle": Method("LLE", "lle.LocallyLinearEmbedding", "unrolls a curved sheet, patch by patch"),
    "hlle": Method(
        "Hessian LLE",
        "lle.LocallyLinearEmbedding",
        "distorts less than LLE",
        {"method": "hessian"},
    ),
    "sne": Method("SNE", "sne.SNE", "came before t-SNE, and crowds groups together"),
    "som": Method("SOM", "som.SOM", "sorts the rows into a grid of cells"),
    "gsom": Method("Growing SOM", "growing_som.GrowingSOM", "grows a grid to fit the data"),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    return METHODS[name]


def name_of(estimator: Any) -> str:
    """The entry that makes such an estimator. Of several, the last is the most specific."""
    params = estimator.get_params()
    return [
        name
        for name, method in METHODS.items()
        if method.estimator.endswith(f".{type(estimator).__name__}")
        and all(params[key] == value for key, value in method.preset.items())
    ][-1]
