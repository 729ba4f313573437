"""A table with one link of a network in each row."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from unbend.core.errors import Ambiguous, InputError, Option, notify, spell
from unbend.graph.similarities import matrix_from_edges
from unbend.io.identifiers import sounds_like_identifier, tells_the_time
from unbend.io.numbers import numbers_as_asked, numbers_if_numeric
from unbend.io.roles import Choices, checked_choices
from unbend.io.spellings import mention_other_spellings
from unbend.io.table import Table, as_text
from unbend.io.wording import listed

_ENDS = [("source", "target"), ("from", "to")]
_LENGTH_HEADING = re.compile(
    r"(?i)(.*[ _.-])?(dist|distance|dissimilarity|length|cost|km|miles|minutes|hours|duration)"
    r"([ _.-].*)?"
)
_ZERO_LENGTH = 1e-12
_EDGES_SEEN, _FEWEST_NODES, _SHARED = 100_000, 5, 0.25


@dataclass(frozen=True)
class Network:
    nodes: pd.Series  # their names, in order of first appearance
    weights: Any  # a symmetric sparse matrix
    headings: list[str]  # of the two ends and, if there is one, the weight
    edges: pd.DataFrame  # as listed: source, target, and either weight or distance

    @property
    def has_lengths(self) -> bool:
        return "distance" in self.edges


def named_ends(table: Table) -> list[str] | None:
    """The headings that say that this is a list of edges, if it has them."""
    by_lower_case = {heading.lower(): heading for heading in table.cells}
    for ends in _ENDS:
        if by_lower_case.keys() >= set(ends):
            return [by_lower_case[end] for end in ends]
    return None


def lists_edges(table: Table) -> bool:
    """By its headings, or because two columns draw on the same names."""
    free = [heading for heading in table.cells.columns if heading not in table.identifiers]
    if ends := named_ends(table):
        return len(free) <= 3 or _share_names(table, ends)
    if len(free) not in (2, 3) or any(table.cells[h].dtype.kind in "iufb" for h in free[:2]):
        return False
    return _share_names(table, free[:2]) and numbers_if_numeric(table, free[0]) is None


def read_network(table: Table, choices: Choices, has_lengths: bool | None = None) -> Network:
    """Whether the values are lengths, and not weights, is by default told by their heading."""
    if choices.id or choices.color:
        raise InputError(
            "The rows of an edge list are links, so they cannot name or colour the nodes. ",
            spell("Leave out {id}, and colour by a column of a {labels} file."),
        )
    headings = _edge_headings(table, checked_choices(choices, table))
    table = _with_first_edge(table.as_typed(headings[:2]), headings)
    source, target = (as_text(table.cells[heading]).str.strip() for heading in headings[:2])
    weights = numbers_as_asked(table, headings[2]) if headings[2:] else np.ones(len(source))
    unnamed = np.column_stack([source == "", target == ""]).astype(bool)
    kept: np.ndarray = ~np.all(unnamed, axis=1)  # a spreadsheet's empty rows
    faults = np.column_stack([unnamed, ~np.isfinite(weights) | (weights < 0)]) & kept[:, None]
    if faults.any():
        row, column = np.argwhere(faults)[0]
        need = "a number, 0 or more" if column == 2 else "the name of a node"
        raise InputError(f"Column {headings[column]!r} needs {need} on {table.locate(row)}.")
    edges = pd.DataFrame({"source": source.tolist(), "target": target.tolist(), "weight": weights})
    edges = edges[kept].reset_index(drop=True)
    if has_lengths is None:
        has_lengths = bool(headings[2:] and _LENGTH_HEADING.fullmatch(headings[2]))
    names, matrix = matrix_from_edges(
        edges.source, edges.target, _inverted(edges) if has_lengths else edges.weight
    )
    edges = edges.rename(columns={"weight": "distance"}) if has_lengths else edges
    mention_other_spellings(names)
    return Network(pd.Series(names, name="node"), matrix, headings, edges)


def _inverted(edges: pd.DataFrame) -> pd.Series:
    """Weights that add up, over the listings of a pair, to one over its mean length."""
    ends = np.sort(edges[["source", "target"]].to_numpy(object), axis=1)
    of_pair = edges.weight.groupby([ends[:, 0], ends[:, 1]])
    shortest = _ZERO_LENGTH * (edges.weight.max() or 1)  # a weight cannot be infinite
    return 1 / of_pair.transform("mean").clip(lower=shortest) / of_pair.transform("size")


def _share_names(table: Table, ends: list[str]) -> bool:
    source, target = ({*as_text(table.cells[h].head(_EDGES_SEEN)).str.strip()} for h in ends)
    return len(source | target) >= _FEWEST_NODES and (
        len(source & target) >= _SHARED * min(len(source), len(target))
    )


def _with_first_edge(table: Table, headings: list[str]) -> Table:
    """Without a header, the first edge looks like one."""
    nodes = pd.concat([as_text(table.cells[heading]).str.strip() for heading in headings[:2]])
    if table.has_types or named_ends(table) or not nodes.isin(headings[:2]).any():
        return table
    notify(f"Read the first line as an edge, since {listed(headings[:2])} are among the nodes.")
    cells = table.as_typed(headings).cells[headings]
    cells = pd.concat([pd.DataFrame([headings], columns=headings), cells], ignore_index=True)
    return replace(
        table,
        cells=cells.astype("string[pyarrow]"),
        locate=lambda row: table.locate(row - 1) if row else "the first line",
    )


def _edge_headings(table: Table, choices: Choices) -> list[str]:
    free = [heading for heading in table.cells if heading not in choices.exclude]
    if len(choices.columns) in (2, 3):
        return choices.columns
    if choices.columns or len(free) < 2:
        raise InputError("An edge list needs two or three columns: source, target and weight.")
    free = [heading for heading in free if heading not in table.identifiers] if free[2:] else free
    ends = named_ends(table) or free[:2]
    others = [
        h for h in free if h not in ends and not (sounds_like_identifier(h) or tells_the_time(h))
    ]
    weights = [heading for heading in others if heading.lower() == "weight"] or [
        heading for heading in others if numbers_if_numeric(table, heading) is not None
    ]
    if len(weights) > 1:
        raise Ambiguous(
            f"Any of {listed(weights)} could be the edges' weight.",
            spell("Choose, as in {}.", Option("columns", ",".join([*ends, weights[0]]))),
            columns=[*ends, weights[0]],
        )
    return ends + weights
