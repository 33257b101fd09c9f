"""The edge of the simulated radius. Monsters that cross it despawn; the rest are parked until a player comes back.

A wave's monsters are parked too, so that running away does not clear it.
Projectiles and lit TNT are never parked: they run their short course wherever they are.
"""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Group
from voxelgym.jit import copy, floor, rule
from voxelgym.sim.entities.pool import NO_SLOT, distance_to_players, free_slot, take_slot
from voxelgym.state.entity import Entity
from voxelgym.state.task import Difficulty, Terrain
from voxelgym.state.world import SIMULATED_RADIUS, Overflow, World

_WAKE_STRIDE = 2  # blocks that a player moves between two looks through the parked entities


@rule
def park(w: World, e: Entity) -> bool:
    """Keeps a copy of it. False if there is no room."""
    if w.state.parked_count == len(w.parked):
        w.state.overflow = Overflow.PARKED
        return False
    copy(w.parked[w.state.parked_count], e)
    w.state.parked_count += 1
    return True


@rule
def is_outside(w: World, e: Entity) -> bool:
    return w.task.terrain != Terrain.CLASSIC and distance_to_players(w, e.x, e.y, e.z) > SIMULATED_RADIUS


@rule
def retire_entities(w: World) -> None:
    """Frees the slots of those that were marked for removal, or are too far away."""
    bounded, peaceful = w.task.terrain != Terrain.CLASSIC, w.task.difficulty == Difficulty.PEACEFUL
    for index in range(len(w.players), w.state.entity_end):
        e = w.entities[index]
        group = w.content.kinds[e.kind].group
        outside = e.kind != 0 and is_outside(w, e)
        if e.removed or (group == Group.MONSTER and ((outside and not e.in_wave) or (peaceful and bounded))):
            free_slot(w, index)
        elif outside and group != Group.PROJECTILE and e.kind != Kind.TNT and park(w, e):
            free_slot(w, index)


@rule
def have_players_moved(w: World) -> bool:
    """Whether any has gone a stride since this last said so."""
    moved = False
    for index in range(len(w.players)):
        player, body = w.players[index], w.entities[index]
        x, y, z = floor(body.x), floor(body.y), floor(body.z)
        if max(abs(x - player.wake_x), abs(y - player.wake_y), abs(z - player.wake_z)) >= _WAKE_STRIDE:
            player.wake_x, player.wake_y, player.wake_z = x, y, z
            moved = True
    return moved


@rule
def wake_entities(w: World) -> None:
    w.state.next_due = 0  # block updates that were frozen may be in range too
    for place in range(w.state.parked_count - 1, -1, -1):
        e = w.parked[place]
        if distance_to_players(w, e.x, e.y, e.z) <= SIMULATED_RADIUS:
            index = take_slot(w)
            if index != NO_SLOT:
                copy(w.entities[index], e)
                w.state.parked_count -= 1
                copy(e, w.parked[w.state.parked_count])
