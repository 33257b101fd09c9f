"""`WorldSlots`: snapshots of a batch's worlds that stay on its device, from which the trainer restarts episodes."""

import ctypes

import numpy as np

from voxelgym.batch.batch import Batch
from voxelgym.batch.slot_memory import SlotMemory
from voxelgym.jit.structs import dtype_of
from voxelgym.sensors.camera.history import restore_histories, save_histories
from voxelgym.signals import defer_interrupts
from voxelgym.state.calls import NO_SLOT, REFUSAL_BITS, Call, Refusal, Tally, WorldInput
from voxelgym.state.shard import Shard
from voxelgym.tasks import slots


class WorldSlots:
    """`count` numbered slots for the worlds of an open batch whose tasks do not change.

    Each call takes a slot's number for every world, or NO_SLOT to leave it out, and waits for a GPU.
    """

    def __init__(self, batch: Batch, count: int) -> None:
        backend, has_flow = batch.backend, "histories" in batch.buffers
        self._batch, self._memory = batch, SlotMemory(backend, batch.memory, count, has_flow)
        self._inputs, self._request = np.zeros(batch.count, dtype_of(WorldInput)), Call()
        tallies = backend.zeros([batch.count * batch.players * ctypes.sizeof(Tally)], np.uint8)
        self._pools = {"inputs": backend.upload(self._inputs.tobytes()), "tallies": tallies}
        for name, tensor in (self._pools | {"slots": self._memory.table}).items():
            pool = getattr(self._request, name)
            pool.address, pool.length = backend.address(tensor), tensor.nbytes // ctypes.sizeof(pool.element)
        self._call = backend.upload(bytes(self._request))
        shards = [Shard.from_buffer_copy(shard) for shard in batch.shards]
        for shard in shards:
            shard.call.address, shard.call.length = backend.address(self._call), 1
        saving = [slots.check_saves], [slots.save_worlds, *[save_histories] * has_flow]
        restoring = [slots.check_restores], [slots.restore_worlds, *[restore_histories] * has_flow]
        launchers = backend.launchers(shards, [*saving, *restoring])
        self._saving, self._restoring = launchers[:2], launchers[2:]

    def _run(self, numbers: np.ndarray, is_saving: bool) -> None:
        """Check the call and copy the worlds, after growing the pools if they are too small."""
        backend, address = self._batch.backend, self._batch.backend.address(self._call)
        self._batch.scene_calls()  # writes back any changes that views have made
        self._inputs["slot"] = numbers
        backend.write(backend.address(self._pools["inputs"]), self._inputs.tobytes())
        while True:
            backend.write(address, bytes(self._request))
            for launch in self._saving if is_saving else self._restoring:
                launch()
            reply = Call.from_buffer_copy(backend.read(address, ctypes.sizeof(Call)))
            if reply.refusal:
                world, reason = divmod(reply.refusal, 1 << REFUSAL_BITS)
                raise ValueError(f"World {world} cannot use slot {numbers[world]}: {Refusal(reason).name.lower()}.")
            if not reply.lacks_room:
                return
            (self._memory.make_room_to_save if is_saving else self._memory.make_room_to_restore)(numbers)

    @defer_interrupts
    def save(self, numbers: np.ndarray) -> None:
        """Copy each world into its slot, which no other world may name."""
        self._run(numbers, True)

    @defer_interrupts
    def restore(self, numbers: np.ndarray) -> None:
        """Load each world, whose episode must not have ended, from its slot, and run its sensors.

        It keeps its own draws from a seed pool. With no pool, its later seeds follow from the slot's unless one is set.
        """
        backend, levels = self._batch.backend, self._batch.buffers["levels"]
        own = backend.copy(levels)
        self._run(numbers, False)
        backend.assign(levels, own)
        self._batch.refresh(numbers != NO_SLOT)
