"""What can be learnt of the data without a map. It decides which maps suit."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from unbend.core.running import make_rng
from unbend.core.types import Array
from unbend.diagnostics.dimension.estimate import intrinsic_dimension
from unbend.diagnostics.dimension.result import Dimension
from unbend.diagnostics.groups import find_groups
from unbend.diagnostics.islands import find_islands
from unbend.diagnostics.neighborhood import NeighborChoice, choose_neighbors
from unbend.diagnostics.noise import looks_like_noise
from unbend.graph.partitions import STEADY
from unbend.methods.catalogue import FEW_ROWS
from unbend.neighbors.search import nearest_neighbors
from unbend.report.attempts import Attempts
from unbend.report.subject import Subject

_NEAREST = 5
GROUPS = "Search for groups that touch"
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


@dataclass(frozen=True)
class SharedLabel:
    heading: str
    share: float  # of a row's nearest that have its value
    by_chance: float


@dataclass(eq=False)
class Survey:
    """None is for what was not found."""

    n_duplicates: int | None
    distances: tuple[Array, Array] | None  # some rows, and the matrix among them
    dimension: Dimension | None
    neighbors: NeighborChoice | None
    shared_label: SharedLabel | None = None
    groups: Groups | None = None
    thins_out: bool = False
    is_noise: bool = False

    @property
    def is_a_line(self) -> bool:
        return bool(self.dimension and self.dimension.dimension < 1.5)

    @property
    def n_connected(self) -> int:
        """Of the neighbour graph, at any k."""
        return int(self.neighbors.evidence.pieces.min()) if self.neighbors else 1

    @property
    def unrolls(self) -> bool:
        return bool(self.neighbors and self.neighbors.is_flat and self.n_connected == 1)


def too_few(n_rows: int, of_what: str = "rows") -> str | None:
    return f"More than {FEW_ROWS} {of_what} are needed." if n_rows <= FEW_ROWS else None


def survey(subject: Subject, attempts: Attempts) -> Survey:
    X, arguments, few = subject.shown_values, subject.arguments, too_few(len(subject))
    found = Survey(
        n_duplicates=attempts.run("Count of duplicates", subject.count_duplicates),
        distances=attempts.run("Shepard diagram", subject.some_distances),
        dimension=attempts.run(
            "Intrinsic dimension", lambda: intrinsic_dimension(X, **arguments), few
        ),
        neighbors=attempts.run(
            "Choice of k", lambda: choose_neighbors(subject.values, **arguments), few
        ),
    )
    if subject.categories and not few:
        found.shared_label = attempts.run(
            "Labels among neighbours", lambda: _most_shared_label(subject)
        )

    islands = attempts.run("Search for wide gaps", lambda: _by_wide_gaps(subject))
    # Along a line, any chance gap between two rows is a valley.
    valleys = None if found.is_a_line else attempts.run(GROUPS, lambda: _by_valleys(subject), few)
    credible = [groups for groups in (islands, valleys) if groups and groups.holds_up]
    found.groups = max(credible, key=lambda groups: groups.count, default=None)
    found.thins_out = bool(valleys)

    is_a_grid = (found.n_duplicates or 0) > len(subject) / 2  # as of a few columns of 0 and 1
    can_shuffle = not (few or subject.data.is_pairwise) and X.shape[1] > 1
    if can_shuffle and (is_a_grid or not found.groups):
        rng = make_rng(arguments["random_state"])
        test = partial(looks_like_noise, X, subject.data.metric, rng, arguments["n_jobs"])
        found.is_noise = bool(attempts.run("Test against noise", test))
    return replace(found, groups=None) if found.is_noise else found


def _by_wide_gaps(subject: Subject) -> Groups | None:
    rng = make_rng(subject.arguments["random_state"])
    labels = find_islands(subject.shown_values, subject.data.metric, rng)
    return None if labels is None else Groups(labels)


def _by_valleys(subject: Subject) -> Groups | None:
    """A bent continuum can be cut too, but each sample cuts it somewhere else."""
    found = find_groups(subject.shown_values, **subject.arguments)
    if found.n_clusters == 1:
        return None
    holds_up = bool((found.class_stability[1:] >= _STABLE_CLASS).any())
    return Groups(found.row_labels, found.stability >= STEADY, holds_up)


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
