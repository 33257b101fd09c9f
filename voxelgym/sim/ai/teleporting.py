"""An enderman's teleports: to flee, to dodge a projectile, and to catch up with its target.

They change a position that other entities read, so they run only where one thread runs the world.
"""

from voxelgym.content.tables import Behaviour, Form
from voxelgym.jit import floor, optional, rare_rule, rule
from voxelgym.sim.ai.anger import is_gazed_at
from voxelgym.sim.ai.navigation import forget_path
from voxelgym.sim.entities.pool import distance_between
from voxelgym.sim.entities.provoking import calm
from voxelgym.sim.entities.room import has_room
from voxelgym.sim.entities.sunlight import is_caught_by_sun
from voxelgym.sim.rng import RngStream, hash32, randint, rng_tick, uniform
from voxelgym.sim.world.blocks import block_def_at
from voxelgym.sim.world.dimensions import clamp_to_border
from voxelgym.state.entity import Entity
from voxelgym.state.world import HEIGHT, World

_RANGE = 32  # of a random teleport, along each axis
_DODGE_TRIES = 64
_TOO_NEAR = 4.0  # it flees its target's gaze from within this distance
_LEAP = 16.0  # it teleports this much nearer to a target that is farther than this
_LEAP_DELAY = 30  # ticks
_LEAP_SCATTER = 4  # blocks along x and z, and twice this along y
_FIRST_DRAW = 8  # of RngStream.MOB_ACTIONS; a dodge's tries follow it


@rare_rule
def _try_teleport(w: World, e: Entity, dx: float, dy: float, dz: float) -> bool:
    """Move a mob by an offset and down to the ground, unless it would meet a block or a fluid there, or the void."""
    x, z = clamp_to_border(e.x + dx, e.z + dz)
    for y in range(min(floor(e.y + dy), HEIGHT), 0, -1):
        under = block_def_at(w, floor(x), y - 1, floor(z))
        if under.solid and has_room(w, e.kind, x, float(y), z):
            e.x, e.y, e.z = x, float(y), z
            e.vx = e.vy = e.vz = e.fall_distance = 0.0
            e.touching, e.fluid, e.mind.acting = 0, Behaviour.NONE, False
            forget_path(e.mind)
            return True
        if under.solid or under.form == Form.FLUID:
            break
    return False


@rule
def _random_offset(w: World, e: Entity, draw: int, sideways: int, vertical: int) -> tuple[float, float, float]:
    bits = rng_tick(w, RngStream.MOB_ACTIONS, e.serial, _FIRST_DRAW + draw)
    dx, dz = 2.0 * uniform(bits) - 1.0, 2.0 * uniform(hash32(bits + 1)) - 1.0
    return sideways * dx, float(randint(hash32(bits + 2), -vertical, vertical)), sideways * dz


@rule
def _try_random_teleport(w: World, e: Entity, draw: int) -> bool:
    dx, dy, dz = _random_offset(w, e, draw, _RANGE, _RANGE)
    return _try_teleport(w, e, dx, dy, dz)


@optional
@rare_rule
def dodge(w: World, e: Entity) -> None:
    """Teleport a mob away from a projectile, if any of 64 tries finds a place."""
    for attempt in range(_DODGE_TRIES):
        if _try_random_teleport(w, e, 1 + attempt):
            return


@rule
def _catch_up(w: World, e: Entity, target: Entity) -> None:
    """Count the ticks that a mob's target has been far off, and then try to teleport towards it."""
    distance = distance_between(e, target)
    e.charge_ticks = min(e.charge_ticks + 1, _LEAP_DELAY) if distance > _LEAP else 0
    if e.charge_ticks == _LEAP_DELAY:
        (dx, dy, dz), part = _random_offset(w, e, 0, _LEAP_SCATTER, 2 * _LEAP_SCATTER), _LEAP / distance
        if _try_teleport(
            w, e, dx + part * (target.x - e.x), dy + part * (target.y - e.y), dz + part * (target.z - e.z)
        ):
            e.charge_ticks = 0


@optional
@rare_rule
def update_teleports(w: World, e: Entity) -> None:
    """Run one tick of a mob that `teleports`, with at most one try.

    It flees, and calms down, when it is wet, alight or caught by the sun. It flees without calming when its target
    looks at it from nearby.
    """
    if e.fluid == Behaviour.WATER or e.fire_timer > 0 or is_caught_by_sun(w, e):
        calm(e)
        _try_random_teleport(w, e, 0)
    elif e.mind.prey != 0:
        target = w.entities[e.mind.prey - 1]
        if distance_between(e, target) >= _TOO_NEAR:
            _catch_up(w, e, target)
        elif is_gazed_at(w, e, e.mind.prey - 1):
            _try_random_teleport(w, e, 0)
