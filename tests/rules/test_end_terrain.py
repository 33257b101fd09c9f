"""The End's terrain: the island, its pillars and the void."""

import numpy as np
import pytest
from scenes import Scene

from voxelgym import Block
from voxelgym.sim.world.blocks import find_section
from voxelgym.state.dimensions import END_X
from voxelgym.state.world import MISSING

REACH = 112


def in_the_end(seed, pos, **options):
    scene = Scene(seed=seed, dimensions=True, **options)
    scene.player.dimension, scene.player.pos = "end", pos
    return scene


def island(seed):
    world = Scene(seed=seed, dimensions=True).world
    halves = [world.get_blocks((x, 0, -REACH), (x + REACH - 1, 127, REACH), dimension="end") for x in (-REACH, 0)]
    return np.concatenate(halves)


@pytest.mark.parametrize("seed", range(2))
def test_the_island_has_a_radius_of_about_90_and_about_ten_pillars(seed):
    blocks = island(seed)
    assert set(np.unique(blocks)) == {Block.AIR, Block.END_STONE, Block.OBSIDIAN, Block.BEDROCK, Block.FIRE}
    stone = blocks == Block.END_STONE
    assert 82 < np.sqrt(stone.any(axis=1).sum() / np.pi) < 100 and 36 <= stone.sum(axis=1).max() <= 48
    assert not (stone[[0, -1]].any() or stone[:, :, [0, -1]].any())
    assert 59 <= np.flatnonzero(stone[REACH, :, REACH])[-1] <= 63
    caps = np.argwhere(blocks == Block.BEDROCK)
    assert len(caps) in (10, 11) and (blocks == Block.FIRE).sum() == len(caps)
    for x, y, z in caps:
        assert blocks[x, y + 1, z] == Block.FIRE and blocks[x, 55, z] == Block.END_STONE
        assert (blocks[x, 56:y, z] == Block.OBSIDIAN).all() and 59 + 6 < y <= 64 + 37
        assert (blocks[x - 5 : x + 6, y - 1, z] == Block.OBSIDIAN).sum() in (3, 5, 7, 9)


@pytest.mark.parametrize(("seed", "x", "z"), [(0, 0, 0), (1, 80, 5), (2, -45, -60)])
def test_cached_sections_equal_the_blocks_read_one_by_one(seed, x, z):
    scene = in_the_end(seed, (x, 64, z), view_distance=64, obs=["depth"])
    scene.step()
    batch, box = scene.env._batch, ((x - 32, 0, z - 32), (x + 32, 127, z + 32))
    assert all(find_section(batch.on_host(0)[0], END_X + x - 24, y, z + 24) != MISSING for y in range(8, 128, 16))
    cached = scene.world.get_blocks(*box, dimension="end")
    batch.memory.drop_columns(0, None)
    assert find_section(batch.on_host(0)[0], END_X + x, 64, z) == MISSING
    assert (cached == scene.world.get_blocks(*box, dimension="end")).all() and (cached == Block.END_STONE).any()


def test_falling_into_the_void_kills():
    scene = in_the_end(0, (140, 60, 0))
    scene.until(lambda: scene.player.health == 0, 200)
    assert scene.player.pos[1] < -64 and scene.terminated
