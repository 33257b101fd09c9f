"""Finds the block, the material and the light of the faces that a packet of rays hits.

Neighbouring rays mostly hit the same face, which is looked up once. Neighbouring tiles do too, so a CPU, which draws
them one after another, also has a small cache of faces.
"""

from voxelgym.jit import inline_rule, lanes, rule
from voxelgym.jit.packets import Flags, Ints, any_of, first_of, gather_nearby, lane_of, packet_width, where
from voxelgym.sensors.camera.marching import Cells
from voxelgym.sensors.camera.section_table import section_entry
from voxelgym.sensors.camera.surfaces import INVISIBLE, material_of
from voxelgym.sim.world.blocks import gather_blocks
from voxelgym.state.shard import FACE_CACHE_SIZE, CameraFrame, FaceCache, Shard
from voxelgym.state.world import World

_NO_KEY = -1


@rule
def clear_faces(cache: FaceCache) -> None:
    """Empty the cache of faces, for a new frame."""
    for slot in lanes(FACE_CACHE_SIZE):
        cache.keys[slot] = _NO_KEY


@rule
def _face_keys(cell: Cells, face: Ints) -> Ints:
    """Pack cells, which are in the section table and at most one block above or below the world, with faces."""
    return cell[1] + 1 << 21 | cell[2] << 12 | cell[0] << 3 | face


@rule
def _slot_of(key: Ints) -> Ints:
    return key * 0x2C9277B5 >> 28 & FACE_CACHE_SIZE - 1


@inline_rule
def _look_up(shard: Shard, w: World, view: CameraFrame, key: int) -> tuple[int, int, int]:
    x, y, z = key >> 3 & 511, (key >> 21) - 1, key >> 12 & 511
    block = gather_blocks(w, section_entry(shard, view, x, y, z) >> 8, x, y, z)
    cell = view.corner_x + x, y, view.corner_z + z
    material, light = material_of(shard, w, view, w.content.blocks[block], cell, key & 7)
    return block, material, light


@rule
def face_materials(
    shard: Shard, w: World, view: CameraFrame, cell: Cells, face: Ints, hitting: Flags
) -> tuple[Ints, Ints, Ints]:
    """Return the block, material and packed light of each `hitting` ray's face. For other rays it is INVISIBLE."""
    keys, cache = _face_keys(cell, face), view.faces
    blocks, materials, lights = keys & 0, keys & 0 | INVISIBLE, keys & 0
    if packet_width() > 1:
        slots = _slot_of(keys)
        cached = hitting & (gather_nearby(cache.keys, slots) == keys)
        blocks, lights = gather_nearby(cache.blocks, slots), where(cached, gather_nearby(cache.lights, slots), lights)
        materials, hitting = where(cached, gather_nearby(cache.materials, slots), materials), hitting & ~cached
    while any_of(hitting):
        key = lane_of(keys, first_of(hitting))
        block, material, light = _look_up(shard, w, view, key)
        same = hitting & (keys == key)
        blocks, materials = where(same, block, blocks), where(same, material, materials)
        lights, hitting = where(same, light, lights), hitting & ~same
        if packet_width() > 1:
            slot = _slot_of(key)
            cache.keys[slot], cache.blocks[slot], cache.materials[slot], cache.lights[slot] = (
                key,
                block,
                material,
                light,
            )
    return blocks, materials, lights
