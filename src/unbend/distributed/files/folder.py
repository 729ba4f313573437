"""The folder of a map in parts, and what a stopped run needs to go on."""

import json
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from unbend.core.errors import InputError
from unbend.distributed.files.chunks import RECORD
from unbend.distributed.files.survey import Counts
from unbend.io.outputs import check_writable, remove_drafts, whole_file
from unbend.io.wording import listed
from unbend.persistence.models import SavedModel, read_model, write_model

# Readers of Parquet pass over names that begin with an underscore.
_MODEL, _DONE = "_model.unbend", "_SUCCESS"


@dataclass(frozen=True)
class Begun:
    counts: Counts
    model: SavedModel
    how: str  # which rows were fitted


@dataclass(frozen=True)
class MapFolder:
    path: Path
    settings: dict[str, Any]

    def check(self, inputs: list[Path]) -> None:
        """Raise now what can be told without reading the data."""
        if any(file.is_relative_to(self.path.resolve()) for file in inputs):
            raise InputError(
                f"The input has files in {self.path}. Write to a folder apart from it."
            )
        if self.path.is_file():
            raise InputError(f"{self.path} is a file, and the map needs a folder. Choose another.")
        check_writable(self.path / RECORD if self.path.exists() else self.path, [])
        if record := self._record():
            self._require_same(record["settings"], self._settings(), "other settings")
        elif self.path.exists() and any(
            not p.name.startswith((_MODEL, ".")) for p in self.path.iterdir()
        ):
            raise InputError(f"{self.path} holds other files. Choose a new or an empty folder.")

    def begun(self, digests: dict[str, str]) -> Begun | None:
        if (record := self._record()) is None:
            return None
        self._require_same(record["files"], digests, "other data")
        counts = Counts(*record["counts"].values())  # by their order, which outlives a rename
        return Begun(counts, read_model(self.path / _MODEL), record["how"])

    def begin(self, digests: dict[str, str], begun: Begun) -> None:
        self.path.mkdir(exist_ok=True)
        with whole_file(self.path / _MODEL) as file:
            write_model(begun.model, file)
        record = {"settings": self._settings(), "how": begun.how, "counts": asdict(begun.counts)}
        with whole_file(self.path / RECORD) as file:
            file.write(json.dumps(record | {"files": digests}).encode())

    def parts(self, count: int) -> list[Path]:
        width = max(5, len(str(count)))
        return [self.path.resolve() / f"part-{number:0{width}}.parquet" for number in range(count)]

    def finish(self) -> None:
        remove_drafts(self.path)
        (self.path / _DONE).touch()

    def _settings(self) -> dict[str, str]:
        settings = self.settings | {"the version of unbend": version("unbend")}
        return {name: repr(value) for name, value in settings.items()}

    def _record(self) -> dict[str, Any] | None:
        if not (path := self.path / RECORD).exists():
            return None
        try:
            return dict(json.loads(path.read_bytes()))
        except ValueError as error:
            raise InputError(f"{path} is damaged ({error}). Write to a new folder.") from error

    def _require_same(self, before: dict[str, str], now: dict[str, str], what: str) -> None:
        if changed := [name for name in before | now if before.get(name) != now.get(name)]:
            raise InputError(
                f"{self.path} was begun with {what}; what differs is {listed(changed)}. To go on, "
                "give the same. To start again, remove the folder or choose another."
            )
