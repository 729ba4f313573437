"""How the library tells its user what went wrong, and what it decided for them."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import Any

_editor: ContextVar[Callable[[str], str]] = ContextVar("editor", default=str)
_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


@dataclass(frozen=True)
class Option:
    """A setting that a message names, perhaps with the value that would mend the fault."""

    name: str  # of the Python parameter
    value: Any = None

    def __str__(self) -> str:
        return f"{self.name}={'' if self.value is None else repr(self.value)}"

    def as_flag(self) -> str:
        return f"--{self.name}" + ("" if self.value is None else f" {self.value}")


class Message(str):
    """Text with options in it. It reads as Python would spell them, or as a command would."""

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> "Message":
        self = super().__new__(cls, "".join(map(str, parts)))
        self.parts = tuple(one for part in parts for one in getattr(part, "parts", [part]))
        return self

    def for_command_line(self) -> str:
        return "".join(p.as_flag() if isinstance(p, Option) else p for p in self.parts)


class InputError(ValueError):
    """Data or a setting that cannot be used. The message names the cause and the remedy."""

    def __init__(self, *parts: str | Option, row: int | None = None) -> None:
        super().__init__(Message(*parts))
        self.row = row  # the position of the row at fault, for a caller that knows its name


class Ambiguous(InputError):
    """Input with several readings. A caller that must go on can take the `likeliest` options."""

    def __init__(self, doubt: str, remedy: str = "", **likeliest: Any) -> None:
        super().__init__(f"{doubt} {remedy}".strip())
        self.doubt, self.likeliest = doubt, likeliest


class UnbendWarning(UserWarning):
    """Something that the library decided on the user's behalf."""


def notify(message: str) -> None:
    """Issue an `UnbendWarning` that points at the user's own line."""
    if (held := _held.get()) is not None:
        held.append(message)
        return
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith(("unbend.", "sklearn.")):
        frame = frame.f_back
        level += 1
    warnings.warn(_editor.get()(message), UnbendWarning, stacklevel=level)


@contextmanager
def editing_notices(
    edit: Callable[[str], str] = str, kept: list[str] | None = None
) -> Iterator[None]:
    """Pass this thread's notices through `edit`, and add a copy of each to `kept`."""

    def edit_and_keep(message: str) -> str:
        message = edit(message)
        if kept is not None:
            kept.append(message)
        return message

    token = _editor.set(edit_and_keep)
    try:
        yield
    finally:
        _editor.reset(token)


@contextmanager
def holding_notices() -> Iterator[list[str]]:
    """Collect this thread's notices instead of issuing them."""
    held: list[str] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)
