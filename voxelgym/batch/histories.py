"""Copies the `PoseHistory` of worlds to and from snapshots, so that the `flow` sensor repeats after a restore."""

import ctypes
from collections.abc import Mapping, Sequence

from voxelgym.backends.base import Backend, Tensor
from voxelgym.state.history import PoseHistory, TrackedEntity

_SIZE, _HEADER_SIZE = ctypes.sizeof(PoseHistory), PoseHistory.layout["entities"].offset


def export_histories(backend: Backend, buffers: Mapping[str, Tensor], indices: Sequence[int]) -> tuple[bytes, ...]:
    """Return the part of each of these worlds' histories that is in use, or () if the batch has no `flow` sensor."""
    if "histories" not in buffers:
        return ()
    return tuple(_export(backend, backend.address(buffers["histories"]) + int(index) * _SIZE) for index in indices)


def _export(backend: Backend, address: int) -> bytes:
    history = PoseHistory()
    ctypes.memmove(ctypes.addressof(history), backend.read(address, _HEADER_SIZE), _HEADER_SIZE)
    history.is_restored, count = True, max(history.earlier_count, history.latest_count)
    entities = backend.read(address + _HEADER_SIZE, count * ctypes.sizeof(TrackedEntity))
    return ctypes.string_at(ctypes.addressof(history), _HEADER_SIZE) + entities


def load_histories(
    backend: Backend, buffers: Mapping[str, Tensor], indices: Sequence[int], histories: Sequence[bytes]
) -> None:
    """Give each of these worlds an exported history, or all of them the same one, or with none an empty one."""
    for place, index in enumerate(indices if "histories" in buffers else ()):
        data = histories[place % len(histories)] if histories else bytes(_HEADER_SIZE)
        backend.write(backend.address(buffers["histories"]) + int(index) * _SIZE, data)
