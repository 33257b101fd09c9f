"""What the generator makes, and that the caches of blocks and light agree with the rules."""

import functools
import itertools

import numpy as np
import pytest
from scenes import Scene

from voxelgym import Block
from voxelgym.sim.world.blocks import find_section
from voxelgym.sim.world.sky_light import light_from_above, sky_light
from voxelgym.state.world import MISSING

PLACES = [(0, 0), (-1000, 300), (1_000_000, -1_000_000), (-1_000_000, 1_000_000)]
PLANTS = [Block.LOG, Block.LEAVES, Block.YELLOW_FLOWER, Block.RED_FLOWER]
CLEAR = [Block.AIR, Block.GLASS, Block.YELLOW_FLOWER, Block.RED_FLOWER]


def natural(seed=0, **options):
    return Scene(seed=seed, terrain="natural", obs="rgb", image_size=4, **options)


@functools.cache
def survey():
    """Twelve patches of 4 x 4 chunks, indexed [patch, x, y, z]."""
    corners = [(seed, (x & ~15) - 32, (z & ~15) - 32) for seed in range(3) for x, z in PLACES]
    return np.array([natural(seed).world.get_blocks((x, 0, z), (x + 63, 127, z + 63)) for seed, x, z in corners])


def height_over(mask):
    """One more than the y of the highest True, along the second axis from the end."""
    return (mask * np.arange(1, 129, dtype=np.uint8)[:, None]).max(axis=-2).astype(int)


def ground():
    return height_over(~np.isin(survey(), [Block.AIR, Block.WATER, *PLANTS])) - 1


def heights_of(block):
    return np.nonzero(survey() == block)[2]


def visit(scene, x, z, y=64):
    scene.player.pos, scene.player.vel, scene.player.health = (x, y, z), (0, 0, 0), 20
    scene.step()


def around(scene, x, z, radius=24):
    return scene.world.get_blocks((x - radius, 0, z - radius), (x + radius, 127, z + radius))


def test_flat_terrain(scene):
    column = scene.world.get_blocks((-70_000, -2, 5), (-70_000, 129, 5)).ravel()
    assert column.tolist() == [Block.AIR] * 2 + [Block.STONE] * 64 + [Block.AIR] * 66


def test_layers():
    blocks, top = survey(), ground()
    surface = np.take_along_axis(blocks, top[:, :, None], 2)[:, :, 0]
    assert (blocks[:, :, 0] == Block.BEDROCK).all()
    assert 64 - 52 <= np.percentile(top, 1) < 60 and 72 < top.max() <= 64 + 52
    assert (surface[top > 64] == Block.GRASS).mean() > 0.9 and (surface[top <= 63] == Block.SAND).mean() > 0.9
    assert heights_of(Block.WATER).max() == 63 and heights_of(Block.GRASS).min() > 63
    assert ((surface == Block.SAND) & (top >= 63)).any(), "beaches"
    assert heights_of(Block.LAVA).max() < 16


@pytest.mark.parametrize(
    ("ore", "per_chunk", "below"),
    [
        ("iron_ore", 20 * 6, 64),
        ("gold_ore", 2 * 5, 32),
        ("diamond_ore", 1 * 7, 16),
        ("redstone_ore", 4 * 7, 16),
        ("coal_ore", 20 * 8 / 2, 128),
    ],
)
def test_ores(ore, per_chunk, below):
    """Only the veins that fall in stone count: for coal, about half."""
    heights = heights_of(Block[ore.upper()])
    assert heights.max() < below
    assert 0.7 < len(heights) / (12 * 16) / per_chunk < 1.15


def test_caves_exist_reach_the_surface_and_never_touch_water():
    blocks = survey()
    hollow, water = np.isin(blocks, [Block.AIR, Block.LAVA]), blocks == Block.WATER
    assert 0.01 < hollow[:, :, 12:40].mean() < 0.2
    assert (np.take_along_axis(blocks, ground()[:, :, None], 2) == Block.STONE).any()
    assert not (water[:, :, 1:] & hollow[:, :, :-1]).any()
    for a, b in itertools.permutations((water, hollow)):
        assert not (a[:, 1:] & b[:, :-1]).any() and not (a[..., 1:] & b[..., :-1]).any()


