"""Pickles of the models in `cases`, and of states that no model file holds.

At a release, `python -m tests.models.pickles` writes those that the current format version lacks,
and adds what they answer to `pickles.json`. A written one never changes.
"""

import io
import json
import pickle
import warnings
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, cityblock, minkowski
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import unbend
from tests.models.cases import CASES, COUNTS, FOLDER, MIXED, of_distances, plain, rows, split
from tests.models.observed import answers, encode_rows, state
from unbend import MDS, PCA, SNE, SOM, TSNE, UMAP, ClassicalMDS, GrowingSOM, Isomap

OLD, NEW = split(rows(29))
FRAME = pd.DataFrame(rows(29), [f"r{row}" for row in range(29)]).add_prefix("x")
GAPS = np.where(np.arange(29 * 4).reshape(29, 4) % 11 == 3, np.nan, rows(29))
PRESENCE = np.floor(2 * (100 * rows(29, 12) % 1))


def umap(**params):
    return UMAP(4, n_epochs=20, **params)


def tsne(**params):
    return TSNE(perplexity=3, max_iter=50, **params)


def fit(model, X=None):
    return plain(lambda: model, X)


def used(model):
    """After every call that might leave something cached."""

    def make():
        answers(model.fit(OLD), NEW), state(model)
        return model, NEW

    return make


def in_blocks(model):
    def make():
        import dask
        import dask.array

        with dask.config.set({"scheduler": "synchronous", "unbend.sample-size": 100}):
            old, new = split(rows(125))
            return model.fit(dask.array.from_array(old, (50, -1))), new

    return make


def aligned(reference, model):
    return lambda: (model.fit_like(reference.fit(OLD[:18]), OLD), NEW)


def annotated():
    model = umap().fit(OLD)
    model.note, model.source_, model._batch = "spring survey", [1, 2], 7
    return model, NEW


def loaded(name):
    def make():
        model, new = CASES[name]()
        with TemporaryDirectory() as folder:
            unbend.save(model, Path(folder, "model"))
            return unbend.load(Path(folder, "model")), new

    return make


def graph():
    distances = cdist(rows(29), OLD)
    near = csr_array(np.where(distances <= np.sort(distances)[:, [8]], distances, 0))
    return umap(metric="precomputed").fit(near[:24]), near[24:]


def preparer(**options):
    return lambda: (unbend.prepare(MIXED[:24], **options), MIXED[24:])


