"""Pool capacity: when a world's pools must grow, and the work budget that bounds how fast they fill.

A kernel cannot allocate. The host grows a pool while it still has room for whatever CHECK_TICKS ticks can add, so the
moment at which it grows never shows in a trajectory.

Block updates, explosions and whatever mobs create are kept within that bound by a work budget, `WorldState.effort`. It
is refilled each tick. Each block update costs some effort, and so does everything that is added to a pool.
"""

from voxelgym.jit import rule
from voxelgym.state.container import CHEST_SLOTS
from voxelgym.state.world import MAX_CONTAINERS, MAX_EDITS, MAX_ENTITIES, MAX_PARKED, MAX_UPDATES, World

CHECK_TICKS = 32  # the host checks capacities at least this often; also the most ticks in a step
EFFORT_PER_TICK = 32  # added to the work budget each tick
MAX_EFFORT = 640  # the most that the budget can hold
ENTITY_EFFORT = 16  # the cost of adding an entity
CONTAINER_EFFORT = 32  # the cost of adding a container
_OVERDRAFT = 256  # mobs and explosions may overdraw the budget by this much, so block updates never starve them
_MAX_UPDATE_COST = 480  # the cost of a broken chest that drops all its stacks
_MAX_BLAST_COST = 1024  # the cost of the updates queued for blocks that an explosion had no budget to break at once
MAX_DEBT = _OVERDRAFT + _MAX_BLAST_COST  # a budget further below zero than this is raised to it on the next tick

# the most effort that can be spent between two capacity checks
_WINDOW_EFFORT = MAX_EFFORT + _OVERDRAFT + _MAX_UPDATE_COST + EFFORT_PER_TICK * CHECK_TICKS
_PLAYER_ENTITIES = 3 * CHECK_TICKS  # what one player's actions and death, and spawns near it, add between checks
_PLAYER_BLOCKS = 32 * CHECK_TICKS  # the edits, or the updates, that one player can add between checks
_CHESTS_BROKEN = CHECK_TICKS // 6 + 1  # by one player between checks

Counts = tuple[int, int, int, int, int]  # a number of elements for each pool, in the order of GROWING_POOLS


@rule
def has_work_budget(w: World) -> bool:
    """Return whether the work budget lets a mob, a death or an explosion add to the world in this tick."""
    return w.state.effort > -_OVERDRAFT


@rule
def required_capacity(counts: Counts, players: int) -> Counts:
    """Return the capacity that each pool needs to last CHECK_TICKS more ticks, given how much of each is in use.

    It assumes the worst: any falling block may leave an item, any chest may drop its contents, and any entity may move
    between the active and parked pools. Each result is capped at that pool's maximum.
    """
    entities, parked, edits, updates, containers = counts
    chest_drops = CHEST_SLOTS * min(containers + players, _CHESTS_BROKEN * players)
    bodies = 2 * entities + parked + chest_drops + _WINDOW_EFFORT // ENTITY_EFFORT + _PLAYER_ENTITIES * players
    blocks = _WINDOW_EFFORT + _PLAYER_BLOCKS * players
    return (
        min(bodies, MAX_ENTITIES),
        min(bodies, MAX_PARKED),
        min(edits + blocks, MAX_EDITS),
        min(updates + blocks + _MAX_BLAST_COST - _MAX_UPDATE_COST, MAX_UPDATES),
        min(containers + _WINDOW_EFFORT // CONTAINER_EFFORT + CHECK_TICKS * players, MAX_CONTAINERS),
    )


@rule
def needs_more_capacity(w: World) -> bool:
    """Return whether any of the world's pools is smaller than `required_capacity` asks for."""
    state = w.state
    counts = state.entity_end, state.parked_count, state.edit_count, state.update_count, state.container_count
    entities, parked, edits, updates, containers = required_capacity(counts, len(w.players))
    bodies_short = entities > len(w.entities) or parked > len(w.parked)
    return bodies_short or edits > len(w.edits) or updates > len(w.updates) or containers > len(w.containers)
