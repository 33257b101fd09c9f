"""The ray caster's kernels. They set up each frame, then draw its entities, and then its terrain and sky.

`flood_light`, in block_light.py, and the two kernels of occupancy.py run before them all.
"""

from voxelgym.jit import barrier, lanes, rule, teams, threads
from voxelgym.jit.packets import any_of, as_floats, lane_numbers, minimum, packet_width, where
from voxelgym.sensors.camera.colours import mix
from voxelgym.sensors.camera.dimension_sky import set_up_dimension_sky
from voxelgym.sensors.camera.entities import draw_entities
from voxelgym.sensors.camera.faces import clear_faces
from voxelgym.sensors.camera.lighting import set_up_brightness
from voxelgym.sensors.camera.output import apply_fog, apply_water, set_up_fog, write_pixels
from voxelgym.sensors.camera.reuse import NOT_KEPT, buffered_hits, keep_hits, set_up_reuse
from voxelgym.sensors.camera.section_table import fill_section_table
from voxelgym.sensors.camera.sky import set_up_clouds, set_up_sky, set_up_style, sky_colour
from voxelgym.sensors.camera.skyline import find_skyline
from voxelgym.sensors.camera.surfaces import PORTAL_TINT, PORTAL_WEIGHT, is_in_portal
from voxelgym.sensors.camera.terrain import set_up_start, trace
from voxelgym.sensors.camera.view import bands_in, camera_rays, place_in_tile, set_up_view, strips_of, tile_of
from voxelgym.sim.world.dimensions import is_beyond_overworld
from voxelgym.state.shard import BAND, TILE_PIXELS, CameraFrame, Shard, agent_of
from voxelgym.state.world import World


@rule
def set_up_frames(shard: Shard) -> None:
    """Kernel: fill each agent's `CameraFrame` with its pose, its light and sky, and its tables of the terrain."""
    for _ in threads(1):
        shard.stale_chunk_count[0] = 0
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            w, view = shard.worlds[world], shard.views[agent]
            set_up_brightness(w, view, shard.sensors.gamma)
            barrier()
            for _ in lanes(1):
                set_up_view(shard, w, view, player, agent)
                set_up_style(w, view, len(shard.texture_materials) > 0)
                if is_beyond_overworld(view.eye.x):
                    set_up_dimension_sky(view, shard.sensors.gamma)
                else:
                    set_up_sky(w, view)
                    set_up_clouds(view)
                set_up_fog(view)
                set_up_start(shard, w, view)
                set_up_reuse(w, view)
            barrier()
            fill_section_table(shard, w, view)
            clear_faces(view.faces)
            if not view.reuses:
                find_skyline(shard, view)


@rule
def draw_figures(shard: Shard) -> None:
    """Kernel: draw the entities in each agent's view into the scratch buffers that `draw_frames` then reads."""
    for offset in teams(shard.count * shard.players):
        world, _, agent = agent_of(shard, offset)
        if shard.active[world]:
            draw_entities(shard, shard.worlds[world], shard.views[agent])


@rule
def _draw_packet(shard: Shard, w: World, view: CameraFrame, left: int, top: int, first: int) -> None:
    """Trace, shade and write one packet of the tile whose corner is (left, top), from its pixel number `first` on.

    A lane that is beyond the frame repeats the pixel at its edge.
    """
    pixel, tile = lane_numbers() + first, tile_of(shard, view, left, top)
    column = minimum(left + (pixel & 3), shard.sensors.image_width - 1)
    row = minimum(top + (pixel >> 2), shard.sensors.image_height - 1)
    ray, zero = camera_rays(shard, view, as_floats(column), as_floats(row)), pixel & 0
    has_figures = shard.figure_frames[tile] == view.number
    is_kept = view.reuses and shard.figure_frames[tile] < view.number - 1
    hit = as_floats(zero) + view.distance, zero, zero
    if has_figures or is_kept:
        kept = buffered_hits(shard.figures[tile], place_in_tile(column, row), has_figures or len(shard.depth) > 0)
        is_kept = is_kept and not any_of(kept[2] == NOT_KEPT)
        hit = kept if has_figures or is_kept else hit
    water = (hit[0], zero, zero), hit[0]
    if not is_kept:
        hit, water = trace(shard, w, view, ray, hit, shard.skylines[tile])
        hit = hit[0], apply_fog(view, hit[1], ray[1], hit[0]), hit[2]
    is_sky = hit[2] == 0
    if any_of(is_sky):
        hit = hit[0], where(is_sky, sky_colour(w, view, ray, is_sky), hit[1]), hit[2]
    sky_through_water = is_sky & (water[0][0] < hit[0])
    hit = apply_water(view, hit, water, ray[1])
    if view.keeps and not has_figures and not is_kept:
        keep_hits(shard.figures[tile], first, hit, sky_through_water, len(shard.depth) > 0)
    if is_in_portal(w, view):
        hit = hit[0], mix(hit[1], PORTAL_TINT, PORTAL_WEIGHT), hit[2]
    write_pixels(shard, view, left, top, row * shard.sensors.image_width + column, hit)


@rule
def draw_frames(shard: Shard) -> None:
    """Kernel: ray cast terrain, water and sky round the entities, and write rgb, depth and segmentation.

    A team draws a strip of bands (of 4 rows), in tiles of 4 x 4 pixels, whose rays take much the same path.
    """
    (strips, bands), across = strips_of(shard), bands_in(shard.sensors.image_width)
    for job in teams(shard.count * shard.players * strips):
        offset = int((job + 0.5) / strips)  # a GPU has no instruction to divide whole numbers
        (world, _, agent), first_band = agent_of(shard, offset), (job - offset * strips) * bands
        tiles = across * min(bands, bands_in(shard.sensors.image_height) - first_band) if shard.active[world] else 0
        band, skipped = first_band, 0
        for packet in lanes(TILE_PIXELS * tiles // packet_width()):
            first = packet * packet_width()
            while (first >> 4) - skipped >= across:
                band, skipped = band + 1, skipped + across
            left = ((first >> 4) - skipped) * BAND
            _draw_packet(shard, shard.worlds[world], shard.views[agent], left, band * BAND, first & 15)
