"""Traces a packet of rays through the terrain, to the first surface that stops each and any water in front of that."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import NO_FACE
from voxelgym.jit import floor, rule
from voxelgym.jit.packets import Flags, Floats, Ints, any_of, as_floats, first_of, lane_numbers, lane_of, where
from voxelgym.sensors.camera.marching import Axes, Cells, march, ray_axes
from voxelgym.sensors.camera.surfaces import (
    INVISIBLE,
    IRREGULAR,
    WATER,
    hit_irregular_block,
    material_of,
    shade_surface,
)
from voxelgym.sensors.camera.view import Rays
from voxelgym.state.shard import CameraFrame, Shard
from voxelgym.state.world import World

Hit = tuple[Floats, Ints, Ints]  # a distance, a colour, and the label of what is there: 0 for the sky
WaterSpan = tuple[Hit, Floats]  # its nearest surface, and the distance at which it ends


@rule
def _face_materials(
    shard: Shard, w: World, view: CameraFrame, cell: Cells, block: Ints, face: Ints, hitting: Flags
) -> tuple[Ints, Ints]:
    """Return the material and packed light of each `hitting` ray's face.

    Neighbouring rays mostly hit the same face, which is looked up once.
    """
    x, y, z = cell
    materials, lights = where(hitting, INVISIBLE, INVISIBLE), block
    while any_of(hitting):
        lane = first_of(hitting)
        at_x, at_y, at_z, side = lane_of(x, lane), lane_of(y, lane), lane_of(z, lane), lane_of(face, lane)
        same = hitting & (x == at_x) & (y == at_y) & (z == at_z) & (face == side)
        block_def = w.content.blocks[lane_of(block, lane)]
        material, light = material_of(
            shard, w, view, block_def, (view.corner_x + at_x, at_y, view.corner_z + at_z), side
        )
        materials, lights, hitting = where(same, material, materials), where(same, light, lights), hitting & ~same
    return materials, lights


@rule
def _hit_irregular_blocks(
    shard: Shard,
    w: World,
    view: CameraFrame,
    ray: Rays,
    cell: Cells,
    block: Ints,
    irregular: Flags,
    distance: Floats,
    colour: Ints,
) -> tuple[Floats, Ints]:
    """Return `distance` and `colour`, with those of the `irregular` lanes found again one ray at a time."""
    while any_of(irregular):
        lane = first_of(irregular)
        lane_ray = lane_of(ray[0], lane), lane_of(ray[1], lane), lane_of(ray[2], lane)
        at = view.corner_x + lane_of(cell[0], lane), lane_of(cell[1], lane), view.corner_z + lane_of(cell[2], lane)
        hit_distance, hit_colour = hit_irregular_block(
            shard, w, view, lane_ray, w.content.blocks[lane_of(block, lane)], at
        )
        is_lane = lane_numbers() == lane
        distance = where(is_lane, min(hit_distance, view.distance), distance)
        colour = where(is_lane, hit_colour, colour)
        irregular = irregular & ~is_lane
    return distance, colour


@rule
def _point_in(axes: Axes, cell: Cells, distance: Floats) -> Rays:
    """Return the points at `distance` along the rays, relative to their cells' corners."""
    x, y, z = axes
    return (
        x[0] - as_floats(cell[0]) + distance * x[1],
        y[0] - as_floats(cell[1]) + distance * y[1],
        z[0] - as_floats(cell[2]) + distance * z[1],
    )


@rule
def trace(shard: Shard, w: World, view: CameraFrame, ray: Rays, background: Hit) -> tuple[Hit, WaterSpan]:
    """Return each ray's nearest hit that is not water, and the water in front of it.

    `background` is what a ray sees if it hits no terrain before that distance: an entity, or the sky. Where there is no
    water, its surface is at the background's distance.
    """
    axes, zero = ray_axes(view, ray), lane_numbers() & 0
    cell = (
        zero + (floor(view.eye.x) - view.corner_x),
        zero + floor(view.eye.y),
        zero + (floor(view.eye.z) - view.corner_z),
    )
    max_distance, hit_colour, hit_label = background
    water_start, water_colour, water_block, water_end = max_distance, zero, zero, max_distance
    medium, block, entry_distance, face = zero + Block.AIR, zero + view.eye_block, as_floats(zero), zero + NO_FACE
    active, hitting = zero == 0, block != Block.AIR
    while any_of(active):
        if any_of(hitting):
            water_end = where(hitting & (medium != Block.AIR), entry_distance, water_end)
            materials, lights = _face_materials(shard, w, view, cell, block, face, hitting)
            point = _point_in(axes, cell, entry_distance)
            colour = shade_surface(shard, view, ray, point, face, entry_distance, materials, lights)
            irregular = (materials & IRREGULAR) != 0
            distance, colour = _hit_irregular_blocks(
                shard, w, view, ray, cell, block, irregular, entry_distance, colour
            )
            visible = hitting & (colour >= 0) & (distance < max_distance)
            is_water = visible & ((materials & WATER) != 0)
            nearest, blocked = is_water & (distance < water_start), visible & ~is_water
            water_start, water_colour = where(nearest, distance, water_start), where(nearest, colour, water_colour)
            water_block = where(nearest, block, water_block)
            water_end = where(is_water, where(irregular, distance, max_distance), water_end)
            medium = where(is_water & ~irregular, block, Block.AIR)
            max_distance, hit_colour = where(blocked, distance, max_distance), where(blocked, colour, hit_colour)
            hit_label, active = where(blocked, block, hit_label), active & ~blocked
        cell, block, entry_distance, face, active = march(
            w, view, axes, cell, entry_distance, medium, max_distance, active
        )
        hitting = active
    return (max_distance, hit_colour, hit_label), ((water_start, water_colour, water_block), water_end)
