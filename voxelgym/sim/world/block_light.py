"""Block light (from torches, lava and the like) as the rules see it, for mob spawning, AI and plant growth.

A cell's level, from 0 to 15, is a source's level less one for each step through cells that are not opaque. Light is not
stored: the rules ask about one cell at a time, and search outwards from it. The renderers flood the same light from the
sources, in sensors/camera/block_light.py and render/gl/lighting.py. Sky light is in sky_light.py.
"""

from voxelgym.content.tables import OPAQUE
from voxelgym.jit import rare_rule, rule
from voxelgym.sim.world.bfs import begin_search, enqueue, is_seen, queued
from voxelgym.sim.world.block_index import indexed_block, indexed_blocks_in
from voxelgym.sim.world.blocks import block_def_at, face_neighbour
from voxelgym.sim.world.daylight import sky_darkening
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.sim.world.sky_light import FULL_LIGHT, sky_light
from voxelgym.sim.worldgen.heightmap import TOP_LAVA
from voxelgym.sim.worldgen.settings import has_hills
from voxelgym.state.world import HEIGHT, World

_NO_LAVA = -(1 << 40)  # a height so far down that nothing is ever within reach of it


@rule
def deep_lava_level(terrain: int) -> int:
    """Return the y of the highest lava that a `Terrain` generates, or a height far below the world if it has none.

    This lava is the one light source that the block index does not list. So the rules and both renderers assume that
    any cell at or below this height may shine with FULL_LIGHT.
    """
    return TOP_LAVA if has_hills(terrain) else _NO_LAVA


@rare_rule
def may_be_lit(w: World, x: int, y: int, z: int, steps: int) -> bool:
    """Return whether a light source may reach a cell from within `steps` cells, ignoring walls.

    This is the cheap test that spares most searches. A source that shines beyond its own cell is either in the block
    index, or is deep lava, or is beyond the overworld, where the generators put sources at any height.
    """
    if y - steps <= deep_lava_level(w.task.terrain) or is_cell_beyond_overworld(x):
        return True
    for chunk_z in range((z - steps) & ~15, z + steps + 1, 16):
        for chunk_x in range((x - steps) & ~15, x + steps + 1, 16):
            run = indexed_blocks_in(w, chunk_x, chunk_z, max(y - steps, 0), min(y + steps + 1, HEIGHT))
            for number in range(run[0]):
                at_x, at_y, at_z, block = indexed_block(w, run, number)
                distance = abs(at_x - x) + abs(at_y - y) + abs(at_z - z)
                if distance <= steps and w.content.blocks[block].emits > distance:
                    return True
    return False


@rare_rule
def has_block_light(w: World, x: int, y: int, z: int, level: int) -> bool:
    """Return whether the block light in a cell is at least `level`, which must be 1 or more.

    It searches breadth first from the cell, in the world's scratch memory `w.search`, so two calls for one world must
    not run in parallel.
    """
    here, search, most_steps = block_def_at(w, x, y, z), w.search[0], FULL_LIGHT - level
    if here.emits >= level or here.opacity == OPAQUE or not may_be_lit(w, x, y, z, most_steps):
        return here.emits >= level
    begin_search(search)
    enqueue(search, 0, 0, 0, 0)
    index = 0
    while index < search.count:
        from_x, from_y, from_z, steps = queued(search, index)
        index += 1
        for face in range(6 if steps < most_steps else 0):
            dx, dy, dz = face_neighbour(from_x, from_y, from_z, face)
            if not is_seen(search, dx, dy, dz) and 0 <= y + dy < HEIGHT:
                block_def = block_def_at(w, x + dx, y + dy, z + dz)
                if block_def.emits - steps - 1 >= level:
                    return True
                if block_def.opacity != OPAQUE:
                    enqueue(search, dx, dy, dz, steps + 1)
    return False


@rule
def daylight_at(w: World, x: int, y: int, z: int, time: int) -> int:
    """Return a cell's sky light, from 0 to 15, dimmed for the time of day `time` (in ticks)."""
    return max(sky_light(w, x, y, z) - sky_darkening(time), 0)


@rare_rule
def has_light(w: World, x: int, y: int, z: int, level: int, time: int) -> bool:
    """Return whether a cell's daylight at `time`, or its block light, is at least `level`."""
    return daylight_at(w, x, y, z, time) >= level or has_block_light(w, x, y, z, level)
