"""When a world's pools must grow.

A kernel cannot allocate. The host grows a pool while it still has room for whatever CHECK_TICKS ticks can add, so the
moment at which it grows never shows in a trajectory. Block updates, blasts and what mobs make are held to that by a
budget of *effort*: each update costs some, and so does everything that is added to a pool.
"""

from voxelgym.jit import rule
from voxelgym.state.container import CHEST_SLOTS
from voxelgym.state.world import MAX_CONTAINERS, MAX_EDITS, MAX_ENTITIES, MAX_PARKED, MAX_UPDATES, World

CHECK_TICKS = 32  # the host looks at least this often; also the most ticks in a step
EFFORT_PER_TICK = 32
MOST_EFFORT = 640  # that can be saved up
ENTITY_EFFORT = 16
CONTAINER_EFFORT = 32
_CREDIT = 256  # mobs and blasts may go this far into debt, so a flood of block updates never holds them up
_DEAREST_UPDATE = 480  # a chest that spills
_DEAREST_BLAST = 1024  # in updates for the blocks that it could not afford to break at once
MOST_DEBT = _CREDIT + _DEAREST_BLAST

_WINDOW_EFFORT = MOST_EFFORT + _CREDIT + _DEAREST_UPDATE + EFFORT_PER_TICK * CHECK_TICKS
_PLAYER_ENTITIES = 3 * CHECK_TICKS  # what one player's actions and death, and the spawns round it, can add
_PLAYER_BLOCKS = 32 * CHECK_TICKS
_CHESTS_BROKEN = CHECK_TICKS // 6 + 1  # by one player

Counts = tuple[int, int, int, int, int]  # in the order of GROWING_POOLS


@rule
def has_work_budget(w: World) -> bool:
    """Whether a mob, a death or a blast may add to the world in this tick."""
    return w.state.effort > -_CREDIT


@rule
def room_needed(counts: Counts, players: int) -> Counts:
    """Any falling block may leave an item, any chest may spill, and any entity may move to the other pool."""
    entities, parked, edits, updates, containers = counts
    spilt = CHEST_SLOTS * min(containers + players, _CHESTS_BROKEN * players)
    bodies = 2 * entities + parked + spilt + _WINDOW_EFFORT // ENTITY_EFFORT + _PLAYER_ENTITIES * players
    blocks = _WINDOW_EFFORT + _PLAYER_BLOCKS * players
    return (
        min(bodies, MAX_ENTITIES),
        min(bodies, MAX_PARKED),
        min(edits + blocks, MAX_EDITS),
        min(updates + blocks + _DEAREST_BLAST - _DEAREST_UPDATE, MAX_UPDATES),
        min(containers + _WINDOW_EFFORT // CONTAINER_EFFORT + CHECK_TICKS * players, MAX_CONTAINERS),
    )


@rule
def is_short_of_room(w: World) -> bool:
    state = w.state
    counts = state.entity_end, state.parked_count, state.edit_count, state.update_count, state.container_count
    entities, parked, edits, updates, containers = room_needed(counts, len(w.players))
    bodies_short = entities > len(w.entities) or parked > len(w.parked)
    return bodies_short or edits > len(w.edits) or updates > len(w.updates) or containers > len(w.containers)
