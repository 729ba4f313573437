"""From INPUT and the column options to rows that have roles, saying what was decided."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from unbend.cli.running import Run
from unbend.core.errors import InputError
from unbend.io.catalogue import read_table
from unbend.io.edges import named_ends, read_network
from unbend.io.gaps import refuse_infinity
from unbend.io.kinds import kind_of_cells
from unbend.io.matrices import (
    as_distances,
    similarities_as_distances,
    square_matrix,
    suitable_conversion,
)
from unbend.io.roles import Choices, Roles, assign_roles
from unbend.io.table import Table
from unbend.io.wording import counted, listed
from unbend.stages.dissimilarities.catalogue import METRICS
from unbend.stages.similarities import network_distances

_KIND_FOR_METRIC = {"precomputed": "distances", "curve": "curves", "epigraph": "curves"}
_PAIRWISE = ("distances", "similarities", "edges")


@dataclass(frozen=True)
class Input:
    table: Table
    roles: Roles
    kind: str
    metric: str
    distances: np.ndarray | None = None  # for the kinds that give a value for each pair
    links: Any = None  # a network's weights

    @contextmanager
    def naming_rows(self, rows: np.ndarray | None = None) -> Iterator[None]:
        """The library counts from 0, among `rows`. People look for a name or a line."""
        try:
            yield
        except InputError as error:
            if error.row is None:
                raise
            row = error.row if rows is None else rows[error.row]
            name = "" if self.roles.names is None else f" {self.roles.names.iloc[row]!r}"
            line = self.table.locate(self.roles.features.index[row])
            place = "" if self.kind == "edges" else f" on {line}"
            raise InputError(f"{error} (That row is{name}{place}.)") from error


def read_input(
    run: Run,
    source: str,
    choices: Choices,
    kind: str | None,
    metric: str | None,
    conversion: str | None = None,
) -> Input:
    table = read_table(source)
    choices = replace(
        choices,
        columns=_headings(choices.columns, table),
        exclude=_headings(choices.exclude, table),
        text_as_features=metric in METRICS and METRICS[metric].reads_text,
    )
    kind = kind or _implied_kind(table, metric, conversion)
    if kind in _PAIRWISE and metric not in (None, "precomputed"):
        raise InputError(f"--metric compares rows of features, not {kind}. Leave it out.")
    if kind not in (None, *_PAIRWISE) and metric == "precomputed":
        raise InputError("--metric precomputed means --kind distances. Keep one of the two.")
    if conversion and kind not in ("similarities", "edges"):
        raise InputError("--similarity is for --kind similarities or edges. Leave it out.")
    if kind == "edges":
        return _network(run, table, choices, conversion or "inverse")
    roles = assign_roles(table, choices)
    kind = kind or kind_of_cells(roles)
    if kind in _PAIRWISE:
        return _matrix(run, Input(table, roles, kind, "precomputed"), conversion)
    n_rows, n_features = roles.features.shape
    run.say(
        f"Read {counted(n_rows, 'curve' if kind == 'curves' else 'row')}, {_naming(roles)}; "
        f"{counted(n_features, 'feature')}: {listed(roles.features)} (--columns, --exclude); "
        f"labels: {listed(roles.labels)}."
    )
    return Input(table, roles, kind, metric or ("curve" if kind == "curves" else "euclidean"))


def _implied_kind(table: Table, metric: str | None, conversion: str | None) -> str | None:
    if metric:
        return _KIND_FOR_METRIC.get(metric, "table")
    if named_ends(table) and len(table.cells.columns) - len(table.identifiers) <= 3:
        return "edges"
    return "similarities" if conversion else None


def _matrix(run: Run, data: Input, conversion: str | None) -> Input:
    matrix = square_matrix(data.roles, data.kind)
    summary = (
        f"Read {data.kind} (--kind) among {counted(len(matrix), 'row')}, {_naming(data.roles)}"
    )
    with data.naming_rows():
        if data.kind == "distances":
            refuse_infinity(data.roles.features, data.table.locate)
            run.say(f"{summary}.")
            return replace(data, distances=as_distances(matrix))
        conversion = conversion or suitable_conversion(matrix)
        run.say(f"{summary}; made distances by {conversion} (--similarity).")
        return replace(data, distances=similarities_as_distances(matrix, conversion))


def _network(run: Run, table: Table, choices: Choices, conversion: str) -> Input:
    network = read_network(table, choices)
    run.say(
        f"Read {counted(network.weights.nnz // 2, 'edge')} (--kind) among "
        f"{counted(len(network.nodes), 'node')}, from {listed(network.headings)} (--columns); "
        f"made distances by {conversion} (--similarity) and shortest paths."
    )
    no_columns = pd.DataFrame(index=network.nodes.index)
    roles = Roles(network.nodes, no_columns, no_columns, color=None)
    distances = network_distances(network.weights, conversion)
    return Input(table, roles, "edges", "precomputed", distances, network.weights)


def _naming(roles: Roles) -> str:
    return f"{'numbered' if roles.names is None else f'named by {roles.names.name}'} (--id)"


def _headings(values: list[str], table: Table) -> list[str]:
    """Split each "A,B" at its commas, unless it is one column's whole name."""
    return [
        heading
        for value in values
        for heading in ([value] if value in table.cells else map(str.strip, value.split(",")))
    ]
