"""The boxes that an entity is drawn as, with the transform and the tint of each. Both renderers use these.

A box stays axis-aligned in its own space, and the camera is transformed into that space instead: see `LocalFrame`.
"""

from voxelgym.content.ids import Kind
from voxelgym.content.tables import Form, Group, Part, Role
from voxelgym.jit import floor, rule
from voxelgym.sensors.camera.animation import (
    animation_phase,
    body_roll,
    death_lift,
    is_flashing,
    joint_angles,
    model_scale,
)
from voxelgym.sensors.camera.dimension_poses import (
    UNITS_PER_BLOCK,
    dragon_death,
    extra_rays,
    is_role_shown,
    overhang,
    special_pose,
)
from voxelgym.sensors.camera.view import Vec3, scaled
from voxelgym.sim.angles import sine_cosine, yaw_towards
from voxelgym.sim.entities.damage import INVULNERABLE_ABOVE
from voxelgym.sim.physics.collision import Bounds, block_bounds
from voxelgym.sim.players import are_allies, has_vanished
from voxelgym.sim.world.dimensions import has_dimensions
from voxelgym.state.entity import Entity
from voxelgym.state.world import World

# The camera in a model's own space: the eye's position in model units, and three directions, such as its axes.
LocalFrame = tuple[Vec3, Vec3, Vec3, Vec3]
_ALLY_SHIRT, _OPPONENT_SHIRT = 0xFFC828, 0xE82828


@rule
def _rotate(v: Vec3, axis: int, sine: float, cosine: float) -> Vec3:
    """Return a vector rotated about the x, y or z axis (0, 1 or 2)."""
    if axis == 0:
        return v[0], v[1] * cosine - v[2] * sine, v[1] * sine + v[2] * cosine
    if axis == 1:
        return v[0] * cosine + v[2] * sine, v[1], v[2] * cosine - v[0] * sine
    return v[0] * cosine - v[1] * sine, v[0] * sine + v[1] * cosine, v[2]


@rule
def child_frame(frame: LocalFrame, pivot: Vec3, axis: int, degrees: float) -> LocalFrame:
    """Return the camera's frame in the space of a child that is rotated about an axis through `pivot`."""
    s, c = (0.0, 1.0) if degrees == 0.0 else sine_cosine(degrees)
    eye = _rotate((frame[0][0] - pivot[0], frame[0][1] - pivot[1], frame[0][2] - pivot[2]), axis, s, c)
    return eye, _rotate(frame[1], axis, s, c), _rotate(frame[2], axis, s, c), _rotate(frame[3], axis, s, c)


@rule
def is_cube(w: World, e: Entity) -> bool:
    """Return whether a dropped item or a falling block is drawn as a cube, and not as its flat icon."""
    return w.content.items[e.stack.item].block == e.stack.item and w.content.blocks[e.stack.item].form == Form.CUBE


@rule
def is_visible(e: Entity) -> bool:
    """Return whether an entity's slot is in use and the entity has not vanished from the world."""
    return e.kind != 0 and not has_vanished(e)


@rule
def box_count(w: World, e: Entity) -> int:
    """Return the number of boxes to draw: the parts of the entity's model, or 1 if it has no model."""
    return max(w.content.kinds[e.kind].part_count, 1) + (extra_rays(e) if has_dimensions(w) else 0)


@rule
def box_part(w: World, e: Entity, index: int) -> Part:
    """Return the part that an entity's box number `index` is drawn from. Any further boxes repeat the last."""
    kind = w.content.kinds[e.kind]
    return kind.parts[min(index, max(kind.part_count - 1, 0)) if has_dimensions(w) else index]


@rule
def is_part_shown(w: World, e: Entity, part: Part) -> bool:
    """Return whether to draw a part. A worn one, such as a sheep's wool, shows only while the entity holds an item."""
    if has_dimensions(w) and part.role != Role.BODY:
        return is_role_shown(w, e, part.role)
    return not part.worn or e.stack.count > 0


@rule
def view_margin(w: World, e: Entity) -> float:
    """Return how far out of view an entity's position may be while some of it shows, in blocks. For most it is 0."""
    return overhang(w, e) if has_dimensions(w) else 0.0


