"""What differs on classic terrain: its own movement at 60 ticks a second, and a crowd of harmless zombies."""

import math

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Behaviour
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.ai.wandering import drift
from voxelgym.sim.angles import RADIAN, sine_cosine, wrap
from voxelgym.sim.entities.pool import add_entity
from voxelgym.sim.physics.motion import move, propel
from voxelgym.sim.rng import RngStream, rng_tick, uniform
from voxelgym.sim.rule_params import dial
from voxelgym.sim.worldgen.heightmap import CLASSIC_GROUND
from voxelgym.state.entity import Entity
from voxelgym.state.task import RuleParam, Terrain
from voxelgym.state.world import CLASSIC_HEIGHT, CLASSIC_SIDE, World

CROWD = 100
MIDDLE = CLASSIC_SIDE // 2
_JUMP_SPEED, _GRAVITY = 0.12, 0.005
_GROUND_ACCELERATION, _AIR_ACCELERATION = 0.02, 0.005
_JUMP_CHANCE = 0.01
_OUT_OF_BOUNDS = 100.0  # above this height, or this far under 0
_NOD = 0.8 * RADIAN


@rule
def gather_crowd(w: World) -> None:
    for _ in range(CROWD):
        e = w.entities[add_entity(w, Kind.ZOMBIE, MIDDLE, CLASSIC_GROUND + 1, MIDDLE)]
        e.yaw, e.on_ground = wrap(360.0 * uniform(rng_tick(w, RngStream.SPAWN, e.serial, 0))), True


@rule
def roam(w: World, e: Entity) -> None:
    """All that a mob does here."""
    drift(w, e, 0.99, 0.01)
    e.forward, e.jumping = 1.0, uniform(rng_tick(w, RngStream.WHIM, e.serial, 0)) < _JUMP_CHANCE
    phase = 9.5 * e.age + 47.0 * e.serial
    e.head_yaw, e.pitch = _NOD * sine_cosine(0.83 * phase)[0], _NOD * sine_cosine(phase)[0]


@rule
def _put_back(w: World, e: Entity) -> None:
    e.x = CLASSIC_SIDE * uniform(rng_tick(w, RngStream.START, e.serial, 0))
    e.z = CLASSIC_SIDE * uniform(rng_tick(w, RngStream.START, e.serial, 1))
    e.y, e.vx, e.vy, e.vz = CLASSIC_HEIGHT + 10.0, 0.0, 0.0, 0.0


@rule
def walks_classic(w: World, e: Entity) -> bool:
    return w.task.terrain == Terrain.CLASSIC and not e.flying and e.fluid == Behaviour.NONE


@rare_rule
def walk_classic(w: World, e: Entity) -> None:
    """There is no sprinting, no step up, and no harm in a fall."""
    if e.jumping and e.on_ground:
        e.vy = _JUMP_SPEED
    push = _GROUND_ACCELERATION if e.on_ground else _AIR_ACCELERATION
    push /= max(math.sqrt(e.forward * e.forward + e.leftward * e.leftward), 1.0)
    propel(e, e.yaw, e.forward, e.leftward, push)
    e.vy -= _GRAVITY * dial(w, RuleParam.GRAVITY)
    move(w, e, 0.0)
    e.stride += math.sqrt(e.vx * e.vx + e.vz * e.vz)
    drag = 0.91 * 0.8 if e.on_ground else 0.91
    e.vx, e.vy, e.vz = e.vx * drag, e.vy * 0.98, e.vz * drag
    if abs(e.y) > _OUT_OF_BOUNDS:
        _put_back(w, e)
