"""Checks block light against a plain flood fill."""

import ctypes
import random

import numpy as np

from voxelgym import Block
from voxelgym.content.packing import content
from voxelgym.sensors.camera.block_light import block_light_at
from voxelgym.sim.world.block_light import has_block_light
from voxelgym.state.shard import LightVolume

EMITS = {
    "torch": 14,
    "fire": 15,
    "lava": 15,
    "flowing_lava": 15,
    "lit_furnace": 13,
    "redstone_torch": 7,
    "brown_mushroom": 1,
}
REACH = 14


def camera_glow(scene):
    return LightVolume.from_address(ctypes.addressof(ctypes.c_char.from_buffer(scene.env._batch.buffers["glows"])))


def flood_fill(world, lo, hi):
    """The light from lo to hi, by spreading every source that could reach there."""
    blocks = world.get_blocks(np.subtract(lo, REACH).tolist(), np.add(hi, REACH).tolist())
    clear = np.array([content().blocks[block].opacity < 15 for block in range(max(Block) + 1)])[blocks]
    light = sum((blocks == Block[name.upper()]) * level for name, level in EMITS.items())
    for _ in range(REACH):
        near = np.max([np.roll(light, way, axis) for way in (-1, 1) for axis in range(3)], axis=0)
        light = np.maximum(light, clear * (near - 1))
    return light[REACH:-REACH, REACH:-REACH, REACH:-REACH]


def assert_lights_agree(scene, lo, hi, searches=4):
    expected, glow, world = flood_fill(scene.world, lo, hi), camera_glow(scene), scene.world._world
    cells = {index: np.add(index, lo).tolist() for index in np.ndindex(expected.shape)}
    np.testing.assert_array_equal([block_light_at(glow, *cell) for cell in cells.values()], expected.ravel())
    for index in random.Random(0).sample([index for index in cells if expected[index] > 7], searches):
        level = int(expected[index])
        assert has_block_light(world, *cells[index], level)
        assert level == 15 or not has_block_light(world, *cells[index], level + 1)
