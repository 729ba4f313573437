"""What can be learnt of the data without a map. It decides which maps suit."""

from dataclasses import dataclass

import numpy as np

from unbend.core.running import make_rng
from unbend.core.types import Array
from unbend.diagnostics.dimension.estimate import intrinsic_dimension
from unbend.diagnostics.dimension.result import Dimension
from unbend.diagnostics.groups import find_groups
from unbend.diagnostics.neighborhood import NeighborChoice, choose_neighbors
from unbend.diagnostics.noise import looks_like_noise
from unbend.report.attempts import Attempts
from unbend.report.subject import Subject
from unbend.stages.classes import Classes
from unbend.stages.neighbors.search import nearest_neighbors

FEW_ROWS = 30  # up to here, a row's 15 neighbours would be half of the rows
_NEAREST = 5
_STABLE_CLASS = 0.75  # Hennig's bound for a valid cluster
DIMENSION, CHOICE_OF_K, GROUPS = "Intrinsic dimension", "Choice of k", "Search for groups"


@dataclass(frozen=True)
class SharedLabel:
    heading: str
    share: float  # of a row's nearest that have its value
    by_chance: float


@dataclass(frozen=True, eq=False)
class Survey:
    """None is for what could not be found out."""

    n_copies: int | None
    dimension: Dimension | None
    neighbors: NeighborChoice | None
    groups: Classes | None  # two or more, or else None
    is_noise: bool | None
    shared_label: SharedLabel | None
    distances: tuple[Array, Array] | None  # some rows, and the matrix among them

    @property
    def n_pieces(self) -> int:
        """Of the neighbour graph, at any k."""
        return int(self.neighbors.evidence.pieces.min()) if self.neighbors else 1

    @property
    def unrolls(self) -> bool:
        return bool(self.neighbors and self.neighbors.is_flat and self.n_pieces == 1)


def too_few(n_rows: int) -> str | None:
    return f"It needs more than {FEW_ROWS} rows." if n_rows <= FEW_ROWS else None


def survey(subject: Subject, attempts: Attempts) -> Survey:
    X, arguments, few = subject.values, subject.arguments, too_few(len(subject))
    n_copies = attempts.run("Count of duplicates", subject.count_copies)
    distances = attempts.run("Shepard diagram", subject.some_distances)
    dimension = attempts.run(
        DIMENSION, lambda: intrinsic_dimension(subject.shown_values, **arguments), few
    )
    neighbors = attempts.run(CHOICE_OF_K, lambda: choose_neighbors(X, **arguments), few)
    groups = attempts.run(GROUPS, lambda: find_groups(X, **arguments), few)
    groups, is_noise = groups if groups and _holds_up(groups) else None, None
    if not groups and not few and not subject.data.is_pairwise and X.shape[1] > 1:
        rng, metric = make_rng(arguments["random_state"]), subject.data.metric
        is_noise = attempts.run(
            "Test against noise", lambda: looks_like_noise(X, metric, rng, arguments["n_jobs"])
        )
    shared = None
    if subject.categories and not few:
        shared = attempts.run("Labels among neighbours", lambda: _most_shared_label(subject))
    return Survey(n_copies, dimension, neighbors, groups, is_noise, shared, distances)


def _most_shared_label(subject: Subject) -> SharedLabel | None:
    """The one that the user colours by, or else the one that is furthest above chance."""
    nearest = nearest_neighbors(subject.shown_values, _NEAREST, **subject.arguments).indices
    found = [
        SharedLabel(heading, np.mean(codes[nearest] == codes[:, None]), chance)
        for heading, codes in subject.categories.items()
        if 0 < (chance := _chance_of_sharing(codes)) < 1
    ]
    color = subject.data.roles.color
    return max(found, key=lambda s: (s.heading == color, s.share - s.by_chance), default=None)


def _chance_of_sharing(codes: Array) -> float:
    sizes = np.bincount(codes)
    return float(sizes @ (sizes - 1) / (len(codes) * (len(codes) - 1)))


def _holds_up(groups: Classes) -> bool:
    """A bent continuum can be cut too, but each sample cuts it somewhere else."""
    return bool((groups.class_stability[1:] >= _STABLE_CLASS).any())
