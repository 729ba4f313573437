"""Compiled kernels on disk, safe against damaged files, a full disk and other processes.

Numba's own cache numbers the files of a function's signatures in an index. Two processes can then
give one number to different signatures, and a damaged file fails every later run.
"""

import hashlib
import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

_CHECKSUM_BYTES = 32


def harden_cache(dispatcher: Any) -> None:
    """Keep Numba's keys and its serialisation, and replace its files."""
    if (cache := getattr(dispatcher, "_cache", None)) is None:  # a simulator compiles nothing
        return
    cache._cache_file, save = _KernelFiles(cache._cache_file), cache.save_overload

    def save_if_there_is_room(*arguments: Any) -> None:
        with suppress(OSError):
            save(*arguments)

    cache.save_overload = save_if_there_is_room


class _KernelFiles:
    """Each signature has one file, which is named after it and begins with its own checksum."""

    def __init__(self, index: Any) -> None:
        self._stem = Path(index._index_path).with_suffix("")
        self._dump, self._stamp = index._dump, (index._version, index._source_stamp)

    def load(self, key: Any) -> Any:
        """None, after which Numba compiles and saves anew, unless the file is whole and current."""
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != self._checksum(payload):
            return None
        saved_key, code = pickle.loads(payload)
        return code if saved_key == key else None

    def save(self, key: Any, code: Any) -> None:
        path, payload = self._path(key), self._dump((key, code))
        draft = path.with_suffix(f".{os.urandom(8).hex()}.part")
        try:
            draft.write_bytes(self._checksum(payload) + payload)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")

    def _checksum(self, payload: bytes) -> bytes:
        """It covers the stamp, so that another Numba's file is never even unpickled."""
        return hashlib.sha256(repr(self._stamp).encode() + payload).digest()
