"""A table with one link of a network in each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unbend.core.errors import InputError
from unbend.io.numbers import numbers_as_asked, numbers_if_numeric
from unbend.io.roles import Choices, as_text, checked_choices
from unbend.io.table import Table
from unbend.io.wording import listed
from unbend.stages.similarities import matrix_from_edges

_ENDS = [("source", "target"), ("from", "to")]


@dataclass(frozen=True)
class Network:
    nodes: pd.Series  # their names, in order of first appearance
    weights: Any  # a symmetric sparse matrix
    headings: list[str]  # of the two ends and, if there is one, the weight


def named_ends(table: Table) -> list[str] | None:
    """The headings that say that this is a list of edges, if it has them."""
    by_lower_case = {heading.lower(): heading for heading in table.cells}
    for ends in _ENDS:
        if by_lower_case.keys() >= set(ends):
            return [by_lower_case[end] for end in ends]
    return None


def read_network(table: Table, choices: Choices) -> Network:
    if choices.id or choices.color:
        raise InputError(
            "The rows of an edge list are links, so they cannot name or colour the nodes. "
            "Leave out --id and --color."
        )
    headings = _edge_headings(table, checked_choices(choices, table))
    source, target = (as_text(table.cells[heading]).str.strip() for heading in headings[:2])
    weights = numbers_as_asked(table, headings[2]) if headings[2:] else np.ones(len(source))
    unnamed = np.column_stack([source == "", target == ""]).astype(bool)
    kept: np.ndarray = ~np.all(unnamed, axis=1)  # a spreadsheet's empty rows
    faults = np.column_stack([unnamed, ~np.isfinite(weights) | (weights < 0)]) & kept[:, None]
    if faults.any():
        row, column = np.argwhere(faults)[0]
        need = "a number, 0 or more" if column == 2 else "the name of a node"
        raise InputError(f"Column {headings[column]!r} needs {need} on {table.locate(row)}.")
    names, matrix = matrix_from_edges(source[kept], target[kept], weights[kept])
    return Network(pd.Series(names, name="node"), matrix, headings)


def _edge_headings(table: Table, choices: Choices) -> list[str]:
    free = [heading for heading in table.cells if heading not in choices.exclude]
    if len(choices.columns) in (2, 3):
        return choices.columns
    if choices.columns or len(free) < 2:
        raise InputError("An edge list needs two or three columns: source, target and weight.")
    free = [heading for heading in free if heading not in table.identifiers] if free[2:] else free
    ends = named_ends(table) or free[:2]
    others = [heading for heading in free if heading not in ends]
    weights = [heading for heading in others if heading.lower() == "weight"] or [
        heading for heading in others if numbers_if_numeric(table, heading) is not None
    ]
    if len(weights) > 1:
        raise InputError(
            f"Any of {listed(weights)} could be the edges' weight. "
            f"Choose, as in --columns {','.join([*ends, weights[0]])}."
        )
    return ends + weights
