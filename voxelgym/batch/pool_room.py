"""The spare room in every world's pools: measures it, grows the pools, and keeps a bound on it for a GPU.

Arrays here have a row for each world, and a column for each of GROWING_POOLS.
"""

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np

from voxelgym.backends.base import Backend, Tensor
from voxelgym.batch.memory import WorldMemory
from voxelgym.jit import Struct
from voxelgym.sim.scenes.checks import survey_pools
from voxelgym.state.capacity import CHECK_TICKS
from voxelgym.state.scene_call import PoolSurvey
from voxelgym.state.world import GROWING_POOLS, MAX_EDITS, World, WorldState

_SIZES = np.array([ctypes.sizeof(World.layout[name].element) for name in GROWING_POOLS])
_GROWTH_BYTES = 2 * _SIZES * [4, 1, 1, 1, 1]  # a pool grows to twice its need, and an entity needs 2 slots of 2 pools
_MAX_BYTES_AHEAD = 1 << 27  # allocated at one time only so that later calls need no wait
_CALLS_AHEAD = (CHECK_TICKS, 4, 1)  # room is made for the first of these that is affordable


def point_pools(argument: Struct, backend: Backend, memory: WorldMemory, tensors: Mapping[str, Tensor]) -> None:
    """Point the pools of a kernel's argument at the tensors of the same names, and its `worlds` at the batch's."""
    argument.worlds.address, argument.worlds.length = memory.address, memory.count
    for name, tensor in tensors.items():
        pool = getattr(argument, name)
        pool.address, pool.length = backend.address(tensor), tensor.nbytes // ctypes.sizeof(pool.element)


class PoolRoom:
    """The room in the pools of one `WorldMemory`. Only `take` never waits for a GPU."""

    def __init__(self, backend: Backend, memory: WorldMemory) -> None:
        self._backend, self._memory = backend, memory
        self._spare: np.ndarray | None = None  # what can be added until the next capacity check, even after a restart
        self._revision = 0  # of the memory, when that was measured

    def grow(self, added: np.ndarray, forced: np.ndarray) -> None:
        """Grow the pools of the worlds that lack room for `added` more elements, and of those in the mask `forced`."""
        counts, spare = self._survey(after_restart=False)
        self._make_room(counts + added, forced | (added > spare).any(1))

    def plan_ahead(self, most: np.ndarray) -> None:
        """Make room for more calls that each add up to `most`, if that takes little memory, and measure the room."""
        counts, spare = self._survey(after_restart=True)
        budget = min(_MAX_BYTES_AHEAD, self._backend.free_memory() // 8)
        lengths = [self._memory.lengths[name] for name in GROWING_POOLS]
        for calls in _CALLS_AHEAD:
            short = most * calls > spare.clip(0)
            if (short * (lengths + counts + most * calls) * _GROWTH_BYTES.astype(float)).sum() <= budget:
                self._make_room(counts + most * calls, short.any(1))
                break
        self._measure()

    def take(self, most: np.ndarray) -> bool:
        """Subtract from the room that is known, and return True; or return False if it may not be enough."""
        if self._spare is None or self._revision != self._memory.revision or (most > self._spare).any():
            return False
        self._spare = self._spare - most
        return True

    def measure_again(self) -> None:
        """Bring the known room up to date, if any call has had a use for it."""
        if self._spare is not None:
            self._measure()

    def renew(self) -> None:
        """At a capacity check, grow the pools that calls have left short since the last step, and measure the room."""
        if self._spare is not None:
            counts, spare = self._survey(after_restart=False)
            self._make_room(counts, (spare < 0).any(1))
            self._measure()

    def _measure(self) -> None:
        self._revision, self._spare = self._memory.revision, self._survey(after_restart=True)[1].clip(0)

    def _survey(self, after_restart: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the counts and the spare room. With `after_restart`, a count is at least that of any new episode."""
        backend, memory, survey = self._backend, self._memory, PoolSurvey()
        for pool, (least, kept) in enumerate(zip(memory.reserve, memory.spare, strict=True)):
            survey.least[pool], survey.kept[pool] = least * after_restart, kept
        uses = backend.zeros([memory.count, 2, len(GROWING_POOLS)], np.int64)
        point_pools(survey, backend, memory, {"uses": uses})
        backend.run([survey_pools], survey)
        counts, spare = backend.to_numpy(uses).transpose(1, 0, 2)
        return counts, spare

    def _make_room(self, counts: np.ndarray, chosen: Any) -> None:
        for index in np.flatnonzero(chosen).tolist():
            wanted = zip(GROWING_POOLS.values(), np.minimum(counts[index], MAX_EDITS).tolist(), strict=True)
            self._memory.make_room(index, WorldState(**dict(wanted)))
