"""A model file: a fitted map, and perhaps the preparation of its input."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from unbend.methods.fitting import FittedMap
from unbend.persistence.archive import damaged, read_archive, write_archive
from unbend.persistence.records import FAULTS, Items, Nested, Part, Scope, Value
from unbend.persistence.schema import PARTS
from unbend.persistence.upgrade import upgraded_file
from unbend.persistence.values import Encoder, decode
from unbend.preprocess.preparation import Preparation


@dataclass(frozen=True)
class SavedModel:
    fitted: FittedMap
    preparation: Preparation | None = None
    steps: list[str] | None = None  # their names, if it was a pipeline
    attributes: list[dict[str, Any]] = field(default_factory=list)  # that each step was given

    @classmethod
    def of(cls, preparation: Preparation, fitted: FittedMap) -> "SavedModel":
        return cls(fitted, preparation, ["prepare", "map"])

    def split(self) -> tuple[Preparation, FittedMap]:
        return self.preparation or Preparation.passing_through(self.fitted), self.fitted


_PARTS = PARTS | {
    "file": Part(
        SavedModel,
        map=Nested(FittedMap).at("fitted"),
        preparation=Nested(Preparation).optional(),
        steps=Items(Value(str)).optional(),
        attributes=Items(Value(dict)),
    )
}


def write_model(model: SavedModel, file: BinaryIO) -> None:
    encoder = Encoder()
    write_archive(file, encoder.encode(Nested().dump(model, _PARTS), "The model"), encoder.arrays)


def read_model(path: Path) -> SavedModel:
    version, tree, arrays = read_archive(path)
    try:
        record = upgraded_file(tree, arrays) if version == 1 else decode(tree, arrays)
        model = Nested(SavedModel).load(record, Scope(_PARTS), "")
        model.fitted.settings.check()
    except FAULTS as error:
        raise damaged(path, error) from error
    return model
