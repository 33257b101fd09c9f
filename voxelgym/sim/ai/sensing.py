"""What a mob can tell about the things and the ground round it."""

from enum import IntEnum

from voxelgym.content.tables import DOOR_OPEN, Behaviour, BlockDef
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.angles import sine_cosine
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.physics.rays import NEVER, hit_block
from voxelgym.sim.world.block_light import has_light
from voxelgym.sim.world.blocks import block_def_at, get_data
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_HUNTING_LIGHT = 12  # the least level with a brightness over a half
_GAUGE_INTERVAL = 20
_GLANCE_INTERVAL = 4
_DEEPEST_DROP = 3


class Footing(IntEnum):
    GROUND = 0
    WATER = 1
    WALL = 2
    DANGER = 3  # lava, fire or a cliff


@rule
def is_glancing(e: Entity) -> bool:
    """Checks that read many blocks are made only on some ticks."""
    return (e.age + e.serial) % _GLANCE_INTERVAL == 0


@rule
def has_line_to(w: World, e: Entity, other: Entity, stops: int) -> bool:
    """To the other's eyes or, for a mob as low as a spider, to its body."""
    eye, aim = eye_y(w, e), min(eye_y(w, other), other.y + w.content.kinds[e.kind].height)
    return hit_block(w, (e.x, eye, e.z, other.x - e.x, aim - eye, other.z - e.z), 1.0, stops)[0] == NEVER


@rule
def gauge_light(w: World, e: Entity) -> None:
    """For one mob at a time, since the search for block light has only one scratch memory."""
    if e.age == 1 or (e.age + e.serial) % _GAUGE_INTERVAL == 0:
        e.mind.in_dark = not has_light(w, floor(e.x), floor(eye_y(w, e)), floor(e.z), _HUNTING_LIGHT, w.state.time)


@rule
def standing_level(e: Entity) -> int:
    """A body on a slab counts as being in the cell over it."""
    return floor(e.y + 0.51)


@rule
def _is_harmful(row: BlockDef) -> bool:
    return row.behaviour == Behaviour.LAVA or row.behaviour == Behaviour.FIRE


@rare_rule
def footing_in(w: World, x: int, y: int, z: int) -> int:
    """One cell: GROUND if a body can be in it."""
    row = block_def_at(w, x, y, z)
    if row.solid and row.behaviour != Behaviour.LADDER:
        return Footing.GROUND if row.behaviour == Behaviour.DOOR and get_data(w, x, y, z) & DOOR_OPEN else Footing.WALL
    return Footing.DANGER if _is_harmful(row) else Footing.WATER if row.behaviour == Behaviour.WATER else Footing.GROUND


@rare_rule
def step_into(w: World, e: Entity, x: int, y: int, z: int) -> tuple[int, int]:
    """What a mob at height y meets if it steps to (x, z), and the height at which it would stand there."""
    here = footing_in(w, x, y, z)
    feet = y + int(here == Footing.WALL)
    for height in range(y + 1, feet + floor(w.content.kinds[e.kind].height) + 1):
        above = footing_in(w, x, height, z)
        if above >= Footing.WALL:
            return above, y
    if here != Footing.GROUND:
        return Footing.GROUND if here == Footing.WALL else here, feet
    for feet in range(y, y - _DEEPEST_DROP - 1, -1):
        under = footing_in(w, x, feet - 1, z)
        if under != Footing.GROUND:
            return Footing.GROUND if under == Footing.WALL else under, feet
    return Footing.DANGER, y


@rule
def footing_ahead(w: World, e: Entity, way: float) -> int:
    """What is just in front of a mob or, if `way` is -1, behind it."""
    sine, cosine = sine_cosine(e.yaw)
    reach = way * (w.content.kinds[e.kind].half_width + 0.5)
    return step_into(w, e, floor(e.x - reach * sine), standing_level(e), floor(e.z + reach * cosine))[0]
