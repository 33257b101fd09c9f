"""The landing of a thrown ender pearl, which moves its thrower."""

import math

from voxelgym.content.ids import Kind
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.entities.damage import apply_damage
from voxelgym.sim.entities.room import bounds_at
from voxelgym.sim.physics.collision import query_box
from voxelgym.sim.vehicles.riding import dismount
from voxelgym.sim.world.dimensions import clamp_to_border, origin_at
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_DAMAGE = 5.0  # as of a fall, so armour does not help
_STEPS_BACK = 3  # blocks back along the flight that are searched for room
_NUDGES = 4


@rule
def _nudged(w: World, x: float, y: float, z: float, nudge: int) -> tuple[float, float, float]:
    """Return a point: as it is (0), moved off the sides of its cell (1), and at its floor (2) or the one below (3)."""
    if nudge == 0:
        return x, y, z
    slack, middle_x, middle_z = 0.5 - w.content.kinds[Kind.PLAYER].half_width, floor(x) + 0.5, floor(z) + 0.5
    y = y if nudge == 1 else float(floor(y) + 2 - nudge)
    return middle_x + clamp_abs(x - middle_x, slack), y, middle_z + clamp_abs(z - middle_z, slack)


@optional
@rare_rule
def land_pearl(w: World, e: Entity) -> None:
    """Move the player who threw a pearl to the nearest free place where it has hit, and deal 5 damage.

    Nothing happens if the thrower is dead or in another dimension, or if no place there has room for a body.
    """
    if not 0 < e.shooter <= len(w.players):
        return
    body, speed = w.entities[e.shooter - 1], max(math.sqrt(e.vx * e.vx + e.vy * e.vy + e.vz * e.vz), 1e-4)
    if body.health <= 0.0 or origin_at(body.x) != origin_at(e.x):
        return
    for place in range((_STEPS_BACK + 1) * _NUDGES):
        back = place // _NUDGES / speed
        x, y, z = _nudged(w, e.x - back * e.vx, e.y - back * e.vy, e.z - back * e.vz, place % _NUDGES)
        x, z = clamp_to_border(x, z)
        if not query_box(w, bounds_at(w, Kind.PLAYER, x, y, z))[0]:
            if body.vehicle != 0:
                dismount(w, body)
            body.x, body.y, body.z, body.on_ground = x, y, z, False
            body.vx = body.vy = body.vz = body.fall_distance = 0.0
            apply_damage(w, body, _DAMAGE, False)
            return
