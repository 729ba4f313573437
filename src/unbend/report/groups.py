"""Two searches for groups, and how far to believe what they find."""

from dataclasses import dataclass

import numpy as np

from unbend.core.running import make_rng
from unbend.core.types import Array
from unbend.diagnostics.groups import find_groups
from unbend.diagnostics.islands import find_islands
from unbend.graph.partitions import STEADY
from unbend.report.subject import Subject

_STABLE_CLASS = 0.75  # Hennig's bound for a valid cluster


@dataclass(frozen=True, eq=False)
class Groups:
    """Two or more."""

    labels: Array  # of the shown rows; -1 for a row on its own
    is_sure: bool = True  # of their number
    holds_up: bool = True  # whether other samples show any one of them again

    @property
    def sizes(self) -> Array:
        return np.bincount(self.labels + 1)[1:]

    @property
    def count(self) -> int:
        return len(self.sizes)


def by_wide_gaps(subject: Subject) -> Groups | None:
    rng = make_rng(subject.arguments["random_state"])
    labels = find_islands(subject.shown_values, subject.data.metric, rng)
    return None if labels is None else Groups(labels)


def by_valleys(subject: Subject) -> Groups | None:
    """A bent continuum can be cut too, but each sample cuts it somewhere else."""
    found = find_groups(subject.shown_values, **subject.arguments)
    if found.n_clusters == 1:
        return None
    holds_up = bool((found.class_stability[1:] >= _STABLE_CLASS).any())
    return Groups(found.row_labels, found.stability >= STEADY, holds_up)
