"""The block updates that are under way in a chunk, as tags."""

import numpy as np

from voxelgym.content.tables import Behaviour
from voxelgym.saves.maps import Place, by_block, corner_key
from voxelgym.saves.nbt import Compound
from voxelgym.saves.tags import tag
from voxelgym.sim.blocks.schedule import SHATTER, SHATTER_AND_DROP
from voxelgym.state.map import WAKE, Pending
from voxelgym.state.world import World

_BLASTED = {1: SHATTER, 2: SHATTER_AND_DROP}  # by the cause in a file; 0 is the block's own rule
_RESTLESS = np.isin(np.arange(256), [Behaviour.SPAWNER, Behaviour.FIRE, Behaviour.SAPLING, Behaviour.CROP])
_LONGEST_DELAY = 2**41


def update_tags(w: World, place: Place, blocks: np.ndarray) -> list[np.int64]:
    """Three numbers for each: its cell as 256 y + 16 z + x, its delay and its cause."""
    updates, first = w.updates.numpy()[: w.state.update_count], corner_key(place)
    causes, found = {behaviour: cause for cause, behaviour in _BLASTED.items()}, []
    for key, entry in updates[slice(*np.searchsorted(updates["key"], [first, first + blocks.size]))].tolist():
        if entry & 255 in (*causes, by_block("behaviour")[blocks.flat[key - first]]):
            found += [key - first, max((entry >> 8) - w.state.tick, 0), causes.get(entry & 255, 0)]
    return [np.int64(number) for number in found]


def read_updates(extra: Compound, place: Place, blocks: np.ndarray) -> list[Pending]:
    """Those that were saved, and a waking for each other block that changes of its own accord."""
    numbers, behaviours = tag(extra, "Updates", list, []), by_block("behaviour").take(blocks).ravel()
    if len(numbers) % 3 or not all(isinstance(number, int) and 0 <= number <= _LONGEST_DELAY for number in numbers):
        raise ValueError("The tag Updates should hold triples of whole numbers, none of them negative.")
    found = dict.fromkeys(np.flatnonzero(_RESTLESS.take(behaviours)).tolist(), (WAKE, 0))
    for cell, delay, cause in zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True):
        if cell >= blocks.size:
            raise ValueError(f"The tag Updates names the cell {cell:,}, which is outside the chunk.")
        found[cell] = delay, _BLASTED.get(cause, behaviours[cell])
    return [Pending(corner_key(place) + cell, *found[cell]) for cell in sorted(found)]
