"""Pieces that are all read as the first one was."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from unbend.core.errors import InputError
from unbend.distributed.blocks import naming
from unbend.distributed.tasks import in_order
from unbend.io.gaps import Observed
from unbend.io.inputs import Input
from unbend.io.parts.pieces import Piece
from unbend.io.preparation.matching import FittedColumns
from unbend.io.preparation.preparer import Preparer
from unbend.io.table import Table
from unbend.io.wording import listed


@dataclass(frozen=True)
class Schema:
    """The roles of the columns. On its own, another piece might be read in another way."""

    origin: str
    headings: list[str]
    columns: FittedColumns
    id: str | None
    labels: list[str]

    @classmethod
    def of(cls, origin: str, table: Table, data: Input, columns: FittedColumns) -> "Schema":
        if data.is_pairwise:
            raise InputError(
                f"{origin} holds {data.kind}, which cannot be mapped in parts. Give one file "
                "without --cluster or, if the columns are features, use --kind table."
            )
        names = data.roles.names
        id = None if names is None else names.name
        return cls(origin, list(table.cells), columns, id, list(data.roles.labels))

    def interpret(self, piece: Piece) -> Input | None:
        """None if the piece has no rows."""
        if (line := piece.lone_line()) and all(name in line for name in self.columns.features):
            return None
        table = self._with_the_same_columns(piece.read()).as_typed([self.id, *self.labels])
        data = self.columns.interpret(table, id=self.id)
        rows = data.roles.features.index
        names = table.cells[self.id].loc[rows] if self.id else None
        labels = table.cells[self.labels].loc[rows]
        return replace(data, roles=replace(data.roles, names=names, labels=labels))

    def _with_the_same_columns(self, table: Table) -> Table:
        # pandas saves an index with every slice of a frame but the first.
        spare = [heading for heading in table.identifiers if heading not in self.headings]
        cells = table.cells.drop(columns=spare) if spare else table.cells
        lacking = [heading for heading in self.headings if heading not in cells]
        others = [heading for heading in cells if heading not in self.headings]
        if lacking or others:
            faults = [f"lacks {listed(lacking)}"] * bool(lacking) + [
                f"has {listed(others)}"
            ] * bool(others)
            raise InputError(
                f"Its columns are not those of {self.origin}: it {' and '.join(faults)}. Give "
                "files with the same columns."
            )
        identifiers = tuple(heading for heading in table.identifiers if heading not in spare)
        return replace(table, cells=cells, identifiers=identifiers)


@dataclass(frozen=True)
class Dataset:
    pieces: list[Piece]
    schema: Schema

    def each(
        self, description: str, work: Callable[..., Any], *own: Sequence[Any]
    ) -> Iterator[Any]:
        """`work(data, ...)` for each piece, with its item of each of `own`. None if it is empty."""
        return in_order(description, partial(_on_piece, self.schema, work), self.pieces, *own)


def first_table(pieces: list[Piece]) -> tuple[str, Table]:
    """And the name of its file."""
    for piece in pieces:
        with naming(piece.name):
            if piece.lone_line() is None:
                return piece.name, piece.read()
    raise InputError("No file has any rows. Give a table with one row per item.")


def observe(preparer: Preparer, data: Input) -> Observed:
    """A whole piece may be without a value, where a whole table may not."""
    features = data.roles.features[preparer.features_]
    if any(column.notna().any() for _, column in features.items()):
        return preparer.apply(data, is_new=True)
    return Observed(features.iloc[:0], rows=pd.RangeIndex(0).to_numpy())


def prepared_rows(schema: Schema, preparer: Preparer, piece: Piece) -> pd.DataFrame:
    data = schema.interpret(piece)
    return observe(preparer, data).values if data else pd.DataFrame()


def _on_piece(schema: Schema, work: Callable[..., Any], piece: Piece, *own: Any) -> Any:
    with naming(piece.name):
        data = schema.interpret(piece)
        return work(data, *own) if data else None
