"""The kernels of a step, in order: `open_steps`, then for each tick the kernels of the phases of sim/tick.py.

Most phases are separate kernels so that each has the unit of parallel work that suits it (a world or an entity), and is
small enough for a GPU's instruction cache. A world takes part in a tick while its `ticks_left` is above 0.
"""

from collections.abc import Callable, Sequence

from voxelgym.content.tables import Group
from voxelgym.jit import claim, rule, teams, threads
from voxelgym.sim import tick
from voxelgym.sim.blocks.craters import dig_crater
from voxelgym.sim.entities.explosions import explode
from voxelgym.sim.entities.hazards import apply_hazards
from voxelgym.state.capacity import needs_more_capacity
from voxelgym.state.shard import Shard
from voxelgym.state.world import MAX_ENTITIES, World
from voxelgym.tasks.episode import apply_actions, finish_step


@rule
def open_steps(shard: Shard) -> None:
    """Begin a step: mark each world that is due for an autoreset, and apply the actions in the others."""
    for offset in threads(shard.count):
        world = shard.first + offset
        shard.active[world], shard.restart[world] = True, shard.autoreset and shard.ended[world]
        shard.ticks_left[world] = 0 if shard.restart[world] else shard.worlds[world].task.ticks_per_step
        if not shard.restart[world]:
            apply_actions(shard, world)


@rule
def _list_movers(shard: Shard, world: int) -> None:
    """Add one world's entities to `shard.movers`, the work list of the kernels that run a thread for each entity.

    Creatures (players and mobs) go at the front and objects at the back, so that neighbouring GPU threads take the same
    branches.
    """
    w, creatures, objects = shard.worlds[world], 0, 0
    for index in range(w.state.entity_end):
        if w.entities[index].kind != 0:
            is_creature = w.content.kinds[w.entities[index].kind].group >= Group.PLAYER
            creatures, objects = creatures + int(is_creature), objects + int(not is_creature)
    front, back = claim(shard.creature_count, creatures), len(shard.movers) - 1 - claim(shard.object_count, objects)
    for index in range(w.state.entity_end):
        if w.entities[index].kind != 0:
            is_creature = w.content.kinds[w.entities[index].kind].group >= Group.PLAYER
            shard.movers[front if is_creature else back] = MAX_ENTITIES * (world - shard.first) + index
            front, back = front + int(is_creature), back - int(not is_creature)


@rule
def run_actions_and_blocks(shard: Shard) -> None:
    """Run one tick of the players' actions, furnaces and block updates, and list the entities for the next kernels.

    The two phases share a kernel since a GPU waits for the slowest world in each, and those are seldom the same.
    """
    for _ in threads(1):
        shard.blast_count[0] = 0
    for offset in threads(shard.count):
        w, left = shard.worlds[shard.first + offset], shard.ticks_left[shard.first + offset]
        if left > 0:
            tick.run_player_actions(w, left == w.task.ticks_per_step)
            tick.tick_blocks(w)
            _list_movers(shard, shard.first + offset)


@rule
def _mover_count(shard: Shard) -> int:
    return shard.creature_count[0] + shard.object_count[0]


@rule
def _mover(shard: Shard, number: int) -> tuple[World, int]:
    """Return the world and the entity's index of entry `number` of the work list: creatures first, then objects."""
    beyond = number - shard.creature_count[0]
    mover = shard.movers[number if beyond < 0 else len(shard.movers) - 1 - beyond]
    return shard.worlds[shard.first + mover // MAX_ENTITIES], mover % MAX_ENTITIES


@rule
def expose_entities(shard: Shard) -> None:
    """Apply one tick of hazards, such as fire and drowning, to every entity in parallel."""
    for number in threads(_mover_count(shard)):
        w, index = _mover(shard, number)
        apply_hazards(w, w.entities[index])


@rule
def steer_entities(shard: Shard) -> None:
    """Run one tick of AI for every entity in parallel."""
    for number in threads(_mover_count(shard)):
        w, index = _mover(shard, number)
        tick.update_ai(w, index)


@rule
def move_entities(shard: Shard) -> None:
    """Run one tick of physics for every entity in parallel."""
    for number in threads(_mover_count(shard)):
        w, index = _mover(shard, number)
        tick.move_entity(w, w.entities[index])


@rule
def settle_encounters(shard: Shard) -> None:
    """Resolve what entities do to each other in each world, such as attacks, projectile hits and pickups."""
    for _ in threads(1):
        shard.creature_count[0] = shard.object_count[0] = 0  # the work list is done with
    for offset in threads(shard.count):
        if shard.ticks_left[shard.first + offset] > 0:
            tick.resolve_interactions(shard.worlds[shard.first + offset])


@rule
def set_off_blasts(shard: Shard) -> None:
    """Run the explosion in each world that has one due, with a team of threads for each world."""
    for offset in teams(shard.count):
        if shard.ticks_left[shard.first + offset] > 0 and shard.worlds[shard.first + offset].state.exploding != 0:
            explode(shard.worlds[shard.first + offset])
            claim(shard.blast_count, 1)


@rule
def _has_players_left(w: World) -> bool:
    """Return whether any player is alive, or can respawn."""
    for index in range(len(w.players)):
        if w.entities[index].health > 0.0:
            return True
    return w.task.respawn


@rule
def close_ticks(shard: Shard) -> None:
    """End the tick in each world, and score the step after its last tick. It ends early if no player is left alive."""
    for offset in threads(shard.count):
        world = shard.first + offset
        if shard.ticks_left[world] > 0:
            tick.end_tick(shard.worlds[world])
            shard.ticks_left[world] = shard.ticks_left[world] - 1 if _has_players_left(shard.worlds[world]) else 0
            if shard.ticks_left[world] == 0:
                finish_step(shard, world)


@rule
def dig_craters(shard: Shard) -> None:
    """Remove the blocks that this tick's explosions destroy, with a team of threads for each world."""
    for offset in teams(shard.count if shard.blast_count[0] else 0):
        w = shard.worlds[shard.first + offset]
        if w.state.blast.power > 0.0:
            dig_crater(w)
            shard.needs_room[shard.first + offset] |= needs_more_capacity(w)


TICK_KERNELS = (  # launched in this order for each tick of a step
    run_actions_and_blocks,
    expose_entities,
    steer_entities,
    move_entities,
    settle_encounters,
    set_off_blasts,
    close_ticks,
    dig_craters,
)


def tick_kernels(extra: Sequence[Callable[[Shard], None]]) -> list[Callable[[Shard], None]]:
    """Return the kernels of one tick, with those of users' tick rules just before deaths and rewards are settled."""
    place = TICK_KERNELS.index(close_ticks)
    return [*TICK_KERNELS[:place], *extra, *TICK_KERNELS[place:]]
