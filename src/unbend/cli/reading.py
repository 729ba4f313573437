"""From INPUT and the column options to prepared rows, saying what was decided."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unbend.cli.running import Run
from unbend.core.progress import task
from unbend.io.catalogue import read_table

if TYPE_CHECKING:
    from unbend.io.inputs import Input, Observed
    from unbend.io.table import Table
    from unbend.preprocess.preparation import Preparation, PrepareSettings


@dataclass(frozen=True)
class ColumnOptions:
    """`PrepareSettings`, or None where the option was not given."""

    kind: str | None
    similarity: str | None
    id: str | None
    color: str | None
    columns: list[str] | None
    exclude: list[str] | None
    transforms: list[str] | None
    scale: str | None

    def given(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {k: v if isinstance(v, list) else str(v) for k, v in values.items() if v}

    def settings(self, metric: str | None) -> "PrepareSettings":
        from unbend.preprocess.preparation import PrepareSettings

        return PrepareSettings(**self.given(), metric=metric, fill_gaps=True)


def read_tables(
    source: str, labels: Path | None, like: "Preparation | None" = None
) -> "tuple[Table, Table | None]":
    with task("Reading"):
        table = read_table(source, like.columns.part if like else None)
        return table, read_table(labels) if labels else None


def prepare_rows(
    run: Run, settings: "PrepareSettings", data: "Input"
) -> "tuple[Preparation, Observed]":
    from unbend.preprocess.preparation import Preparation

    preparation = Preparation.of(data, settings)
    for note in preparation.notes:
        run.say(note)
    return preparation, preparation.apply(data)
