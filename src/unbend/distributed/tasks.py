"""One function over many items, on whatever scheduler Dask has been given."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cloudpickle
import dask
from dask.callbacks import Callback
from distributed import KilledWorker, default_client

from unbend.core.errors import InputError, holding_notices
from unbend.core.progress import task


def shipped(work: Callable[..., Any]) -> Any:
    """`work`, with any model that it holds, as one node of a graph.

    It is then sent to each worker once and, unlike scattered data, outlives a worker that dies.
    """
    return dask.delayed(cloudpickle.dumps(work), traverse=False)


def call(work: bytes, *arguments: Any) -> Any:
    with holding_notices():  # nobody reads a worker's warnings
        return pickle.loads(work)(*arguments)


def in_order(description: str, work: Callable[..., Any], *columns: Sequence[Any]) -> Iterator[Any]:
    """As `map`. Sums of the results cannot depend on which worker finishes first."""
    shared = shipped(work)
    tasks = [dask.delayed(call)(shared, *arguments) for arguments in zip(*columns, strict=True)]
    with task(description, len(tasks)) as advance:
        try:
            client = default_client()
        except ValueError:
            keys = {one.key for one in tasks}
            with Callback(posttask=lambda key, *_: advance(key in keys)):
                results = dask.compute(*tasks)
            yield from results
            return

        futures = deque(client.compute(tasks))
        for future in futures:
            future.add_done_callback(lambda _: advance(1))
        try:
            while futures:
                yield futures.popleft().result()
        except KilledWorker as error:
            raise InputError(
                f"{description}: one block killed every worker that tried it, most likely for lack "
                "of memory. Give the workers more, or use smaller blocks."
            ) from error
        finally:
            client.cancel(list(futures))
