"""The flight of a thrown eye of ender, through any blocks, towards the nearest stronghold.

It speeds up and slows down along a straight line, hovers, and then drops or breaks. Its path depends only on its age
and position, so it stores no target.
"""

import math

from voxelgym.content.ids import Item
from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sim.entities.drops import drop_item
from voxelgym.sim.rng import RngStream, rng_tick, uniform
from voxelgym.sim.world.dimensions import is_beyond_overworld
from voxelgym.sim.worldgen.noise import smoothstep
from voxelgym.sim.worldgen.stronghold_plan import nearest_stronghold
from voxelgym.sim.worldgen.strongholds import top_of_stair
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_RANGE, _RISE = 12.0, 8.0  # blocks along the ground and up. Within that range it flies to the stronghold itself
_MOVING_TICKS, _LIFETIME = 60, 80
_BREAKING_CHANCE = 0.2


@rule
def _share_left(age: int) -> float:
    """Return the share of its way that an eye has yet to fly, after some ticks."""
    return 1.0 - smoothstep(min(max(age, 0), _MOVING_TICKS) / _MOVING_TICKS)


@rule
def _steer(w: World, e: Entity) -> None:
    x, y, z = top_of_stair(nearest_stronghold(w, e.x, e.z))
    dx, dy, dz, left = x + 0.5 - e.x, y + 0.5 - e.y, z + 0.5 - e.z, _share_left(e.age - 1)
    distance, share = math.sqrt(dx * dx + dz * dz), left - _share_left(e.age)
    if distance > _RANGE * left:  # which holds throughout a flight if it did at the start, and otherwise never
        e.vx, e.vy, e.vz = dx * share * _RANGE / distance, share * _RISE, dz * share * _RANGE / distance
    else:
        e.vx, e.vy, e.vz = dx * share / left, dy * share / left, dz * share / left


@optional
@rare_rule
def update_eye(w: World, e: Entity) -> None:
    """Run one tick of an eye. Outside the overworld it only hovers."""
    e.vx = e.vy = e.vz = 0.0
    if e.age <= _MOVING_TICKS and not is_beyond_overworld(e.x):
        _steer(w, e)
        e.x, e.y, e.z = e.x + e.vx, e.y + e.vy, e.z + e.vz
    if e.age >= _LIFETIME:
        e.removed = True
        if uniform(rng_tick(w, RngStream.EYE_BREAKS, e.serial, 0)) >= _BREAKING_CHANCE:
            drop_item(w, Item.EYE_OF_ENDER, 1, 0, e.x, e.y, e.z)
