"""Neighbours on a finished map, as opposed to those in the data."""

import numpy as np

from unbend.core.types import Array
from unbend.metrics.encodings import make_space
from unbend.metrics.norms import Euclidean
from unbend.neighbors.duplicates import Duplicates
from unbend.neighbors.search import Searcher


def index_map(coordinates: Array, k: int) -> Searcher:
    encoding = make_space(Euclidean())
    points = encoding.fit(coordinates)
    return Searcher.build(
        encoding, points, Duplicates.none(len(points)), k, np.random.default_rng(0)
    )
