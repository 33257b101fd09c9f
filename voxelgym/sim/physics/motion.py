"""Moving a body by its velocity: sliding along blocks, stepping up, stopping at ledges, and tracking falls."""

from voxelgym.content.ids import Block
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.angles import sine_cosine
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.physics.collision import Bounds, X, Y, Z, bounds_of, cells_of, query_box, shifted
from voxelgym.sim.physics.surroundings import stands_on_full_block, sweep_near
from voxelgym.sim.world.blocks import get_block
from voxelgym.sim.world.dimensions import clamp_to_border, has_dimensions
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_SOUL_SAND_TOP = 0.875
_SOUL_SAND_DRAG = 0.4
_LEDGE_STEP = 0.05  # a sneaking body's move is shortened by this much at a time


@rule
def propel(e: Entity, yaw: float, forward: float, leftward: float, acceleration: float) -> None:
    """Accelerate a body horizontally by a movement input, which is relative to `yaw`."""
    sine, cosine = sine_cosine(yaw)
    e.vx += (leftward * cosine - forward * sine) * acceleration
    e.vz += (forward * cosine + leftward * sine) * acceleration


@rule
def _slide(w: World, e: Entity, box: Bounds, dx: float, dy: float, dz: float) -> tuple[float, float, float]:
    """Return the part of a move that is free, taken along y, then x, then z."""
    if dy != 0.0:
        dy = sweep_near(w, e, box, Y, dy)
    if dx != 0.0:
        dx = sweep_near(w, e, shifted(box, 0.0, dy, 0.0), X, dx)
    if dz != 0.0:
        dz = sweep_near(w, e, shifted(box, dx, dy, 0.0), Z, dz)
    return dx, dy, dz


@rule
def _shorter(distance: float) -> float:
    return distance - clamp_abs(distance, _LEDGE_STEP)


@rule
def _over_a_drop(w: World, box: Bounds, dx: float, dz: float) -> bool:
    return not query_box(w, shifted(box, dx, -1.0, dz))[0]


@rare_rule
def _stop_at_ledge(w: World, box: Bounds, dx: float, dz: float) -> tuple[float, float]:
    """Shorten a sneaking body's move until it would not walk off an edge."""
    while dx != 0.0 and _over_a_drop(w, box, dx, 0.0):
        dx = _shorter(dx)
    while dz != 0.0 and _over_a_drop(w, box, 0.0, dz):
        dz = _shorter(dz)
    while dx != 0.0 and dz != 0.0 and _over_a_drop(w, box, dx, dz):
        dx, dz = _shorter(dx), _shorter(dz)
    return dx, dz


@optional
@rare_rule
def _slow_on_soul_sand(w: World, e: Entity) -> None:
    """Slow a body whose feet have sunk into a cell of soul sand."""
    x0, y, z0, x1, _, z1 = cells_of(bounds_of(w, e))
    for z in range(z0, z1):
        for x in range(x0, x1):
            if get_block(w, x, y, z) == Block.SOUL_SAND:
                e.vx, e.vz = e.vx * _SOUL_SAND_DRAG, e.vz * _SOUL_SAND_DRAG
                return


@rare_rule
def move(w: World, e: Entity, step_height: float) -> float:
    """Move a body by its velocity as far as blocks allow, stepping up by at most `step_height`.

    Sets `e.on_ground`, `e.blocked` and `e.fall_distance`, and zeroes the velocity along each axis that was blocked.
    Returns how far the body had fallen if this move landed it, or else 0: see sim/entities/fall_damage.py.
    """
    box = bounds_of(w, e)
    want_x, want_z = e.vx, e.vz
    if e.sneaking and e.on_ground:
        want_x, want_z = _stop_at_ledge(w, box, want_x, want_z)
    want_y = 0.0 if e.vy < 0.0 and stands_on_full_block(w, e) else e.vy  # the usual case, which needs no sweep
    dx, dy, dz = _slide(w, e, box, want_x, want_y, want_z)
    stopped = dy != e.vy
    if step_height > 0.0 and (dx != want_x or dz != want_z) and (e.on_ground or (stopped and e.vy < 0.0)):
        over_x, rise, over_z = _slide(w, e, box, want_x, step_height, want_z)
        if over_x * over_x + over_z * over_z > dx * dx + dz * dz:
            dx, dy, dz = over_x, rise + sweep_near(w, e, shifted(box, over_x, rise, over_z), Y, -rise), over_z
            stopped = True
    (e.x, e.z), e.y = clamp_to_border(e.x + dx, e.z + dz), e.y + dy
    e.blocked = dx != want_x or dz != want_z
    e.on_ground = stopped and e.vy < 0.0
    e.vx, e.vy, e.vz = e.vx if dx == want_x else 0.0, 0.0 if stopped else e.vy, e.vz if dz == want_z else 0.0
    if has_dimensions(w) and e.y - floor(e.y) > _SOUL_SAND_TOP - 1e-6:
        _slow_on_soul_sand(w, e)
    fallen = e.fall_distance if e.on_ground else 0.0
    e.fall_distance = 0.0 if e.on_ground else e.fall_distance - min(dy, 0.0)
    return fallen
