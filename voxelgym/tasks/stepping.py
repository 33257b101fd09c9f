"""The kernels of a step, in order: one for each phase of sim/tick.py.

Apart, each has the unit of work that suits it, and is small enough for a GPU's instruction cache.
"""

from voxelgym.content.tables import Group
from voxelgym.jit import claim, rule, teams, threads
from voxelgym.sim import tick
from voxelgym.sim.blocks.craters import dig_crater
from voxelgym.sim.entities.explosions import explode
from voxelgym.sim.entities.hazards import apply_hazards
from voxelgym.state.capacity import is_short_of_room
from voxelgym.state.shard import Mover, Shard
from voxelgym.state.world import World
from voxelgym.tasks.episode import finish_step, take_actions


@rule
def open_steps(shard: Shard) -> None:
    """A world either restarts or takes its actions."""
    for offset in threads(shard.count):
        world = shard.first + offset
        shard.active[world], shard.restart[world] = True, shard.autoreset and shard.ended[world]
        shard.ticks_left[world] = 0 if shard.restart[world] else shard.worlds[world].task.ticks_per_step
        if not shard.restart[world]:
            take_actions(shard, world)


@rule
def act_players(shard: Shard) -> None:
    for _ in threads(1):
        shard.creature_count[0] = shard.object_count[0] = shard.blast_count[0] = 0
    for offset in threads(shard.count):
        w, left = shard.worlds[shard.first + offset], shard.ticks_left[shard.first + offset]
        if left > 0:
            tick.run_player_actions(w, left == w.task.ticks_per_step)


@rule
def _list_movers(shard: Shard, world: int) -> None:
    """Creatures go at the front of the list and objects at the back, so that a GPU's neighbouring lanes do alike."""
    w, creatures, objects = shard.worlds[world], 0, 0
    for index in range(w.state.entity_end):
        if w.entities[index].kind != 0:
            alive = w.content.kinds[w.entities[index].kind].group >= Group.PLAYER
            creatures, objects = creatures + int(alive), objects + int(not alive)
    front, back = claim(shard.creature_count, creatures), len(shard.movers) - 1 - claim(shard.object_count, objects)
    for index in range(w.state.entity_end):
        if w.entities[index].kind != 0:
            alive = w.content.kinds[w.entities[index].kind].group >= Group.PLAYER
            mover = shard.movers[front if alive else back]
            mover.world, mover.index = world, index
            front, back = front + int(alive), back - int(not alive)


@rule
def run_blocks(shard: Shard) -> None:
    for offset in threads(shard.count):
        if shard.ticks_left[shard.first + offset] > 0:
            tick.tick_blocks(shard.worlds[shard.first + offset])
            _list_movers(shard, shard.first + offset)


@rule
def _mover_count(shard: Shard) -> int:
    return shard.creature_count[0] + shard.object_count[0]


@rule
def _mover(shard: Shard, number: int) -> Mover:
    beyond = number - shard.creature_count[0]
    return shard.movers[number if beyond < 0 else len(shard.movers) - 1 - beyond]


@rule
def expose_entities(shard: Shard) -> None:
    for number in threads(_mover_count(shard)):
        w = shard.worlds[_mover(shard, number).world]
        apply_hazards(w, w.entities[_mover(shard, number).index])


@rule
def steer_entities(shard: Shard) -> None:
    for number in threads(_mover_count(shard)):
        tick.update_ai(shard.worlds[_mover(shard, number).world], _mover(shard, number).index)


@rule
def move_entities(shard: Shard) -> None:
    for number in threads(_mover_count(shard)):
        w = shard.worlds[_mover(shard, number).world]
        tick.move_entity(w, w.entities[_mover(shard, number).index])


@rule
def settle_encounters(shard: Shard) -> None:
    for offset in threads(shard.count):
        if shard.ticks_left[shard.first + offset] > 0:
            tick.resolve_interactions(shard.worlds[shard.first + offset])


@rule
def set_off_blasts(shard: Shard) -> None:
    for offset in teams(shard.count):
        if shard.ticks_left[shard.first + offset] > 0 and shard.worlds[shard.first + offset].state.exploding != 0:
            explode(shard.worlds[shard.first + offset])
            claim(shard.blast_count, 1)


@rule
def _goes_on(w: World) -> bool:
    for index in range(len(w.players)):
        if w.entities[index].health > 0.0:
            return True
    return w.task.respawn


@rule
def close_ticks(shard: Shard) -> None:
    """The step ends early in a world where nobody is left."""
    for offset in threads(shard.count):
        world = shard.first + offset
        if shard.ticks_left[world] > 0:
            tick.end_tick(shard.worlds[world])
            shard.ticks_left[world] = shard.ticks_left[world] - 1 if _goes_on(shard.worlds[world]) else 0
            if shard.ticks_left[world] == 0:
                finish_step(shard, world)


@rule
def dig_craters(shard: Shard) -> None:
    for offset in teams(shard.count if shard.blast_count[0] else 0):
        w = shard.worlds[shard.first + offset]
        if w.state.blast.power > 0.0:
            dig_crater(w)
            shard.needs_room[shard.first + offset] |= is_short_of_room(w)


TICK_KERNELS = (
    act_players,
    run_blocks,
    expose_entities,
    steer_entities,
    move_entities,
    settle_encounters,
    set_off_blasts,
    close_ticks,
    dig_craters,
)
