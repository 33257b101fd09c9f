"""What a packet of rays sees of the terrain: the first surface that hides what is behind it, and any water before."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import NO_FACE
from voxelgym.jit import floor, rule
from voxelgym.jit.packets import Flags, Floats, Ints, any_of, as_floats, first_of, lane_numbers, lane_of, where
from voxelgym.sensors.camera.marching import Axes, Cells, axes_of, march
from voxelgym.sensors.camera.surfaces import NOTHING, ODD, WATER, coat_of, hit_odd_block, painted
from voxelgym.sensors.camera.view import Rays
from voxelgym.state.shard import CameraFrame, Shard
from voxelgym.state.world import World

Sight = tuple[Floats, Ints, Ints]  # a distance, a colour, and the label of what is there: 0 for the sky
Water = tuple[Sight, Floats]  # its nearest surface, and the distance at which it ends


@rule
def _coats(
    shard: Shard, w: World, view: CameraFrame, cell: Cells, block: Ints, face: Ints, meeting: Flags
) -> tuple[Ints, Ints]:
    """Neighbouring rays mostly meet the same face, which is looked up once."""
    x, y, z = cell
    looks, lights = where(meeting, NOTHING, NOTHING), block
    while any_of(meeting):
        lane = first_of(meeting)
        at_x, at_y, at_z, side = lane_of(x, lane), lane_of(y, lane), lane_of(z, lane), lane_of(face, lane)
        same = meeting & (x == at_x) & (y == at_y) & (z == at_z) & (face == side)
        row = w.content.blocks[lane_of(block, lane)]
        look, light = coat_of(shard, w, view, row, (view.corner_x + at_x, at_y, view.corner_z + at_z), side)
        looks, lights, meeting = where(same, look, looks), where(same, light, lights), meeting & ~same
    return looks, lights


@rule
def _meet_odd_blocks(
    shard: Shard,
    w: World,
    view: CameraFrame,
    ray: Rays,
    cell: Cells,
    block: Ints,
    odd: Flags,
    distance: Floats,
    colour: Ints,
) -> tuple[Floats, Ints]:
    """One ray at a time."""
    while any_of(odd):
        lane = first_of(odd)
        one = lane_of(ray[0], lane), lane_of(ray[1], lane), lane_of(ray[2], lane)
        at = view.corner_x + lane_of(cell[0], lane), lane_of(cell[1], lane), view.corner_z + lane_of(cell[2], lane)
        away, seen = hit_odd_block(shard, w, view, one, w.content.blocks[lane_of(block, lane)], at)
        this = lane_numbers() == lane
        distance, colour, odd = where(this, min(away, view.distance), distance), where(this, seen, colour), odd & ~this
    return distance, colour


@rule
def _point_in(axes: Axes, cell: Cells, distance: Floats) -> Rays:
    x, y, z = axes
    return (
        x[0] - as_floats(cell[0]) + distance * x[1],
        y[0] - as_floats(cell[1]) + distance * y[1],
        z[0] - as_floats(cell[2]) + distance * z[1],
    )


@rule
def trace(shard: Shard, w: World, view: CameraFrame, ray: Rays, behind: Sight) -> tuple[Sight, Water]:
    """`behind` is what a ray sees if it meets no terrain before that."""
    axes, zero = axes_of(view, ray), lane_numbers() & 0
    cell = (
        zero + (floor(view.eye.x) - view.corner_x),
        zero + floor(view.eye.y),
        zero + (floor(view.eye.z) - view.corner_z),
    )
    last, seen_colour, seen_block = behind
    water_start, water_colour, water_block, water_end = last, zero, zero, last
    medium, block, entered, face = zero + Block.AIR, zero + view.eye_block, as_floats(zero), zero + NO_FACE
    going, meeting = zero == 0, block != Block.AIR
    while any_of(going):
        if any_of(meeting):
            water_end = where(meeting & (medium != Block.AIR), entered, water_end)
            looks, lights = _coats(shard, w, view, cell, block, face, meeting)
            point = _point_in(axes, cell, entered)
            colour, odd = painted(shard, view, ray, point, face, entered, looks, lights), (looks & ODD) != 0
            distance, colour = _meet_odd_blocks(shard, w, view, ray, cell, block, odd, entered, colour)
            shows = meeting & (colour >= 0) & (distance < last)
            wet = shows & ((looks & WATER) != 0)
            nearest, hides = wet & (distance < water_start), shows & ~wet
            water_start, water_colour = where(nearest, distance, water_start), where(nearest, colour, water_colour)
            water_block, water_end = (
                where(nearest, block, water_block),
                where(wet, where(odd, distance, last), water_end),
            )
            medium = where(wet & ~odd, block, Block.AIR)
            last, seen_colour = where(hides, distance, last), where(hides, colour, seen_colour)
            seen_block, going = where(hides, block, seen_block), going & ~hides
        cell, block, entered, face, going = march(w, view, axes, cell, entered, medium, last, going)
        meeting = going
    return (last, seen_colour, seen_block), ((water_start, water_colour, water_block), water_end)
