"""The groups that a report is prepared to claim."""

from dataclasses import dataclass

import numpy as np

from unbend.core.running import make_rng
from unbend.core.types import Array
from unbend.diagnostics.groups import find_groups
from unbend.diagnostics.islands import find_islands
from unbend.report.subject import Subject
from unbend.stages.classes import STEADY

_STABLE_CLASS = 0.75  # Hennig's bound for a valid cluster


@dataclass(frozen=True, eq=False)
class Groups:
    """Two or more."""

    labels: Array  # of the shown rows; -1 for a row on its own
    is_sure: bool  # of their number

    @property
    def sizes(self) -> Array:
        return np.bincount(self.labels + 1)[1:]

    @property
    def count(self) -> int:
        return len(self.sizes)


def by_wide_gaps(subject: Subject) -> Groups | None:
    rng = make_rng(subject.arguments["random_state"])
    labels = find_islands(subject.shown_values, subject.data.metric, rng)
    return None if labels is None else Groups(labels, is_sure=True)


def by_valleys(subject: Subject) -> Groups | None:
    """A bent continuum can be cut too, but each sample cuts it somewhere else."""
    found = find_groups(subject.shown_values, **subject.arguments)
    holds_up = (found.class_stability[1:] >= _STABLE_CLASS).any()
    return Groups(found.row_labels, found.stability >= STEADY) if holds_up else None
