"""How many straight axes the data needs, and whether any number would do."""

from dataclasses import dataclass

import numpy as np

from unbend.core.types import Array
from unbend.estimators.classical_mds import ClassicalMDS
from unbend.report.maps import ScoredMap
from unbend.report.subject import Subject

NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Spectrum:
    shares: Array  # of the positive eigenvalues' sum, descending; perhaps the two ends only

    @classmethod
    def of(cls, subject: Subject, maps: dict[str, ScoredMap]) -> "Spectrum":
        if "cmds" in maps:
            model = maps["cmds"].model
        else:
            model = ClassicalMDS(**subject.arguments).fit(subject.values)
        kept = np.maximum(model.eigenvalues_, 0).sum()
        return cls(model.spectrum_ / kept * model.goodness_of_fit_[1])

    def held_by(self, n_axes: int) -> float:
        return float(np.maximum(self.shares[:n_axes], 0).sum())

    @property
    def n_needed(self) -> int | None:
        """To hold nearly all; None if the known eigenvalues do not reach that."""
        is_enough = self.shares.cumsum() >= NEARLY_ALL
        return int(is_enough.argmax()) + 1 if is_enough.any() else None

    @property
    def negative(self) -> float:
        """The most negative eigenvalue's size, as a share of the largest's."""
        return float(max(-self.shares[-1], 0) / self.shares[0])
