"""Every file format, one line each."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from unbend.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from unbend.io.table import Table

EXAMPLE_PREFIX = "example:"


@dataclass(frozen=True)
class Format:
    """Names its functions without importing them, so that `--help` stays instant."""

    reader: str  # "module.function", under unbend.io.formats
    writer: str | None = None


FORMATS = {
    ".csv": Format("delimited.read", "delimited.write_csv"),
    ".tsv": Format("delimited.read", "delimited.write_tsv"),
    ".txt": Format("delimited.read"),
    ".parquet": Format("parquet.read", "parquet.write"),
    ".npy": Format("npy.read"),
}
WRITERS = {suffix: entry.writer for suffix, entry in FORMATS.items() if entry.writer}


def read_table(source: str) -> "Table":
    """Read a file, in the format that its name gives, or `example:NAME`."""
    if source.startswith(EXAMPLE_PREFIX):
        return _load("example.read")(source.removeprefix(EXAMPLE_PREFIX))
    path = Path(source)
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Give the path of a table, or try example:digits.")
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot tell how to read {path}. Save it as one of {', '.join(FORMATS)}.")
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty. Give a table with one row per item.")
    return _load(FORMATS[path.suffix.lower()].reader)(path)


def writer_for(path: Path) -> Callable[["pd.DataFrame", BinaryIO], None]:
    if path.suffix.lower() not in WRITERS:
        raise InputError(
            f"Cannot tell how to write {path}. End its name with one of {', '.join(WRITERS)}."
        )
    return _load(WRITERS[path.suffix.lower()])


def _load(name: str) -> Any:
    module, function = name.split(".")
    return getattr(import_module(f"{__package__}.formats.{module}"), function)
