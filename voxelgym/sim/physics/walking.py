"""Movement of players and mobs: walking, sprinting, jumping, swimming, climbing ladders and flying.

Speeds are in blocks a tick, and a drag is the fraction of the speed that is kept in each tick.
"""

import math

from voxelgym.content.tables import Behaviour, Group, Needs
from voxelgym.jit import floor, rule
from voxelgym.sim.angles import sine_cosine
from voxelgym.sim.clamp import clamp_abs
from voxelgym.sim.physics.collision import bounds_of, fluid_among, query_box, shifted, touches
from voxelgym.sim.physics.motion import move, propel
from voxelgym.sim.physics.surroundings import is_known_not_slippery
from voxelgym.sim.rule_params import rule_param
from voxelgym.sim.world.blocks import block_def_at
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import Entity
from voxelgym.state.task import RuleParam
from voxelgym.state.world import World

GRAVITY = 0.08
VERTICAL_DRAG = 0.98
RESTING_VY = -GRAVITY * VERTICAL_DRAG  # the vertical velocity of a body that stands on the ground, between ticks
_STEP_HEIGHT = 0.6
_JUMP_SPEED = 0.42
JUMP_INTERVAL = 10  # the least ticks between jumps while jump is held
NEGLIGIBLE_SPEED = 0.005
_AIR_DRAG = 0.91
_GROUND_DRAG = 0.6 * _AIR_DRAG
_ICE_DRAG = 0.98 * _AIR_DRAG
_ICE_GRIP = (_GROUND_DRAG / _ICE_DRAG) ** 3  # scales the acceleration on ice
_OFF_GROUND_ACCELERATION = 0.02
_FLYING_ACCELERATION = 0.05
_SWIM_INPUT_SCALE = 3.0  # scales a mob's input in a fluid, where its usual speed would be rounded to zero
_LADDER_SPEED = 0.15
_CLIMB_SPEED = 0.2


@rule
def _zero_if_negligible(speed: float) -> float:
    return 0.0 if abs(speed) < NEGLIGIBLE_SPEED else speed


@rule
def _jump(e: Entity) -> None:
    """Jump from the ground or swim upwards, if jump is pressed. A sprinting jump adds forward speed."""
    e.jump_timer = max(e.jump_timer - 1, 0) if e.jumping else 0
    if e.jumping and e.fluid != Behaviour.NONE:
        e.vy += 0.04
    elif e.jumping and e.on_ground and e.jump_timer == 0:
        e.vy, e.jump_timer = _JUMP_SPEED, JUMP_INTERVAL
        if e.sprinting:
            sine, cosine = sine_cosine(e.yaw)
            e.vx -= 0.2 * sine
            e.vz += 0.2 * cosine


@rule
def _is_sliding(w: World, e: Entity) -> bool:
    """Return whether a body stands on a slippery block, and moves or tries to. Most are at rest, and read no block."""
    moves = e.vx != 0.0 or e.vz != 0.0 or e.forward != 0.0 or e.leftward != 0.0
    if not (e.on_ground and moves) or is_known_not_slippery(w, e):
        return False
    return block_def_at(w, floor(e.x), floor(e.y) - 1, floor(e.z)).slippery


@rule
def _accelerate(w: World, e: Entity, sliding: bool) -> None:
    """Add a body's movement input to its velocity."""
    kind = w.content.kinds[e.kind]
    speed = kind.angry_speed if has_dimensions(w) and kind.neutral and e.anger_timer > 0 else kind.speed
    # A mob's speed counts twice: as its input and as its acceleration.
    pace = 1.0 if kind.group == Group.PLAYER else speed if e.fluid == Behaviour.NONE else _SWIM_INPUT_SCALE * speed
    scale = 0.98 * (0.3 if e.sneaking else 1.0) * pace
    forward, leftward = e.forward * scale, e.leftward * scale
    acceleration = _FLYING_ACCELERATION if e.flying else _OFF_GROUND_ACCELERATION
    if e.fluid == Behaviour.NONE:
        acceleration = (speed if e.on_ground else acceleration) * (1.3 if e.sprinting else 1.0)
        acceleration *= _ICE_GRIP if sliding else 1.0
    acceleration /= max(math.sqrt(forward * forward + leftward * leftward), 1.0)
    propel(e, e.yaw, forward, leftward, acceleration)


