"""Converts a chunk's scheduled block updates to and from NBT tags."""

from typing import Any

import numpy as np

from voxelgym.content.content_set import ContentSet
from voxelgym.content.tables import Behaviour
from voxelgym.saves.corruption import CorruptionLog
from voxelgym.saves.nbt import Compound
from voxelgym.saves.saved_map import ChunkPos, corner_key
from voxelgym.saves.tags import extra_tags, tag
from voxelgym.sim.blocks.schedule import CHECK_PORTAL, SHATTER, SHATTER_AND_DROP
from voxelgym.state.map import WAKE, PendingUpdate
from voxelgym.state.world import World

_CAUSES = {1: SHATTER, 2: SHATTER_AND_DROP, 3: CHECK_PORTAL}  # by the cause in a file; 0 is the block's own rule
# By behaviour: whether a block changes without being disturbed, and so needs an update when a save is opened.
_SELF_UPDATING = np.isin(np.arange(256), [Behaviour.SPAWNER, Behaviour.FIRE, Behaviour.SAPLING, Behaviour.CROP])
_MAX_DELAY = 2**41  # ticks


def update_tags(w: World, pos: ChunkPos, blocks: np.ndarray) -> list[np.int64]:
    """Return three numbers for each update in a chunk: its cell (256 y + 16 z + x), delay in ticks and cause."""
    updates, first = w.updates.numpy()[: w.state.update_count], corner_key(pos)
    causes, found = {behaviour: cause for cause, behaviour in _CAUSES.items()}, []
    for key, entry in updates[slice(*np.searchsorted(updates["key"], [first, first + blocks.size]))].tolist():
        if entry & 255 in (*causes, w.content.blocks[blocks.flat[key - first]].behaviour):
            found += [key - first, max((entry >> 8) - w.state.tick, 0), causes.get(entry & 255, 0)]
    return [np.int64(number) for number in found]


def _checked_update(triple: list[Any], cells: int) -> list[int]:
    if len(triple) != 3 or not all(isinstance(number, int) and 0 <= number <= _MAX_DELAY for number in triple):
        raise ValueError(f"It should be three whole numbers, none of them negative, and is {triple!r:.60}.")
    if triple[0] >= cells:
        raise ValueError(f"It names the cell {triple[0]:,}, which is outside the chunk.")
    return triple


def read_updates(
    content: ContentSet, level: Compound, pos: ChunkPos, blocks: np.ndarray, corruption: CorruptionLog
) -> list[PendingUpdate]:
    """Return the updates that were saved, and one for each other block that changes of its own accord."""
    numbers = (
        corruption.attempt("the list of scheduled updates", lambda: tag(extra_tags(level), "Updates", list, [])) or []
    )
    behaviours = content.block_property("behaviour").take(blocks).ravel()
    found = dict.fromkeys(np.flatnonzero(_SELF_UPDATING.take(behaviours)).tolist(), (WAKE, 0))
    for start in range(0, len(numbers), 3):
        part = f"scheduled update {start // 3}"
        if update := corruption.attempt(part, _checked_update, numbers[start : start + 3], blocks.size):
            cell, delay, cause = update
            found[cell] = delay, _CAUSES.get(cause, behaviours[cell])
    return [PendingUpdate(corner_key(pos) + cell, *found[cell]) for cell in sorted(found)]
