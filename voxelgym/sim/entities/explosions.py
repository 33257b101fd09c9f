"""Explosions. A world has at most one in a tick, and any others wait their turn."""

import math

from voxelgym.content.names import Block
from voxelgym.content.tables import Group
from voxelgym.jit import barrier, floor, lanes, rare_rule, rule
from voxelgym.sim.blocks.schedule import SHATTER, SHATTER_AND_DROP, schedule
from voxelgym.sim.blocks.tnt import shatter
from voxelgym.sim.chance import Purpose, fraction, place_bits, tick_bits
from voxelgym.sim.entities.damage import wound
from voxelgym.sim.entities.pool import distance_between, eye_y
from voxelgym.sim.physics.collision import bounds_of
from voxelgym.sim.physics.rays import NEVER, Stops, hit_block
from voxelgym.sim.world.blocks import cell_index, get_block
from voxelgym.state.entity import FASTEST, NOBODY, Entity
from voxelgym.state.room import can_afford
from voxelgym.state.world import World

_RAYS = 16**3 - 14**3  # through the outer points of a grid
_STEP = 0.3
_LOSS = 0.225  # of a ray's strength, for each step
_LIFT = 1.0 / 16.0  # of the centre, so that it is not in the floor
_SAMPLES = 3  # along each side of a box, to find how much of it is exposed


@rule
def ask_to_explode(w: World, index: int) -> None:
    e = w.entities[index]
    if 0 < w.content.kinds[e.kind].fuse <= e.fuse_ticks and w.state.blast == 0 and not e.removed and can_afford(w):
        w.state.blast = index + 1


@rule
def _grid_point(ray: int) -> tuple[int, int, int]:
    """The bottom and the top of the grid come first, and then the 60 points round each layer between."""
    if ray < 512:
        return ray & 15, 15 * (ray >> 8), ray >> 4 & 15
    layer, side, along = 1 + (ray - 512) // 60, (ray - 512) % 60 // 15, (ray - 512) % 15
    if side & 1:
        return (15, layer, along) if side == 1 else (0, layer, 15 - along)
    return (along, layer, 0) if side == 0 else (15 - along, layer, 15)


@rule
def _cast(w: World, source: Entity, ray: int) -> None:
    """Marks the cells that one ray breaks. They lie within 7 of the centre, so each has its own mark."""
    i, j, k = _grid_point(ray)
    scale = _STEP / math.sqrt((i - 7.5) * (i - 7.5) + (j - 7.5) * (j - 7.5) + (k - 7.5) * (k - 7.5))
    strength = w.content.kinds[source.kind].blast * (
        0.7 + 0.6 * fraction(tick_bits(w, Purpose.BLAST, source.serial, ray))
    )
    x, y, z, last, resistance = source.x, source.y + _LIFT, source.z, -1, 0.0
    while strength > 0.0:
        cell = cell_index(floor(x), floor(y), floor(z))
        if cell != last:
            block = get_block(w, floor(x), floor(y), floor(z))
            last, resistance = cell, 0.0 if block == Block.AIR else _STEP * (w.content.blocks[block].blast + 0.3)
            if 0.0 < resistance < strength:
                w.crater[0].cells[cell] = 1
        strength -= resistance + _LOSS
        x, y, z = x + (i - 7.5) * scale, y + (j - 7.5) * scale, z + (k - 7.5) * scale


@rule
def _exposure(w: World, source: Entity, e: Entity) -> float:
    box, y, seen = bounds_of(w, e), source.y + _LIFT, 0
    for point in range(_SAMPLES**3):
        dx = box[0] + (point % _SAMPLES + 0.5) * (box[3] - box[0]) / _SAMPLES - source.x
        dy = box[1] + (point // _SAMPLES % _SAMPLES + 0.5) * (box[4] - box[1]) / _SAMPLES - y
        dz = box[2] + (point // _SAMPLES**2 + 0.5) * (box[5] - box[2]) / _SAMPLES - source.z
        seen += hit_block(w, (source.x, y, source.z, dx, dy, dz), 1.0, Stops.SOLIDS)[0] == NEVER
    return seen / _SAMPLES**3


@rule
def _buffet(w: World, source: Entity, e: Entity) -> None:
    kind = w.content.kinds[source.kind]
    nearness = 1.0 - distance_between(source, e) / (2.0 * kind.blast)
    if nearness < 0.0 or (w.content.kinds[e.kind].group == Group.PROJECTILE and e.on_ground):
        return
    impact = nearness * _exposure(w, source, e)
    blamed = source.serial if kind.group == Group.MONSTER else NOBODY
    wound(w, e, floor(8.0 * kind.blast * (impact * impact + impact) + 1.0), blamed)
    dx, dy, dz = e.x - source.x, eye_y(w, e) - source.y, e.z - source.z
    push = impact / max(math.sqrt(dx * dx + dy * dy + dz * dz), 1e-4)
    e.vx, e.vy, e.vz = _capped(e.vx + dx * push), _capped(e.vy + dy * push), _capped(e.vz + dz * push)


@rule
def _capped(speed: float) -> float:
    return min(max(speed, -FASTEST), FASTEST)


@rule
def _break_marked(w: World, source: Entity) -> None:
    """From the top down. A block that the world cannot afford to break now is left to the block updates."""
    power, marks = w.content.kinds[source.kind].blast, w.crater[0].cells
    reach = floor(1.3 * power / _LOSS * _STEP) + 1
    centre_x, centre_y, centre_z = floor(source.x), floor(source.y + _LIFT), floor(source.z)
    for y in range(centre_y + reach, centre_y - reach - 1, -1):
        for z in range(centre_z - reach, centre_z + reach + 1):
            for x in range(centre_x - reach, centre_x + reach + 1):
                if marks[cell_index(x, y, z)]:
                    marks[cell_index(x, y, z)] = 0
                    drops = fraction(place_bits(w, Purpose.BLAST, x, y, z, 0)) * power < 1.0
                    if w.state.effort > 0:
                        shatter(w, x, y, z, drops)
                    else:
                        schedule(w, x, y, z, SHATTER_AND_DROP if drops else SHATTER, 1)


@rare_rule
def explode(w: World) -> None:
    """Run by a team. Rays and bodies meet the blocks as they were before the blast."""
    source = w.entities[w.state.blast - 1]
    for ray in lanes(_RAYS):
        _cast(w, source, ray)
    for index in lanes(w.state.entity_end):
        if w.entities[index].kind != 0 and index != w.state.blast - 1:
            _buffet(w, source, w.entities[index])
    barrier()
    for _ in lanes(1):
        _break_marked(w, source)
        w.state.blast, source.removed = 0, True
