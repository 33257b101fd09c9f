"""Measures how much more host memory (RAM) this process can allocate."""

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


def _read_counters(path: Path) -> dict[str, int]:
    """Parse a file with a name and a number on each line, such as /proc/meminfo."""
    return {name: int(value) for name, value, *_ in map(str.split, path.read_text().splitlines())}


def _physical(root: Path) -> float:
    """Return the bytes available on Linux, the bytes installed on macOS, or infinity where neither is known."""
    with suppress(OSError, KeyError, ValueError):
        return 1024 * _read_counters(root / "proc/meminfo")["MemAvailable:"]
    with suppress(AttributeError, OSError, ValueError):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return math.inf


def _cgroup_free_bytes(root: Path) -> Iterator[int]:
    """Yield the bytes left under each memory limit that applies to this process. File cache counts as free."""
    for version, folder in cgroup_folders("memory", root):
        limit_file, use_file, caches = _FILES[version]
        with suppress(OSError, KeyError, ValueError):
            if (limit := int((folder / limit_file).read_text())) < _NO_LIMIT:
                stats = _read_counters(folder / "memory.stat")
                yield limit - int((folder / use_file).read_text()) + sum(stats[name] for name in caches)


def free_host_memory(root: Path = Path("/")) -> float:
    """Return the free memory in bytes, not counting swap, or infinity where the system does not report it."""
    return max(min([_physical(root), *_cgroup_free_bytes(root)]), 0)
