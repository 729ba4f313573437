"""How good a result is, on fixed samples. Nothing here uses unbend."""

from functools import cache

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors

from benchmarks import data

SAMPLE_SIZE = 10_000


def sample_of(n_rows):
    return np.random.default_rng(0).permutation(n_rows)[:SAMPLE_SIZE]


@cache
def true_neighbors(dataset, k):
    X, _ = data.load(dataset)
    search = NearestNeighbors(n_neighbors=k + 1, algorithm="brute").fit(X)
    return search.kneighbors(X[sample_of(len(X))], return_distance=False)[:, 1:]


def share_found(true, found):
    return float((true[:, :, None] == found[:, None, :]).any(axis=2).mean())


def of_neighbors(dataset, indices):
    true = true_neighbors(dataset, indices.shape[1])
    return {"recall": share_found(true, indices[sample_of(len(indices))])}


def of_map(dataset, Y):
    X, labels = data.load(dataset)
    sample = sample_of(len(X))
    on_map = KDTree(Y).query(Y[sample], 11)[1][:, 1:]
    votes = np.array([np.bincount(row).argmax() for row in labels[on_map]])
    return {
        "recall": share_found(true_neighbors(dataset, 10), on_map),
        "accuracy": float((votes == labels[sample]).mean()),
        "rank": float(spearmanr(pdist(X[sample[:3000]]), pdist(Y[sample[:3000]]))[0]),
        "silhouette": float(silhouette_score(Y[sample], labels[sample])),
    }
