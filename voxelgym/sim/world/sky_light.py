"""Sky light, computed from two height maps of each chunk.

The *roof* is the height above the highest opaque block, which stops sky light. The *cover* is the height above the
highest block that at least dims it, such as leaves or water. Levels are 0 to 15, as at noon.
"""

from voxelgym.content.ids import Block
from voxelgym.content.tables import OPAQUE
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.world.blocks import block_def_at, find_column, side_neighbour
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.sim.world.edits import NO_EDIT, highest_edit, map_index
from voxelgym.sim.world.saved_map import saved_chunk
from voxelgym.sim.worldgen.biome_trees import biome_trees_block
from voxelgym.sim.worldgen.caves import is_carved
from voxelgym.sim.worldgen.heightmap import ground_height
from voxelgym.sim.worldgen.plants import trees_block
from voxelgym.sim.worldgen.settings import has_hills, sea_level
from voxelgym.state.map import NOT_SAVED
from voxelgym.state.task import Terrain
from voxelgym.state.world import HEIGHT, MISSING, Column, World

FULL_LIGHT = 15
SHADE = 13  # the level under leaves or water
_SIDEWAYS_LOSS = 2  # levels lost by light that comes from a neighbouring cell


@rare_rule
def _height_over(w: World, x: int, z: int, start: int, opacity: int) -> int:
    """Return 1 + the y of the highest block below `start` that has at least this opacity, or 0."""
    while start > 0 and block_def_at(w, x, start - 1, z).opacity < opacity:
        start -= 1
    return start


@rule
def _height_after_edit(w: World, height: int, x: int, y: int, z: int, block: int, opacity: int) -> int:
    """Return the new value of a height map's entry, `height`, after `block` has been set at (x, y, z)."""
    if w.content.blocks[block].opacity >= opacity:
        return max(height, y + 1)
    return _height_over(w, x, z, y, opacity) if height == y + 1 else height


@rule
def update_sky_maps(w: World, column: Column, x: int, y: int, z: int, block: int) -> None:
    """Update a column's `roof`, `cover` and `top` for an edit that is already recorded."""
    index = map_index(x, z)
    column.roof[index] = _height_after_edit(w, column.roof[index], x, y, z, block, OPAQUE)
    column.cover[index] = _height_after_edit(w, column.cover[index], x, y, z, block, 1)
    if block != Block.AIR:
        column.top = max(column.top, y)


@rule
def light_under(column: Column, x: int, y: int, z: int) -> int:
    """Return the sky light that comes straight down to a cell of a cached column: FULL_LIGHT, SHADE or 0."""
    index = map_index(x, z)
    if is_cell_beyond_overworld(x):
        return 0
    return FULL_LIGHT if y >= column.cover[index] else SHADE if y >= column.roof[index] else 0


@rule
def _is_generated(w: World, x: int, z: int) -> bool:
    return has_hills(w.task.terrain) and not is_cell_beyond_overworld(x) and saved_chunk(w, x, z) == NOT_SAVED


@rule
def _trees_over(w: World, x: int, y: int, z: int) -> int:
    """Return the most opaque block that a generated tree has at (x, z), from y up."""
    if w.task.terrain == Terrain.BIOMES:
        return biome_trees_block(w, x, y, HEIGHT, z, 255)
    return trees_block(w, x, y, HEIGHT, z)


@rare_rule
def _uncached_light_from_above(w: World, x: int, y: int, z: int) -> int:
    """Return what `light_under` would, for a chunk that is not cached."""
    if y < 0 or is_cell_beyond_overworld(x):  # as in `light_under`, whose heights are never negative
        return 0
    ground, chunk = ground_height(w, x, z), saved_chunk(w, x, z)
    if y <= ground and block_def_at(w, x, ground, z).opacity == OPAQUE:  # saves scanning up through a cave
        return 0
    top = max(max(ground, sea_level(w)) if chunk == NOT_SAVED else w.map.chunks[chunk].top, highest_edit(w, x, z))
    trees = _trees_over(w, x, max(y, top + 1), z) if _is_generated(w, x, z) else Block.AIR
    opacity = w.content.blocks[trees].opacity
    for above in range(y, min(top + 1, HEIGHT)):
        if opacity != OPAQUE:
            opacity = max(opacity, block_def_at(w, x, above, z).opacity)
    return 0 if opacity == OPAQUE else SHADE if opacity > 0 else FULL_LIGHT


@rare_rule
def is_above_untouched_ground(w: World, x: int, y: int, z: int) -> bool:
    """Return whether a cell is above generated, hilly ground that has no cave mouth and no edit at its (x, z).

    An empty cell there has sky light of at least SHADE.
    """
    if not _is_generated(w, x, z) or highest_edit(w, x, z) != NO_EDIT:
        return False
    ground = ground_height(w, x, z)
    return y > ground and not is_carved(w, x, ground, z, ground)


@rule
def light_from_above(w: World, x: int, y: int, z: int) -> int:
    """Return the sky light that comes straight down to a cell: FULL_LIGHT, SHADE or 0."""
    column_index = find_column(w, x, z)
    return (
        _uncached_light_from_above(w, x, y, z)
        if column_index == MISSING
        else light_under(w.columns[column_index], x, y, z)
    )


@rare_rule
def sky_light(w: World, x: int, y: int, z: int) -> int:
    """Return a cell's sky light at noon, 0 to 15.

    Light also comes in from the four horizontal neighbours, which softens the edges of a roof's shadow.
    """
    light = light_from_above(w, x, y, z)
    for side in range(4):
        if light >= SHADE:
            break
        side_x, side_z = side_neighbour(x, z, side)
        light = max(light, light_from_above(w, side_x, y, side_z) - _SIDEWAYS_LOSS)
    return light


@rule
def brightness(light: int) -> float:
    """Convert a light level, 0 to 15, to a brightness from 0.05 to 1."""
    return 0.05 + 0.95 * light / (60.0 - 3.0 * light)
