"""Neighbours on a finished map, as opposed to those in the data."""

import numpy as np

from unbend.core.types import Array
from unbend.stages.dissimilarities.norms import Euclidean
from unbend.stages.neighbors.copies import Copies
from unbend.stages.neighbors.search import Finder
from unbend.stages.neighbors.spaces import make_space


def index_map(coordinates: Array, k: int) -> Finder:
    space = make_space(Euclidean())
    points = space.fit(coordinates)
    return Finder.build(space, points, Copies.none(len(points)), k, np.random.default_rng(0))
