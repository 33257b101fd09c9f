"""The parts of the ender dragon: the seven boxes that can be hit, in place of its one box of 16 x 8."""

from enum import IntEnum

from voxelgym.content.ids import Kind
from voxelgym.jit import inline_rule, rule
from voxelgym.sim.angles import sine_cosine
from voxelgym.sim.physics.collision import Bounds
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import Entity
from voxelgym.state.world import World


class DragonPart(IntEnum):
    """A part of the dragon."""

    HEAD = 0
    BODY = 1
    LEFT_WING = 2
    RIGHT_WING = 3
    TAIL_1 = 4
    TAIL_2 = 5
    TAIL_3 = 6


PART_COUNT = len(DragonPart)
PARTS_REACH = 9.0  # no part reaches further than this from the dragon's position, along x or z
# By DragonPart, in blocks: where the middle of its base is from the dragon's position, and its size.
_AHEAD = (5.5, 0.0, 0.0, 0.0, -3.5, -5.5, -7.5)
_LEFTWARD = (0.0, 0.0, 4.5, -4.5, 0.0, 0.0, 0.0)
_UP = (0.0, 0.0, 2.0, 2.0, 0.5, 0.5, 0.5)
_HALF_WIDTH = (1.5, 2.5, 2.0, 2.0, 1.0, 1.0, 1.0)
_HEIGHT = (3.0, 3.0, 2.0, 2.0, 2.0, 2.0, 2.0)


@inline_rule
def is_dragon(w: World, e: Entity) -> bool:
    """Return whether an entity is a dragon. In a lean build none is, so the code that this guards is left out."""
    return e.kind == Kind.ENDER_DRAGON and has_dimensions(w)


@inline_rule
def is_crystal(w: World, e: Entity) -> bool:
    """Return whether an entity is an end crystal. In a lean build none is."""
    return e.kind == Kind.END_CRYSTAL and has_dimensions(w)


@rule
def part_bounds(e: Entity, part: int) -> Bounds:
    """Return the box of one DragonPart."""
    sine, cosine = sine_cosine(e.yaw)
    x = e.x + _LEFTWARD[part] * cosine - _AHEAD[part] * sine
    z = e.z + _AHEAD[part] * cosine + _LEFTWARD[part] * sine
    y, half = e.y + _UP[part], _HALF_WIDTH[part]
    return x - half, y, z - half, x + half, y + _HEIGHT[part], z + half
