"""Despawning and parking: what happens to entities outside the simulated radius of every player.

Monsters despawn. Other entities are *parked*: frozen in `w.parked` until a player comes back. The monsters of a wave
are parked too, so that running away does not clear it. Projectiles and lit TNT are never parked: they are short-lived,
and keep running wherever they are. A kind may have a larger `radius`, and a `persistent` monster is parked.
"""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Group
from voxelgym.jit import copy, floor, rule
from voxelgym.sim.entities.pool import NO_SLOT, distance_to_players, free_slot, take_slot
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.sim.world.loans import reclaim
from voxelgym.state.entity import Entity
from voxelgym.state.task import Difficulty, Terrain
from voxelgym.state.world import SIMULATED_RADIUS, Overflow, World

_RESCAN_DISTANCE = 2  # blocks that a player moves between two scans of the parked entities


@rule
def park(w: World, e: Entity) -> bool:
    """Copy an entity to `w.parked`, leaving its slot in use. With no room, flag an overflow and return False."""
    if w.state.parked_count == len(w.parked):
        w.state.overflow = Overflow.PARKED
        return False
    reclaim(w, w.parked_loan, w.state.parked_count, w.state.parked_count + 1)
    copy(w.parked[w.state.parked_count], e)
    w.state.parked_count += 1
    return True


@rule
def simulated_radius(w: World, e: Entity) -> float:
    """Return the distance from a player within which an entity is simulated."""
    return max(w.content.kinds[e.kind].radius, SIMULATED_RADIUS) if has_dimensions(w) else SIMULATED_RADIUS


@rule
def is_outside(w: World, e: Entity) -> bool:
    """Return whether an entity is outside the simulated radius of every player. None is on classic terrain."""
    return w.task.terrain != Terrain.CLASSIC and distance_to_players(w, e.x, e.y, e.z) > simulated_radius(w, e)


@rule
def remove_or_park_entities(w: World) -> None:
    """Free the slots of entities that are marked as removed, and despawn or park those too far away.

    On peaceful difficulty all monsters despawn, except on classic terrain.
    """
    not_classic, peaceful = w.task.terrain != Terrain.CLASSIC, w.task.difficulty == Difficulty.PEACEFUL
    for index in range(len(w.players), w.state.entity_end):
        e = w.entities[index]
        group = w.content.kinds[e.kind].group
        outside = e.kind != 0 and is_outside(w, e)
        despawns = group == Group.MONSTER and not (has_dimensions(w) and w.content.kinds[e.kind].persistent)
        if e.removed or (despawns and ((outside and not e.in_wave) or (peaceful and not_classic))):
            free_slot(w, index)
        elif outside and group != Group.PROJECTILE and e.kind != Kind.TNT and park(w, e):
            free_slot(w, index)


@rule
def have_players_moved(w: World) -> bool:
    """Return whether any player has moved 2 blocks along an axis since it last made this return True."""
    moved = False
    for index in range(len(w.players)):
        player, body = w.players[index], w.entities[index]
        x, y, z = floor(body.x), floor(body.y), floor(body.z)
        if max(abs(x - player.wake_x), abs(y - player.wake_y), abs(z - player.wake_z)) >= _RESCAN_DISTANCE:
            player.wake_x, player.wake_y, player.wake_z = x, y, z
            moved = True
    return moved


@rule
def unpark_entities(w: World) -> None:
    """Move the parked entities that are within the simulated radius back to `w.entities`."""
    w.state.next_due = 0  # block updates that were frozen may be in range too
    for parked_index in range(w.state.parked_count - 1, -1, -1):
        e = w.parked[parked_index]
        if distance_to_players(w, e.x, e.y, e.z) <= simulated_radius(w, e):
            index = take_slot(w)
            if index != NO_SLOT:
                copy(w.entities[index], e)
                w.state.parked_count -= 1
                copy(e, w.parked[w.state.parked_count])
