"""Counts, lists and options as they read in a message."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from unbend.core.errors import InputError, editing_notices

SPELLED = {"transforms": "transform", "random_state": "seed"}  # parameters, as options
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_MOST_LISTED = 6
_OPTION = re.compile(
    r"--(id|color|columns|exclude|labels|transform|scale|kind|metric|similarity)\b"
    r"(?: (table|distances|similarities|edges|curves|gower|precomputed)\b)?"
)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_words(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else f"{count:,}"


def listed(items: Iterable[object]) -> str:
    """The first few items, and how many more there are."""
    names = [str(item) for item in items]
    if len(names) <= _MOST_LISTED:
        return ", ".join(names) or "none"
    return f"{', '.join(names[:3])} and {len(names) - 3:,} more"


def flags(options: dict[str, Any]) -> list[str]:
    """Parameters as the words of a command."""
    return [
        word
        for name, values in options.items()
        if values is not None
        for value in (values if isinstance(values, list) else [values])
        for word in (f"--{SPELLED.get(name, name)}", str(value))
    ]


def in_python_terms(message: str) -> str:
    """`--kind table` becomes `kind='table'`, and `--id` becomes `id=`."""
    return _OPTION.sub(lambda found: f"{found[1]}={repr(found[2]) if found[2] else ''}", message)


@contextmanager
def speaking_python(notes: list[str] | None = None) -> Iterator[None]:
    """Reword errors and notices for a caller that has no command line, and keep the notices."""
    try:
        with editing_notices(in_python_terms, notes):
            yield
    except InputError as error:
        error.args = (in_python_terms(str(error)),)
        raise
