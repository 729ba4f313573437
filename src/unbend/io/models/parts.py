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
from unbend.io.categories import Indicators, KnownCategories
from unbend.io.gaps import Filling
from unbend.io.preparation.features import FeatureRecipe
from unbend.io.preparation.matching import FittedColumns
from unbend.io.preparation.pairs import PairRecipe
from unbend.io.preparation.preparer import Preparer
from unbend.io.preparation.scaling import Standardizing
from unbend.io.preparation.transforms import Transforms
from unbend.methods.catalogue import METHODS
from unbend.stages.classical_scaling import Corrected, Scaling
from unbend.stages.dissimilarities.catalogue import METRICS
from unbend.stages.dissimilarities.columns import Coding
from unbend.stages.dissimilarities.curves import Smoother
from unbend.stages.kohonen.grid import Grid, make_grid
from unbend.stages.kohonen.relational import RelationalCodes, RelationalLearner
from unbend.stages.kohonen.shapes import checked_shape
from unbend.stages.kohonen.vectors import VectorCodes, VectorLearner
from unbend.stages.links import LengthRule
from unbend.stages.neighbors.cells import CellIndex
from unbend.stages.neighbors.indexes import FlatIndex, TreeIndex
from unbend.stages.neighbors.matrices import MatrixIndex, PairIndex
from unbend.stages.neighbors.search import Finder
from unbend.stages.neighbors.spaces import MatrixSpace, NormSpace, PairSpace, SparseSpace
from unbend.stages.neighbors.sparse import SparseIndex
from unbend.stages.neighbors.units import Units
from unbend.stages.neighbors.wide import ShortlistIndex
from unbend.stages.novelty import RowSample, Spacing
from unbend.stages.principal_axes import Axes
from unbend.stages.rulers import Ruler
from unbend.stages.turns import Turn

# These are built anew from what defines them, so that their layout in memory is free to change.
_REBUILT_FROM: dict[type, tuple[str, ...]] = {
    FlatIndex: ("points", "term"),
    TreeIndex: ("points", "term"),
    CellIndex: ("points", "term", "centres", "cell_of", "n_probes"),
    SparseIndex: ("points", "term", "is_share"),
    Grid: ("shape", "topology", "lattice"),
    VectorLearner: ("units", "rows"),
    RelationalLearner: ("ruler", "unit", "squares"),
}
_TYPES: list[type] = [
    *(type(method.make()) for method in METHODS.values()),
    *METRICS.values(),
    *_REBUILT_FROM,
    *(Preparer, FeatureRecipe, PairRecipe, Transforms, Indicators, Filling, Standardizing),
    *(NormSpace, SparseSpace, PairSpace, MatrixSpace),
    *(Finder, MatrixIndex, PairIndex, ShortlistIndex),
    *(Axes, Coding, Corrected, LengthRule, RelationalCodes, RowSample, Ruler, Scaling),
    *(FittedColumns, KnownCategories, Smoother, Spacing, Turn, Units, VectorCodes),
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
