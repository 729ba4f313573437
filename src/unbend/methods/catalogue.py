"""Every method, one line each. The command line and the contract tests both read this."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Method:
    """Names its estimator without importing it, so that `--help` stays instant."""

    title: str
    estimator: str  # "module.Class", under unbend.methods
    summary: str

    def make(self, **params: Any) -> Any:
        module, name = self.estimator.split(".")
        return getattr(import_module(f"{__package__}.{module}"), name)(**params)


METHODS = {
    "umap": Method("UMAP", "umap.UMAP", "keeps neighbours and a rough global layout"),
    "tsne": Method("t-SNE", "tsne.TSNE", "keeps close neighbours best"),
    "pca": Method("PCA", "pca.PCA", "linear; keeps large distances and variance"),
}
