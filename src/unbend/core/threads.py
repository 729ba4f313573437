"""Blocks of rows on a thread pool.

Which numbers are added up together never depends on the number of threads, so neither do results.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack
from contextvars import Context, ContextVar, copy_context
from functools import cache
from typing import Any

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from unbend.core.context import setting
from unbend.core.progress import task

_MAX_THREADS = 256
_n_threads: ContextVar[int] = ContextVar("n_threads", default=1)
_cores = cache(cpu_count)  # unlike os.cpu_count, this respects a container's quota


def count_threads(n_jobs: int | None) -> int:
    """-1 is all cores, -2 all but one, and None is one."""
    n_jobs = n_jobs or 1
    return min(n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs), _MAX_THREADS)


def using_threads(n_jobs: int | None) -> AbstractContextManager[int]:
    """Run `for_blocks` on `n_jobs` threads."""
    return setting(_n_threads, count_threads(n_jobs))


def for_blocks(work: Callable[..., Any], n_items: int, block_size: int, *args: Any) -> None:
    """Call `work(start, stop, *args)` for each block of `range(n_items)`.

    An exception in any thread, Ctrl-C included, cancels the blocks that have not begun.
    """
    if 0 < n_items <= block_size:  # a small map's step would notice the cost of the rest
        work(0, n_items, *args)
        return
    starts = list(range(0, n_items, block_size))[::-1]

    def drain() -> None:
        try:
            while (start := _take(starts)) is not None:
                work(start, min(start + block_size, n_items), *args)
        finally:
            starts.clear()

    assist = serial_blas.passed_on(drain)
    n_helpers = min(_n_threads.get(), len(starts)) - 1
    helpers = [_pool().submit(_helper_context().run, assist) for _ in range(n_helpers)]
    try:
        drain()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()


def for_blocks_with_bar(
    description: str, work: Callable[[int, int], None], n_items: int, block_size: int
) -> None:
    def counted(start: int, stop: int) -> None:
        work(start, stop)
        advance(stop - start)

    with task(description, n_items) as advance:
        for_blocks(counted, n_items, block_size)


def for_shares(work: Callable[..., Any], n_items: int, least: int, *args: Any) -> None:
    """`for_blocks` in a few blocks a thread, for work in which each item stands alone.

    It is for steps so short that the number of calls matters. `least` is worth waking a thread for.
    """
    for_blocks(work, n_items, max(least, -(-n_items // (3 * _n_threads.get()))), *args)


def _helper_context() -> Context:
    """This call's device, notices and bars, whichever a pool thread may have inherited."""
    context = copy_context()
    context.run(_n_threads.set, 1)
    return context


def _take(starts: list[int]) -> int | None:
    try:
        return starts.pop()
    except IndexError:
        return None


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MAX_THREADS, thread_name_prefix="unbend")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """Holds BLAS at one thread, since its bits change with the count.

    Some builds limit each calling thread, so every user sets a limit of its own. Others limit the
    process, and threadpoolctl then obeys only the thread that asked first. For those, a keeper
    thread asks before the first user, and lets go after the last.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._keeper, self._shared = ThreadPoolExecutor(1, "unbend-blas"), ExitStack()
        self._own = _Nesting()

    def __enter__(self) -> None:
        if self._own.depth == 0:
            with self._lock:
                if self._users == 0:
                    self._keeper.submit(_limit_blas, self._shared).result()
                self._users += 1
            _limit_blas(self._own.limit)
        self._own.depth += 1

    def __exit__(self, *exception: object) -> None:
        self._own.depth -= 1
        if self._own.depth == 0:
            self._own.limit.close()
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    self._keeper.submit(self._shared.close).result()

    def passed_on(self, work: Callable[[], None]) -> Callable[[], None]:
        """`work` for another thread, under the limit if this thread is."""

        def limited() -> None:
            with self:
                work()

        return limited if self._own.depth else work


class _Nesting(threading.local):
    def __init__(self) -> None:
        self.depth, self.limit = 0, ExitStack()


def _limit_blas(stack: ExitStack) -> None:
    stack.enter_context(_blas().limit(limits=1))


serial_blas = _SerialBlas()

if hasattr(os, "register_at_fork"):  # a forked child inherits none of the parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=serial_blas.reset)
