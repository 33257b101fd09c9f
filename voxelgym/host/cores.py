"""Counts the CPU cores that this process can keep busy."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from voxelgym.host.cgroups import cgroup_folders

# By cgroup version: the files that hold the quota and then its period, in microseconds.
_QUOTA_FILES = {1: ("cpu.cfs_quota_us", "cpu.cfs_period_us"), 2: ("cpu.max",)}
_LIBRARY_THREADS = ("OMP_NUM_THREADS", "LP_NUM_THREADS")  # of torch, and of Mesa's software renderer


def _allowed_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _quotas(root: Path) -> Iterator[int]:
    """Yield each CPU quota that applies to this process, rounded down to whole cores."""
    for version, folder in cgroup_folders("cpu", root):
        with suppress(OSError, ValueError):  # with no quota, version 2 writes "max" and version 1 writes -1
            quota, period = map(int, " ".join((folder / name).read_text() for name in _QUOTA_FILES[version]).split())
            if quota > 0 and period > 0:
                yield quota // period


def usable_cores(root: Path = Path("/")) -> int:
    """Return the number of cores that the process's affinity and its container's CPU quota allow, at least 1.

    A fractional quota rounds down: threads that use up the quota are all paused until the next period.
    """
    return max(min([_allowed_cores(), *_quotas(root)]), 1)


def limit_library_threads() -> None:
    """Keep the thread pools of libraries that load later within a CPU quota, unless the user has sized them."""
    if (cores := usable_cores()) < _allowed_cores():
        for variable in _LIBRARY_THREADS:
            os.environ.setdefault(variable, str(cores))
