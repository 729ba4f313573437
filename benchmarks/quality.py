"""How good a result is, on fixed samples. Nothing here uses unbend."""

from functools import cache

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from benchmarks import data

SAMPLE_SIZE = 10_000


def sample_of(n_rows):
    return np.random.default_rng(0).permutation(n_rows)[:SAMPLE_SIZE]


@cache
def true_neighbors(dataset, k):
    X, _ = data.load(dataset)
    search = NearestNeighbors(n_neighbors=k + 1, algorithm="brute").fit(X)
    return search.kneighbors(X[sample_of(X.shape[0])], return_distance=False)[:, 1:]


def share_found(true, found):
    return float((true[:, :, None] == found[:, None, :]).any(axis=2).mean())


def of_neighbors(dataset, indices):
    true = true_neighbors(dataset, indices.shape[1])
    return {"recall": share_found(true, indices[sample_of(len(indices))])}


def of_map(dataset, Y):
    X, labels = data.load(dataset)
    sample = sample_of(len(Y))
    in_data = squareform(pairwise_distances(X[sample[:3000]].astype(np.float64)), checks=False)
    on_map = KDTree(Y).query(Y[sample], 11)[1][:, 1:]
    votes = np.array([np.bincount(row).argmax() for row in labels[on_map]])
    return {
        "recall": share_found(true_neighbors(dataset, 10), on_map),
        "accuracy": float((votes == labels[sample]).mean()),
        "rank": float(spearmanr(in_data, pdist(Y[sample[:3000]]))[0]),
        "silhouette": float(silhouette_score(Y[sample], labels[sample])),
    }


def of_metric_map(dataset, Y):
    given, mapped = squareform(data.load(dataset)[0]), pdist(Y)
    return {"stress": float(np.linalg.norm(given - mapped) / np.linalg.norm(given))}


def of_nonmetric_map(dataset, Y):
    mapped = pdist(Y)[np.argsort(squareform(data.load(dataset)[0]))]
    misfit = mapped - isotonic_regression(mapped).x
    return {"stress": float(np.linalg.norm(misfit) / np.linalg.norm(mapped))}


def of_classical_map(dataset, Y):
    """The distances are Euclidean, so the exact answer is the PCA of the rows behind them."""
    rows = data.load(f"pca50:{len(Y)}")[0].astype(np.float64)
    left, spreads, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return {"correlation": float(np.corrcoef(pdist(left[:, :2] * spreads[:2]), pdist(Y))[0, 1])}


def of_unrolling(dataset, Y):
    """The mean R² of the roll's two true coordinates, in an affine regression on the map."""
    truth = data.load(dataset)[1]
    design = np.column_stack([Y / Y.std(), np.ones(len(Y))])
    errors = truth - design @ np.linalg.lstsq(design, truth)[0]
    return {"R²": float(np.mean(1 - errors.var(axis=0) / truth.var(axis=0)))}


def of_codes(dataset, codes):
    """Of a square Kohonen map, on all rows. Two cells touch at a side or a corner."""
    distances, cells = NearestNeighbors(n_neighbors=2).fit(codes).kneighbors(data.load(dataset)[0])
    apart = abs(np.diff(np.divmod(cells, round(len(codes) ** 0.5)), axis=2)).max(axis=0) > 1
    return {"quantisation": float(distances[:, 0].mean()), "topographic": float(apart.mean())}


def of_report(dataset, result):
    """A report gives its size, and the entry beside it a map."""
    return of_map(dataset, result) if result.ndim else {"MB": float(result)}


def as_given(dataset, number):
    return {"result": float(number)}


def of_placement(dataset, maps):
    """The label vote of each placed row's 10 nearest fitted ones. `maps` has the fitted first."""
    labels, n_placed = data.load("pca50")[1], len(data.load(dataset)[1])
    vote = KNeighborsClassifier(10).fit(maps[:-n_placed], labels[:-n_placed])
    return {"accuracy": vote.score(maps[-n_placed:], labels[-n_placed:])}
