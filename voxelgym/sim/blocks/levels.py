"""A fluid's level in a cell, and the current that the levels make."""

import math

from voxelgym.content.tables import Behaviour
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.world.blocks import beside, block_def_at, get_data
from voxelgym.state.world import World

DRY = -1
FALLING = 8


@rule
def fluid_level(w: World, fluid: int, x: int, y: int, z: int) -> int:
    return get_data(w, x, y, z) if block_def_at(w, x, y, z).behaviour == fluid else DRY


@rare_rule
def _depth_lost(w: World, x: int, y: int, z: int) -> int:
    level = fluid_level(w, Behaviour.WATER, x, y, z)
    return 0 if level >= FALLING else level


@rare_rule
def current(w: World, x: int, y: int, z: int) -> tuple[float, float]:
    """The unit direction in which water runs: towards thinner water and over edges. Zero where it is still."""
    here, flow_x, flow_z = _depth_lost(w, x, y, z), 0, 0
    for side in range(0 if here == DRY else 4):
        dx, dz = beside(0, 0, side)
        there = _depth_lost(w, x + dx, y, z + dz)
        if there == DRY and not block_def_at(w, x + dx, y, z + dz).solid:
            below = _depth_lost(w, x + dx, y - 1, z + dz)
            there = DRY if below == DRY else below + FALLING
        if there != DRY:
            flow_x, flow_z = flow_x + dx * (there - here), flow_z + dz * (there - here)
    length = max(math.sqrt(float(flow_x * flow_x + flow_z * flow_z)), 1.0)
    return flow_x / length, flow_z / length
