"""Estimates a batch's memory, and refuses one that would not fit. It runs the real allocation code as a dry run."""

import bisect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from voxelgym.backends.base import Backend
from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.buffers import allocate_buffers, make_shards
from voxelgym.batch.memory import WorldMemory
from voxelgym.batch.task_list import TaskList
from voxelgym.host.memory import free_host_memory
from voxelgym.tasks.env_config import EnvConfig

_COPIES = 2  # of the observations: this step's, and the previous step's, which the caller still holds
_SPACE_FLAGS = 2  # bytes for each element of a Gymnasium Box, beside its two bounds
_HEADROOM = 0.9  # a size that is suggested must still fit when it is tried
_SAMPLE = 128  # worlds whose shards are measured on the CPU, where more worlds only make more shards
_ALWAYS_FITS = 32e6  # bytes: less than Python and NumPy took to start


class _DryRunBackend(CpuBackend):
    """A backend that shards its work as another does, and whose arrays have a size but take no memory."""

    def __init__(self, real: Backend) -> None:
        self._real, self.teams, self.threads, self.on_host = real, real.teams, real.threads, real.on_host
        self.has_idle_threads, self._end = real.has_idle_threads, 1

    def zeros(self, shape: Sequence[int], dtype: DTypeLike) -> np.ndarray:
        """Return an array of this shape whose elements all share one address."""
        return np.ndarray(tuple(shape), dtype, bytes(np.dtype(dtype).itemsize), strides=(0,) * len(shape))

    def address(self, tensor: np.ndarray) -> int:
        """Return an address that no earlier array covers. Nothing is ever read or written there."""
        self._end += tensor.nbytes
        return self._end - tensor.nbytes

    def write(self, address: int, data: bytes) -> None:
        """Do nothing."""
        pass

    def share(self, array: np.ndarray) -> Any:
        """Return an array of the size that sharing would allocate: nothing on the host, and a full copy on a GPU."""
        return array[:0] if self.on_host else array

    def shard_count(self, worlds: int) -> int:
        """Return the number of shards that the real backend would use."""
        return self._real.shard_count(worlds)


class Footprint:
    """Estimates the memory that a batch of these tasks takes, for any number of worlds."""

    def __init__(self, backend: Backend, configs: Sequence[EnvConfig], sections: int | None, events: bool) -> None:
        self._dry_run, self._tasks, self._events = _DryRunBackend(backend), TaskList.of(configs), events
        players, reach = configs[0].players, configs[0].sensor_set.reach
        self._memory = WorldMemory(self._dry_run, self._tasks, 1, players, reach, sections)
        self._each_world = self._memory.size - self._memory.tasks.size

    def measure(self, count: int, image_size: tuple[int, int] | None = None) -> tuple[int, int, int]:
        """Return the bytes of the batch itself, of the copies of its observations, and of their space on the host."""
        config = self._tasks.first.with_options(image_size=image_size) if image_size else self._tasks.first
        arrays = allocate_buffers(self._dry_run, config, len(self._tasks.achievements), count, self._events)
        sensors = [arrays[name] for name in config.sensor_set.names]
        buffers, observations = (sum(tensor.nbytes for tensor in part) for part in (arrays.values(), sensors))
        elements = sum(tensor.size for tensor in sensors)
        self._memory.count = sample = min(count, _SAMPLE) if self._dry_run.on_host else count
        _, scratch = make_shards(self._dry_run, config, self._memory, {}, False)
        worlds = self._memory.size + (count - 1) * self._each_world
        own = worlds + buffers + sum(tensor.nbytes for tensor in scratch) * count // sample
        return own, _COPIES * observations, 2 * observations + _SPACE_FLAGS * elements


def _format_bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"


def _largest(limit: int, fits: Callable[[int], bool]) -> int:
    """Return the largest size from 1 to `limit` that fits, or 0 if none does."""
    return bisect.bisect(range(1, limit + 1), False, key=lambda size: not fits(size))


def _advice(config: EnvConfig, count: int, fits: Callable[[int, tuple[int, int] | None], bool]) -> str:
    """Return a sentence that suggests a `num_envs` or an `image_size` that would fit."""
    remedies, size = [], config.options.image_size

    def scaled(longest: int) -> tuple[int, int]:
        height, width = (max(side * longest // max(size), 1) for side in size)
        return height, width

    if worlds := _largest(count, lambda worlds: fits(worlds, None)):
        remedies.append(f"num_envs={worlds}")
    if config.sensor_set.has_camera and (longest := _largest(max(size), lambda longest: fits(count, scaled(longest)))):
        remedies.append(f"image_size={scaled(longest)}")
    if remedies:
        return f"{' or '.join(remedies)} would fit."
    return "Not even one world would fit: lower image_size, view_distance or num_agents, or free some memory."


def check_memory(
    backend: Backend, configs: Sequence[EnvConfig], count: int, sections: int | None, events: bool
) -> None:
    """Raise MemoryError if the batch would not fit, with sizes that would. Later growth of the pools is not counted."""
    footprint = Footprint(backend, configs, sections, events)
    if sum(footprint.measure(count)) < _ALWAYS_FITS:
        return
    free = {backend.device: backend.free_memory()} | ({} if backend.on_host else {"cpu": free_host_memory()})

    def needs(worlds: int, image_size: tuple[int, int] | None) -> dict[str, int]:
        own, copies, space = footprint.measure(worlds, image_size)
        return (
            {backend.device: own + copies + space} if backend.on_host else {backend.device: own + copies, "cpu": space}
        )

    def fits(worlds: int, image_size: tuple[int, int] | None) -> bool:
        return all(needed <= _HEADROOM * free[device] for device, needed in needs(worlds, image_size).items())

    for device, needed in needs(count, None).items():
        if needed > free[device]:
            images = " with images of {} x {}".format(*configs[0].options.image_size) * configs[0].sensor_set.has_camera
            raise MemoryError(
                f"A batch of {count:,}{images} needs {_format_bytes(needed)} on {device}, "
                f"and {_format_bytes(free[device])} is free. {_advice(configs[0], count, fits)}"
            )
