"""Projectiles: launching, flight and impact of arrows, snowballs, eggs, fireballs and ender pearls.

They fly after everything else has moved.
"""

import math

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Behaviour, Group
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.ai.teleporting import dodge
from voxelgym.sim.angles import pitch_towards, yaw_towards
from voxelgym.sim.dragon.hits import strike_dragon
from voxelgym.sim.entities.damage import damage_with_knockback
from voxelgym.sim.entities.drops import try_pickup
from voxelgym.sim.entities.fireballs import BURN_TICKS, apply_thrust, hit_with_fireball, ignite_at
from voxelgym.sim.entities.pearls import land_pearl
from voxelgym.sim.entities.pool import NO_SLOT, add_entity, eye_y
from voxelgym.sim.entities.spatial_hash import area_around, first_in, next_in
from voxelgym.sim.physics.collision import inflate, query_box
from voxelgym.sim.physics.dragon_parts import is_crystal, is_dragon
from voxelgym.sim.physics.raycast import NEVER, Ray, RayFilter, hit_block, hit_body, hit_dragon
from voxelgym.sim.rng import RngStream, randint, rng_tick
from voxelgym.sim.rule_params import rule_param
from voxelgym.sim.world.dimensions import clamp_to_border, has_dimensions
from voxelgym.state.capacity import has_work_budget
from voxelgym.state.entity import NOBODY, Entity
from voxelgym.state.task import RuleParam
from voxelgym.state.world import World

_NOISE = 0.0075  # the standard deviation on each axis of the direction, for each unit of spread
_BYTES_DEVIATION = 147.8  # the standard deviation of the sum of four random bytes
_MARGIN = 0.3  # added round the box of whatever may be hit
_SEARCH_MARGIN = 2.0  # covers _MARGIN, half a body's width, and its move since the spatial hash was built
_WIDE_SEARCH_MARGIN = 3.5  # the same in a world with ghasts
_CLEAR_OF_SHOOTER = 5  # ticks for which a projectile cannot hit its shooter
_SLOWLY_CLEAR = 25  # the same for one with thrust, which starts at rest
_STICK_GAP = 0.05  # an arrow stops this far short of a block's face, and is held by any block within twice that
_HATCH_ODDS, _BROOD_ODDS = 8, 32  # one egg in 8 hatches, and one in 32 of those gives four chickens
_SNOWBALL_DAMAGE = 3.0  # to a mob that water hurts


@rule
def _centred_bytes(w: World, e: Entity, axis: int) -> int:
    """Return the sum of four random bytes, less its mean. It is roughly Gaussian."""
    bits = rng_tick(w, RngStream.AIM, e.serial, axis)
    return (bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24) - 510


@rule
def gaussian(w: World, e: Entity, axis: int) -> float:
    """Return an entity's aiming error in this tick along one axis, with a standard deviation of 1."""
    return _centred_bytes(w, e, axis) / _BYTES_DEVIATION


@rule
def _noise(w: World, e: Entity, axis: int, spread: float) -> float:
    """Return the random error of a projectile's direction along one axis."""
    return _centred_bytes(w, e, axis) * (_NOISE / _BYTES_DEVIATION) * spread


@rule
def _point_along_flight(e: Entity) -> None:
    e.yaw, e.pitch = yaw_towards(e.vx, e.vz), pitch_towards(e.vx, e.vy, e.vz)


@rare_rule
def launch_projectile(
    w: World, shooter: Entity, kind: int, aim: tuple[float, float, float], speed: float, spread: float
) -> int:
    """Spawn a projectile just under the shooter's eyes, and return its index or NO_SLOT.

    `aim` is a direction of any length, `speed` is in blocks a tick, and `spread` scales the random error.
    """
    index = add_entity(w, kind, shooter.x, eye_y(w, shooter) - 0.1, shooter.z)
    if index != NO_SLOT:
        e, length = w.entities[index], max(math.sqrt(aim[0] * aim[0] + aim[1] * aim[1] + aim[2] * aim[2]), 1e-4)
        e.vx = speed * (aim[0] / length + _noise(w, e, 0, spread))
        e.vy = speed * (aim[1] / length + _noise(w, e, 1, spread))
        e.vz = speed * (aim[2] / length + _noise(w, e, 2, spread))
        e.shooter = shooter.serial + 1
        _point_along_flight(e)
    return index


@rule
def _is_own_shooter(w: World, e: Entity, other: Entity) -> bool:
    """Return whether `other` is the shooter, or what it rides, and the projectile has only just left."""
    owner = other if other.rider == 0 else w.entities[other.rider - 1]
    is_slow = has_dimensions(w) and w.content.kinds[e.kind].thrust > 0.0
    return e.age < (_SLOWLY_CLEAR if is_slow else _CLEAR_OF_SHOOTER) and owner.serial + 1 == e.shooter


@rule
def _first_victim(w: World, e: Entity, ray: Ray, fraction: float) -> tuple[float, int]:
    """Return (fraction, index) of the first entity hit within `fraction` of this tick's flight; NOBODY if none."""
    margin = _WIDE_SEARCH_MARGIN if has_dimensions(w) else _SEARCH_MARGIN
    area, victim = area_around(e, max(abs(e.vx), abs(e.vz)) + margin), NOBODY
    cursor = first_in(w, area)
    while cursor[0] != 0:
        other = w.entities[cursor[0] - 1]
        if (
            w.content.kinds[other.kind].group >= Group.FIXTURE
            and other.health > 0.0
            and not _is_own_shooter(w, e, other)
        ):
            reached = hit_body(w, ray, other, _MARGIN)
            if reached < fraction:
                fraction, victim = reached, cursor[0] - 1
        cursor = next_in(w, area, cursor)
    for index in range(w.state.entity_end if has_dimensions(w) else 0):  # a dragon reaches far beyond its square
        if is_dragon(w, w.entities[index]) and w.entities[index].health > 0.0:
            reached = hit_dragon(ray, w.entities[index], _MARGIN)[0]
            if reached < fraction:
                fraction, victim = reached, index
    return fraction, victim


