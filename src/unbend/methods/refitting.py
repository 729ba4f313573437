"""A new map that can be laid beside an earlier one."""

from dataclasses import replace
from typing import Any

import numpy as np

from unbend.core.errors import InputError
from unbend.core.validation import as_table
from unbend.linalg.procrustes import Procrustes
from unbend.methods.catalogue import method_of
from unbend.methods.fitting import FittedMap, fit_map
from unbend.methods.settings import Settings


def fit_like(settings: Settings, reference: FittedMap, X: Any, places: Any) -> FittedMap:
    """`places` are where the rows lie on the reference map, or NaN."""
    places, n_rows = as_table(places, missing=True), X.shape[0] if hasattr(X, "shape") else len(X)
    if places.shape != (shape := (n_rows, reference.embedding_.shape[1])):
        raise InputError(f"places has shape {places.shape}, where {shape} is needed.")
    if (n_placed := np.isfinite(places).all(axis=1).sum()) < min(3, n_rows):
        raise InputError(
            f"Only {n_placed} of the rows lie on the reference map, and it takes 3 to match "
            "its orientation. Give a reference that shares more of them."
        )
    resumes = method_of(settings).resumes
    if resumes == "grid":  # which cannot be rotated
        return fit_map(settings, X, earlier=(reference.model, places))
    # A rotation cannot move groups past each other, so a layout also begins as the old map.
    is_alike = type(reference.settings) is type(settings)
    if resumes and is_alike and places.shape[1] == settings.as_dict()["n_components"]:
        fitted = fit_map(settings, X, earlier=places)
    else:
        fitted = fit_map(settings, X)
    if fitted.embedding_.shape != places.shape:
        raise InputError(
            f"The reference map has {places.shape[1]} axes, and this one has "
            f"{fitted.embedding_.shape[1]}. Ask for as many."
        )
    return replace(fitted, alignment=Procrustes.onto(places, fitted.embedding_))
