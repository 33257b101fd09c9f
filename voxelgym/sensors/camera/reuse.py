"""Frame reuse: while the camera and the terrain stay as they are, a tile's pixels are taken from the last frame.

They are kept in the entities' buffer, `shard.figures`, in the tiles that have no entity.
Only the sky, whose clouds drift, is drawn again. The outputs are never read back: a caller may have written to them.
"""

from voxelgym.jit import rule
from voxelgym.jit.packets import Flags, Ints, as_floats, gather_nearby, store_words, where
from voxelgym.sensors.camera.terrain import Hit
from voxelgym.sim.physics.walking import NEGLIGIBLE_SPEED
from voxelgym.state.shard import CameraFrame, FigureTile
from voxelgym.state.world import World

NOT_KEPT = 255  # in place of a label: the pixel must be traced again


@rule
def set_up_reuse(w: World, view: CameraFrame) -> None:
    """Count a new frame, which has been set up, and decide whether it can reuse the last one and is worth keeping."""
    body, player = w.entities[view.player], w.players[view.player]
    inputs = (  # all that the terrain's pixels depend on, beside the brightness of sky light
        view.eye.x,
        view.eye.y,
        view.eye.z,
        body.yaw,
        body.pitch,
        float(view.horizon),
        float(view.zenith),
        float(view.texture_key),
        float(w.cache.revision),
        player.dig_progress,
        float(player.dig_x),
        float(player.dig_y),
        float(player.dig_z),
    )
    same = view.keeps
    for index in range(len(inputs)):
        same &= view.inputs[index] == inputs[index]
        view.inputs[index] = inputs[index]
    for level in range(len(view.brightness)):
        same &= view.last_brightness[level] == view.brightness[level]
        view.last_brightness[level] = view.brightness[level]
    view.reuses = same
    view.keeps = max(abs(body.vx), abs(body.vz)) < NEGLIGIBLE_SPEED  # a faster body will have moved by the next frame
    view.number += 1


@rule
def buffered_hits(tile: FigureTile, places: Ints, with_depth: bool) -> Hit:
    """Return what the entities' buffer holds at some places in a tile."""
    words = gather_nearby(tile.colours, places)
    depth = gather_nearby(tile.depths, places) if with_depth else as_floats(words & 0)
    return depth, words & 0xFFFFFF, words >> 24 & 255


@rule
def keep_hits(tile: FigureTile, first: int, hit: Hit, changing: Flags, with_depth: bool) -> None:
    """Keep a packet's finished pixels for the next frame, from a place in a tile on, but for the `changing` ones."""
    store_words(tile.colours, first, where(changing, NOT_KEPT, hit[2]) << 24 | hit[1])
    if with_depth:
        store_words(tile.depths, first, hit[0])
