"""Paintings: hanging one on a wall, and breaking it when the wall goes."""

from voxelgym.content.tables import Form
from voxelgym.jit import floor, rule
from voxelgym.sim.angles import direction, wrap_degrees, yaw_towards
from voxelgym.sim.world.blocks import block_def_at, side_neighbour
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_CHECK_INTERVAL = 20
_FROM_WALL = 0.05


@rule
def hang_painting(e: Entity, x: int, y: int, z: int, side: int) -> None:
    """Put a painting in a cell, against the wall on one side of it: 0 to 3 for west, east, north and south."""
    dx, dz = side_neighbour(0, 0, side)
    e.x, e.y, e.z = x + 0.5 + dx * (0.5 - _FROM_WALL), y, z + 0.5 + dz * (0.5 - _FROM_WALL)
    e.yaw = wrap_degrees(yaw_towards(-dx, -dz))


@rule
def update_painting(w: World, e: Entity) -> None:
    """Keep a painting still. Once in 20 ticks, break it if its wall has gone or its cell is solid."""
    e.vx = e.vy = e.vz = 0.0
    if e.age % _CHECK_INTERVAL == 0:
        dx, _, dz = direction(e.yaw, 0.0)
        wall = block_def_at(w, floor(e.x - 0.5 * dx), floor(e.y + 0.5), floor(e.z - 0.5 * dz))
        if wall.form != Form.CUBE or block_def_at(w, floor(e.x), floor(e.y + 0.5), floor(e.z)).solid:
            e.health = 0.0