@rule
def _hit(w: World, e: Entity, victim: Entity, speed: float) -> None:
    """Damage the entity that a projectile has hit. An arrow's damage grows with its speed."""
    damage = w.content.kinds[e.kind].damage
    if e.kind == Kind.ARROW:
        whole = -floor(-damage * speed)
        damage = float(
            whole + (randint(rng_tick(w, RngStream.AIM, e.serial, 3), 0, whole // 2 + 1) if e.critical else 0)
        )
    if is_crystal(w, victim):  # even a snowball destroys it
        damage = victim.health
    if is_dragon(w, victim):  # the ray starts a little way back, outside the part that the projectile has stopped at
        ray = e.x - 0.01 * e.vx, e.y - 0.01 * e.vy, e.z - 0.01 * e.vz, e.vx, e.vy, e.vz
        strike_dragon(w, victim, ray, _MARGIN, damage, e.shooter - 1)
    elif damage > 0.0 or victim.kind != Kind.PLAYER:
        if damage_with_knockback(w, victim, damage, e.shooter - 1, e.vx, e.vz) and e.kind == Kind.FIREBALL:
            victim.fire_timer = max(victim.fire_timer, BURN_TICKS)


@optional
@rare_rule
def _hit_specially(w: World, e: Entity, victim: Entity) -> bool:
    """Settle a hit that only a world with dimensions has, and return False for any other."""
    if is_dragon(w, victim) or is_crystal(w, victim):
        return False
    if w.content.kinds[victim.kind].teleports:
        dodge(w, victim)
    elif w.content.kinds[e.kind].thrust > 0.0:
        hit_with_fireball(w, e, victim)
    elif e.kind == Kind.SNOWBALL and w.content.kinds[victim.kind].hurt_by_water:
        damage_with_knockback(w, victim, _SNOWBALL_DAMAGE, e.shooter - 1, e.vx, e.vz)
    else:
        return False
    return True


@rule
def _hatch(w: World, e: Entity) -> None:
    if randint(rng_tick(w, RngStream.MOB_ACTIONS, e.serial, 0), 1, _HATCH_ODDS) == 1 and has_work_budget(w):
        for _ in range(4 if randint(rng_tick(w, RngStream.MOB_ACTIONS, e.serial, 1), 1, _BROOD_ODDS) == 1 else 1):
            add_entity(w, Kind.CHICKEN, floor(e.x) + 0.5, e.y, floor(e.z) + 0.5)


@rule
def _stop(w: World, e: Entity, in_a_block: bool) -> None:
    """End a flight: an arrow sticks in a block, a projectile with a fuse stays to explode, and the rest are removed."""
    if has_dimensions(w) and e.kind == Kind.ENDER_PEARL:
        land_pearl(w, e)
    elif has_dimensions(w) and e.kind == Kind.SMALL_FIREBALL and in_a_block:
        ignite_at(w, e)
    e.vx = e.vy = e.vz = 0.0
    e.critical, e.fuse_ticks = False, w.content.kinds[e.kind].fuse
    e.on_ground = e.fuse_ticks > 0 or (in_a_block and e.kind == Kind.ARROW)
    e.age, e.removed = 0, not e.on_ground
    if e.kind == Kind.EGG:
        _hatch(w, e)


@rare_rule
def _fly(w: World, e: Entity) -> None:
    """Move a projectile for one tick, as far as the first block or entity on its way."""
    kind, ray = w.content.kinds[e.kind], (e.x, e.y, e.z, e.vx, e.vy, e.vz)
    speed = math.sqrt(e.vx * e.vx + e.vy * e.vy + e.vz * e.vz)
    to_block = hit_block(w, ray, 1.0, RayFilter.SOLIDS)[0]
    fraction, victim = _first_victim(w, e, ray, min(to_block, 1.0))
    if victim == NOBODY and to_block != NEVER:
        fraction = max(fraction - _STICK_GAP / max(speed, _STICK_GAP), 0.0)
    (e.x, e.z), e.y = clamp_to_border(e.x + fraction * e.vx, e.z + fraction * e.vz), e.y + fraction * e.vy
    if speed > 0.0:
        _point_along_flight(e)
    if victim != NOBODY and not (has_dimensions(w) and _hit_specially(w, e, w.entities[victim])):
        _hit(w, e, w.entities[victim], speed)
    if victim != NOBODY or to_block != NEVER:
        _stop(w, e, victim == NOBODY)
    else:
        if has_dimensions(w) and kind.thrust > 0.0:
            apply_thrust(w, e, speed)
        drag = kind.water_drag if e.fluid == Behaviour.WATER else kind.drag
        e.vx, e.vy, e.vz = e.vx * drag, e.vy * drag - kind.gravity * rule_param(w, RuleParam.GRAVITY), e.vz * drag


@rule
def update_projectile(w: World, e: Entity) -> None:
    """Run one tick of a projectile. An arrow that is stuck can be picked up, and falls once its block is gone."""
    if not e.on_ground:
        _fly(w, e)
    elif e.kind == Kind.ARROW:
        if e.age & 3 == 0:
            e.on_ground = query_box(w, inflate((e.x, e.y, e.z, e.x, e.y, e.z), 2.0 * _STICK_GAP, 2.0 * _STICK_GAP))[0]
        if e.stack.count > 0:
            try_pickup(w, e)
