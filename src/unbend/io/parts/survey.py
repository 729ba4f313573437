"""The first reading of every piece, and the preprocessing that is learnt from it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from unbend.core.errors import notify
from unbend.io.gaps import refuse_infinity
from unbend.io.inputs import Input
from unbend.io.parts.dataset import Dataset
from unbend.io.preparation.preparer import Preparer
from unbend.io.roles import Roles
from unbend.io.table import Table
from unbend.io.wording import counted

_ROWS_PER_PIECE = 2**40  # so that one number says which piece, and which of its rows


@dataclass(frozen=True)
class Counts:
    n_rows: list[int]  # in each piece
    n_observed: list[int]  # those that have a value
    n_gaps: int

    def mention(self) -> None:
        if n_empty := sum(self.n_rows) - sum(self.n_observed):
            notify(f"Left off the map {counted(n_empty, 'row')} with no value.")
        if self.n_gaps:
            notify(f"The features have {counted(self.n_gaps, 'gap')}; see the column n_observed.")


def survey(dataset: Dataset) -> tuple[Counts, pd.DataFrame]:
    """Also the telling rows: each column's least and greatest, and one of each category."""
    counts, telling = [], pd.DataFrame()
    for number, found in enumerate(dataset.each("Reading", _survey_piece)):
        counts.append(found[0] if found else (0, 0, 0))
        if found:
            rows = found[1].set_axis(found[1].index + number * _ROWS_PER_PIECE)
            categorical = dict.fromkeys(rows.select_dtypes("category"), "category")
            telling = _telling(
                pd.concat([telling, rows]).astype(categorical) if len(telling) else rows
            )
    n_rows, n_observed, n_gaps = map(list, zip(*counts, strict=True))
    return Counts(n_rows, n_observed, sum(n_gaps)), telling


def learn(preparer: Preparer, dataset: Dataset, telling: pd.DataFrame) -> list[str]:
    """As `Preparer.learn` would from all rows. Its choices rest on the telling ones alone."""

    def locate(row: int) -> str:
        number, row = divmod(row, _ROWS_PER_PIECE)
        piece = dataset.pieces[number]
        return f"row {(piece.rows or [0])[0] + row + 1} of {piece.name}"

    columns = dataset.schema.columns
    roles = Roles(None, telling, telling.iloc[:, :0], None)
    notes = preparer.learn(
        Input(Table(telling, locate=locate), roles, columns.kind, columns.metric)
    )
    categorical = [heading for heading in columns.categorical if heading in preparer.features_]
    preparer.columns_ = replace(columns, features=preparer.features_, categorical=categorical)
    preparer.refine(partial(dataset.each, "Measuring the columns"))
    return notes


def _survey_piece(data: Input) -> tuple[tuple[int, int, int], pd.DataFrame]:
    features = data.roles.features
    refuse_infinity(features, data.locate)
    gaps = features.isna().to_numpy()
    return (len(gaps), int((~gaps.all(axis=1)).sum()), int(gaps.sum())), _telling(features)


def _telling(features: pd.DataFrame) -> pd.DataFrame:
    rows = [0]
    for _, column in features.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            rows += list(np.flatnonzero(~column.duplicated()))
        elif column.notna().any():
            rows += [column.argmin(), column.argmax()]
    return features.iloc[np.unique(rows)]
