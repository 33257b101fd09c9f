"""Traces a packet of rays through the terrain, to the first surface that stops each and any water in front of that."""

from voxelgym.content.ids import Block
from voxelgym.content.tables import NO_FACE
from voxelgym.jit import floor, rule
from voxelgym.jit.packets import Flags, Floats, Ints, any_of, as_floats, first_of, lane_numbers, lane_of, minimum, where
from voxelgym.sensors.camera.faces import face_materials
from voxelgym.sensors.camera.flat_blocks import shade_with_flat_blocks
from voxelgym.sensors.camera.marching import Axes, Cells, Entry, choose, march, ray_axes
from voxelgym.sensors.camera.skipping import can_skip, skip_empty_cells
from voxelgym.sensors.camera.surfaces import (
    CROSSED,
    IRREGULAR,
    PAD,
    SNOW,
    WATER,
    hit_irregular_block,
    material_of,
    shade_surface,
)
from voxelgym.sensors.camera.view import Rays
from voxelgym.sim.worldgen.settings import has_biomes
from voxelgym.state.shard import CameraFrame, Shard
from voxelgym.state.world import World

Hit = tuple[Floats, Ints, Ints]  # a distance, a colour, and the label of what is there: 0 for the sky
WaterSpan = tuple[Hit, Floats]  # its nearest surface, and the distance at which it ends
Seen = tuple[Hit, WaterSpan, Ints]  # by a ray so far, and the Block that it is passing through: air or water
# Water's opacity out of 256 when it is seen from outside, and what each block of its thickness adds.
SURFACE_OPACITY, WATER_DENSITY = 120.0, 14.0
_OPAQUE_DEPTH = (256.0 - SURFACE_OPACITY) / WATER_DENSITY + 0.05  # nothing shows through this much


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
def set_up_start(shard: Shard, w: World, view: CameraFrame) -> None:
    """Decide whether a frame's rays skip empty cells, and find the colour of any water that they then start in."""
    rays, (x, y, z) = view.rays, (floor(view.eye.x), floor(view.eye.y), floor(view.eye.z))
    rays.skips, rays.tint = can_skip(view) and view.eye_block == view.occupancy.medium, 0
    if rays.skips and view.eye_block != Block.AIR:
        material, light = material_of(shard, w, view, w.content.blocks[view.eye_block], (x, y, z), NO_FACE)
        point = rays.origin.x - rays.cell.x, 0.0, rays.origin.z - rays.cell.z
        rays.tint = shade_surface(shard, view, (0.0, 1.0, 0.0), point, NO_FACE, 0.0, material, light)
        rays.skips = rays.tint >= 0 and material & (WATER | IRREGULAR) == WATER
    rays.medium = view.eye_block if rays.skips else Block.AIR


@rule
def _meet_blocks(
    shard: Shard, w: World, view: CameraFrame, ray: Rays, axes: Axes, entry: Entry, seen: Seen, hitting: Flags
) -> tuple[Seen, Flags]:
    """Shade the cells that the `hitting` rays have entered. Return what each ray has seen, and which have stopped."""
    (cell, entry_distance, face), (hit, (surface, water_end), medium) = entry, seen
    block, materials, lights = face_materials(shard, w, view, cell, face, hitting)
    hitting = hitting & (block != medium)  # skipping may stop early
    point = _point_in(axes, cell, entry_distance)
    irregular, distance = (materials & IRREGULAR) != 0, entry_distance
    if has_biomes(w) and any_of((materials & (CROSSED | SNOW | PAD)) != 0):
        distance, colour, is_flat = shade_with_flat_blocks(shard, view, ray, point, face, distance, materials, lights)
        irregular = irregular & ~is_flat
    else:
        colour = shade_surface(shard, view, ray, point, face, distance, materials, lights)
    distance, colour = _hit_irregular_blocks(shard, w, view, ray, cell, block, irregular, distance, colour)
    visible = hitting & (colour >= 0) & (distance < hit[0])
    is_water, leaves_water = visible & ((materials & WATER) != 0), hitting & (medium != Block.AIR)
    if any_of(is_water | leaves_water):
        surface = choose(is_water & (distance < surface[0]), (distance, colour, block), surface)
        water_end = where(is_water, where(irregular, distance, hit[0]), where(leaves_water, entry_distance, water_end))
        medium = where(is_water & ~irregular, block, where(hitting, Block.AIR, medium))
    stopped = visible & ~is_water
    return (choose(stopped, (distance, colour, block), hit), (surface, water_end), medium), stopped


@rule
def trace(
    shard: Shard, w: World, view: CameraFrame, ray: Rays, background: Hit, skyline: float
) -> tuple[Hit, WaterSpan]:
    """Return each ray's nearest hit that is not water, and the water in front of it.

    `background` is what a ray sees if it hits no terrain before that distance: an entity, or the sky. Where there is no
    water, its surface is at the background's distance. `skyline` is the tile's, from skyline.py.
    """
    rays, axes, zero, far = view.rays, ray_axes(view, ray), lane_numbers() & 0, background[0]
    medium = zero + rays.medium
    seen = background, ((where(medium == Block.AIR, far, 0.0), zero + rays.tint, medium), far), medium
    eye = zero + rays.cell.x, zero + rays.cell.y, zero + rays.cell.z
    entry, hitting, active = (eye, as_floats(zero), zero + NO_FACE), medium != view.eye_block, zero == 0
    if rays.skips:
        entry, hitting, active = skip_empty_cells(view, axes, eye, far, skyline)
    if any_of(hitting):  # most rays stop here, and never need the registers that the loop does
        seen, stopped = _meet_blocks(shard, w, view, ray, axes, entry, seen, hitting)
        active = active & ~stopped
    while any_of(active):
        hit, (surface, _), medium = seen
        sinking = (medium != Block.AIR) & (surface[0] > 0.0)
        limit = where(sinking, minimum(surface[0] + _OPAQUE_DEPTH, hit[0]), hit[0])
        entry, active = march(shard, w, view, axes, entry[0], entry[1], medium, limit, active)
        if any_of(active):
            seen, stopped = _meet_blocks(shard, w, view, ray, axes, entry, seen, active)
            active = active & ~stopped
    return seen[0], seen[1]
