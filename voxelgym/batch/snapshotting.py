"""Copies a batch's worlds into a `Snapshot`, and back."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from voxelgym.batch.histories import export_histories, load_histories
from voxelgym.batch.levels import DRAW_SEED
from voxelgym.batch.snapshot import Snapshot, state_version
from voxelgym.state.world import WorldState

if TYPE_CHECKING:
    from voxelgym.batch.batch import Batch


def take_snapshot(batch: "Batch", indices: Sequence[int]) -> Snapshot:
    """Return a snapshot of these worlds."""
    ended, numbers, levels = (
        batch.backend.to_numpy(batch.buffers[name])[list(indices)] for name in ("ended", "task", "levels")
    )
    configs = list(map(batch.config_of, indices))
    return Snapshot(
        _version=state_version(),
        _tasks=tuple((config.file.id, config.fingerprint) for config in configs),
        _ended=tuple(ended.tolist()),
        _lineages=tuple(batch.lineages[index] for index in indices),
        _failures=batch.failures,
        _levels=tuple(map(bytes, levels)),
        _origins=tuple(map(batch.configs.origin_of, numbers.tolist(), configs)),
        _images=tuple(batch.images(indices)),
        _packs=batch.config.content.records,
        _histories=export_histories(batch.backend, batch.buffers, indices),
    )


def load_snapshot(batch: "Batch", snapshot: Snapshot, indices: Sequence[int]) -> None:
    """Load a snapshot's states into worlds that already have its tasks, and make those worlds the active ones."""
    backend, buffers, active = batch.backend, batch.buffers, np.zeros(batch.count, bool)
    ended, levels = (np.array(backend.to_numpy(buffers[name])) for name in ("ended", "levels"))
    for place, index in enumerate(indices):
        row = place % len(snapshot)
        batch.memory.load(index, snapshot._images[row])
        state = WorldState.from_buffer_copy(snapshot._images[row].state)
        if snapshot._levels:
            levels[index] = np.frombuffer(snapshot._levels[row], np.int64)
        else:
            levels[index], levels[index, DRAW_SEED] = 0, state.seed
        batch.lineages.restore(index, snapshot._lineages[row] if snapshot._lineages else (), state.next_serial)
        ended[index], active[index] = snapshot._ended[row], True
    for name, values in (("levels", levels), ("ended", ended), ("active", active)):
        backend.assign(buffers[name], values)
    load_histories(backend, buffers, indices, snapshot._histories)
    batch.failures = snapshot._failures
