"""What an explorer finds out about the terrain: how far it can walk, where the shore is, and what it can see."""

from voxelgym.content.tables import Behaviour
from voxelgym.explorer.memory import Memory
from voxelgym.jit import floor, rare_rule, rule
from voxelgym.sim.angles import direction
from voxelgym.sim.entities.pool import eye_y
from voxelgym.sim.physics.raycast import NEVER, RayFilter, hit_block
from voxelgym.sim.world.blocks import block_def_at, is_opaque_cube
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

SHORE_RANGE = 24  # blocks
_SAFE_DROP = 3  # blocks
_STRIDE = 0.5  # between the points that are tested along a way
_IMPASSABLE = -1000  # in place of a height


@rare_rule
def is_solid(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a block stops a body."""
    return block_def_at(w, x, y, z).solid


@rare_rule
def behaviour_at(w: World, x: int, y: int, z: int) -> int:
    """Return the Behaviour of a block."""
    return block_def_at(w, x, y, z).behaviour


@rare_rule
def is_roofed(w: World, x: int, y: int, z: int) -> bool:
    """Return whether there is rock or the like over the head of one who stands in a cell. Leaves do not count."""
    for above in range(y + 2, y + 10):
        if is_opaque_cube(block_def_at(w, x, above, z)):
            return True
    return False


@rule
def _height_after_step(w: World, x: int, y: int, z: int) -> int:
    """Return the y of the feet after a step into a column from a height of `y`, or _IMPASSABLE if that is unsafe."""
    if is_solid(w, x, y + 1, z):
        return _IMPASSABLE
    for feet in range(y + 1, y - _SAFE_DROP - 1, -1):
        if Behaviour.WATER <= behaviour_at(w, x, feet, z) <= Behaviour.FIRE:
            break
        if is_solid(w, x, feet - 1, z):
            return _IMPASSABLE if feet > y and is_solid(w, x, y + 2, z) else feet
    return _IMPASSABLE


@rare_rule
def free_run(w: World, memory: Memory, yaw: float, reach: float) -> float:
    """Return how far, up to `reach`, one can walk along a yaw with no wall, cliff, fluid, fire or cave mouth ahead."""
    body = w.entities[memory.index]
    dx, _, dz = direction(yaw, 0.0)
    x, y, z, distance = floor(body.x), memory.ground, floor(body.z), 0.0
    while distance < reach:
        next_x, next_z = floor(body.x + dx * (distance + _STRIDE)), floor(body.z + dz * (distance + _STRIDE))
        if next_x != x or next_z != z:
            next_y = _height_after_step(w, next_x, y, next_z)
            if next_y == _IMPASSABLE or (next_y > y and is_solid(w, x, y + 2, z)):
                return distance
            if next_y < y and is_roofed(w, next_x, next_y, next_z) and not is_roofed(w, x, y, z):
                return distance
            if next_x != x and next_z != z and is_solid(w, next_x, y + 1, z) and is_solid(w, x, y + 1, next_z):
                return distance
            x, y, z = next_x, next_y, next_z
        distance += _STRIDE
    return reach


@rare_rule
def shore_distance(w: World, body: Entity, yaw: float) -> float:
    """Return how far along a yaw a swimmer can climb out: SHORE_RANGE for open water, and more for a steep bank."""
    x, y, z = floor(body.x), floor(body.y), floor(body.z)
    while Behaviour.WATER <= behaviour_at(w, x, y + 1, z) <= Behaviour.LAVA:
        y += 1
    dx, _, dz = direction(yaw, 0.0)
    for distance in range(1, SHORE_RANGE):
        x, z = floor(body.x + dx * distance), floor(body.z + dz * distance)
        if is_solid(w, x, y + 1, z) or is_solid(w, x, y + 2, z):
            return 2.0 * SHORE_RANGE - distance
        if is_solid(w, x, y, z):
            return float(distance)
    return float(SHORE_RANGE)


@rule
def first_block(w: World, body: Entity, yaw: float, pitch: float, reach: float) -> tuple[float, int, int, int, int]:
    """Return the distance, or NEVER, and the x, y, z and Face of the first solid block along a view."""
    dx, dy, dz = direction(yaw, pitch)
    return hit_block(w, (body.x, eye_y(w, body), body.z, dx, dy, dz), reach, RayFilter.SOLIDS)


@rule
def can_see(w: World, body: Entity, e: Entity) -> bool:
    """Return whether no solid block lies between the eyes of two entities."""
    eye = eye_y(w, body)
    ray = body.x, eye, body.z, e.x - body.x, eye_y(w, e) - eye, e.z - body.z
    return hit_block(w, ray, 1.0, RayFilter.SOLIDS)[0] == NEVER
