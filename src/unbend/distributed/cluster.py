"""Starting a cluster on this machine, or joining one."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module

import dask
from dask.utils import parse_bytes
from distributed import Client, LocalCluster

from unbend.core.errors import InputError
from unbend.core.threads import count_threads

LOCAL = "local"
_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 5, 300
_SETTINGS = {
    "distributed.admin.large-graph-warning-threshold": "1 GB",  # a model is sent on purpose
    "distributed.scheduler.allowed-failures": 5,
    "distributed.worker.memory.pause": False,  # it holds no results to give up, and would hang
    # Dask's own also has malloc return each array to the system, which costs a third of the time.
    "distributed.nanny.pre-spawn-environ": {"OMP_NUM_THREADS": 1, "OPENBLAS_NUM_THREADS": 1},
}


@contextmanager
def connected(address: str, n_jobs: int | None, worker_memory: str | None) -> Iterator[Client]:
    if address != LOCAL and worker_memory:
        raise InputError("--worker-memory is for --cluster local. Leave it out.")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # errors reach us as exceptions
    with dask.config.set(_SETTINGS), ExitStack() as stack:
        target = stack.enter_context(_local(n_jobs, worker_memory)) if address == LOCAL else address
        try:
            client = stack.enter_context(Client(target, timeout=_SECONDS_TO_CONNECT))
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({error}). Check the address, as in "
                "tcp://host:8786, or use --cluster local."
            ) from error
        _require_workers(client, address)
        yield client


def least_memory(client: Client) -> float:
    """That a thread of any worker may use."""
    workers = client.scheduler_info(-1)["workers"].values()
    limits = [w["memory_limit"] / w["nthreads"] for w in workers if w["memory_limit"]]
    return min(limits, default=float("inf"))


def _local(n_jobs: int | None, worker_memory: str | None) -> LocalCluster:
    try:
        limit = parse_bytes(worker_memory) if worker_memory else "auto"
    except ValueError as error:
        raise InputError(
            f"--worker-memory takes a size, as in 2GB; got {worker_memory!r}."
        ) from error
    return LocalCluster(
        n_workers=count_threads(-1 if n_jobs is None else n_jobs),
        threads_per_worker=1,
        memory_limit=limit,
        dashboard_address=None,
        silence_logs=logging.CRITICAL,
    )


def _require_workers(client: Client, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
    except TimeoutError as error:
        raise InputError(f"The scheduler at {address} has no workers. Start some.") from error

    def version() -> str | None:  # sent by value, so it runs where unbend is missing too
        try:
            return str(import_module("unbend").__version__)
        except ImportError:
            return None

    ours = version()
    for worker, found in client.run(version).items():
        if found != ours:
            has = f"unbend {found}" if found else "no unbend"
            raise InputError(f"The worker {worker} has {has}. Install unbend {ours} there.")
