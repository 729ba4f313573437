"""Slow, obvious measures of a map."""

import numpy as np
from scipy.spatial.distance import cdist


def brute_neighbors(X, k, metric="euclidean"):
    distances = cdist(X, X, metric)
    np.fill_diagonal(distances, np.inf)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return indices, np.take_along_axis(distances, indices, axis=1)


def overlap(a, b):
    return (a[:, :, None] == b[:, None, :]).any(axis=2).mean()


def neighbor_recall(X, Y, k=10):
    return overlap(brute_neighbors(X, k)[0], brute_neighbors(Y, k)[0])


def label_agreement(Y, labels):
    """How often the nearest point on the map has the same label."""
    return (labels[brute_neighbors(Y, 1)[0][:, 0]] == labels).mean()


def placed_agreement(placed, placed_labels, fitted, fitted_labels):
    return (fitted_labels[cdist(placed, fitted).argmin(axis=1)] == placed_labels).mean()
