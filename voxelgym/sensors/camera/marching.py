"""Voxel traversal (DDA ray marching): steps a packet of rays through the cached terrain, cell by cell.

Most rays never need it, since skipping.py takes them to their first block.

A ray above a chunk's highest block crosses the whole chunk in one step. The x and z of cells are counted from the
corner of the view's section table, so that 32 bits are enough anywhere in the world.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import Face
from voxelgym.jit import rule
from voxelgym.jit.packets import Flags, Floats, Ints, any_of, as_floats, as_ints, maximum, minimum, where
from voxelgym.sensors.camera.flat_blocks import passes_over_layer
from voxelgym.sensors.camera.section_table import section_entry
from voxelgym.sensors.camera.view import Rays
from voxelgym.sim.world.blocks import gather_blocks
from voxelgym.sim.worldgen.settings import has_biomes
from voxelgym.state.shard import CameraFrame, Shard
from voxelgym.state.world import HEIGHT, World

Cells = tuple[Ints, Ints, Ints]
Entry = tuple[Cells, Floats, Ints]  # the cell that a ray has entered, the distance to it, and the Face
Triples = tuple[Ints, Ints, Ints]  # of any packets
# A ray along one axis: its origin, its direction, 1 / direction, and 1 if the direction is positive or else 0.
Axis = tuple[Floats, Floats, Floats, Ints]
Axes = tuple[Axis, Axis, Axis]
_MIN_COMPONENT = 1e-5  # a smaller component of a direction is inverted as if it were this, to avoid dividing by 0


@rule
def choose(flags: Flags, chosen: Triples, otherwise: Triples) -> Triples:
    """Return `where` of each of three packets."""
    first, second, third = otherwise
    return where(flags, chosen[0], first), where(flags, chosen[1], second), where(flags, chosen[2], third)


@rule
def _axis(eye: float, component: Floats) -> Axis:
    forward = component >= 0.0
    return (
        eye,
        component,
        1.0 / where(forward, maximum(component, _MIN_COMPONENT), minimum(component, -_MIN_COMPONENT)),
        where(forward, 1, 0),
    )


@rule
def ray_axes(view: CameraFrame, ray: Rays) -> Axes:
    """Return what the traversal needs of a packet of rays along each of x, y and z: see `Axis`."""
    origin = view.rays.origin
    return _axis(origin.x, ray[0]), _axis(origin.y, ray[1]), _axis(origin.z, ray[2])


@rule
def exit_distance(axis: Axis, cell: Ints) -> Floats:
    """Return the distance at which a ray leaves a cell along one axis."""
    return (as_floats(cell + axis[3]) - axis[0]) * axis[2]


@rule
def entered_face(axes: Axes, by_x: Flags, by_y: Flags) -> Ints:
    """Return the Face by which a ray enters a cell, when it steps along x, along y, or else along z."""
    return where(by_x, Face.EAST - axes[0][3], where(by_y, Face.TOP - axes[1][3], Face.SOUTH - axes[2][3]))


@rule
def _cell_at(axis: Axis, cell: Ints, far: Ints, distance: Floats) -> Ints:
    """Return a ray's cell at `distance` along one axis, clamped between `cell` and `far` in case of rounding."""
    return minimum(maximum(as_ints(axis[0] + distance * axis[1]), minimum(cell, far)), maximum(cell, far))


@rule
def _far_corner(axes: Axes, cell: Cells, top: Ints, in_open_sky: Flags) -> Cells:
    """Return the far corner of the empty box ahead of a ray that is over its chunk's top, and for others their cell."""
    x, y, z = cell
    far_x, far_z = (x & -16) + 15 * axes[0][3], (z & -16) + 15 * axes[2][3]
    return (
        where(in_open_sky, far_x, x),
        where(in_open_sky, where(axes[1][3] == 1, y + HEIGHT, top + 1), y),
        where(in_open_sky, far_z, z),
    )


@rule
def _advance(
    axes: Axes, cell: Cells, top: Ints, in_open_sky: Flags, max_distance: Floats, moving: Flags
) -> tuple[Cells, Floats, Ints, Flags]:
    """Step the `moving` rays out of their cell or, if `in_open_sky`, out of the empty box over their chunk.

    Returns the next cell, the distance to it, the face that is entered, and which rays moved. One that would reach
    `max_distance` does not move.
    """
    (x, y, z), far = cell, _far_corner(axes, cell, top, in_open_sky)
    out_x = exit_distance(axes[0], far[0])
    out_y = exit_distance(axes[1], far[1])
    out_z = exit_distance(axes[2], far[2])
    out = minimum(minimum(out_x, out_y), out_z)
    moving = moving & (out < max_distance)
    by_x = moving & (out == out_x)
    by_y = moving & ~by_x & (out == out_y)
    by_z = moving & ~by_x & ~by_y
    if any_of(in_open_sky):
        in_open_sky, within = in_open_sky & moving, minimum(out, max_distance)
        x = where(in_open_sky, _cell_at(axes[0], x, far[0], within), x)
        y = where(in_open_sky, _cell_at(axes[1], y, far[1], within), y)
        z = where(in_open_sky, _cell_at(axes[2], z, far[2], within), z)
    x = where(by_x, far[0] + 2 * axes[0][3] - 1, x)
    y = where(by_y, far[1] + 2 * axes[1][3] - 1, y)
    z = where(by_z, far[2] + 2 * axes[2][3] - 1, z)
    return (x, y, z), out, entered_face(axes, by_x, by_y), moving


@rule
def least_height(axes: Axes, cell: Cells, entry: Floats) -> Floats:
    """Return the least height over its floor that a ray has in a cell, which it enters at the distance `entry`."""
    x, y, z = axes
    lowest_at = where(y[3] == 1, entry, minimum(exit_distance(x, cell[0]), exit_distance(z, cell[2])))
    return y[0] - as_floats(cell[1]) + lowest_at * y[1]


@rule
def march(
    shard: Shard,
    w: World,
    view: CameraFrame,
    axes: Axes,
    cell: Cells,
    distance: Floats,
    medium: Ints,
    max_distance: Floats,
    active: Flags,
) -> tuple[Entry, Flags]:
    """Advance the `active` rays, which have come `distance`, to the next cell whose block is not `medium`.

    Returns their entries, and which rays found such a cell before `max_distance`.
    """
    entry, face, found = section_entry(shard, view, cell[0], cell[1], cell[2]), medium, active & False
    # `ahead` keeps stepping past a hit, so that a step never has to wait for the load of the previous cell's block.
    ahead, moving = cell, active
    while any_of(active):
        in_open_sky = moving & (ahead[1] > (entry & 255)) & (medium == Block.AIR)
        (x, y, z), out, entered, moving = _advance(axes, ahead, entry & 255, in_open_sky, max_distance, moving)
        if any_of((x ^ ahead[0] | y ^ ahead[1] | z ^ ahead[2]) >> 4 != 0):
            entry = section_entry(shard, view, x, y, z)
        here = gather_blocks(w, entry >> 8, x, y, z)
        ahead, active = (x, y, z), active & moving
        hit = active & (here != medium)
        if has_biomes(w):  # a low ray crosses many cells of snow before it meets any
            hit = hit & ~(passes_over_layer(here, least_height(axes, ahead, out)) & (medium == Block.AIR))
        cell, face = choose(hit, ahead, cell), where(hit, entered, face)
        # Rounding can put a grazing ray in a cell that it has left.
        distance = where(active, maximum(out, distance), distance)
        found, active = found | hit, active & ~hit
    return (cell, distance, face), found
