"""Writing and reading the record of a model: in a file, and as the state in a pickle."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from unbend.core.errors import InputError
from unbend.methods.fitting import FittedMap
from unbend.persistence import VERSION
from unbend.persistence.archive import read_archive, write_archive
from unbend.persistence.records import FAULTS, Items, Nested, Part, Scope, Value
from unbend.persistence.schema import PARTS
from unbend.persistence.upgrade import upgraded_file, upgraded_pickle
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
    except FAULTS as error:
        raise unreadable(path, error) from error
    return model


def state_of(attributes: dict[str, Any], fitted: Any) -> dict[str, Any]:
    """`fitted` is a map, a preparation or None. The `attributes` stay at hand for a subclass."""
    record = None if fitted is None else Nested().dump(fitted, PARTS)
    return attributes | {"_unbend": {"version": VERSION, "fitted": record}}


def from_state(state: dict[str, Any], name: str) -> tuple[dict[str, Any], Any]:
    """The arguments of `state_of` again, for the estimator class of that name."""
    attributes = dict(state)
    ours = attributes.pop("_unbend", {"version": 1})
    if (version := ours["version"]) > VERSION:
        raise InputError(f"This {name} was pickled in format version {version}. Upgrade unbend.")
    try:
        attributes, record = (
            upgraded_pickle(state, name) if version == 1 else (attributes, ours["fitted"])
        )
        return attributes, record and Nested().load(record, Scope(PARTS), "")
    except FAULTS as error:
        raise unreadable(f"The pickled {name}", error) from error


def unreadable(what: object, cause: object) -> InputError:
    """A later release may add a method or a setting, and keep the version of the format."""
    cause = f"it lacks {cause}" if isinstance(cause, KeyError) else cause
    return InputError(
        f"{what} is damaged, or holds a model that this unbend does not know ({cause}). If a newer "
        "one wrote it, upgrade; if not, fit the model anew."
    )
