"""The boxes that an entity is drawn as, each in a frame of its own, and their tints. Both renderers use these."""

from voxelgym.content.tables import Form, Group
from voxelgym.jit import floor, rule
from voxelgym.sensors.camera.animation import is_flashing, joint_angles, lean_of, lift_of, phase_of, size_of
from voxelgym.sensors.camera.view import Triple, scaled
from voxelgym.sim.angles import sine_cosine, yaw_towards
from voxelgym.sim.entities.damage import GUARDED_ABOVE
from voxelgym.sim.physics.collision import Bounds, placed
from voxelgym.sim.players import are_allies, has_vanished
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

Frame = tuple[Triple, Triple, Triple, Triple]  # the eye and three directions, in a model's own space
UNIT = 16.0  # model units in a block
_ALLY, _OPPONENT = 0xFFC828, 0xE82828


@rule
def _turned(v: Triple, axis: int, sine: float, cosine: float) -> Triple:
    if axis == 0:
        return v[0], v[1] * cosine - v[2] * sine, v[1] * sine + v[2] * cosine
    if axis == 1:
        return v[0] * cosine + v[2] * sine, v[1], v[2] * cosine - v[0] * sine
    return v[0] * cosine - v[1] * sine, v[0] * sine + v[1] * cosine, v[2]


@rule
def _entered(frame: Frame, pivot: Triple, axis: int, degrees: float) -> Frame:
    """The frame as seen by something that is turned about a pivot."""
    s, c = (0.0, 1.0) if degrees == 0.0 else sine_cosine(degrees)
    eye = _turned((frame[0][0] - pivot[0], frame[0][1] - pivot[1], frame[0][2] - pivot[2]), axis, s, c)
    return eye, _turned(frame[1], axis, s, c), _turned(frame[2], axis, s, c), _turned(frame[3], axis, s, c)


@rule
def is_cube(w: World, e: Entity) -> bool:
    """Whether a dropped item or a falling block is drawn as a cube, and not as its icon."""
    return w.content.items[e.stack.item].block == e.stack.item and w.content.blocks[e.stack.item].form == Form.CUBE


@rule
def is_visible(e: Entity) -> bool:
    return e.kind != 0 and not has_vanished(e)


@rule
def box_count(w: World, e: Entity) -> int:
    return max(w.content.kinds[e.kind].part_count, 1)


@rule
def body_frame(w: World, e: Entity, offset: Triple, axes: tuple[Triple, Triple, Triple]) -> Frame:
    """For an entity at this offset from the eye. An item spins and bobs, and what is thrown faces the eye."""
    kind, origin = w.content.kinds[e.kind], (0.0, 0.0, 0.0)
    frame = scaled(offset, -UNIT / size_of(w, e)), axes[0], axes[1], axes[2]
    if kind.part_count > 0:
        return _entered(_entered(frame, origin, 1, e.yaw), (0.0, lift_of(w, e), 0.0), 2, lean_of(e))
    if kind.height > 0.5:
        return frame
    if kind.group == Group.PROJECTILE:
        return _entered(frame, (0.0, -2.0, 0.0), 1, yaw_towards(frame[0][0], frame[0][2]))
    phase = 3.0 * e.age + phase_of(e)
    return _entered(frame, (0.0, 1.5 + sine_cosine(2.0 * phase)[0], 0.0), 1, phase)


@rule
def posed_box(w: World, e: Entity, index: int, frame: Frame, step: float) -> tuple[Frame, Bounds]:
    """A part of its model or, with no model, its item: a whole block, a small cube or an icon."""
    kind, origin = w.content.kinds[e.kind], (0.0, 0.0, 0.0)
    if kind.part_count == 0 and kind.height > 0.5:
        return frame, (-8.0, 0.0, -8.0, 8.0, 16.0, 8.0)
    if kind.part_count == 0:
        return frame, (-2.0, 0.0, -2.0, 2.0, 4.0, 2.0) if is_cube(w, e) else (-4.0, 0.0, -0.1, 4.0, 8.0, 0.1)
    part = kind.parts[index]
    splay, roll, tilt = joint_angles(e, part, step)
    joint = _entered(frame, (part.pivot_x, part.pivot_y, part.pivot_z), 1, splay)
    return _entered(_entered(joint, origin, 2, roll), origin, 0, tilt), placed(part.box, 0, 0, 0)


@rule
def lit_cell(w: World, e: Entity) -> tuple[int, int, int]:
    kind = w.content.kinds[e.kind]
    return floor(e.x), floor(e.y + (0.0 if kind.group == Group.PROJECTILE else kind.eye)), floor(e.z)


@rule
def shirt_of(w: World, e: Entity, viewer: int) -> int:
    return _ALLY if are_allies(w, viewer, e.serial) else _OPPONENT


@rule
def flush_of(w: World, e: Entity) -> tuple[int, int]:
    """A colour and its weight: red when it is hurt, white as its fuse burns, and orange while it is alight."""
    if (e.hurt_timer > GUARDED_ABOVE or e.death_timer > 0) and w.content.kinds[e.kind].group >= Group.PLAYER:
        return 0xFF2010, 100
    if is_flashing(e):
        return 0xFFFFFF, 170
    return 0xFF9420, 80 + 24 * (e.age >> 1 & 3) if e.fire_timer > 0 else 0
