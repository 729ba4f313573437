"""Progress bars on standard error. Stages report; whoever called decides if anything shows."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from unbend.core.context import setting

if TYPE_CHECKING:
    from rich.progress import Progress

_bars: ContextVar["Progress | None"] = ContextVar("bars", default=None)


@contextmanager
def showing_progress(show: bool = True) -> Iterator[None]:
    """Draw a bar for each `task` inside the block. An enclosing display stays in charge."""
    if not show or _bars.get() is not None:
        yield
        return

    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
    )
    with bars, setting(_bars, bars):
        yield


def showing_nothing() -> AbstractContextManager[None]:
    """For work that is repeated too often to deserve a bar each time."""
    return setting(_bars, None)


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function, safe in any thread, that counts finished steps out of `total`."""
    bars = _bars.get()
    if bars is None:
        yield lambda steps: None
        return
    bar = bars.add_task(description, total=total)
    yield lambda steps: bars.advance(bar, steps)
    bars.update(bar, total=1, completed=1)


def steps(description: str, total: int) -> Iterator[int]:
    """`range(total)`, with a bar."""
    with task(description, total) as advance:
        for step in range(total):
            yield step
            advance(1)
