"""The rules that differ on classic terrain: movement at 60 ticks a second, and a crowd of harmless zombies."""

import math

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Behaviour
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.ai.wandering import turn_randomly
from voxelgym.sim.angles import RADIAN, sine_cosine, wrap_degrees
from voxelgym.sim.entities.pool import add_entity
from voxelgym.sim.physics.motion import move, propel
from voxelgym.sim.rng import RngStream, rng_tick, uniform
from voxelgym.sim.rule_params import rule_param
from voxelgym.sim.worldgen.heightmap import CLASSIC_GROUND
from voxelgym.state.entity import Entity
from voxelgym.state.task import RuleParam, Terrain
from voxelgym.state.world import CLASSIC_HEIGHT, CLASSIC_SIDE, World

CROWD_SIZE = 100  # zombies
MIDDLE = CLASSIC_SIDE // 2  # the x and z of the map's centre
_JUMP_SPEED, _GRAVITY = 0.12, 0.005
_GROUND_ACCELERATION, _AIR_ACCELERATION = 0.02, 0.005
_JUMP_CHANCE = 0.01  # of a zombie, in each tick
_OUT_OF_BOUNDS = 100.0  # a body with |y| above this is put back over the map
_HEAD_SWAY = 0.8 * RADIAN  # the amplitude of a zombie's head movement, in degrees


@rule
def spawn_classic_zombies(w: World) -> None:
    """Spawn all the zombies at the centre of the map, facing in random directions."""
    for _ in range(CROWD_SIZE):
        e = w.entities[add_entity(w, Kind.ZOMBIE, MIDDLE, CLASSIC_GROUND + 1, MIDDLE)]
        e.yaw, e.on_ground = wrap_degrees(360.0 * uniform(rng_tick(w, RngStream.SPAWN, e.serial, 0))), True


@rule
def wander_classic(w: World, e: Entity) -> None:
    """Run a mob's whole AI on classic terrain: walk a random curve, jump now and then, and sway the head."""
    turn_randomly(w, e, 0.99, 0.01)
    e.forward, e.jumping = 1.0, uniform(rng_tick(w, RngStream.MOB_ACTIONS, e.serial, 0)) < _JUMP_CHANCE
    phase = 9.5 * e.age + 47.0 * e.serial
    e.head_yaw, e.pitch = _HEAD_SWAY * sine_cosine(0.83 * phase)[0], _HEAD_SWAY * sine_cosine(phase)[0]


@rule
def _teleport_above_map(w: World, e: Entity) -> None:
    """Move a body that is out of bounds to a random point above the map, at rest."""
    e.x = CLASSIC_SIDE * uniform(rng_tick(w, RngStream.START, e.serial, 0))
    e.z = CLASSIC_SIDE * uniform(rng_tick(w, RngStream.START, e.serial, 1))
    e.y, e.vx, e.vy, e.vz = CLASSIC_HEIGHT + 10.0, 0.0, 0.0, 0.0


@rule
def uses_classic_physics(w: World, e: Entity) -> bool:
    """Return whether a body moves by `walk_classic`: on classic terrain, neither flying nor in a fluid."""
    return w.task.terrain == Terrain.CLASSIC and not e.flying and e.fluid == Behaviour.NONE


@rare_rule
def walk_classic(w: World, e: Entity) -> None:
    """Run one tick of classic movement, which has no sprinting, no stepping up and no fall damage."""
    if e.jumping and e.on_ground:
        e.vy = _JUMP_SPEED
    acceleration = _GROUND_ACCELERATION if e.on_ground else _AIR_ACCELERATION
    acceleration /= max(math.sqrt(e.forward * e.forward + e.leftward * e.leftward), 1.0)
    propel(e, e.yaw, e.forward, e.leftward, acceleration)
    e.vy -= _GRAVITY * rule_param(w, RuleParam.GRAVITY)
    move(w, e, 0.0)
    e.stride += math.sqrt(e.vx * e.vx + e.vz * e.vz)
    drag = 0.91 * 0.8 if e.on_ground else 0.91
    e.vx, e.vy, e.vz = e.vx * drag, e.vy * 0.98, e.vz * drag
    if abs(e.y) > _OUT_OF_BOUNDS:
        _teleport_above_map(w, e)
