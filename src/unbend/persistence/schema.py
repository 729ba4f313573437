"""Every type that a model file may hold. Nothing else is ever constructed from one.

The names of these types and of their attributes are the file format. Changing one takes a new
format version, and a step that brings older trees up to it.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from inspect import getattr_static
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from unbend.formulas.metrics import absolute, squared
from unbend.graph.links import LengthRule
from unbend.linalg.classical_scaling import Corrected, Scaling
from unbend.linalg.principal_axes import Axes
from unbend.linalg.procrustes import Procrustes
from unbend.methods.catalogue import METHODS
from unbend.methods.som.grid import Grid, make_grid
from unbend.methods.som.relational import RelationalCodebook, RelationalLearner
from unbend.methods.som.shapes import checked_shape
from unbend.methods.som.vectors import VectorCodebook, VectorLearner
from unbend.metrics.catalogue import METRICS
from unbend.metrics.columns import Coding
from unbend.metrics.curves import Smoother
from unbend.metrics.encodings import MatrixEncoding, NormEncoding, PairEncoding, SparseEncoding
from unbend.metrics.landmarks import Landmarks
from unbend.metrics.units import Units
from unbend.neighbors.brute_force import MatrixIndex, PairIndex
from unbend.neighbors.indexes import FlatIndex, TreeIndex
from unbend.neighbors.ivf import IvfIndex
from unbend.neighbors.novelty import RowSample, Spacing
from unbend.neighbors.search import Searcher
from unbend.neighbors.shortlist import ShortlistIndex
from unbend.neighbors.sparse import SparseIndex
from unbend.preprocess.categories import Indicators, KnownCategories
from unbend.preprocess.features import FeatureRecipe
from unbend.preprocess.matching import FittedColumns
from unbend.preprocess.missing import MeanImputation
from unbend.preprocess.pairs import PairRecipe
from unbend.preprocess.preparation import Preparer
from unbend.preprocess.scaling import Standardizing
from unbend.preprocess.transforms import Transforms

# These are built anew from what defines them, so that their layout in memory is free to change.
_REBUILT_FROM: dict[type, tuple[str, ...]] = {
    FlatIndex: ("points", "term"),
    TreeIndex: ("points", "term"),
    IvfIndex: ("points", "term", "centres", "cell_of", "n_probes"),
    SparseIndex: ("points", "term", "is_share"),
    Grid: ("shape", "topology", "lattice"),
    VectorLearner: ("units", "rows"),
    RelationalLearner: ("ruler", "unit", "squares"),
}
_TYPES: list[type] = [
    *(type(method.make()) for method in METHODS.values()),
    *METRICS.values(),
    *_REBUILT_FROM,
    *(Preparer, FeatureRecipe, PairRecipe, Transforms, Indicators, MeanImputation, Standardizing),
    *(NormEncoding, SparseEncoding, PairEncoding, MatrixEncoding),
    *(Searcher, MatrixIndex, PairIndex, ShortlistIndex),
    *(Axes, Coding, Corrected, LengthRule, RelationalCodebook, RowSample, Landmarks, Scaling),
    *(FittedColumns, KnownCategories, Smoother, Spacing, Procrustes, Units, VectorCodebook),
]
TYPES = {kind.__name__: kind for kind in _TYPES}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "absolute": absolute,
    "squared": squared,
    "square_each": np.square,
}


def take_apart(part: Any) -> dict[str, dict[str, Any]]:
    """The `arguments` of its constructor, if that is to be called, and the rest of its `state`."""
    state = dict(vars(part))
    if type(part) in _REBUILT_FROM:
        names = _REBUILT_FROM[type(part)]
        state = {name: state[name] for name in state.keys() & {"recall"}}
    elif is_dataclass(part):
        names, state = tuple(field.name for field in fields(part)), {}
    elif isinstance(part, BaseEstimator):
        names = tuple(part.get_params(deep=False))
    else:
        return {"state": state}
    state = {name: value for name, value in state.items() if name not in names}
    return {"arguments": {name: getattr(part, name) for name in names}, "state": state}


def put_together(kind: type, arguments: dict[str, Any] | None, state: dict[str, Any]) -> Any:
    if kind is Grid and arguments:
        checked_shape(**arguments)
        return make_grid(**arguments)
    part = object.__new__(kind) if arguments is None else kind(**arguments)
    for name in state:
        if name.startswith("__") or hasattr(getattr_static(kind, name, None), "__get__"):
            raise ValueError(f"{kind.__name__} has no place for {name!r}")
    vars(part).update(state)
    return part