MORE = {
    "callable-mds": fit(MDS(metric=cityblock)),
    "callable-umap": fit(umap(metric=minkowski, metric_params={"p": 3})),
    "callable-radius": fit(SOM((3, 2), radius=np.cos)),
    "metric-sqeuclidean": fit(tsne(metric="sqeuclidean")),
    "metric-seuclidean": fit(Isomap(6, metric="seuclidean")),
    "metric-mahalanobis": fit(umap(metric="mahalanobis")),
    "metric-haversine": fit(MDS(metric="haversine"), rows(29, 2) - 2),
    "metric-canberra": fit(SNE(perplexity=3, metric="canberra")),
    "metric-dice": fit(SOM((3, 2), metric="dice"), PRESENCE),
    "metric-yule": fit(ClassicalMDS(metric="yule"), PRESENCE),
    "unfitted": lambda: (PCA(3, whiten=True), rows(29)),
    "unfitted-umap-learn": lambda: (
        umap(metric="minkowski", metric_kwds={"p": 1}, low_memory=False, init="auto"),
        rows(29),
    ),
    "unfitted-open-tsne": lambda: (TSNE(perplexity=3, n_iter=60, theta=0.5), rows(29)),
    "unfitted-scikit-learn": lambda: (MDS(metric_mds=False, eps=1e-3), rows(29)),
    "used-pca": used(PCA()),
    "used-mds": used(MDS()),
    "used-isomap": used(Isomap(6)),
    "used-tsne": used(tsne()),
    "used-umap": used(umap()),
    "used-som": used(SOM((3, 2))),
    "used-relational": used(SOM((3, 2), metric="manhattan")),
    "dask-pca": in_blocks(PCA()),
    "dask-cmds": in_blocks(ClassicalMDS()),
    "dask-cmds-manhattan": in_blocks(ClassicalMDS(metric="manhattan")),
    "dask-som": in_blocks(SOM((3, 2))),
    "dask-umap": in_blocks(umap()),
    "frame-pca": fit(PCA().set_output(transform="pandas"), FRAME),
    "frame-umap": fit(umap().set_output(transform="pandas"), FRAME),
    "frame-som": fit(SOM((3, 2)).set_output(transform="pandas"), FRAME),
    "sparse-pca": fit(PCA(), csr_array(PRESENCE)),
    "sparse-jaccard": fit(tsne(metric="jaccard"), csr_array(np.pad(PRESENCE, [(0, 0), (0, 300)]))),
    "sparse-graph": graph,
    "single": fit(umap(), rows(29).astype(np.float32)),
    "copies": fit(Isomap(6), rows(29)[[0, 1, 1, *range(29)]]),
    "landmarks-cmds": fit(ClassicalMDS(n_landmarks=10, metric="manhattan")),
    "landmarks-isomap": fit(Isomap(6, n_landmarks=10)),
    "radius": fit(Isomap(radius=0.8)),
    "supervised": lambda: (umap(supervised=True).fit(OLD, np.arange(24) % 2), NEW),
    "aligned-pca": aligned(Isomap(6), PCA()),
    "aligned-umap": aligned(umap(), umap()),
    "aligned-tsne": aligned(tsne(), tsne()),
    "aligned-som": aligned(SOM((3, 2)), SOM((3, 2))),
    "annotated": annotated,
    "preparer": preparer(transform="log:x1", scale="standard"),
    "preparer-gower": preparer(metric="gower"),
    "loaded-table": loaded("table"),
    "loaded-umap": loaded("umap"),
    "pipeline": fit(make_pipeline(StandardScaler(), umap())),
    "som-gaps": fit(SOM((3, 2)), GAPS),
    "som-online": fit(SOM((4, 4), topology="torus", lattice="hexagonal", algorithm="online")),
    "som-string": fit(SOM(5, topology="string", algorithm="online", neighborhood="hard")),
    "som-cylinder": fit(SOM((4, 2), topology="cylinder")),
    "som-counts": fit(SOM((2, 2), metric="braycurtis"), COUNTS),
    "som-gower": fit(SOM((3, 2), metric="gower"), MIXED),
    "som-distances": of_distances(lambda metric: SOM((3, 2), metric=metric)),
    "gsom-gaps": fit(GrowingSOM(8), GAPS),
    "gsom-line": fit(GrowingSOM(6, max_dims=1)),
    **{f"distances-{cls.__name__.lower()}": of_distances(cls) for cls in (MDS, Isomap, TSNE)},
}


def libraries_in(content):
    """The versions of the libraries whose objects an older version may not read."""
    seen = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            seen.add(module.partition(".")[0])
            return super().find_class(module, name)

    Reader(io.BytesIO(content)).load()
    return {name: import_module(name).__version__ for name in sorted(seen & {"pandas", "pyarrow"})}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = max(FOLDER.glob("version_*"), key=lambda path: int(path.name.split("_")[1]))
    records = json.loads(path.read_text()) if (path := folder / "pickles.json").exists() else {}
    for name, make in (CASES | MORE).items():
        if name not in records:
            model, new = make()
            (folder / f"{name}.pickle").write_bytes(content := pickle.dumps(model, protocol=4))
            records[name] = {"libraries": libraries_in(content), "new": encode_rows(new)}
            records[name] |= {"state": state(model), "answers": answers(model, new)}
    lines = (f"{json.dumps(k)}:{json.dumps(v, separators=(',', ':'))}" for k, v in records.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
