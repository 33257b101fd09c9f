"""How a model stands at this tick. Angles are in degrees."""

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
def phase_of(e: Entity) -> float:
    return _PHASE_DEGREES * e.serial


@rule
def step_of(e: Entity) -> float:
    """Where it is in its walk cycle, from -1 to 1."""
    pace = 0.0 if e.vehicle != 0 else min(16.0 * math.sqrt(e.vx * e.vx + e.vz * e.vz), 1.0)
    return pace * sine_cosine(_STRIDE_DEGREES * e.stride + phase_of(e))[0]


@rule
def lean_of(e: Entity) -> float:
    """The fall onto its side after death, or the rocking of a battered vehicle."""
    return min(_FALL_DEGREES * e.death_timer, 90.0) + 0.3 * e.battering * sine_cosine(60.0 * e.age)[0]


@rule
def lift_of(w: World, e: Entity) -> float:
    """In sixteenths of a block: a fallen body lies on the ground, and not in it."""
    return 12.0 * w.content.kinds[e.kind].half_width * min(_FALL_DEGREES * e.death_timer / 90.0, 1.0)


@rule
def size_of(w: World, e: Entity) -> float:
    burnt = e.fuse_ticks / max(w.content.kinds[e.kind].fuse, 1)
    return 1.0 + _SWELLING * burnt * burnt * burnt * burnt


@rule
def is_flashing(e: Entity) -> bool:
    return e.fuse_ticks > 0 and (e.fuse_ticks - 1) // 5 % 2 == 0


@rule
def is_shown(e: Entity, part: Part) -> bool:
    return not part.worn or e.stack.count > 0


@rule
def joint_angles(e: Entity, part: Part, step: float) -> tuple[float, float, float]:
    """A part's turns about y, then z, then x."""
    flap = 0.0 if part.flap == 0.0 or e.on_ground else 0.5 + 0.5 * sine_cosine(_FLAP_DEGREES * e.age)[0]
    tilt = part.tilt + part.swing * step + (part.seated if e.vehicle != 0 else 0.0)
    splay = part.splay + part.sway * step
    return (
        splay + (e.head_yaw if part.looks else 0.0),
        part.roll + part.flap * flap,
        tilt - (e.pitch if part.looks else 0.0),
    )
