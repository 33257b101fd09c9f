"""What an episode takes from a saved world, beyond its blocks."""

from voxelgym.jit import copy, floor, rare_rule, rule
from voxelgym.sim.blocks.neighbour_updates import wake
from voxelgym.sim.blocks.schedule import schedule
from voxelgym.sim.entities.parking import is_outside, park
from voxelgym.sim.entities.pool import NO_SLOT, distance_between, take_slot
from voxelgym.sim.entities.spawning import standing_room
from voxelgym.sim.vehicles.riding import can_mount, mount
from voxelgym.sim.world.edits import key_place
from voxelgym.sim.world.saved_map import surface_height
from voxelgym.state.entity import Entity
from voxelgym.state.map import WAKE
from voxelgym.state.task import MAX_PLAYERS
from voxelgym.state.world import World

_SEAT_REACH = 2.0


@rule
def saved_site(w: World) -> tuple[int, int, int]:
    """Where the first player was, or else the spawn point. A foreign save's spawn height is often a mere guess."""
    if len(w.map.bodies) > 0:
        body = w.map.bodies[0]
        return floor(body.x), floor(body.y), floor(body.z)
    x, y, z = w.map.spawn.x, w.map.spawn.y, w.map.spawn.z
    return x, y if standing_room(w, x, y, z, 0) == y else surface_height(w, x, z) + 1, z


@rare_rule
def resume_blocks(w: World) -> None:
    saved = w.map
    for index in range(len(saved.containers)):
        copy(w.containers[index], saved.containers[index])
    w.state.container_count = len(saved.containers)
    for index in range(len(saved.pending)):
        pending = saved.pending[index]
        x, y, z = key_place(pending.key)
        if pending.delay == WAKE:
            wake(w, x, y, z, False)
        else:
            schedule(w, x, y, z, pending.behaviour, pending.delay)


@rule
def _bring_in(w: World, e: Entity) -> None:
    """Its rider takes its seat again, unless the task has started that player elsewhere."""
    slot, rider = take_slot(w), e.rider - 1
    if slot != NO_SLOT:
        copy(w.entities[slot], e)
        w.entities[slot].rider = 0
        if 0 <= rider < len(w.players) and distance_between(e, w.entities[rider]) < _SEAT_REACH:
            if can_mount(w, w.entities[rider], w.entities[slot]):
                mount(w, rider, slot)


@rare_rule
def resume_entities(w: World) -> None:
    """Monsters beyond the simulated radius are parked too, so that a map's are there when a player comes."""
    for index in range(len(w.map.entities)):
        e = w.map.entities[index]
        if not is_outside(w, e):
            _bring_in(w, e)
        elif park(w, e):
            w.parked[w.state.parked_count - 1].rider = 0
    w.state.next_serial = MAX_PLAYERS + len(w.map.entities)
