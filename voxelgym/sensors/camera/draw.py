"""The camera's kernel. A team draws one tile of one frame: first terrain and sky, then entities."""

from voxelgym.content.names import Block
from voxelgym.jit import barrier, lanes, rule, team, teams
from voxelgym.sensors.camera.figures import draw_entities
from voxelgym.sensors.camera.output import write_pixel
from voxelgym.sensors.camera.sky import haze, set_up_sky, sky_colour
from voxelgym.sensors.camera.terrain import trace
from voxelgym.sensors.camera.view import (
    pixel_ray,
    ray_length,
    scaled,
    screen_point,
    set_up_brightness,
    set_up_view,
    tiles_across,
    triple,
)
from voxelgym.state.shard import TILE, Shard, View
from voxelgym.state.world import World


@rule
def _draw_terrain(shard: Shard, w: World, view: View) -> None:
    for place in lanes(TILE * ((view.height + 3) & ~3)):
        # In patches of 8 x 4 pixels, whose rays take much the same path: a GPU runs 32 lanes in step.
        column, row = place >> 2 & 0x38 | place & 7, place >> 8 << 2 | place >> 3 & 3
        if column < view.width and row < view.height:
            pixel, point = view.pixels[row * TILE + column], screen_point(shard, view, column, row)
            long_ray = pixel_ray(triple(view.forward), triple(view.right), triple(view.up), point)
            distance, colour, block = trace(shard, w, view, long_ray, ray_length(point), pixel)
            ray = scaled(long_ray, 1.0 / ray_length(point))
            pixel.haze = haze(view, ray[1])
            if block == Block.AIR:
                colour = sky_colour(w, view, ray, pixel.haze)
            write_pixel(shard, view, column, row, distance, colour, block)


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
            _draw_terrain(shard, w, view)
            barrier()
            draw_entities(shard, w, view)
            barrier()
