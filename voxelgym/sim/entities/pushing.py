"""Collision between entities: players, mobs and vehicles that overlap push each other apart."""

import math

from voxelgym.content.tables import Group
from voxelgym.jit import inline_rule, rule
from voxelgym.sim.angles import direction
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.entities.spatial_hash import area_around, first_in, is_alone_in, next_in
from voxelgym.sim.physics.collision import bounds_of, overlap
from voxelgym.sim.rng import RngStream, rng_tick, uniform
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_PUSH = 0.05  # the most velocity that pushing adds in a tick, along each axis
_WIDEST = 0.75  # half the width of a boat
_MOST_PUSHERS = 6  # so that a heap of n bodies costs n, and not n squared


@rule
def _push_from(w: World, e: Entity, other: Entity) -> tuple[float, float]:
    """Return the push (dx, dz) on `e` from `other`. If they are at the same position, its direction is random."""
    dx, dz = e.x - other.x, e.z - other.z
    apart = max(abs(dx), abs(dz))
    if apart < 0.01:
        dx, _, dz = direction(360.0 * uniform(rng_tick(w, RngStream.PUSH, e.serial, 0)), 0.0)
        apart = 1.0
    scale = _PUSH / max(math.sqrt(apart), apart)
    return dx * scale, dz * scale


@inline_rule
def _is_too_wide(w: World, e: Entity) -> bool:
    """Return whether an entity, as a ghast or the dragon, is too wide to be found by its square, and takes no part."""
    return has_dimensions(w) and w.content.kinds[e.kind].half_width > _WIDEST


@rule
def push_apart(w: World, index: int) -> None:
    """Push entity `index` away from those that it overlaps. Only its own velocity changes."""
    e, pushers, push_x, push_z = w.entities[index], 0, 0.0, 0.0
    area = area_around(e, w.content.kinds[e.kind].half_width + _WIDEST)
    if _is_too_wide(w, e) or is_alone_in(w, area, index):
        return
    cursor = first_in(w, area)
    while cursor[0] != 0 and pushers < _MOST_PUSHERS:
        other = w.entities[cursor[0] - 1]
        if cursor[0] != index + 1 and w.content.kinds[other.kind].group >= Group.VEHICLE and other.vehicle == 0:
            if other.health > 0.0 and not _is_too_wide(w, other) and overlap(bounds_of(w, e), bounds_of(w, other)):
                dx, dz = _push_from(w, e, other)
                pushers, push_x, push_z = pushers + 1, push_x + dx, push_z + dz
        cursor = next_in(w, area, cursor)
    if pushers > 0:
        e.vx += clamp_abs(push_x, _PUSH)
        e.vz += clamp_abs(push_z, _PUSH)
