"""One tick of one world: the phases, in order."""

from voxelgym.content.names import Kind
from voxelgym.content.tables import Group
from voxelgym.jit import rule
from voxelgym.sim.entities.ai import think
from voxelgym.sim.entities.damage import land, lie_dying
from voxelgym.sim.entities.drops import offer, tumble
from voxelgym.sim.entities.hazards import endure
from voxelgym.sim.entities.parking import retire_entities, wake_entities
from voxelgym.sim.entities.spawning import spawn_mobs
from voxelgym.sim.items.verbs import act
from voxelgym.sim.physics.walking import walk
from voxelgym.state.entity import Entity
from voxelgym.state.world import DAY_TICKS, World


@rule
def tick(w: World, first_of_step: bool) -> None:
    wake_entities(w)  # first, so that a player who has just arrived finds everything in place
    for index in range(len(w.players)):  # before anything moves, so that an action meets the world that was observed
        if w.entities[index].health > 0.0:
            act(w, index, first_of_step)
    for index in range(w.state.entity_end):
        if w.entities[index].kind != 0:
            _tick_entity(w, w.entities[index])
    retire_entities(w)  # last, so that an index means one entity for the whole tick
    if w.task.mobs:
        spawn_mobs(w)
    w.state.tick += 1
    if not w.task.time_frozen:
        w.state.time = (w.state.time + 1) % DAY_TICKS


@rule
def _tick_entity(w: World, e: Entity) -> None:
    """Its surroundings act on it, it decides, and it moves."""
    endure(w, e)
    if e.kind == Kind.ITEM:
        tumble(w, e)
        offer(w, e)
        return
    if e.health <= 0.0:
        lie_dying(w, e)
    elif w.content.kinds[e.kind].group != Group.PLAYER:
        think(w, e)
    land(w, e, walk(w, e))
