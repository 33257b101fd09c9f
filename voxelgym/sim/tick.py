"""One tick of one world: the phases, in order."""

from voxelgym.content.names import Kind
from voxelgym.content.tables import Behaviour, Group
from voxelgym.jit import barrier, lanes, rule
from voxelgym.sim.blocks.falling import settle
from voxelgym.sim.blocks.furnace import run_furnaces
from voxelgym.sim.blocks.redstone import press_plates
from voxelgym.sim.blocks.updates import update_blocks
from voxelgym.sim.body.metabolism import metabolise
from voxelgym.sim.body.respawning import await_respawn
from voxelgym.sim.body.sleep import pass_the_night
from voxelgym.sim.entities.ai import deliver_blow, think
from voxelgym.sim.entities.damage import land, lie_dying
from voxelgym.sim.entities.drops import offer, tumble
from voxelgym.sim.entities.hazards import endure
from voxelgym.sim.entities.parking import retire_entities, wake_entities
from voxelgym.sim.entities.spawning import spawn_mobs
from voxelgym.sim.items.verbs import act
from voxelgym.sim.physics.collision import touches
from voxelgym.sim.physics.walking import walk
from voxelgym.state.entity import Entity
from voxelgym.state.world import DAY_TICKS, World


@rule
def tick(w: World, first_of_step: bool) -> None:
    """Run by a team. In the middle phases an entity changes only itself, so each may have its own lane."""
    for _ in lanes(1):
        wake_entities(w)  # first, so that a player who has just arrived finds everything in place
        for index in range(len(w.players)):  # before anything moves, so that an action meets the world that was seen
            act(w, index, first_of_step)
        run_furnaces(w)
        update_blocks(w)  # after the actions, so that redstone answers a switch within the tick
    barrier()
    for index in lanes(w.state.entity_end):
        if w.entities[index].kind != 0:
            endure(w, w.entities[index])
    barrier()
    for index in lanes(w.state.entity_end):
        if w.content.kinds[w.entities[index].kind].group >= Group.MONSTER:
            think(w, w.entities[index])
    barrier()
    for index in lanes(w.state.entity_end):
        if w.entities[index].kind != 0:
            _move(w, w.entities[index])
    barrier()
    for _ in lanes(1):
        for index in range(w.state.entity_end):  # in order of id, since these compete
            _affect_others(w, w.entities[index])
        retire_entities(w)  # late, so that an id means one entity for the whole tick
        if w.task.mobs:
            spawn_mobs(w)
        _advance_clock(w)
    barrier()


@rule
def _move(w: World, e: Entity) -> None:
    if w.content.kinds[e.kind].group == Group.OBJECT:
        tumble(w, e)
        return
    x, y, z = e.x, e.y, e.z
    land(w, e, walk(w, e))
    if e.kind == Kind.PLAYER and e.health > 0.0:
        metabolise(w, w.players[e.serial], e, e.x - x, e.y - y, e.z - z)


@rule
def _affect_others(w: World, e: Entity) -> None:
    if e.kind == Kind.ITEM:
        offer(w, e)
    elif e.kind == Kind.FALLING_BLOCK:
        settle(w, e)
    elif e.kind != 0 and e.health <= 0.0:
        lie_dying(w, e)
        if e.kind == Kind.PLAYER and w.task.respawn:
            await_respawn(w, w.players[e.serial], e)
    else:
        deliver_blow(w, e)
        if touches(e, Behaviour.PLATE):
            press_plates(w, e)


@rule
def _advance_clock(w: World) -> None:
    w.state.tick += 1
    if not w.task.time_frozen:
        w.state.time = (w.state.time + 1) % DAY_TICKS
    pass_the_night(w)
