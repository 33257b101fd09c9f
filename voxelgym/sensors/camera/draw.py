"""The camera's kernels: each frame is set up, then its entities are drawn, and then its terrain and sky."""

from voxelgym.jit import barrier, lanes, rule, teams
from voxelgym.jit.packets import Ints, any_of, as_floats, gather, lane_numbers, minimum, packet_width, where
from voxelgym.sensors.camera.entities import draw_entities
from voxelgym.sensors.camera.lighting import set_up_brightness
from voxelgym.sensors.camera.output import fogged, through_water, write_pixels
from voxelgym.sensors.camera.section_table import fill_directory
from voxelgym.sensors.camera.sky import haze, set_up_sky, sky_colour
from voxelgym.sensors.camera.terrain import trace
from voxelgym.sensors.camera.view import bands_in, pixel_ray, set_up_view, view_axes
from voxelgym.state.shard import BAND, CameraFrame, Shard, agent_of
from voxelgym.state.world import World


@rule
def set_up_frames(shard: Shard) -> None:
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
            fill_directory(w, view)


@rule
def draw_figures(shard: Shard) -> None:
    for offset in teams(shard.count * shard.players):
        world = agent_of(shard, offset)[0]
        if shard.active[world]:
            draw_entities(shard, shard.worlds[world], shard.views[offset])


@rule
def _draw_packet(shard: Shard, w: World, view: CameraFrame, column: Ints, row: Ints) -> None:
    """A lane that is beyond the frame repeats the pixel at its edge."""
    column, row = minimum(column, shard.sensors.image_width - 1), minimum(row, shard.sensors.image_height - 1)
    ray, place = pixel_ray(shard, view, view_axes(view), column, row), row * shard.sensors.image_width + column
    figure, depth = place & 0, as_floats(place & 0) + view.distance
    if view.has_figures:
        at = place + view.first_figure
        figure, depth = gather(shard.figures, at), gather(shard.figure_depths, at)
    (distance, colour, label), water = trace(shard, w, view, ray, (depth, figure & 0xFFFFFF, figure >> 24 & 255))
    air, is_sky = haze(view, ray[1]), label == 0
    colour = fogged(view, colour, air, distance)
    if any_of(is_sky):
        colour = where(is_sky, sky_colour(w, view, ray, air, is_sky), colour)
    write_pixels(shard, view, place, through_water(view, (distance, colour, label), water, air))


@rule
def draw_frames(shard: Shard) -> None:
    """A team for each band of rows, in squares of 4 x 4 pixels, whose rays take much the same path."""
    bands = bands_in(shard.sensors.image_height)
    for job in teams(shard.count * shard.players * bands):
        offset = int((job + 0.5) / bands)  # a GPU has no instruction to divide whole numbers
        world, top = agent_of(shard, offset)[0], (job - offset * bands) * BAND
        pixels = BAND * BAND * bands_in(shard.sensors.image_width) if shard.active[world] else 0
        for packet in lanes(pixels // packet_width()):
            place = lane_numbers() + packet * packet_width()
            _draw_packet(
                shard, shard.worlds[world], shard.views[offset], place >> 4 << 2 | place & 3, top + (place >> 2 & 3)
            )
