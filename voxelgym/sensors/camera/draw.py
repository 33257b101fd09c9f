"""The camera's kernel. A team draws one tile of one frame: first entities, then terrain and sky."""

from voxelgym.jit import barrier, lanes, rule, team, teams
from voxelgym.jit.packets import (
    Flags,
    Ints,
    any_of,
    gather,
    lane_numbers,
    packet_width,
    where,
)
from voxelgym.sensors.camera.figures import draw_entities
from voxelgym.sensors.camera.output import fogged, through_water, write_pixels
from voxelgym.sensors.camera.sky import haze, set_up_sky, sky_colour
from voxelgym.sensors.camera.terrain import trace
from voxelgym.sensors.camera.view import (
    fill_directory,
    pixel_ray,
    set_up_brightness,
    set_up_view,
    tiles_across,
    view_axes,
)
from voxelgym.state.shard import TILE, Shard, View
from voxelgym.state.world import World


@rule
def _draw_packet(shard: Shard, w: World, view: View, column: Ints, row: Ints, inside: Flags) -> None:
    ray, place = pixel_ray(shard, view, view_axes(view), column, row), where(inside, row * TILE + column, 0)
    figure = gather(view.figures, place)
    behind = gather(view.depths, place), figure & 0xFFFFFF, figure >> 24 & 255
    (distance, colour, label), water = trace(shard, w, view, ray, behind, inside)
    air, is_sky = haze(view, ray[1]), inside & (label == 0)
    colour = fogged(view, colour, air, distance)
    if any_of(is_sky):
        colour = where(is_sky, sky_colour(w, view, ray, air, is_sky), colour)
    write_pixels(shard, view, column, row, inside, through_water(view, (distance, colour, label), water, air))


@rule
def _draw_terrain(shard: Shard, w: World, view: View) -> None:
    """In squares of 4 x 4 pixels, whose rays take much the same path. A GPU runs two of them in step."""
    for packet in lanes(TILE * ((view.height + 3) & ~3) // packet_width()):
        place = lane_numbers() + packet * packet_width()
        column, row = place >> 2 & 0x3C | place & 3, place >> 8 << 2 | place >> 2 & 3
        inside = (column < view.width) & (row < view.height)
        if any_of(inside):
            _draw_packet(shard, w, view, column, row, inside)


@rule
def draw_frames(shard: Shard) -> None:
    tiles = tiles_across(shard.sensors.image_height) * tiles_across(shard.sensors.image_width)
    for job in teams(shard.count * shard.players * tiles):
        agent = shard.first * shard.players + job // tiles
        if shard.active[agent // shard.players]:
            w, view = shard.worlds[agent // shard.players], shard.views[team()]
            set_up_brightness(w, view, shard.sensors.gamma)
            barrier()
            for _ in lanes(1):
                set_up_view(shard, w, view, agent % shard.players, agent, job % tiles)
                set_up_sky(w, view)
            barrier()
            fill_directory(w, view)
            draw_entities(shard, w, view)
            _draw_terrain(shard, w, view)
            barrier()
