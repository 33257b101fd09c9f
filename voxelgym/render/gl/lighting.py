"""Gathers the blocks, sky light and block light in and round one section (16 cells a side), for the mesher.

Cells are counted from the section's lowest corner.
"""

from typing import Annotated

from voxelgym.content.tables import OPAQUE
from voxelgym.jit import Array, Struct, i64, optional, rule, struct, u8, u32
from voxelgym.sim.world.block_index import indexed_block, indexed_blocks_in
from voxelgym.sim.world.block_light import deep_lava_level
from voxelgym.sim.world.blocks import (
    block_def_at,
    face_neighbour,
    find_section,
    get_block,
    is_opaque_cube,
    uncached_block,
)
from voxelgym.sim.world.dimensions import is_cell_beyond_overworld
from voxelgym.sim.world.edits import cell_index
from voxelgym.sim.world.sky_light import FULL_LIGHT, sky_light
from voxelgym.state.world import AIR_SLOT, HEIGHT, MISSING, World

PADDED = 18  # a section and a cell on each side
_MARGIN = 16  # round the section, from which block light can reach it
_SIDE = 16 + 2 * _MARGIN
_QUEUE_SIZE = 1 << 17


@struct
class Surroundings(Struct):
    """Scratch memory: the blocks and light levels of one section and the cells round it."""

    x: i64  # the section's corner
    y: i64
    z: i64
    queued: i64  # cells put in `queue` by the latest flood; if 0, `block_light` is all zero
    blocks: Annotated[Array[u8], PADDED**3]
    sky: Annotated[Array[u8], PADDED**3]
    block_light: Annotated[Array[u8], _SIDE**3]
    queue: Annotated[Array[u32], _QUEUE_SIZE]  # a ring buffer of indices into `block_light`


@rule
def padded_index(x: int, y: int, z: int) -> int:
    """Return a cell's index in `blocks` and `sky`. Each coordinate is from -1 to 16."""
    return ((y + 1) * PADDED + z + 1) * PADDED + x + 1


@rule
def block_light_index(x: int, y: int, z: int) -> int:
    """Return a cell's index in `block_light`. Each coordinate is from -16 to 31."""
    return ((y + _MARGIN) * _SIDE + z + _MARGIN) * _SIDE + x + _MARGIN


@rule
def gather_blocks(w: World, near: Surroundings) -> None:
    """Fill `near.blocks` with the section and a border of one cell."""
    for y in range(-1, 17):
        for z in range(-1, 17):
            for x in range(-1, 17):
                near.blocks[padded_index(x, y, z)] = get_block(w, near.x + x, near.y + y, near.z + z)


@rule
def _gap(x: int, y: int, z: int) -> int:
    """Return the steps from a cell to the section with its border."""
    return max(-1 - x, x - 16, 0) + max(-1 - y, y - 16, 0) + max(-1 - z, z - 16, 0)


@rule
def _raise_light(near: Surroundings, x: int, y: int, z: int, level: int) -> None:
    """Raise a cell's block light to `level` and queue it, unless it is as bright or cannot reach the section."""
    if level > _gap(x, y, z) and level > near.block_light[block_light_index(x, y, z)]:
        near.block_light[block_light_index(x, y, z)] = level
        near.queue[near.queued % _QUEUE_SIZE] = block_light_index(x, y, z)
        near.queued += 1


@optional
@rule
def _read_sources(w: World, near: Surroundings) -> None:
    """Queue the light sources near a section beyond the overworld, where no index lists them, by reading the blocks."""
    for y in range(-_MARGIN, 16 + _MARGIN):
        for z in range(-_MARGIN, 16 + _MARGIN):
            for start in range(-_MARGIN, 16 + _MARGIN, 16):
                slot = find_section(w, near.x + start, near.y + y, near.z + z)
                for x in range(start, start if slot == AIR_SLOT else start + 16):
                    if _gap(x, y, z) < FULL_LIGHT:
                        block = (
                            uncached_block(w, near.x + x, near.y + y, near.z + z)
                            if slot == MISSING
                            else w.sections[slot].cells[cell_index(x, y, z)]
                        )
                        _raise_light(near, x, y, z, w.content.blocks[block].emits)


@rule
def _find_sources(w: World, near: Surroundings) -> None:
    """Queue the light sources near the section: those in the block index, and the surface of the deep lava."""
    if is_cell_beyond_overworld(near.x):
        _read_sources(w, near)
        return
    bottom, top = max(near.y - _MARGIN, 0), min(near.y + 16 + _MARGIN, HEIGHT)
    for chunk in range(9):
        run = indexed_blocks_in(w, near.x + 16 * (chunk % 3 - 1), near.z + 16 * (chunk // 3 - 1), bottom, top)
        for number in range(run[0]):
            x, y, z, block = indexed_block(w, run, number)
            _raise_light(near, x - near.x, y - near.y, z - near.z, w.content.blocks[block].emits)
    lava_y = deep_lava_level(w.task.terrain)
    if bottom <= lava_y:
        for z in range(-_MARGIN, 16 + _MARGIN):
            for x in range(-_MARGIN, 16 + _MARGIN):
                _raise_light(near, x, lava_y - near.y, z, block_def_at(w, near.x + x, lava_y, near.z + z).emits)


@rule
def gather_light(w: World, near: Surroundings) -> None:
    """Fill `near.sky`, and flood fill `near.block_light` from the sources. Call `gather_blocks` first."""
    for y in range(-1, 17):
        for z in range(-1, 17):
            for x in range(-1, 17):
                dark = is_opaque_cube(w.content.blocks[near.blocks[padded_index(x, y, z)]])
                near.sky[padded_index(x, y, z)] = 0 if dark else sky_light(w, near.x + x, near.y + y, near.z + z)
    for index in range(len(near.block_light) if near.queued else 0):
        near.block_light[index] = 0
    near.queued = done = 0
    _find_sources(w, near)
    while done < near.queued:
        index, done = near.queue[done % _QUEUE_SIZE], done + 1
        for face in range(6):
            x, y, z = face_neighbour(index % _SIDE, index // (_SIDE * _SIDE), index // _SIDE % _SIDE, face)
            x, y, z, level = x - _MARGIN, y - _MARGIN, z - _MARGIN, near.block_light[index] - 1
            brightens = level > max(_gap(x, y, z), near.block_light[block_light_index(x, y, z)])
            if brightens and block_def_at(w, near.x + x, near.y + y, near.z + z).opacity != OPAQUE:
                _raise_light(near, x, y, z, level)
