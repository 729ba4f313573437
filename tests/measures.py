"""Slow, obvious measures of a map."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import make_swiss_roll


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


def r_squared(target, Y):
    """Of each column of `target`, in an affine regression on the map."""
    design = np.column_stack([Y / Y.std(), np.ones(len(Y))])
    errors = target - design @ np.linalg.lstsq(design, target)[0]
    return 1 - errors.var(axis=0) / target.var(axis=0)


def swiss_roll(n_rows, noise=0.0, seed=0):
    """The rows, and their true coordinates on the unrolled sheet."""
    X, turn = make_swiss_roll(n_rows, noise=noise, random_state=seed)
    return X, np.column_stack([(turn * np.hypot(1, turn) + np.arcsinh(turn)) / 2, X[:, 1]])


def up_to_sign(Y, model):
    return Y * np.sign((Y * model).sum(axis=0))
