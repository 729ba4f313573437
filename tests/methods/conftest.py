import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform


@pytest.fixture(scope="session")
def read(reference):
    return lambda name: pd.read_csv(reference / f"{name}.csv", index_col=0).to_numpy(float)


@pytest.fixture(
    params=["sncf", "eurodist", "ekman_similarity", "morse_confusion", "lesmis", "dune"]
)
def known_case(request, read, expected):
    """A real matrix of dissimilarities, and what R and scikit-learn make of it."""
    name = request.param
    matrix = read("lesmis_hops" if name == "lesmis" else name)
    if name == "ekman_similarity":
        matrix = 1 - matrix
    elif name == "morse_confusion":
        matrix = (1 - (matrix + matrix.T) / 200) * (1 - np.eye(len(matrix)))
    elif name == "dune":
        matrix = squareform(pdist(matrix, "braycurtis"))
    return matrix, expected[name]
