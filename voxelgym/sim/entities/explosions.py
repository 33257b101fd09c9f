"""Explosions of creepers, TNT and fireballs: their damage and knockback. sim/blocks/craters.py breaks the blocks.

A world has at most one explosion in a tick, and any others wait.
"""

import math

from voxelgym.content.ids import Item, Kind
from voxelgym.content.tables import Group
from voxelgym.jit import barrier, floor, lanes, optional, rare_rule, rule
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.dragon.hits import damage_to_part, hurt_dragon
from voxelgym.sim.entities.damage import damage_by
from voxelgym.sim.entities.pool import distance_between, distance_to, eye_y
from voxelgym.sim.physics.collision import Bounds, bounds_of
from voxelgym.sim.physics.dragon_parts import PART_COUNT, is_dragon, part_bounds
from voxelgym.sim.physics.raycast import NEVER, RayFilter, hit_block
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.capacity import has_work_budget
from voxelgym.state.entity import MAX_AXIS_SPEED, NOBODY, Entity
from voxelgym.state.world import World

_LIFT = 1.0 / 16.0  # the centre is raised by this, so that it is not in the floor
_BED_POWER = 5.0
_SAMPLES = 3  # along each side of a box, to find how much of it is exposed


@rule
def request_explosion(w: World, index: int) -> None:
    """Make entity `index` this tick's explosion, if its fuse has burnt down and no other has claimed the tick."""
    e = w.entities[index]
    if (
        0 < w.content.kinds[e.kind].fuse <= e.fuse_ticks
        and w.state.exploding == 0
        and not e.removed
        and has_work_budget(w)
    ):
        w.state.exploding = index + 1


@rule
def _is_bed(w: World, source: Entity) -> bool:
    """Return whether an explosion's source is a bed that was used beyond the overworld: see sim/blocks/tnt.py."""
    return has_dimensions(w) and source.kind == Kind.TNT and source.stack.item == Item.BED


@rule
def blast_power(w: World, source: Entity) -> float:
    """Return the power of an entity's explosion."""
    return _BED_POWER if _is_bed(w, source) else w.content.kinds[source.kind].blast


@rule
def _exposure(w: World, source: Entity, box: Bounds, side: int) -> float:
    """Return the fraction of sample points in a box that the explosion can see. It has `side` along each axis."""
    y, seen = source.y + _LIFT, 0
    for point in range(side * side * side):
        dx = box[0] + (point % side + 0.5) * (box[3] - box[0]) / side - source.x
        dy = box[1] + (point // side % side + 0.5) * (box[4] - box[1]) / side - y
        dz = box[2] + (point // (side * side) + 0.5) * (box[5] - box[2]) / side - source.z
        seen += hit_block(w, (source.x, y, source.z, dx, dy, dz), 1.0, RayFilter.SOLIDS)[0] == NEVER
    return seen / (side * side * side)


@rule
def _blast_damage(power: float, impact: float) -> float:
    return float(floor(8.0 * power * (impact * impact + impact) + 1.0))


@optional
@rare_rule
def _blast_dragon(w: World, source: Entity, e: Entity) -> None:
    """Deal a dragon the most that any one of its parts takes. It is not pushed.

    The damage counts as dealt by a bed's user, so call it only where one thread runs the world.
    """
    power, loss = blast_power(w, source), 0.0
    for part in range(PART_COUNT):
        box = part_bounds(e, part)
        nearness = 1.0 - distance_to(source, (box[0] + box[3]) / 2.0, box[1], (box[2] + box[5]) / 2.0) / (2.0 * power)
        if nearness >= 0.0 and damage_to_part(part, _blast_damage(power, nearness)) > loss:
            impact = nearness * _exposure(w, source, box, _SAMPLES)
            loss = max(loss, damage_to_part(part, _blast_damage(power, impact)))
    if loss > 0.0:
        hurt_dragon(w, e, loss, source.shooter - 1 if 0 < source.shooter <= len(w.players) else NOBODY)


@rule
def _apply_blast(w: World, source: Entity, e: Entity) -> None:
    """Damage an entity and push it away, by its distance from the explosion and its exposure to it."""
    kind, power = w.content.kinds[source.kind], blast_power(w, source)
    nearness = 1.0 - distance_between(source, e) / (2.0 * power)
    if nearness < 0.0 or (w.content.kinds[e.kind].group == Group.PROJECTILE and e.on_ground):
        return
    impact = nearness * _exposure(w, source, bounds_of(w, e), _SAMPLES if w.content.kinds[e.kind].height > 0.5 else 1)
    attacker = source.serial if kind.group == Group.MONSTER else NOBODY
    damage_by(w, e, _blast_damage(power, impact), attacker)
    dx, dy, dz = e.x - source.x, eye_y(w, e) - source.y, e.z - source.z
    push = impact / max(math.sqrt(dx * dx + dy * dy + dz * dz), 1e-4)
    e.vx = clamp_abs(e.vx + dx * push, MAX_AXIS_SPEED)
    e.vy = clamp_abs(e.vy + dy * push, MAX_AXIS_SPEED)
    e.vz = clamp_abs(e.vz + dz * push, MAX_AXIS_SPEED)


@rare_rule
def explode(w: World) -> None:
    """Set off this tick's explosion: damage and push entities, and leave `w.state.blast` for the crater.

    All the threads of a team (see jit/language.py) must call this together. They share out the entities.
    """
    source, blast = w.entities[w.state.exploding - 1], w.state.blast
    for index in lanes(w.state.entity_end):
        if w.entities[index].kind != 0 and index != w.state.exploding - 1 and not is_dragon(w, w.entities[index]):
            _apply_blast(w, source, w.entities[index])
    barrier()
    for _ in lanes(1):
        blast.x, blast.y, blast.z = source.x, source.y + _LIFT, source.z
        blast.power, w.state.exploding, source.removed = blast_power(w, source), 0, True
        if has_dimensions(w):
            w.is_blast_fiery = source.kind == Kind.GHAST_FIREBALL or _is_bed(w, source)
            for index in range(w.state.entity_end):
                if is_dragon(w, w.entities[index]):
                    _blast_dragon(w, source, w.entities[index])
