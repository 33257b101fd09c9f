"""How much more of the host's memory this process can take."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from voxelgym.host.cgroups import cgroup_folders

# By cgroup version: the files of the limit and of the use, and the entries of memory.stat that count file cache.
_FILES = {
    1: ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
    2: ("memory.max", "memory.current", ("active_file", "inactive_file")),
}
_NO_LIMIT = 2**60  # version 1 writes a number above this, and version 2 "max"


def _figures(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, path.read_text().splitlines())}


def _physical(root: Path) -> float:
    """Linux tells what is available, and macOS only what is installed."""
    with suppress(OSError, KeyError, ValueError):
        return 1024 * _figures(root / "proc/meminfo")["MemAvailable:"]
    with suppress(AttributeError, OSError, ValueError):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return math.inf


def _cgroup_room(root: Path) -> Iterator[int]:
    """Yields the bytes left under each memory limit that applies to this process. File cache counts as free."""
    for version, folder in cgroup_folders("memory", root):
        limit_file, use_file, caches = _FILES[version]
        with suppress(OSError, KeyError, ValueError):
            if (limit := int((folder / limit_file).read_text())) < _NO_LIMIT:
                stats = _figures(folder / "memory.stat")
                yield limit - int((folder / use_file).read_text()) + sum(stats[name] for name in caches)


def free_host_memory(root: Path = Path("/")) -> float:
    """In bytes, without swap. Infinite where the system does not tell."""
    return max(min([_physical(root), *_cgroup_room(root)]), 0)
