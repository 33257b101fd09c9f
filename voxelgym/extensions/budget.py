"""Limits how fast users' tick rules add to a world, so that the host can grow its pools in time.

They spend effort as the game's own rules do (see state/capacity.py), but from an account of their own: so neither can
use up the other's.
"""

from voxelgym.jit import rule
from voxelgym.state.capacity import CHECK_TICKS, CONTAINER_EFFORT, ENTITY_EFFORT, Counts, required_capacity
from voxelgym.state.world import World

MAX_SAVED = 2048  # the effort that an episode starts with, and the most that can be saved up
REFILL = 32  # effort that comes back in each tick
_WINDOW = MAX_SAVED + REFILL * CHECK_TICKS + 512  # the most between two checks; the last change may overdraw by 512
_ENTITIES, _CONTAINERS = _WINDOW // ENTITY_EFFORT, _WINDOW // CONTAINER_EFFORT

RESERVE: Counts = (_ENTITIES, 0, _WINDOW, _WINDOW, _CONTAINERS)  # the room that each pool keeps for them


@rule
def lacks_reserve(w: World) -> bool:
    """Tell whether a pool must grow before the world has room for both the game's changes and the tick rules'."""
    state = w.state
    used = state.entity_end + _ENTITIES, state.parked_count, state.edit_count + _WINDOW
    counts = used[0], used[1], used[2], state.update_count + _WINDOW, state.container_count + _CONTAINERS
    entities, parked, edits, updates, containers = required_capacity(counts, len(w.players))
    bodies_short = entities > len(w.entities) or parked > len(w.parked)
    return bodies_short or edits > len(w.edits) or updates > len(w.updates) or containers > len(w.containers)
