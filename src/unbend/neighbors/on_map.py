"""Neighbours on a finished map, as opposed to those in the data."""

import numpy as np

from unbend.core.types import Array
from unbend.metrics.encodings import NormEncoding
from unbend.metrics.norms import Euclidean
from unbend.neighbors.search import Searcher


def index_map(coordinates: Array, k: int) -> Searcher:
    encoding = NormEncoding(Euclidean())
    return Searcher.build(encoding, encoding.fit(coordinates), k, np.random.default_rng(0))
