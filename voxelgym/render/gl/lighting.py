"""The blocks and the light in and round one section, gathered for its mesh."""

from typing import Annotated

from voxelgym.content.tables import OPAQUE
from voxelgym.jit import Array, Struct, i64, rule, struct, u8, u32
from voxelgym.sim.world.block_index import landmark, landmarks_in
from voxelgym.sim.world.block_light import deep_lava_level
from voxelgym.sim.world.blocks import beyond_face, block_def_at, get_block, is_opaque_cube
from voxelgym.sim.world.light import sky_light
from voxelgym.state.world import HEIGHT, World

PADDED = 18  # a section and a cell on each side
_MARGIN = 16  # round the section, from which block light can reach it
_SIDE = 16 + 2 * _MARGIN
_QUEUE = 1 << 17


@struct
class Surroundings(Struct):
    x: i64  # the section's corner
    y: i64
    z: i64
    pending: i64  # cells ever queued
    blocks: Annotated[Array[u8], PADDED**3]
    sky: Annotated[Array[u8], PADDED**3]
    glow: Annotated[Array[u8], _SIDE**3]
    queue: Annotated[Array[u32], _QUEUE]


@rule
def padded_index(x: int, y: int, z: int) -> int:
    """From the section's corner."""
    return ((y + 1) * PADDED + z + 1) * PADDED + x + 1


@rule
def glow_index(x: int, y: int, z: int) -> int:
    return ((y + _MARGIN) * _SIDE + z + _MARGIN) * _SIDE + x + _MARGIN


@rule
def gather_blocks(w: World, near: Surroundings) -> None:
    for y in range(-1, 17):
        for z in range(-1, 17):
            for x in range(-1, 17):
                near.blocks[padded_index(x, y, z)] = get_block(w, near.x + x, near.y + y, near.z + z)


@rule
def _shine(near: Surroundings, x: int, y: int, z: int, level: int) -> None:
    """Light that cannot reach the section is not followed."""
    gap = max(-1 - x, x - 16, 0) + max(-1 - y, y - 16, 0) + max(-1 - z, z - 16, 0)
    if level > gap and level > near.glow[glow_index(x, y, z)]:
        near.glow[glow_index(x, y, z)] = level
        near.queue[near.pending % _QUEUE] = glow_index(x, y, z)
        near.pending += 1


@rule
def _find_sources(w: World, near: Surroundings) -> None:
    """Those that shine beyond their own cell are landmarks, or the deep lava."""
    bottom, top = max(near.y - _MARGIN, 0), min(near.y + 16 + _MARGIN, HEIGHT)
    for chunk in range(9):
        run = landmarks_in(w, near.x + 16 * (chunk % 3 - 1), near.z + 16 * (chunk // 3 - 1), bottom, top)
        for number in range(run[0]):
            x, y, z, block = landmark(w, run, number)
            _shine(near, x - near.x, y - near.y, z - near.z, w.content.blocks[block].emits)
    lava_y = deep_lava_level(w.task.terrain)
    if bottom <= lava_y:
        for z in range(-_MARGIN, 16 + _MARGIN):
            for x in range(-_MARGIN, 16 + _MARGIN):
                _shine(near, x, lava_y - near.y, z, block_def_at(w, near.x + x, lava_y, near.z + z).emits)


@rule
def gather_light(w: World, near: Surroundings) -> None:
    for y in range(-1, 17):
        for z in range(-1, 17):
            for x in range(-1, 17):
                dark = is_opaque_cube(w.content.blocks[near.blocks[padded_index(x, y, z)]])
                near.sky[padded_index(x, y, z)] = 0 if dark else sky_light(w, near.x + x, near.y + y, near.z + z)
    for index in range(len(near.glow) if near.pending else 0):
        near.glow[index] = 0
    near.pending = done = 0
    _find_sources(w, near)
    while done < near.pending:
        index, done = near.queue[done % _QUEUE], done + 1
        for face in range(6):
            x, y, z = beyond_face(index % _SIDE, index // (_SIDE * _SIDE), index // _SIDE % _SIDE, face)
            if block_def_at(w, near.x + x - _MARGIN, near.y + y - _MARGIN, near.z + z - _MARGIN).opacity != OPAQUE:
                _shine(near, x - _MARGIN, y - _MARGIN, z - _MARGIN, near.glow[index] - 1)
