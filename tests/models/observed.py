"""What a user can see of a model, as plain data. Only public names are used."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

import unbend


def encode_rows(X):
    if isinstance(X, pd.DataFrame):
        return {"frame": X.to_dict("split")}
    if issparse(X):
        return {"sparse": [it.tolist() for it in (X.data, X.indices, X.indptr)], "shape": X.shape}
    return {"array": X.tolist(), "dtype": X.dtype.name}


def decode_rows(node):
    if "frame" in node:
        return pd.DataFrame(**node["frame"])
    if "sparse" in node:
        return csr_array(tuple(node["sparse"]), node["shape"])
    return np.array(node["array"], node["dtype"])


def summary(value):
    """The shape and the size of numbers; the text of a plain value; otherwise only "object"."""
    if issparse(value):
        value = value.toarray()
    if isinstance(value, np.ndarray | np.number | float):
        if (array := np.asarray(value)).dtype.kind in "fiu":
            return f"{array.dtype}{list(array.shape)} {np.nansum(np.abs(array), dtype=float):.4g}"
        return str(array.tolist())
    if isinstance(value, tuple | list):
        return [summary(item) for item in value]
    if isinstance(value, dict):
        return {str(key): summary(item) for key, item in value.items()}
    if isinstance(value, str | int | None):
        return value
    return getattr(value, "__name__", "object")


def state(model):
    """The parameters and the fitted attributes of each of unbend's steps."""
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    found = {}
    for number, step in enumerate(steps):
        if type(step).__module__.startswith("unbend"):
            # `dir` of an estimator hides the attributes that are computed when they are read.
            names = sorted({*dir(step), *dir(type(step))})
            fitted = [name for name in names if name[0] != "_" and name[-1] == "_"]
            values = {name: getattr(step, name) for name in fitted if hasattr(step, name)}
            values |= step.get_params()
            found |= {f"{number}.{name}": summary(value) for name, value in values.items()}
            if hasattr(unbend, name := type(step).__name__):
                found[f"{number}.class"] = type(step) is getattr(unbend, name) and name
    return found


def answers(model, new):
    """What it says of new rows. An unfitted model is fitted to them, and gives only a shape."""
    try:
        check_is_fitted(model)
    except NotFittedError:
        return {"fitted shape": list(model.fit_transform(new).shape)}
    placed = model.transform(new)
    found = {"transform": placed}
    if isinstance(model, Pipeline) and not hasattr(model, "novelty"):
        model, new = model[-1], model[:-1].transform(new)
    for name in "novelty", "predict", "errors", "score_samples":
        if hasattr(type(model), name) and hasattr(model, name):
            found[name] = attempt(getattr(model, name), new)
    if hasattr(model, "inverse_transform"):
        found["inverse_transform"] = attempt(model.inverse_transform, model.embedding_[:2] * 0.9)
    if hasattr(model, "cluster"):
        found["cluster"] = model.cluster(2, n_seeds=1).cell_labels
    if isinstance(placed, pd.DataFrame):
        found |= {"columns": placed.columns, "index": placed.index}
        found["transform"] = placed.select_dtypes("number")
    return {name: as_lists(value) for name, value in found.items() if value is not None}


def attempt(method, X):
    """None where the model refuses, as UMAP's `inverse_transform` does under most metrics."""
    try:
        return method(X)
    except ValueError:
        return None


def as_lists(value):
    array = np.asarray(value)
    if array.dtype.kind == "f":
        array = np.vectorize(lambda number: float(f"{number:.7g}"))(array)
    return array.tolist()
