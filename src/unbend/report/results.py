"""Everything that a report has computed."""

from dataclasses import dataclass, replace

import numpy as np

from unbend.core.running import running
from unbend.core.types import Array
from unbend.estimators.classical_mds import ClassicalMDS
from unbend.report.attempts import Attempts
from unbend.report.maps import Kohonen, ScoredMap, make_kohonen, make_maps
from unbend.report.subject import Subject
from unbend.report.survey import Groups, Survey, survey

_AS_GOOD = 0.05  # in the share of neighbours kept
_BENT = 0.1  # the stress between paths along the data and straight lines
KEEP_DISTANCES = ("pca", "cmds", "mds", "nmds")
NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Spectrum:
    """How many straight axes the data needs, and whether any number would do."""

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


@dataclass(frozen=True, eq=False)
class Results:
    subject: Subject
    survey: Survey
    maps: dict[str, ScoredMap]
    spectrum: Spectrum | None
    attempts: Attempts
    kohonen: Kohonen | None = None

    @classmethod
    def of(cls, subject: Subject) -> "Results":
        settings, attempts = subject.request.settings, Attempts(subject)
        with running(settings["n_jobs"], settings["device"], verbose=False):
            surveyed = survey(subject, attempts)
            maps = make_maps(subject, surveyed, attempts)
            spectrum = attempts.run("Spectrum", lambda: Spectrum.of(subject, maps))
            results = cls(subject, surveyed, maps, spectrum, attempts)
            return replace(results, kohonen=make_kohonen(subject, results.groups, attempts))

    @property
    def groups(self) -> Groups | None:
        """The folds of a sheet can pass for gaps, though not surely."""
        groups = self.survey.groups
        return None if groups and self.unrolled and not groups.is_sure else groups

    @property
    def best_first(self) -> list[ScoredMap]:
        best = [self.best_for_neighbors, self.best_for_distances]
        ranked = [*([] if self.survey.is_noise else filter(None, best)), *self.maps.values()]
        return list(dict.fromkeys(ranked))

    @property
    def linear(self) -> ScoredMap | None:
        return self.maps.get("pca") or self.maps.get("cmds")

    @property
    def unrolled(self) -> ScoredMap | None:
        """Isomap, if it lays flat what a straight projection folds, or straightens what is bent."""
        isomap, linear = self.maps.get("isomap"), self.linear
        if not (isomap and linear and self.survey.unrolls):
            return None
        gain = isomap.scores.neighbor_recall - linear.scores.neighbor_recall
        is_in_a_plane = self.spectrum and self.spectrum.held_by(2) >= NEARLY_ALL
        is_bent = isomap.scores.stress > _BENT and not is_in_a_plane
        return isomap if gain > 2 * _AS_GOOD or is_bent else None

    @property
    def best_for_distances(self) -> ScoredMap | None:
        """Similarities were turned into distances by a rule, so only their order is sure."""
        if self.unrolled:
            return self.unrolled
        made = [self.maps[method] for method in KEEP_DISTANCES if method in self.maps]
        if self.subject.data.kind == "similarities":
            return max(made, key=lambda one: round(one.scores.rank_correlation, 2), default=None)
        return min(made, key=_misfit, default=None)

    @property
    def best_for_neighbors(self) -> ScoredMap:
        """One map is better than two, if it serves nearly as well."""
        best = max(self.maps.values(), key=lambda one: one.scores.neighbor_recall)
        other = self.best_for_distances
        is_close = other and other.scores.neighbor_recall >= best.scores.neighbor_recall - _AS_GOOD
        return other if other and (is_close or "tsne" not in self.maps) else best


def _misfit(made: ScoredMap) -> tuple[float, float]:
    return round(made.scores.stress, 2), -round(made.scores.rank_correlation, 2)
