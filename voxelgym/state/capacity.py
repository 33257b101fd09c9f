"""Pool capacity: when a world's pools must grow, and the work budget that bounds how fast they fill.

A kernel cannot allocate. The host grows a pool while it still has room for whatever CHECK_TICKS ticks can add, so the
moment at which it grows never shows in a trajectory. Until that room is used, much of it serves as slots of the section
cache: see sim/world/loans.py.

Block updates, explosions and whatever mobs create are kept within that bound by a work budget, `WorldState.effort`. It
is refilled each tick. Each block update costs some effort, and so does everything that is added to a pool.
"""

from voxelgym.jit import rule
from voxelgym.state.container import CHEST_SLOTS
from voxelgym.state.task import ARMOUR_SLOTS, INVENTORY_SLOTS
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

# The most that the game can add between two capacity checks.
_REFILL = EFFORT_PER_TICK * CHECK_TICKS
_BURST = MAX_EFFORT + _MAX_UPDATE_COST  # the most that is spent at once: the last cost overdraws by more than a mob's
_DEATH_DROPS = INVENTORY_SLOTS + ARMOUR_SLOTS + 1  # a dead player's stacks, and its experience
_CHESTS_BROKEN = CHECK_TICKS // 6 + 1  # by one player
_ACTIVE = (_BURST + _OVERDRAFT + _REFILL) // ENTITY_EFFORT
_PLAYER_ACTIVE = 3 * CHECK_TICKS  # by one player's actions and death, and by spawns near it
_EDITS, _PLAYER_EDITS = _BURST + _REFILL, 8 * CHECK_TICKS
_UPDATES, _PLAYER_UPDATES = MAX_EFFORT + MAX_DEBT + _REFILL, 32 * CHECK_TICKS
# What players add is charged to the budget too, and so takes the place of what the refill would have paid for. A player
# adds, in a tick, up to two entities (with the spawns near it) and one container: each costs as much as that refill.
_PARKED, _PLAYER_PARKED = _BURST // ENTITY_EFFORT, 2 * CHECK_TICKS + _DEATH_DROPS
_CONTAINERS, _PLAYER_CONTAINERS = MAX_EFFORT // CONTAINER_EFFORT + 1, CHECK_TICKS + 16  # with the dungeons in range

Counts = tuple[int, int, int, int, int]  # a number of elements for each pool, in the order of GROWING_POOLS


@rule
def has_work_budget(w: World) -> bool:
    """Return whether the work budget lets a mob, a death or an explosion add to the world in this tick."""
    return w.state.effort > -_OVERDRAFT


@rule
def required_capacity(counts: Counts, players: int) -> Counts:
    """Return the capacity that each pool needs to last CHECK_TICKS more ticks, given how much of each is in use.

    It assumes the worst: any falling block may leave an item before its own slot is freed, any chest may drop its
    contents, and any entity may move between the active and parked pools. No result exceeds its pool's maximum.
    """
    entities, parked, edits, updates, containers = counts
    chest_drops = CHEST_SLOTS * min(containers + players, _CHESTS_BROKEN * players)
    bodies = entities + parked + chest_drops
    return (
        min(bodies + entities + _ACTIVE + _PLAYER_ACTIVE * players, MAX_ENTITIES),
        min(bodies + _PARKED + _PLAYER_PARKED * players, MAX_PARKED),
        min(edits + _EDITS + _PLAYER_EDITS * players, MAX_EDITS),
        min(updates + _UPDATES + _PLAYER_UPDATES * players, MAX_UPDATES),
        min(containers + _CONTAINERS + _PLAYER_CONTAINERS * players, MAX_CONTAINERS),
    )


@rule
def needs_more_capacity(w: World) -> bool:
    """Return whether any of the world's pools is smaller than `required_capacity` asks for."""
    state = w.state
    counts = state.entity_end, state.parked_count, state.edit_count, state.update_count, state.container_count
    entities, parked, edits, updates, containers = required_capacity(counts, len(w.players))
    bodies_short = entities > len(w.entities) or parked > len(w.parked)
    return bodies_short or edits > len(w.edits) or updates > len(w.updates) or containers > len(w.containers)
