"""Animation that only the kinds of the Nether and the End have: see `spin`, `beat` and `role` in models.toml.

Angles are in degrees, and are rotations about y, then z, then x.
"""

import math

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Part, Role
from voxelgym.jit import optional, rare_rule, rule
from voxelgym.sensors.camera.animation import animation_phase
from voxelgym.sim.angles import pitch_towards, sine_cosine, yaw_towards
from voxelgym.sim.entities.pool import NO_SLOT
from voxelgym.sim.physics.collision import Bounds, block_bounds
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

Angles = tuple[float, float, float]
UNITS_PER_BLOCK = 16.0  # model units in a block
_DEATH_TICKS = 200.0  # of the dragon
_RAYS, _RAY_LENGTH = 14, 20.0  # round it at the end of those, and their length in blocks
_BEAM_WIDTH = 1.6  # as a multiple of its part's
_BEAM_END = 1.5  # the height of the dragon's middle over its position, in blocks
_TICKS_PER_STROKE = 30.0  # the dragon's `stride` counts the strokes of its wings, and each stands for this much time
_WAVE_X, _WAVE_Z = 9.0, 14.0  # degrees of a beat for each unit of a pivot's offset, so that a wave runs along a model


@optional
@rule
def dragon_in(w: World) -> int:
    """Return the index of the world's first dragon, or NO_SLOT."""
    for index in range(len(w.players), w.state.entity_end):
        if w.entities[index].kind == Kind.ENDER_DRAGON:
            return index
    return NO_SLOT


@rule
def _beam(w: World, crystal: Entity) -> tuple[float, float, float, float]:
    """Return the way from a crystal's middle to that of the dragon it heals, and its length. It is 0 for no dragon."""
    index = dragon_in(w)
    if index == NO_SLOT or w.entities[index].shooter != crystal.serial + 1:
        return 0.0, 0.0, 0.0, 0.0
    dragon, middle = w.entities[index], crystal.y + 0.5 * w.content.kinds[crystal.kind].height
    dx, dy, dz = dragon.x - crystal.x, dragon.y + _BEAM_END - middle, dragon.z - crystal.z
    return dx, dy, dz, math.sqrt(dx * dx + dy * dy + dz * dz)


@optional
@rule
def dragon_death(e: Entity) -> float:
    """Return how far a dragon has got with dying, from 0 to 1. It is 0 for any other kind."""
    return min(e.death_timer / _DEATH_TICKS, 1.0) if e.kind == Kind.ENDER_DRAGON else 0.0


@optional
@rule
def extra_rays(e: Entity) -> int:
    """Return how many more times to draw the last part of an entity's model, which is a ray."""
    return int(_RAYS * math.sqrt(dragon_death(e)))


@optional
@rule
def overhang(w: World, e: Entity) -> float:
    """Return how far beyond the view distance or the frustum an entity may be and still show, in blocks.

    Only those that glow have any, since the light of the others must be looked up in terrain that is in view.
    """
    kind = w.content.kinds[e.kind]
    if not (kind.dimensional and kind.glows) or kind.half_width < 1.0:
        return 0.0
    beam = _beam(w, e)[3] if e.kind == Kind.END_CRYSTAL else 0.0
    return kind.height + 2.0 + beam + _RAY_LENGTH * dragon_death(e)


@optional
@rule
def is_role_shown(w: World, e: Entity, role: int) -> bool:
    """Return whether to draw a part that has a Role other than BODY."""
    if role == Role.ATTACK:
        return e.charge_ticks > 0 or e.anger_timer > 0
    return _beam(w, e)[3] > 0.0 if role == Role.BEAM else dragon_death(e) > 0.0


@rule
def _stretched(part: Part, width: float, length: float) -> Bounds:
    """Return a part's box, which hangs from its pivot, with another length and `width` times as wide."""
    box = part.box
    return width * box.x0, -max(length, 1.0), width * box.z0, width * box.x1, 0.0, width * box.z1


@optional
@rare_rule
def special_pose(w: World, e: Entity, part: Part, index: int) -> tuple[Angles, Bounds]:
    """Return the angles and bounds of an entity's box number `index`, which spins, beats, or is a beam or a ray."""
    units = UNITS_PER_BLOCK / w.content.kinds[e.kind].scale
    if part.role == Role.BEAM:
        dx, dy, dz, length = _beam(w, e)
        angles = yaw_towards(dx, dz) - e.yaw, 0.0, 90.0 - pitch_towards(dx, dy, dz)
        return angles, _stretched(part, _BEAM_WIDTH, units * length)
    if part.role == Role.RAY:
        angles = 137.5 * index + 1.5 * e.death_timer, 0.0, 25.0 + index * 53 % 140
        return angles, _stretched(part, 1.0, units * _RAY_LENGTH * math.sqrt(dragon_death(e)))
    clock = _TICKS_PER_STROKE * e.stride if e.kind == Kind.ENDER_DRAGON else float(e.age)
    phase = part.beat * clock + animation_phase(e) + _WAVE_X * abs(part.pivot_x) + _WAVE_Z * part.pivot_z
    wave = sine_cosine(phase)[0]
    splay = part.splay + part.sway * wave + part.spin * e.age
    return (splay, part.roll + part.flap * wave, part.tilt + part.swing * wave), block_bounds(part.box, 0, 0, 0)
