"""The container: a ZIP of `model.json` and numbered .npy arrays."""

import hashlib
import json
import zlib
from importlib import metadata
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np

from unbend.core.errors import InputError
from unbend.core.types import Array
from unbend.core.validation import require_memory
from unbend.io.sources import unpacked_size
from unbend.persistence import VERSION

FORMAT = "unbend model"
_MANIFEST = "model.json"
_LARGEST_MANIFEST = 2**26
_MOST_PACKED = 100  # we write no compression, and a repacked model shrinks far less than this
_ZIP_ERRORS = (BadZipFile, EOFError, NotImplementedError, RuntimeError, OSError, zlib.error)
_PARSING_ERRORS = (ArithmeticError, KeyError, SyntaxError, TokenError, TypeError, ValueError)


def write_archive(file: BinaryIO, tree: Any, arrays: list[Array]) -> None:
    """The same model gives the same bytes, since no member is dated."""
    with ZipFile(file, "w") as archive:
        for number, array in enumerate(arrays):
            with archive.open(ZipInfo(_member(number)), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        header = {"format": FORMAT, "version": VERSION, "written_by": _release()}
        manifest = header | {"checksum": _checksum(tree, archive), "model": tree}
        text = json.dumps(manifest, allow_nan=False)
        if len(text) > _LARGEST_MANIFEST:
            raise InputError(
                f"The model's names and categories pass {_LARGEST_MANIFEST >> 20} MB, the most "
                "that its file holds. Leave out the text columns with the most different values."
            )
        archive.writestr(ZipInfo(_MANIFEST), text)


def read_archive(path: Path) -> tuple[int, Any, list[Array]]:
    """The version of its format, its tree and its arrays."""
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Give a model that --model or unbend.save wrote.")
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise _foreign(path)
        try:
            with ZipFile(file) as archive:
                manifest = _checked_manifest(archive, path)
                arrays = [_array(archive, n) for n in range(len(archive.infolist()) - 1)]
                return manifest["version"], manifest["model"], arrays
        except InputError:
            raise
        except (*_ZIP_ERRORS, *_PARSING_ERRORS, MemoryError) as error:
            raise damaged(path, error) from error


def damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path} is not a complete model file: it is truncated or damaged ({cause}). "
        "Copy it again, or fit the model anew."
    )


def _checked_manifest(archive: ZipFile, path: Path) -> Any:
    """All that can be refused is refused here, before any array is read."""
    if _MANIFEST not in archive.namelist():
        raise _foreign(path)
    size = unpacked_size(archive)
    is_bloated = size > _MOST_PACKED * path.stat().st_size
    if is_bloated or archive.getinfo(_MANIFEST).file_size > _LARGEST_MANIFEST:
        raise InputError(
            f"{path} is too large to be a model: it would unpack to {size / 1e6:,.0f} MB. "
            "Give one that --model or unbend.save wrote."
        )
    manifest = json.loads(archive.read(_MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _foreign(path)
    if isinstance(version := manifest["version"], int) and version > VERSION:
        raise InputError(
            f"{path} is in model format version {version}, which is newer than the {VERSION} that "
            f"{_release()} reads. Upgrade unbend."
        )
    if version not in range(1, VERSION + 1) or manifest["checksum"] != _checksum(
        manifest["model"], archive
    ):
        raise damaged(path, "it was changed after it was saved")
    if member := archive.testzip():  # or NumPy would parse a damaged header before its CRC is met
        raise damaged(path, f"{member} fails its checksum")
    require_memory(2 * size, f"The model in {path}", "Load it on a larger machine.")
    return manifest


def _checksum(tree: Any, archive: ZipFile) -> str:
    """ZIP checks each member by its CRC. This checks that the members belong together."""
    members = {info.filename: info.CRC for info in archive.infolist() if info.filename != _MANIFEST}
    return hashlib.sha256(json.dumps([tree, members], sort_keys=True).encode()).hexdigest()


def _array(archive: ZipFile, number: int) -> Array:
    with archive.open(_member(number)) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # reaching the end is also what checks the CRC
            raise ValueError("an array is followed by more")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _release() -> str:
    return f"unbend {metadata.version('unbend')}"


def _member(number: int) -> str:
    return f"arrays/{number}.npy"


def _foreign(path: Path) -> InputError:
    return InputError(
        f"{path} is not an unbend model file. Give one that --model or unbend.save wrote; "
        "a pickle is never loaded."
    )
