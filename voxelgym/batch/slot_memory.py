"""The memory of the slots that worlds are saved in. tasks/slots.py has the kernels that fill and read them."""

import ctypes

import numpy as np

from voxelgym.backends.base import Backend, Tensor
from voxelgym.batch.memory import WorldMemory
from voxelgym.jit.structs import dtype_of
from voxelgym.state.calls import NO_SLOT, Slot
from voxelgym.state.history import PoseHistory
from voxelgym.state.world import GROWING_POOLS, World, WorldState

_FIRST_CAPACITY = {"entities": 32, "parked": 32, "edits": 256, "updates": 64, "containers": 4}  # for each player
_FIXED_POOLS = ("players", "goals", "pathfinders", "extension", "packs")
_SLOT = dtype_of(Slot)


def _element_size(pool: str) -> int:
    return ctypes.sizeof(World.layout[pool].element)


class SlotMemory:
    """`count` slots for the worlds of a batch. Each starts small, and grows when a save would not fit.

    Attributes:
        table: The `Slot` structs.
    """

    def __init__(self, backend: Backend, worlds: WorldMemory, count: int, with_histories: bool) -> None:
        self._backend, self._worlds = backend, worlds
        self._chunks: list[Tensor] = []  # a pool that is outgrown stays, and is under half the size of its successor
        lengths = {name: length * worlds.lengths["players"] for name, length in _FIRST_CAPACITY.items()}
        lengths |= {name: worlds.lengths.get(name, 0) for name in _FIXED_POOLS}
        each = _SLOT.itemsize + sum(length * _element_size(name) for name, length in lengths.items())
        history_size = ctypes.sizeof(PoseHistory) * with_histories
        each += history_size
        if count * each > (free := backend.free_memory()):
            raise MemoryError(
                f"num_slots={count} needs {count * each / 1e6:,.0f} MB on {backend.device}, and {free / 1e6:,.0f} MB "
                f"is free. num_slots={int(0.9 * free // each)} would fit."
            )
        slots = np.zeros(count, _SLOT)
        for name, length in lengths.items():
            slots["world"][name] = self._new_pools(name, np.full(count, length))
        if with_histories:
            self._chunks.append(backend.zeros([count * history_size], np.uint8))
            slots["history"]["address"] = backend.address(self._chunks[-1]) + history_size * np.arange(count)
            slots["history"]["length"] = 1
        self.table = backend.upload(slots.tobytes())

    def _new_pools(self, name: str, lengths: np.ndarray) -> np.ndarray:
        """Allocate pools of these lengths, and return them as a structured array."""
        pools, sizes = np.zeros(len(lengths), _SLOT["world"][name]), lengths.astype(np.int64) * _element_size(name)
        self._chunks.append(self._backend.zeros([int(sizes.sum())], np.uint8))
        pools["address"], pools["length"] = self._backend.address(self._chunks[-1]) + sizes.cumsum() - sizes, lengths
        return pools

    def _address(self, number: int) -> int:
        return self._backend.address(self.table) + int(number) * _SLOT.itemsize

    def _read(self, numbers: np.ndarray) -> np.ndarray:
        rows = (self._backend.read(self._address(number), _SLOT.itemsize) for number in numbers)
        return np.frombuffer(bytearray().join(rows), _SLOT)

    def make_room_to_save(self, numbers: np.ndarray) -> None:
        """Grow, and so empty, each slot that is too small for the world that names it in `numbers`."""
        states, numbers = self._worlds.headers()["state"][numbers != NO_SLOT], numbers[numbers != NO_SLOT]
        slots, grown = self._read(numbers), np.zeros(len(numbers), bool)
        for name, counter in GROWING_POOLS.items():
            if (short := states[counter] > slots["world"][name]["length"]).any():
                slots["world"][name][short] = self._new_pools(name, 2 * states[counter][short])
                grown |= short
        slots["filled"] = False
        for number, slot in zip(numbers[grown], slots[grown], strict=True):
            self._backend.write(self._address(number), slot.tobytes())

    def make_room_to_restore(self, numbers: np.ndarray) -> None:
        """Grow the pools of each world that is too small for the slot that it names in `numbers`."""
        chosen = np.flatnonzero(numbers != NO_SLOT)
        for index, state in zip(chosen.tolist(), self._read(numbers[chosen])["world"]["state"], strict=True):
            self._worlds.make_room(index, WorldState.from_buffer_copy(state.tobytes()))
