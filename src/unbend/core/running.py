"""The settings that every public call shares: threads, device, progress and the seed."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from unbend.core.devices import CPU, CUDA, DEVICES, using_device
from unbend.core.errors import InputError, Option, spell
from unbend.core.progress import showing_progress
from unbend.core.threads import using_threads

Seed = int | np.random.RandomState | np.random.Generator | None


def check_resources(n_jobs: int | None, device: str, *, takes_cuda: bool = False) -> None:
    if n_jobs == 0:
        raise InputError("n_jobs=0 would use no core. Give a number of threads, or -1 for all.")
    if device not in DEVICES:
        given = Option("device", device)
        raise InputError(given, " is not available. Use 'cpu', or 'cuda' for a GPU.")
    if device == "cuda" and not takes_cuda:
        raise InputError(
            spell("{} serves the neighbour search and maps of tables in memory. Scores, ", CUDA),
            spell("other diagnostics, the report and tables in blocks take only {}.", CPU),
        )


@contextmanager
def running(
    n_jobs: int | None, device: str, verbose: bool, *, takes_cuda: bool = False
) -> Iterator[None]:
    check_resources(n_jobs, device, takes_cuda=takes_cuda)
    with using_threads(n_jobs), using_device(device), showing_progress(bool(verbose)):
        yield


def make_rng(seed: Seed) -> np.random.Generator:
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31)
    return np.random.default_rng(seed)
