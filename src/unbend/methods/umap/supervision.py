"""Supervised UMAP: links weaken between rows whose classes or targets, if known, differ."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse

from unbend.core.errors import InputError, notify
from unbend.core.types import Array
from unbend.neighbors.duplicates import Duplicates

UNLABELLED = -1
_NORMS = {"euclidean": 2, "manhattan": 1}
_UNKNOWN_PENALTY = 1.0
_MOST_PENALTY = 20.0  # a row among strangers only must keep some links
_FAINT = 1e-3  # of a row's strongest link


@dataclass(frozen=True, eq=False)
class Labels:
    codes: Array  # from 0, or UNLABELLED

    def of_distinct(self, duplicates: Duplicates) -> "Labels":
        """Duplicates share a place, so a label: the one on which those with any agree."""
        known = self.codes != UNLABELLED
        codes = np.full(len(duplicates.distinct), UNLABELLED)
        codes[duplicates.kind[known]] = self.codes[known]
        if (differ := known & (codes[duplicates.kind] != self.codes)).any():
            codes[torn := np.unique(duplicates.kind[differ])] = UNLABELLED
            notify(
                f"{np.isin(duplicates.kind, torn).sum():,} rows have a duplicate with another "
                "label. Duplicates share one position, so these count as unlabelled."
            )
        return Labels(codes)

    def unlikeness(self, rows: Array, others: Array) -> Array:
        ours, theirs = self.codes[rows], self.codes[others]
        return np.where((ours == UNLABELLED) | (theirs == UNLABELLED), np.nan, ours != theirs)


@dataclass(frozen=True, eq=False)
class Targets:
    values: Array  # (n_rows, n_targets); an unlabelled row is all NaN
    norm: int

    def of_distinct(self, duplicates: Duplicates) -> "Targets":
        """Duplicates share the mean of their targets."""
        known = ~np.isnan(self.values[:, 0])
        sums = np.zeros((len(duplicates.distinct), self.values.shape[1]))
        np.add.at(sums, duplicates.kind[known], self.values[known])
        counts = np.bincount(duplicates.kind[known], minlength=len(sums))
        return Targets(sums / np.where(counts, counts, np.nan)[:, None], self.norm)

    def unlikeness(self, rows: Array, others: Array) -> Array:
        differences = np.linalg.norm(self.values[rows] - self.values[others], self.norm, axis=1)
        known = differences[differences > 0]
        return differences / (known.mean() if len(known) else 1)


def supervise(graph: Any, targets: Labels | Targets, weight: float) -> Any:
    """A link between two classes fades by exp(-2.5 / (1 - weight)), and one to an unlabelled row
    by exp(-1). Each row's strongest link then returns to 1, as in any fuzzy graph.
    """
    degrees = np.diff(graph.indptr)
    unlikeness = targets.unlikeness(np.arange(len(degrees)).repeat(degrees), graph.indices)
    penalties = np.nan_to_num(unlikeness * 2.5 / max(1 - weight, 1e-6), nan=_UNKNOWN_PENALTY)
    weights = graph.data * np.exp(-np.minimum(penalties, _MOST_PENALTY))
    weights /= np.maximum.reduceat(weights, graph.indptr[:-1]).repeat(degrees)
    weights[weights < _FAINT] = 0
    links = scipy.sparse.csr_matrix((weights, graph.indices, graph.indptr), graph.shape, copy=True)
    return (links + links.T - links.multiply(links.T)).astype(np.float32)


def read_targets(y: Any, n_rows: int, metric: str) -> Labels | Targets:
    import pandas as pd

    if np.ma.is_masked(y):
        y = y.tolist()  # which gives None for what is masked
    # A list may mix text with NaN, which NumPy would turn into text.
    values = np.asarray(y, object if isinstance(y, list | tuple) else None)
    if values.ndim not in (1, 2) or len(values) != n_rows or not values.size:
        raise InputError(f"y has shape {values.shape}, but X has {n_rows} rows. Give one a row.")
    values = values.reshape(n_rows, -1)
    numbers = _as_numbers(values, pd.isna(values))
    if is_guess := metric == "auto":
        is_number = numbers is not None and (
            numbers.shape[1] > 1 or (np.modf(numbers)[0] ** 2 > 0).any()
        )
        metric = "euclidean" if is_number else "categorical"
    if metric != "categorical":
        return Targets(_checked(numbers, metric), _NORMS[metric])
    if values.shape[1] > 1:
        raise InputError(f"y has {values.shape[1]} columns, and classes take one. Pick one.")
    codes, classes = pd.factorize(values[:, 0])
    marks = [code for code, name in enumerate(classes) if name in (UNLABELLED, str(UNLABELLED))]
    codes[np.isin(codes, marks)] = UNLABELLED
    n_classes, n_labelled = len(classes) - len(marks), np.count_nonzero(codes != UNLABELLED)
    if is_guess and n_classes > max(20, n_labelled / 4):
        notify(
            f"y was read as {n_classes:,} classes, for {n_labelled:,} labelled rows. If it is a "
            "quantity, give numbers and target_metric='euclidean'; if not, give 'categorical'."
        )
    return Labels(codes)


def _as_numbers(values: Array, missing: Array) -> Array | None:
    """None for text, even if it spells numbers."""
    known = values[~missing]
    if values.dtype.kind not in "biuf" and not all(isinstance(value, Real) for value in known):
        return None
    numbers = np.full(values.shape, np.nan)
    numbers[~missing] = known
    return numbers


def _checked(numbers: Array | None, metric: str) -> Array:
    if numbers is None or np.isinf(numbers).any():
        raise InputError(
            f"target_metric={metric!r} needs finite numbers in y, or NaN for a row without one. "
            "For classes, give target_metric='categorical'."
        )
    numbers[np.isnan(numbers).any(axis=1)] = np.nan
    return numbers / (np.fmax.reduce(np.abs(numbers), axis=None, initial=0) or 1)
