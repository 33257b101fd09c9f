"""Takes a packet of rays through the cached terrain, cell by cell, and across open sky a chunk at a time.

Cells are counted from the corner of the view's directory of sections, so that 32 bits are enough anywhere in the world.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Face
from voxelgym.jit import rule
from voxelgym.jit.packets import Flags, Floats, Ints, any_of, as_floats, as_ints, maximum, minimum, where
from voxelgym.sensors.camera.section_table import directory_entry
from voxelgym.sensors.camera.view import Rays
from voxelgym.sim.world.blocks import gather_blocks
from voxelgym.state.shard import CameraFrame
from voxelgym.state.world import HEIGHT, World

Cells = tuple[Ints, Ints, Ints]
Axis = tuple[Floats, Floats, Floats, Ints]  # the eye, the ray, its inverse, and 1 where it goes forwards or else 0
Axes = tuple[Axis, Axis, Axis]
_FLATTEST = 1e-5  # a smaller component of a direction is taken as this


@rule
def _axis(eye: float, along: Floats) -> Axis:
    forward = along >= 0.0
    return eye, along, 1.0 / where(forward, maximum(along, _FLATTEST), minimum(along, -_FLATTEST)), where(forward, 1, 0)


@rule
def axes_of(view: CameraFrame, ray: Rays) -> Axes:
    return (
        _axis(view.eye.x - view.corner_x, ray[0]),
        _axis(view.eye.y, ray[1]),
        _axis(view.eye.z - view.corner_z, ray[2]),
    )


@rule
def _leaving(axis: Axis, cell: Ints) -> Floats:
    """The distance at which a ray leaves a cell along one axis."""
    return (as_floats(cell + axis[3]) - axis[0]) * axis[2]


@rule
def _reached(axis: Axis, cell: Ints, far: Ints, distance: Floats) -> Ints:
    """The cell at that distance. Rounding may not take it back, or beyond `far`."""
    return minimum(maximum(as_ints(axis[0] + distance * axis[1]), minimum(cell, far)), maximum(cell, far))


@rule
def _far_corner(axes: Axes, cell: Cells, top: Ints, flying: Flags) -> Cells:
    """Of the empty box that lies ahead of a ray over its chunk's highest block."""
    x, y, z = cell
    far_x, far_z = (x & -16) + 15 * axes[0][3], (z & -16) + 15 * axes[2][3]
    return (
        where(flying, far_x, x),
        where(flying, where(axes[1][3] == 1, y + HEIGHT, top + 1), y),
        where(flying, far_z, z),
    )


@rule
def _advance(
    axes: Axes, cell: Cells, top: Ints, flying: Flags, last: Floats, moving: Flags
) -> tuple[Cells, Floats, Ints, Flags]:
    """Out of a cell or, if `flying`, of the sky over a chunk: the next cell, its distance and face, and which moved."""
    (x, y, z), far = cell, _far_corner(axes, cell, top, flying)
    out_x, out_y, out_z = _leaving(axes[0], far[0]), _leaving(axes[1], far[1]), _leaving(axes[2], far[2])
    out = minimum(minimum(out_x, out_y), out_z)
    moving = moving & (out < last)
    by_x = moving & (out == out_x)
    by_y = moving & ~by_x & (out == out_y)
    by_z = moving & ~by_x & ~by_y
    if any_of(flying):
        flying, within = flying & moving, minimum(out, last)
        x = where(flying, _reached(axes[0], x, far[0], within), x)
        y = where(flying, _reached(axes[1], y, far[1], within), y)
        z = where(flying, _reached(axes[2], z, far[2], within), z)
    x = where(by_x, far[0] + 2 * axes[0][3] - 1, x)
    y = where(by_y, far[1] + 2 * axes[1][3] - 1, y)
    z = where(by_z, far[2] + 2 * axes[2][3] - 1, z)
    face = where(by_x, Face.EAST - axes[0][3], where(by_y, Face.TOP - axes[1][3], Face.SOUTH - axes[2][3]))
    return (x, y, z), out, face, moving


@rule
def march(
    w: World, view: CameraFrame, axes: Axes, cell: Cells, distance: Floats, medium: Ints, last: Floats, going: Flags
) -> tuple[Cells, Ints, Floats, Ints, Flags]:
    """Moves the rays that are `going`, and have come `distance`, on to the next cell that is not `medium`.

    Returns the cell, its block, the distance, the face that was entered, and which found one before `last`.
    """
    entry, block, face, found = directory_entry(view, cell[0], cell[1], cell[2]), medium, medium, going & False
    ahead, moving = cell, going  # a ray moves on past what it meets, so that no move waits for the last one's block
    while any_of(going):
        flying = moving & (ahead[1] > (entry & 255)) & (medium == Block.AIR)
        (x, y, z), out, entered, moving = _advance(axes, ahead, entry & 255, flying, last, moving)
        if any_of((x ^ ahead[0] | y ^ ahead[1] | z ^ ahead[2]) >> 4 != 0):
            entry = directory_entry(view, x, y, z)
        here = gather_blocks(w, entry >> 8, x, y, z)
        ahead, going = (x, y, z), going & moving
        met = going & (here != medium)
        cell = where(met, x, cell[0]), where(met, y, cell[1]), where(met, z, cell[2])
        block, face = where(met, here, block), where(met, entered, face)
        # Rounding can put a grazing ray in a cell that it has left.
        distance = where(going, maximum(out, distance), distance)
        found, going = found | met, going & ~met
    return cell, block, distance, face, found
