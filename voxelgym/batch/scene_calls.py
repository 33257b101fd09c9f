"""Runs the kernels of the batched scene calls.

A kernel cannot allocate, so a world whose pools run short pauses. To *finish* a call is to wait for it, grow those
pools and resume it. A call with a tensor on a GPU is left for the batch's next operation to finish; and it needs no
finishing if the host knows that there is room for the most that it can add.
"""

import ctypes
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from voxelgym.backends.base import Backend, Kernel, Tensor
from voxelgym.batch.memory import WorldMemory
from voxelgym.batch.pool_room import PoolRoom, point_pools
from voxelgym.signals import defer_interrupts
from voxelgym.sim.scenes.blocks import MAX_ROW_UPDATES, look_up_blocks, write_blocks
from voxelgym.sim.scenes.bodies import give_items, spawn_entities, teleport_players
from voxelgym.sim.scenes.checks import check_rows, record_refusal, survey_pools
from voxelgym.state.scene_call import Operation, Refusal, Row, SceneCall

_KERNELS: dict[Operation, Kernel] = {
    Operation.SET_BLOCKS: write_blocks,
    Operation.BLOCKS_AT: look_up_blocks,
    Operation.SPAWN: spawn_entities,
    Operation.GIVE: give_items,
    Operation.TELEPORT: teleport_players,
}
# For one row, in each of GROWING_POOLS: the room without which its world does not start, and the most that it can add.
_NEEDED = {Operation.SET_BLOCKS: np.array([0, 0, 1, 0, 0]), Operation.SPAWN: np.array([1, 0, 0, 0, 0])}
_MOST = _NEEDED | {Operation.SET_BLOCKS: np.array([0, 0, 1, MAX_ROW_UPDATES, 0])}
_COLUMNS = {name: place for place, name in enumerate(Row.layout)} | {"cell": slice(2, 5)}
Explain = Callable[[Refusal], ValueError]


class SceneCalls:
    """Runs scene calls on the worlds of one `WorldMemory`. Nothing is allocated or compiled before the first."""

    def __init__(self, backend: Backend, memory: WorldMemory) -> None:
        self._backend, self._memory, self._room = backend, memory, PoolRoom(backend, memory)
        self._refusal: Tensor = None
        self._planned: set[int] = set()  # the operations that room has been made for, after their first call
        self._explain: Explain | None = None  # set while there is a call whose check has not been read
        self._unfinished: tuple[SceneCall, dict[str, Tensor], np.ndarray | None] | None = None

    def run(self, call: SceneCall, count: int, columns: Mapping[str, Any], allowed: Any, explain: Explain) -> Tensor:
        """Check `count` rows and, if all are good, apply them. Return `SceneCall.results`.

        Args:
            call: Has its operation, item and count set.
            count: The number of rows.
            columns: Arrays or device tensors that broadcast to the rows, by their field of `Row`, "cell" or "position".
            allowed: A bool for each id, or None if the call takes no ids.
            explain: Makes the error for a bad row.
        """
        operation, waits = Operation(call.operation), not any(map(self._backend.holds, columns.values()))
        # Here Ctrl-C can still stop the compiler.
        self._backend.prepare([check_rows, record_refusal, _KERNELS[operation], *[survey_pools] * (operation in _MOST)])
        if waits:
            self._raise_refusal(late=True)
        tensors = self._attach(call, count, columns, allowed)
        most = None if waits or operation not in _MOST else self._most_rows(columns["world"], count) * _MOST[operation]
        self._launch(call, tensors, most, explain, waits)
        return tensors["results"]

    def _attach(self, call: SceneCall, count: int, columns: Mapping[str, Any], allowed: Any) -> dict[str, Tensor]:
        """Copy the rows to the backend, and point the call's pools at new tensors, which are returned."""
        backend, memory = self._backend, self._memory
        if self._refusal is None:
            self._refusal = backend.zeros([ctypes.sizeof(Refusal)], np.uint8)
        tensors = {"rows": backend.zeros([count, len(Row.layout)], np.int64), "refusal": self._refusal}
        if "position" in columns:
            tensors["positions"] = backend.zeros([count, 3], np.float64)
        for name, column in columns.items():
            target = tensors["positions"] if name == "position" else tensors["rows"][:, _COLUMNS[name]]
            if not backend.holds(column):
                column = backend.send(np.asarray(column, np.float64 if name == "position" else np.int64))
            backend.assign(target, column)
        lengths = {"problems": count, "results": count, "left": memory.count}
        tensors |= {name: backend.zeros([length], np.int64) for name, length in lengths.items()}
        if allowed is not None:
            tensors["allowed"] = backend.send(allowed)
        if call.operation != Operation.BLOCKS_AT:
            tensors["order"] = backend.argsort(tensors["rows"][:, _COLUMNS["world"]])
        point_pools(call, backend, memory, tensors)
        return tensors

    def _most_rows(self, worlds: Any, count: int) -> np.ndarray:
        """Return the most rows that each world can have, as a column. Any world may have all that are on a GPU."""
        total = self._memory.count
        if self._backend.holds(worlds):
            return np.full((total, 1), count)
        return np.bincount(np.broadcast_to(worlds, count).clip(0, total - 1), minlength=total)[:, None]

    @defer_interrupts
    def _launch(
        self, call: SceneCall, tensors: dict[str, Tensor], most: np.ndarray | None, explain: Explain, waits: bool
    ) -> None:
        """Start a call and, if it `waits`, finish it. Otherwise `most` is what it can add to each pool, if anything."""
        has_room = most is not None and call.operation in self._planned and self._room.take(most)
        call.may_pause = call.operation in _MOST and not has_room
        self._backend.run([check_rows, record_refusal, _KERNELS[Operation(call.operation)]], call)
        self._explain = explain
        if waits:
            self._raise_refusal(late=False)
        if call.may_pause:
            self._unfinished = call, tensors, most
        if waits:
            self.finish()

    def finish(self) -> None:
        """Finish the last call, if it may have paused. Only then does this wait for a GPU."""
        if self._unfinished:
            self._resume(*self._unfinished)

    @defer_interrupts
    def _resume(self, call: SceneCall, tensors: dict[str, Tensor], most: np.ndarray | None) -> None:
        """Grow the pools and apply the rows that are left, until there are none and a step has the room it needs."""
        operation, call.resuming = Operation(call.operation), True
        while True:
            left = self._backend.to_numpy(tensors["left"])
            self._room.grow(left[:, None] * _NEEDED[operation], forced=left > 0)
            if not left.any():
                break
            self._backend.run([_KERNELS[operation]], call)
        self._unfinished = None
        if most is None:
            self._room.measure_again()
        else:
            self._room.plan_ahead(most)
            self._planned.add(operation)

    def check_capacity(self) -> None:
        """Catch up with the calls that did not wait: replace the room that they used, and raise any refusal."""
        if self._refusal is not None:  # there has been a call
            self._room.renew()
            self._raise_refusal(late=True)

    def _raise_refusal(self, late: bool) -> None:
        """Raise the error of the first call that has been refused since the last look. It waits if there were any."""
        if self._explain:
            refusal = Refusal.from_buffer_copy(self._backend.to_numpy(self._refusal).tobytes())
            explain, self._explain = self._explain, None
            if refusal.problem:
                self._refusal = None
                error = explain(refusal)
                raise ValueError(f"An earlier call was refused, and changed nothing. {error}") if late else error
