"""How much more memory this process may take before the system kills it."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

# For each version of Linux's control groups: the limit, the use, and the prefix in memory.stat.
_UNIFIED = ("memory.max", "memory.current", "")
_LEGACY = ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
_NO_LIMIT = 2**62


def free_memory() -> int:
    """The machine's, or less where a container, a batch scheduler or `ulimit` sets a limit."""
    return min([psutil.virtual_memory().available, *room_in_groups(Path("/")), *_room_in_process()])


def _room_in_process() -> list[int]:
    """Under `ulimit -v` and `ulimit -d`, on the systems that enforce them."""
    if not hasattr(psutil, "RLIMIT_AS"):
        return []
    process, kinds = psutil.Process(), {"vms": psutil.RLIMIT_AS, "data": psutil.RLIMIT_DATA}
    limits = {use: process.rlimit(kind)[0] for use, kind in kinds.items()}
    return [
        max(0, limit - getattr(process.memory_info(), use))
        for use, limit in limits.items()
        if limit != psutil.RLIM_INFINITY
    ]


def room_in_groups(root: Path) -> list[int]:
    """Under each limit on this process. Cached files count as room, since they give way."""
    rooms = []
    for folder, (limit, use, prefix) in _limited_groups(root):
        with suppress(OSError, ValueError):
            counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            cached = sum(int(counts.get(f"{prefix}{k}_file", 0)) for k in ("active", "inactive"))
            rooms.append(max(0, _number(folder / limit) - _number(folder / use) + cached))
    return rooms


@cache
def _limited_groups(root: Path) -> list[tuple[Path, tuple[str, str, str]]]:
    groups = []
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers in ("", "memory"):
                own, files = Path(name.lstrip("/")), _LEGACY if controllers else _UNIFIED
                mount = root / "sys/fs/cgroup" / controllers
                groups += [(mount / group, files) for group in (own, *own.parents)]
    return [(folder, files) for folder, files in groups if _is_limit(folder / files[0])]


def _is_limit(path: Path) -> bool:
    try:
        return _number(path) < _NO_LIMIT
    except (OSError, ValueError):  # no such group in this container, or the word "max"
        return False


def _number(path: Path) -> int:
    return int(path.read_text())