@rule
def body_frame(w: World, e: Entity, offset: Vec3, axes: tuple[Vec3, Vec3, Vec3]) -> LocalFrame:
    """Return the camera's frame in the space of an entity that is at `offset` blocks from the eye.

    A model turns with its yaw. A dropped item spins and bobs, and a projectile with no model faces the eye.
    """
    kind, origin = w.content.kinds[e.kind], (0.0, 0.0, 0.0)
    frame = scaled(offset, -UNITS_PER_BLOCK / model_scale(w, e)), axes[0], axes[1], axes[2]
    if has_dimensions(w) and e.kind == Kind.ENDER_DRAGON:  # it dies upright
        return child_frame(frame, origin, 1, e.yaw)
    if kind.part_count > 0:
        return child_frame(child_frame(frame, origin, 1, e.yaw), (0.0, death_lift(w, e), 0.0), 2, body_roll(e))
    if kind.height > 0.5:
        return frame
    if kind.group == Group.PROJECTILE:
        return child_frame(frame, (0.0, -2.0, 0.0), 1, yaw_towards(frame[0][0], frame[0][2]))
    phase = 3.0 * e.age + animation_phase(e)
    return child_frame(frame, (0.0, 1.5 + sine_cosine(2.0 * phase)[0], 0.0), 1, phase)


@rule
def posed_box(w: World, e: Entity, index: int, frame: LocalFrame, stride_swing: float) -> tuple[LocalFrame, Bounds]:
    """Return the camera's frame in the space of an entity's box number `index`, and that box's bounds.

    The box is a part of its model or, with no model, its item: a whole block, a small cube or a flat icon. `frame` is
    from `body_frame`, and `stride_swing` from `walk_cycle`.
    """
    kind, origin = w.content.kinds[e.kind], (0.0, 0.0, 0.0)
    if kind.part_count == 0 and kind.height > 0.5:
        return frame, (-8.0, 0.0, -8.0, 8.0, 16.0, 8.0)
    if kind.part_count == 0:
        return frame, (-2.0, 0.0, -2.0, 2.0, 4.0, 2.0) if is_cube(w, e) else (-4.0, 0.0, -0.1, 4.0, 8.0, 0.1)
    part = box_part(w, e, index)
    (splay, roll, tilt), box = joint_angles(e, part, stride_swing), block_bounds(part.box, 0, 0, 0)
    if has_dimensions(w) and (part.spin != 0 or part.beat != 0 or part.role > Role.ATTACK):
        (splay, roll, tilt), box = special_pose(w, e, part, index)
    joint = child_frame(frame, (part.pivot_x, part.pivot_y, part.pivot_z), 1, splay)
    return child_frame(child_frame(joint, origin, 2, roll), origin, 0, tilt), box


@rule
def light_sample_cell(w: World, e: Entity) -> tuple[int, int, int]:
    """Return the cell whose light the whole entity is drawn in: that of its eyes, or of a projectile's position."""
    kind = w.content.kinds[e.kind]
    return floor(e.x), floor(e.y + (0.0 if kind.group == Group.PROJECTILE else kind.eye)), floor(e.z)


@rule
def shirt_colour(w: World, e: Entity, viewer: int) -> int:
    """Return the colour of a player's shirt as `viewer` sees it: yellow for an ally, and red for an opponent."""
    return _ALLY_SHIRT if are_allies(w, viewer, e.serial) else _OPPONENT_SHIRT


@rule
def overlay_colour(w: World, e: Entity) -> tuple[int, int]:
    """Return a colour to blend over the entity, and its weight out of 256, which is 0 for none.

    It is red when the entity is hurt or dying, flashes white as its fuse burns, and is orange while it is on fire. A
    dying dragon grows pale.
    """
    if has_dimensions(w) and dragon_death(e) > 0.0:
        return 0xFFE0FF, int(230.0 * dragon_death(e))
    if (e.hurt_timer > INVULNERABLE_ABOVE or e.death_timer > 0) and w.content.kinds[e.kind].group >= Group.PLAYER:
        return 0xFF2010, 100
    if is_flashing(e):
        return 0xFFFFFF, 170
    return 0xFF9420, 80 + 24 * (e.age >> 1 & 3) if e.fire_timer > 0 else 0
