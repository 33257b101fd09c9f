"""The camera's kernel. A team draws one tile of one frame: first terrain and sky, then entities."""

from voxelgym.content.names import Block
from voxelgym.jit import barrier, lanes, rule, team, teams
from voxelgym.sensors.camera.figures import draw_entities
from voxelgym.sensors.camera.output import write_pixel
from voxelgym.sensors.camera.sky import haze, set_up_sky, sky_colour
from voxelgym.sensors.camera.terrain import aim_ray, trace
from voxelgym.sensors.camera.view import pixel_ray, screen_point, set_up_view, tiles_across, triple
from voxelgym.state.shard import STRIP, TILE, Shard, View
from voxelgym.state.world import World


@rule
def _place_in_strip(place: int) -> tuple[int, int]:
    """A column and row, in patches of 8 x 4 pixels whose rays take much the same path: a GPU runs 32 lanes in step."""
    return place >> 2 & 0x38 | place & 7, place >> 3 & 3


@rule
def _draw_strip(shard: Shard, w: World, view: View, top: int) -> None:
    """In two loops, so that the slow roots and divisions of one ray overlap those of the next."""
    for place in lanes(len(view.rays)):
        column, row = _place_in_strip(place)
        point = screen_point(shard, view, column, top + row)
        aim_ray(view, view.rays[place], pixel_ray(triple(view.forward), triple(view.right), triple(view.up), point))
    for place in lanes(len(view.rays)):
        column, row = _place_in_strip(place)
        if column < view.width and top + row < view.height:
            pixel, ray = view.pixels[(top + row) * TILE + column], view.rays[place]
            distance, colour, block = trace(shard, w, view, ray, pixel)
            pixel.haze = haze(view, ray.direction.y)
            if block == Block.AIR:
                colour = sky_colour(w, view, triple(ray.direction), pixel.haze)
            write_pixel(shard, view, column, top + row, distance, colour, block)


@rule
def draw_frames(shard: Shard) -> None:
    view = shard.views[team()]
    tiles = tiles_across(shard.sensors.image_height) * tiles_across(shard.sensors.image_width)
    for job in teams(shard.count * shard.players * tiles):
        agent = shard.first * shard.players + job // tiles
        if shard.active[agent // shard.players]:
            w = shard.worlds[agent // shard.players]
            for _ in lanes(1):
                set_up_view(shard, w, view, agent % shard.players, agent, job % tiles)
                set_up_sky(w, view)
            barrier()
            for top in range(0, view.height, STRIP):
                _draw_strip(shard, w, view, top)
            barrier()
            draw_entities(shard, w, view)
            barrier()
