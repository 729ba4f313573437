"""A source as lines of text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from typing import TextIO

from charset_normalizer import from_bytes

from unbend.core.errors import InputError, notify
from unbend.io.sources import Source

_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_SNIFFED = 2**22  # decoding a whole large file would cost more than parsing it
_LONGEST_LINE = 2**24
_HEAD_LINES, _FEWEST_HEAD_LINES, _HEAD_CHARACTERS = 1000, 5, 500_000
_AS_UTF8 = 'Save it as UTF-8 (in a spreadsheet, choose "CSV UTF-8").'


@dataclass(frozen=True)
class Text:
    source: Source
    encoding: str = "utf_8"

    @classmethod
    def of(cls, source: Source) -> "Text":
        source.require_memory(2 * source.size)
        head = source.head(_SNIFFED)
        while len(head) < source.size and not head[-1:].isascii():  # not in half a letter
            head = head[:-2]
        # In our own order: ranked by how like prose they look, a € turns UTF-8 into Windows-1252.
        order = list(_ENCODINGS)
        readable = from_bytes(head, cp_isolation=order, threshold=inf, preemptive_behaviour=False)
        found = min(readable, key=lambda match: order.index(match.encoding), default=None)
        if found is None or "\0" in str(found)[:1000]:
            sign = " has NUL bytes. It" if found else ""
            raise InputError(
                f"{source}{sign} is not text in UTF-8, UTF-16 or Windows-1252, nor another format "
                f"that unbend reads. {_AS_UTF8}"
            )
        if found.encoding == "cp1252":
            notify(f"Read {source} as Windows-1252. If letters look wrong, save it as UTF-8.")
        return cls(source, found.encoding)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        encoding = "utf_8_sig" if self.encoding == "utf_8" else self.encoding
        try:
            with io.TextIOWrapper(self.source.open(), encoding, newline="") as file:
                yield file
        except UnicodeDecodeError as error:
            raise InputError(
                f"{self.source} begins as {_ENCODINGS[self.encoding]}, but further on has the byte "
                f"{error.object[error.start]:#x}, which is not. {_AS_UTF8}"
            ) from error

    def head(self) -> list[str]:
        """Enough lines to show the layout, and few where they are very long."""
        lines: list[str] = []
        size = 0
        with self.open() as file:
            while len(lines) < _HEAD_LINES and (line := file.readline(_LONGEST_LINE)):
                if len(line) == _LONGEST_LINE:
                    raise InputError(
                        f"Line {len(lines) + 1} of {self.source} is over {_LONGEST_LINE:,} "
                        "characters long. Save so wide a table as Parquet or .npy."
                    )
                lines.append(line)
                size += len(line)
                if size > _HEAD_CHARACTERS and len(lines) >= _FEWEST_HEAD_LINES:
                    break
        return lines
