"""Output files that appear whole and together, or not at all."""

import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from unbend.core.errors import InputError

_DRAFT = ".unbend-{}.part"


def check_writable(path: Path, inputs: list[Path]) -> None:
    """Raise now what writing to `path` would raise after the slow work."""
    if path.exists():
        if any(_is_same_file(path, kept) for kept in inputs):
            raise InputError(f"{path} is the input, and would be overwritten. Choose another name.")
        if not path.is_file() or not os.access(path, os.W_OK):
            raise InputError(f"{path} is not a file that can be replaced. Choose another name.")
    with _naming(path):
        tempfile.TemporaryFile(dir=path.resolve().parent).close()


def _is_same_file(path: Path, source: Path) -> bool:
    """The source `-` is whatever file standard input was redirected from."""
    try:
        status = os.fstat(sys.stdin.fileno()) if str(source) == "-" else source.stat()
    except OSError:
        return False
    return os.path.samestat(path.stat(), status)


class Outputs:
    """Each file is drafted beside its target, and `publish` moves them all into place."""

    def __init__(self) -> None:
        self._drafts: dict[Path, Path] = {}  # by the path that was asked for
        self._is_discarded = False
        self._lock = threading.Lock()

    @contextmanager
    def open(self, path: Path) -> Iterator[BinaryIO]:
        with _naming(path), self._new_draft(path) as file:
            if path.exists():
                shutil.copymode(path, file.name)
            yield file

    def publish(self) -> list[Path]:
        with self._lock:
            for path, draft in self._drafts.items():
                with _naming(path):
                    draft.replace(path.resolve())  # through a symbolic link, not over it
            return list(self._drafts)

    def discard(self) -> None:
        """Remove unpublished drafts. Safe while another thread is still writing them."""
        with self._lock:
            self._is_discarded = True
            while self._drafts:
                self._drafts.popitem()[1].unlink(missing_ok=True)

    def _new_draft(self, path: Path) -> BinaryIO:
        with self._lock:
            if self._is_discarded:
                raise InterruptedError("the command was stopped")
            draft = path.resolve().with_name(_DRAFT.format(os.urandom(8).hex()))
            self._drafts[path] = draft
            return draft.open("xb")


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """One file, which appears whole or not at all."""
    outputs = Outputs()
    try:
        with outputs.open(path) as file:
            yield file
        outputs.publish()
    finally:
        outputs.discard()


def remove_drafts(folder: Path) -> None:
    """Those of a process that was killed."""
    for draft in folder.glob(_DRAFT.format("*")):
        draft.unlink(missing_ok=True)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Blame the file that the user asked for, not its draft."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Choose a folder that exists, is writable and has room."
        ) from error