@rule
def _swim(w: World, e: Entity, start_y: float) -> None:
    """Apply a fluid's drag and gravity after a move, and help the body out onto a bank."""
    drag = 0.8 if e.fluid == Behaviour.WATER else 0.5
    e.vx, e.vy, e.vz = e.vx * drag, e.vy * drag - 0.02, e.vz * drag
    if e.blocked:  # climb out, if there is free space a step higher
        solid, behaviours = query_box(w, shifted(bounds_of(w, e), e.vx, e.vy + _STEP_HEIGHT - e.y + start_y, e.vz))
        if not solid and fluid_among(behaviours) == Behaviour.NONE:
            e.vy = 0.3


@rule
def _on_ladder(w: World, e: Entity) -> bool:
    return (
        touches(e, Behaviour.LADDER)
        and block_def_at(w, floor(e.x), floor(e.y), floor(e.z)).behaviour == Behaviour.LADDER
    )


@rule
def _on_vine(w: World, e: Entity) -> bool:
    """Return whether a body is in a vine, which has no wall to push against, and so is climbed by jumping."""
    return block_def_at(w, floor(e.x), floor(e.y), floor(e.z)).needs == Needs.OVERHANG


@rule
def _hold_ladder(e: Entity) -> None:
    """Limit a body's speed on a ladder, and cancel its fall. Sneaking stops it from sliding down."""
    e.vx, e.vz = clamp_abs(e.vx, _LADDER_SPEED), clamp_abs(e.vz, _LADDER_SPEED)
    e.vy, e.fall_distance = max(e.vy, 0.0 if e.sneaking else -_LADDER_SPEED), 0.0


@rule
def walk(w: World, e: Entity) -> float:
    """Run one tick of a player's or mob's movement. Return how far it had fallen if it landed, or else 0."""
    e.vx, e.vy, e.vz = _zero_if_negligible(e.vx), _zero_if_negligible(e.vy), _zero_if_negligible(e.vz)
    if e.flying:  # jump rises and sneak sinks
        e.vy, e.fall_distance, e.jump_timer = e.vy + 0.15 * (int(e.jumping) - int(e.sneaking)), 0.0, 0
    else:
        _jump(e)
    sliding = _is_sliding(w, e)
    if e.forward != 0.0 or e.leftward != 0.0:
        _accelerate(w, e, sliding)
    drag = _ICE_DRAG if sliding else _GROUND_DRAG if e.on_ground else _AIR_DRAG  # by where it was before this move
    if e.fluid == Behaviour.NONE and _on_ladder(w, e):
        _hold_ladder(e)
    if e.vy < 0.0 and not e.on_ground and w.content.kinds[e.kind].flutters:
        e.vy *= 0.6
    start_y = e.y
    fallen = move(w, e, max(w.content.kinds[e.kind].step, _STEP_HEIGHT) if has_dimensions(w) else _STEP_HEIGHT)
    e.stride += math.sqrt(e.vx * e.vx + e.vz * e.vz)
    if e.flying:
        e.vx, e.vy, e.vz = e.vx * drag, e.vy * 0.6, e.vz * drag
    elif e.fluid == Behaviour.NONE:
        rise = _CLIMB_SPEED if _on_ladder(w, e) and (e.blocked or (e.jumping and _on_vine(w, e))) else e.vy
        e.vx, e.vy, e.vz = e.vx * drag, (rise - GRAVITY * rule_param(w, RuleParam.GRAVITY)) * VERTICAL_DRAG, e.vz * drag
    else:
        _swim(w, e, start_y)
    return fallen
