"""Fluid levels: read a cell's level, and the direction of the water current that the levels make."""

import math

from voxelgym.content.tables import Behaviour
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.world.blocks import block_def_at, get_data, side_neighbour
from voxelgym.state.world import World

DRY = -1  # in place of a level: the cell does not hold that fluid
FALLING = 8  # a level of this or more is falling fluid; 0 is a source, and 1 to 7 are ever shallower


@rule
def fluid_level(w: World, fluid: int, x: int, y: int, z: int) -> int:
    """Return the level of `fluid` (Behaviour.WATER or Behaviour.LAVA) in a cell, or DRY."""
    return get_data(w, x, y, z) if block_def_at(w, x, y, z).behaviour == fluid else DRY


@rare_rule
def _effective_level(w: World, x: int, y: int, z: int) -> int:
    """Return a cell's water level, or DRY, with falling water counted as full (0)."""
    level = fluid_level(w, Behaviour.WATER, x, y, z)
    return 0 if level >= FALLING else level


@rare_rule
def water_current(w: World, x: int, y: int, z: int) -> tuple[float, float]:
    """Return the unit (x, z) direction of the water's flow in a cell: towards shallower water and over edges.

    It is (0, 0) in still water and in a cell with no water.
    """
    here, flow_x, flow_z = _effective_level(w, x, y, z), 0, 0
    for side in range(0 if here == DRY else 4):
        dx, dz = side_neighbour(0, 0, side)
        there = _effective_level(w, x + dx, y, z + dz)
        if there == DRY and not block_def_at(w, x + dx, y, z + dz).solid:
            below = _effective_level(w, x + dx, y - 1, z + dz)
            there = DRY if below == DRY else below + FALLING
        if there != DRY:
            flow_x, flow_z = flow_x + dx * (there - here), flow_z + dz * (there - here)
    length = max(math.sqrt(float(flow_x * flow_x + flow_z * flow_z)), 1.0)
    return flow_x / length, flow_z / length
