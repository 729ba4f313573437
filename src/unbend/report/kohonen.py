"""A table's self-organizing map (SOM, or Kohonen map), with its classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from unbend.core.types import Array
from unbend.methods.catalogue import METHODS
from unbend.methods.som.ward import CellClasses
from unbend.report.attempts import Attempts
from unbend.report.groups import Groups
from unbend.report.maps import Fit, fit
from unbend.report.subject import Subject

_LEAST_ROWS, _MOST_ROWS_FOR_AUTO, _READABLE_SHAPE = 15, 600, (12, 10)
_MOST_CLASSES = 12
_ROOM = 0.36  # from the middle of a cell to its farthest dot


@dataclass(frozen=True, eq=False)
class Kohonen(Fit):
    classes: CellClasses

    def scattered(self) -> Array:
        """The rows that share a best-matching unit (BMU) would hide each other."""
        cells = self.model.embedding_
        return cells + np.random.default_rng(0).uniform(-_ROOM, _ROOM, cells.shape)

    def borders(self) -> list[Any]:
        """Between cells of different classes, as pairs of ends."""
        grid, labels = self.model.grid_, self.classes.cell_labels
        sides = np.triu(grid.steps == 1) & (labels[:, None] != labels)
        first, second = (grid.positions[cells] for cells in np.nonzero(sides))
        middles, halves = (first + second) / 2, (first - second)[:, ::-1] / 2
        return np.stack([middles - halves, middles + halves], axis=1).tolist()


def make_kohonen(subject: Subject, groups: Groups | None, attempts: Attempts) -> Kohonen | None:
    def work() -> Kohonen:
        params = {"shape": _READABLE_SHAPE} if len(subject) > _MOST_ROWS_FOR_AUTO else {}
        X = subject.values if subject.unimputed is None else subject.unimputed
        made = fit(subject, "som", params, X)
        count = groups.count if groups and groups.count <= _MOST_CLASSES else "auto"
        return Kohonen(**vars(made), classes=made.model.cluster(count, n_seeds=0))

    if subject.data.is_pairwise:
        return None
    few = f"It needs at least {_LEAST_ROWS} rows." if len(subject) < _LEAST_ROWS else None
    return attempts.run(METHODS["som"].title, work, few)
