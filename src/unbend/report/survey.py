"""What can be learnt of the data without a map. It decides which maps suit."""

from dataclasses import dataclass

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

FEW_ROWS = 30  # up to here, a row's 15 neighbours would be half of the rows
DIMENSION, CHOICE_OF_K, GROUPS = "Intrinsic dimension", "Choice of k", "Search for groups"


@dataclass(frozen=True, eq=False)
class Survey:
    """None is for what could not be found out."""

    n_copies: int | None
    dimension: Dimension | None
    neighbors: NeighborChoice | None
    groups: Classes | None
    is_noise: bool | None
    distances: tuple[Array, Array] | None  # some rows, and the matrix among them

    @property
    def n_groups(self) -> int:
        return self.groups.n_clusters if self.groups else 1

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
    dimension = attempts.run(DIMENSION, lambda: intrinsic_dimension(X, **arguments), few)
    neighbors = attempts.run(CHOICE_OF_K, lambda: choose_neighbors(X, **arguments), few)
    groups = attempts.run(GROUPS, lambda: find_groups(X, **arguments), few)
    is_noise = None
    if groups and groups.n_clusters == 1 and not subject.data.is_pairwise and X.shape[1] > 1:
        rng, metric = make_rng(arguments["random_state"]), subject.data.metric
        is_noise = attempts.run(
            "Test against noise", lambda: looks_like_noise(X, metric, rng, arguments["n_jobs"])
        )
    return Survey(n_copies, dimension, neighbors, groups, is_noise, distances)
