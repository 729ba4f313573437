"""What surrounds every command: notices, progress, errors and Ctrl-C."""

import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from typing import Any, NoReturn

import typer

from unbend.cli.options import Quiet
from unbend.core.compiler import on_first_compilation
from unbend.core.errors import Message, UnbendWarning
from unbend.core.progress import showing_progress
from unbend.io.outputs import Outputs

_BAD_INPUT = 2
_STOP_SIGNALS = [one for one in signal.Signals if one.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_POLL_SECONDS = 0.1
_SHOW_CURSOR = b"\x1b[?25h"


class Run:
    """A command's means of talking to its user and of writing files."""

    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self.outputs = Outputs()

    @property
    def shows_progress(self) -> bool:
        return not self.quiet and sys.stderr.isatty()

    @contextmanager
    def progress(self) -> Iterator[None]:
        with showing_progress(self.shows_progress), on_first_compilation(self._mention_compiling):
            yield

    def _mention_compiling(self) -> None:
        if self.shows_progress:
            self.say("Compiling for this machine. Later runs reuse the result, and are faster.")

    def say(self, *parts: object) -> None:
        if not self.quiet:
            print(Message(*parts).for_command_line(), file=sys.stderr)


def command(work: Callable[..., None]) -> Callable[..., None]:
    """`work(run, *, ...)` as a Typer command, which is supervised and takes `--quiet`.

    Typer has no groups of options, so a parameter that is a dataclass is spread into its fields.
    """
    _, *own = signature(work).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    spread: list[Parameter] = []
    for one in own:
        spread += signature(one.annotation).parameters.values() if one.name in groups else [one]
    spread.append(Parameter("quiet", Parameter.KEYWORD_ONLY, default=False, annotation=Quiet))

    @wraps(work)
    def supervised(quiet: bool, **given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        supervise(partial(work, **given), quiet)

    supervised.__signature__ = Signature(spread)  # type: ignore[attr-defined]
    supervised.__annotations__ = {one.name: one.annotation for one in spread}
    return supervised


def supervise(work: Callable[[Run], None], quiet: bool) -> None:
    """Do `work`, and turn bad input into one message and exit status 2."""
    run = Run(quiet)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UnbendWarning)
            warnings.showwarning = lambda message, *_, **__: run.say("Note: ", message)
            _run_interruptibly(work, run)
    except BrokenPipeError:
        _leave_closed_pipe()
    except MemoryError as error:
        _refuse(f"Out of memory ({error}). Use fewer rows or columns.")
    except (ValueError, OSError) as error:
        _refuse(error)
    finally:
        run.outputs.discard()


def _run_interruptibly(work: Callable[[Run], None], run: Run) -> None:
    """Python handles signals only in the main thread, between bytecodes. So that thread idles,
    and another makes the native calls and compilations that can last for many seconds."""
    previous = {
        number: signal.signal(number, lambda number, frame: _stop(run, number))
        for number in _STOP_SIGNALS
        if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN  # as by nohup
    }
    try:
        with ThreadPoolExecutor(max_workers=1) as worker:
            job = worker.submit(work, run)
            while not job.done():  # a signal may land on another thread, and not wake us
                wait([job], timeout=_POLL_SECONDS)
            job.result()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _stop(run: Run, signal_number: int) -> NoReturn:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # a second Ctrl-C must not cut the tidying short
    try:
        run.outputs.discard()
        # Not through sys.stderr, whose lock the worker may hold.
        os.write(2, (_SHOW_CURSOR + b"\n" if run.shows_progress else b"") + b"Interrupted.\n")
    finally:
        os._exit(128 + signal_number)  # a normal exit would wait for the worker


def _leave_closed_pipe() -> None:
    """The reader, say `head`, has all it wants. Spare it Python's complaint at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _refuse(cause: str | Exception) -> NoReturn:
    print(Message("Error: ", cause).for_command_line(), file=sys.stderr)
    raise typer.Exit(_BAD_INPUT)
