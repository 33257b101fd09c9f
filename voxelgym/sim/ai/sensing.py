"""Mob perception: line of sight, the light level, and whether the ground ahead is safe to walk on."""

from enum import IntEnum

from voxelgym.content.tables import DOOR_OPEN, Behaviour, BlockDef
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.angles import sine_cosine
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.physics.raycast import NEVER, hit_block
from voxelgym.sim.world.block_light import has_light
from voxelgym.sim.world.blocks import block_def_at, get_data
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

# a night hunter (a spider) is calm from this light level on: the least with a brightness over a half
_CALMING_LIGHT = 12
_LIGHT_CHECK_INTERVAL = 20  # ticks
_SENSING_INTERVAL = 4  # ticks
_DEEPEST_DROP = 3  # a drop of more blocks than this is a cliff


class Footing(IntEnum):
    """What a mob would meet in a cell. From WALL on, it cannot go there."""

    GROUND = 0
    WATER = 1
    WALL = 2
    DANGER = 3  # lava, fire or a cliff


@rule
def is_sensing_tick(e: Entity) -> bool:
    """Return whether a mob makes its costly checks, which read many blocks, in this tick: one tick in four."""
    return (e.age + e.serial) % _SENSING_INTERVAL == 0


@rule
def has_line_of_sight(w: World, e: Entity, other: Entity, ray_filter: int) -> bool:
    """Return whether a mob has a line of sight to another entity; `ray_filter` says which blocks are in the way.

    The ray aims at the other's eyes or, for a mob as low as a spider, at its body.
    """
    eye, aim = eye_y(w, e), min(eye_y(w, other), other.y + w.content.kinds[e.kind].height)
    return hit_block(w, (e.x, eye, e.z, other.x - e.x, aim - eye, other.z - e.z), 1.0, ray_filter)[0] == NEVER


@rule
def update_in_dark(w: World, e: Entity) -> None:
    """Update `mind.in_dark`, on a mob's first tick and then once in 20.

    Call it for one mob at a time: a world has only one scratch buffer for the search for block light.
    """
    if e.age == 1 or (e.age + e.serial) % _LIGHT_CHECK_INTERVAL == 0:
        e.mind.in_dark = not has_light(w, floor(e.x), floor(eye_y(w, e)), floor(e.z), _CALMING_LIGHT, w.state.time)


@rule
def standing_level(e: Entity) -> int:
    """Return the y of the cell that a body stands in. A body on a slab counts as being in the cell over it."""
    return floor(e.y + 0.51)


@rule
def _is_harmful(block_def: BlockDef) -> bool:
    return block_def.behaviour == Behaviour.LAVA or block_def.behaviour == Behaviour.FIRE


@rare_rule
def footing_in(w: World, x: int, y: int, z: int) -> int:
    """Return the Footing of one cell: GROUND if a body can be in it."""
    block_def = block_def_at(w, x, y, z)
    if block_def.solid and block_def.behaviour != Behaviour.LADDER:
        return (
            Footing.GROUND
            if block_def.behaviour == Behaviour.DOOR and get_data(w, x, y, z) & DOOR_OPEN
            else Footing.WALL
        )
    return (
        Footing.DANGER
        if _is_harmful(block_def)
        else Footing.WATER
        if block_def.behaviour == Behaviour.WATER
        else Footing.GROUND
    )


@rare_rule
def step_into(w: World, e: Entity, x: int, y: int, z: int) -> tuple[int, int]:
    """Return the Footing that a mob at height y meets if it steps to (x, z), and the height at which it would stand.

    It may climb one block, or drop up to three.
    """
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
def footing_ahead(w: World, e: Entity, sign: float) -> int:
    """Return the Footing just in front of a mob if `sign` is 1, or just behind it if `sign` is -1."""
    sine, cosine = sine_cosine(e.yaw)
    reach = sign * (w.content.kinds[e.kind].half_width + 0.5)
    return step_into(w, e, floor(e.x - reach * sine), standing_level(e), floor(e.z + reach * cosine))[0]
