"""Starting an episode from a saved world: its start position, containers, pending block updates and entities."""

from voxelgym.jit import copy, floor, rare_rule, rule
from voxelgym.sim.blocks.neighbour_updates import wake
from voxelgym.sim.blocks.schedule import schedule
from voxelgym.sim.entities.parking import is_outside, park
from voxelgym.sim.entities.pool import NO_SLOT, distance_between, take_slot
from voxelgym.sim.entities.spawning import find_standing_height
from voxelgym.sim.vehicles.riding import can_mount, mount
from voxelgym.sim.world.edits import key_position
from voxelgym.sim.world.loans import reclaim
from voxelgym.sim.world.saved_map import surface_height
from voxelgym.state.entity import Entity
from voxelgym.state.map import WAKE
from voxelgym.state.task import MAX_PLAYERS
from voxelgym.state.world import World

_REMOUNT_RANGE = 2.0  # a player who starts nearer than this to its saved vehicle mounts it again


@rule
def saved_start_position(w: World) -> tuple[int, int, int]:
    """Return the cell to start in: where the save's first player was, or else its spawn point.

    Other programs often save only a guess at the spawn height, so the surface is used if nobody can stand there.
    """
    if len(w.map.bodies) > 0:
        body = w.map.bodies[0]
        return floor(body.x), floor(body.y), floor(body.z)
    x, y, z = w.map.spawn.x, w.map.spawn.y, w.map.spawn.z
    return x, y if find_standing_height(w, x, y, z, 0) == y else surface_height(w, x, z) + 1, z


@rare_rule
def load_saved_blocks(w: World) -> None:
    """Copy the save's containers into the world, and schedule its pending block updates."""
    saved = w.map
    reclaim(w, w.containers_loan, 0, len(saved.containers))
    for index in range(len(saved.containers)):
        copy(w.containers[index], saved.containers[index])
    w.state.container_count = len(saved.containers)
    for index in range(len(saved.pending)):
        pending = saved.pending[index]
        x, y, z = key_position(pending.key)
        if pending.delay == WAKE:
            wake(w, x, y, z, False)
        else:
            schedule(w, x, y, z, pending.behaviour, pending.delay)


@rule
def _drop_links(w: World, e: Entity) -> None:
    """Clear a loaded entity's rider, and its target if that is a player whom this world lacks."""
    e.rider = 0
    if e.mind.prey > len(w.players):
        e.mind.prey = 0


@rule
def _add_saved_entity(w: World, e: Entity) -> None:
    """Add a saved entity to the world. Its rider mounts it again, unless the task starts that player elsewhere."""
    slot, rider = take_slot(w), e.rider - 1
    if slot != NO_SLOT:
        copy(w.entities[slot], e)
        _drop_links(w, w.entities[slot])
        if 0 <= rider < len(w.players) and distance_between(e, w.entities[rider]) < _REMOUNT_RANGE:
            if can_mount(w, w.entities[rider], w.entities[slot]):
                mount(w, rider, slot)


@rare_rule
def load_saved_entities(w: World) -> None:
    """Add the save's entities to the world, and park those outside the simulated radius.

    Distant monsters are parked rather than despawned, so that they are there when a player arrives.
    """
    w.state.dragon = w.map.dragon
    for index in range(len(w.map.entities)):
        e = w.map.entities[index]
        if not is_outside(w, e):
            _add_saved_entity(w, e)
        elif park(w, e):
            _drop_links(w, w.parked[w.state.parked_count - 1])
    w.state.next_serial = MAX_PLAYERS + len(w.map.entities)
