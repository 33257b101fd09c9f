"""The ray caster's kernels. They set up each frame, then draw its entities, and then its terrain and sky.

`flood_light`, in block_light.py, runs before them all.
"""

from voxelgym.jit import barrier, lanes, rule, teams
from voxelgym.jit.packets import Ints, any_of, as_floats, gather, lane_numbers, minimum, packet_width, where
from voxelgym.sensors.camera.entities import draw_entities
from voxelgym.sensors.camera.lighting import set_up_brightness
from voxelgym.sensors.camera.output import apply_fog, apply_water, write_pixels
from voxelgym.sensors.camera.section_table import fill_section_table
from voxelgym.sensors.camera.sky import set_up_sky, sky_colour, sky_gradient
from voxelgym.sensors.camera.terrain import trace
from voxelgym.sensors.camera.view import bands_in, pixel_ray, set_up_view, view_axes
from voxelgym.state.shard import BAND, CameraFrame, Shard, agent_of
from voxelgym.state.world import World


@rule
def set_up_frames(shard: Shard) -> None:
    """Kernel: fill each agent's `CameraFrame` with its brightness tables, pose, sky colours and section table."""
    for offset in teams(shard.count * shard.players):
        world, player, agent = agent_of(shard, offset)
        if shard.active[world]:
            w, view = shard.worlds[world], shard.views[offset]
            set_up_brightness(w, view, shard.sensors.gamma)
            barrier()
            for _ in lanes(1):
                set_up_view(shard, w, view, player, agent)
                set_up_sky(w, view)
            barrier()
            fill_section_table(w, view)


@rule
def draw_figures(shard: Shard) -> None:
    """Kernel: draw the entities in each agent's view into the scratch buffers that `draw_frames` then reads."""
    for offset in teams(shard.count * shard.players):
        world = agent_of(shard, offset)[0]
        if shard.active[world]:
            draw_entities(shard, shard.worlds[world], shard.views[offset])


@rule
def _draw_packet(shard: Shard, w: World, view: CameraFrame, column: Ints, row: Ints) -> None:
    """Trace, shade and write one packet of pixels. A lane that is beyond the frame repeats the pixel at its edge."""
    column, row = minimum(column, shard.sensors.image_width - 1), minimum(row, shard.sensors.image_height - 1)
    ray, pixel = pixel_ray(shard, view, view_axes(view), column, row), row * shard.sensors.image_width + column
    entity_pixel, depth = pixel & 0, as_floats(pixel & 0) + view.distance
    if view.has_figures:
        at = pixel + view.first_figure
        entity_pixel, depth = gather(shard.figures, at), gather(shard.figure_depths, at)
    (distance, colour, label), water = trace(
        shard, w, view, ray, (depth, entity_pixel & 0xFFFFFF, entity_pixel >> 24 & 255)
    )
    fog_colour, is_sky = sky_gradient(view, ray[1]), label == 0
    colour = apply_fog(view, colour, fog_colour, distance)
    if any_of(is_sky):
        colour = where(is_sky, sky_colour(w, view, ray, fog_colour, is_sky), colour)
    write_pixels(shard, view, pixel, apply_water(view, (distance, colour, label), water, fog_colour))


@rule
def draw_frames(shard: Shard) -> None:
    """Kernel: ray cast terrain, water and sky round the entities, and write rgb, depth and segmentation.

    A team draws one band of 4 rows, in tiles of 4 x 4 pixels, whose rays take much the same path.
    """
    bands = bands_in(shard.sensors.image_height)
    for job in teams(shard.count * shard.players * bands):
        offset = int((job + 0.5) / bands)  # a GPU has no instruction to divide whole numbers
        world, top = agent_of(shard, offset)[0], (job - offset * bands) * BAND
        pixels = BAND * BAND * bands_in(shard.sensors.image_width) if shard.active[world] else 0
        for packet in lanes(pixels // packet_width()):
            pixel = lane_numbers() + packet * packet_width()
            _draw_packet(
                shard, shard.worlds[world], shard.views[offset], pixel >> 4 << 2 | pixel & 3, top + (pixel >> 2 & 3)
            )