@pytest.mark.parametrize("axis", [1, 3], ids=["x", "z"])
@pytest.mark.parametrize("block", ["leaves", "iron_ore", "coal_ore", "air"])
def test_trees_ores_and_caves_cross_chunk_borders(block, axis):
    found = np.moveaxis((survey()[:, :, :40] if block == "air" else survey()) == Block[block.upper()], axis, 0)
    continued = (found[1:] & found[:-1]).sum(axis=(1, 2, 3))
    assert continued[15::16].mean() > 0.7 * continued.mean() > 0


def test_every_tree_stands_on_soil_and_has_its_crown():
    blocks = survey()
    log = blocks == Block.LOG
    patch, x, y, z = np.nonzero(log & ~np.roll(log, 1, axis=2))
    assert len(x) > 50 and np.isin(blocks[patch, x, y - 1, z], [Block.GRASS, Block.DIRT]).all()
    patch, x, y, z = np.nonzero((log & ~np.roll(log, -1, axis=2))[:, 1:-1, :, 1:-1])
    for dx, dz in ((0, 1), (2, 1), (1, 0), (1, 2)):
        assert (blocks[patch, x + dx, y, z + dz] != Block.AIR).all()


def test_each_seed_and_place_has_its_own_terrain():
    assert len({patch.tobytes() for patch in survey()}) == 12


@pytest.mark.parametrize(("x", "z"), PLACES)
@pytest.mark.parametrize("seed", [0, 1])
def test_cached_sections_equal_the_rules(seed, x, z):
    scene = natural(seed, view_distance=64)
    scene.world.fill((x - 18, 50, z - 2), (x + 2, 100, z + 1), "glass")
    scene.world.fill((x - 3, 5, z - 18), (x, 70, z + 3), "air")
    visit(scene, x, z)
    batch = scene.env._batch
    assert all(find_section(batch.on_host(0)[0], x - 24, y, z + 24) != MISSING for y in range(8, 128, 16))
    cached = around(scene, x, z)
    batch.memory.drop_columns(0, None)
    assert find_section(batch.on_host(0)[0], x, 64, z) == MISSING
    assert (cached == around(scene, x, z)).all()


def test_terrain_is_the_same_in_any_order_of_generation():
    stops, seen = [(0, 0), (-40, 10), (30, -35), (500, 500), (20, 45)], []
    for order in (stops, stops[::-1], stops[2:], []):
        scene = natural(3)
        for stop in (*order, (0, 0)):
            visit(scene, *stop)
        seen.append(around(scene, 0, 0, 32))
    assert all((blocks == seen[0]).all() for blocks in seen[1:])


@pytest.mark.parametrize("seed", range(3))
def test_cached_sky_light_equals_the_rules_after_edits(seed):
    scene, random = natural(seed, start="forest", break_speed=1000), np.random.default_rng(seed)
    x, y, z = np.floor(scene.player.pos).astype(int).tolist()
    for block in ("stone", "leaves", "glass", "water", "air", "air") * 2:  # these reach the cache through generation
        low = np.array((x, y, z)) + random.integers((-8, -6, -8), (6, 10, 6))
        scene.world.fill(low, low + random.integers(1, 5, 3), block)
    scene.player.give("dirt", 200)
    scene.player.give("leaves", 200)
    for verb in ({"attack": True}, {"place": "dirt"}, {"attack": True}, {"place": "leaves"}) * 40:  # and these in place
        scene.player.pos, scene.player.health = (x + random.uniform(-5, 5), y + 1, z + random.uniform(-5, 5)), 20
        scene.player.yaw, scene.player.pitch = random.uniform(-180, 180), random.uniform(-90, 90)
        scene.step(2, **verb)
    batch = scene.env._batch
    world = batch.on_host(0)[0]
    tops = height_over(~np.isin(around(scene, x, z, 10), CLEAR))
    for (i, k), top in np.ndenumerate(tops):
        below, above = (light_from_above(world, x + i - 10, int(top) + dy, z + k - 10) for dy in (-1, 0))
        assert below < above == 15
    cells = (np.array((x, y, z)) + random.integers((-7, -3, -7), (8, 6, 8), (150, 3))).tolist()
    cached = [sky_light(world, *cell) for cell in cells]
    batch.memory.drop_columns(0, None)
    assert cached == [sky_light(world, *cell) for cell in cells] and len(set(cached)) > 2
