"""No state of the kernel cache breaks a later run."""

import errno
from pathlib import Path

import numba
import numpy as np
import pytest

from unbend.core.compiler import kernel


@pytest.fixture
def process(tmp_path, monkeypatch):
    """Each call gives the kernel as a new process would find it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def start():
        def total(values):
            return values[0] + values[1]

        return kernel(total)

    return start


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def was_cached(compiled, values):
    assert compiled(values) == values[0] + values[1]
    return not compiled.stats.cache_misses


@pytest.mark.parametrize(
    "damage",
    [
        lambda old: b"",
        lambda old: old[: len(old) // 2],
        lambda old: old[:999] + bytes(99) + old[1098:],
    ],
    ids=["emptied", "truncated", "overwritten"],
)
def test_a_damaged_file_is_compiled_anew_and_repaired(process, tmp_path, damage):
    assert [was_cached(process(), np.ones(2)) for _ in range(2)] == [False, True]
    for path in files(tmp_path):
        path.write_bytes(damage(path.read_bytes()))
    assert [was_cached(process(), np.ones(2)) for _ in range(2)] == [False, True]


def test_a_full_disk_runs_uncached_and_leaves_nothing(process, tmp_path, monkeypatch):
    def write_half(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    assert not was_cached(process(), np.ones(2))
    assert not files(tmp_path)


def test_two_first_runs_with_different_signatures_share_no_file(process, tmp_path):
    """Neither sees the other's files until both have written theirs."""
    kinds, written = (np.ones(2), np.ones(2, np.int32)), {}
    for values in kinds:
        assert not was_cached(process(), values)
        for path in files(tmp_path):
            assert path not in written
            written[path] = path.read_bytes()
            path.unlink()
    for path, content in written.items():
        path.write_bytes(content)
    assert all(was_cached(process(), values) for values in kinds)
