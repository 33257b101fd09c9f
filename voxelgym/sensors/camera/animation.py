"""Animation of entity models: the walk cycle, joint angles, falling over at death and the swelling of a lit fuse.

Each is a function of the entity's present state. Angles are in degrees.
"""

import math

from voxelgym.content.tables import Part
from voxelgym.jit import rule
from voxelgym.sim.angles import sine_cosine
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

_STRIDE_DEGREES = 150.0  # of the walk cycle, for each block
_PHASE_DEGREES = 47.0  # between one entity's cycle and the next one's
_FLAP_DEGREES = 80.0  # a tick
_FALL_DEGREES = 9.0  # a tick, after death
_SWELLING = 0.3  # how much larger something is at the end of its fuse


@rule
def animation_phase(e: Entity) -> float:
    """Return an entity's own offset into its animation cycles, so that a crowd does not move in step."""
    return _PHASE_DEGREES * e.serial


@rule
def walk_cycle(e: Entity) -> float:
    """Return the swing of the legs, from -1 to 1. It shrinks at low speeds, and is 0 at rest or in a vehicle."""
    pace = 0.0 if e.vehicle != 0 else min(16.0 * math.sqrt(e.vx * e.vx + e.vz * e.vz), 1.0)
    return pace * sine_cosine(_STRIDE_DEGREES * e.stride + animation_phase(e))[0]


@rule
def body_roll(e: Entity) -> float:
    """Return the roll of the whole model: falling onto its side after death, or the rocking of a damaged vehicle."""
    return min(_FALL_DEGREES * e.death_timer, 90.0) + 0.3 * e.battering * sine_cosine(60.0 * e.age)[0]


@rule
def death_lift(w: World, e: Entity) -> float:
    """Return how far to raise a dying body, in its model's units, so that it lies on the ground and not in it."""
    kind = w.content.kinds[e.kind]
    return 12.0 * kind.half_width / kind.scale * min(_FALL_DEGREES * e.death_timer / 90.0, 1.0)


@rule
def model_scale(w: World, e: Entity) -> float:
    """Return the model's scale: that of its kind, growing by 30% as its fuse burns down."""
    burnt = e.fuse_ticks / max(w.content.kinds[e.kind].fuse, 1)
    return w.content.kinds[e.kind].scale * (1.0 + _SWELLING * burnt * burnt * burnt * burnt)


@rule
def is_flashing(e: Entity) -> bool:
    """Return whether an entity with a burning fuse is white at this tick. It alternates every 5 ticks."""
    return e.fuse_ticks > 0 and (e.fuse_ticks - 1) // 5 % 2 == 0


@rule
def joint_angles(e: Entity, part: Part, stride_swing: float) -> tuple[float, float, float]:
    """Return a part's rotations about y, then z, then x. `stride_swing` is from `walk_cycle`."""
    flap = 0.0 if part.flap == 0.0 or e.on_ground else 0.5 + 0.5 * sine_cosine(_FLAP_DEGREES * e.age)[0]
    tilt = part.tilt + part.swing * stride_swing + (part.seated if e.vehicle != 0 else 0.0)
    splay = part.splay + part.sway * stride_swing
    return (
        splay + (e.head_yaw if part.looks else 0.0),
        part.roll + part.flap * flap,
        tilt - (e.pitch if part.looks else 0.0),
    )
