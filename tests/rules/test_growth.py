"""Random ticks: leaves, grass, saplings, farmland and wheat."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import MIDNIGHT, NOON, Scene

from voxelgym import Block

RANDOM_TICK = 1365


@pytest.fixture
def slow():
    return Scene(ticks_per_step=32)


def wait(scene, random_ticks, time=NOON):
    for _ in range(round(random_ticks * RANDOM_TICK / 32)):
        scene.world.time = time
        scene.step()


def data_in(world, lo, hi):
    return np.array([world.get_data(x, lo[1], z) for x in range(lo[0], hi[0] + 1) for z in range(lo[2], hi[2] + 1)])


def test_leaves_live_within_4_steps_of_a_log(slow):
    slow.world.fill((0, 70, 5), (7, 70, 5), "log")
    slow.world.fill((1, 70, 5), (7, 70, 5), "leaves")
    slow.world.set_block(5, 71, 5, "log")
    slow.world.set_block(5, 71, 5, "air")
    wait(slow, 10)
    assert slow.world.get_blocks((1, 70, 5), (7, 70, 5)).ravel().tolist() == [Block.LEAVES] * 4 + [Block.AIR] * 3


def test_a_block_has_a_random_tick_once_in_1365_and_a_twentieth_of_leaves_drop_saplings(slow):
    box = (-14, 70, -14), (14, 70, 14)
    slow.world.fill(*box, "leaves")
    slow.world.fill((-14, 71, -14), (14, 71, 14), "log")
    slow.world.fill((-14, 71, -14), (14, 71, 14), "air")
    wait(slow, 1)
    assert (slow.world.get_blocks(*box) == Block.LEAVES).mean() == approx(1 / math.e, abs=0.05)
    wait(slow, 3)
    assert slow.loot()["sapling"] == approx(29 * 29 / 20, abs=19)


@pytest.mark.parametrize("placed", [False, True])
def test_felling_a_log_decays_its_leaves_but_not_those_placed_since(scene, placed):
    scene.world.set_block(0, 65, 3, "stone")
    scene.world.set_block(1, 65, 2, "leaves")
    scene.dig("log")
    if placed:
        scene.world.set_block(1, 65, 3, "stone")
        scene.player.pos = (1.5, 64, 0.5)
        scene.until(lambda: scene.world.get_block(1, 65, 2) == Block.AIR, attack=True)
        scene.player.give("leaves")
        scene.step(place="leaves")
    scene.step(8 * RANDOM_TICK)
    assert scene.world.get_block(1, 65, 2) == (Block.LEAVES if placed else Block.AIR)


@pytest.mark.parametrize(("time", "grown"), [(NOON, Block.GRASS), (MIDNIGHT, Block.DIRT)])
def test_grass_spreads_in_the_light(slow, time, grown):
    slow.world.fill((0, 63, 5), (3, 63, 5), "dirt")
    slow.world.set_block(0, 63, 5, "grass")
    slow.world.set_block(8, 63, 5, "dirt")
    wait(slow, 40, time)
    assert [slow.world.get_block(x, 63, 5) for x in (0, 1, 2, 3, 8)] == [Block.GRASS, *[grown] * 3, Block.DIRT]


@pytest.mark.parametrize(("cover", "left"), [("stone", Block.DIRT), ("glass", Block.GRASS), ("torch", Block.GRASS)])
def test_grass_dies_under_an_opaque_block(slow, cover, left):
    slow.world.set_block(0, 63, 5, "grass")
    slow.world.set_block(0, 64, 5, cover)
    wait(slow, 10)
    assert slow.world.get_block(0, 63, 5) == left


def test_a_sapling_gains_a_stage_on_a_seventh_of_its_random_ticks(slow):
    box = (-12, 64, 2), (12, 64, 21)
    slow.world.fill((-12, 63, 2), (12, 63, 21), "dirt")
    slow.world.fill(*box, "sapling")
    slow.world.fill((-12, 67, 2), (12, 67, 21), "glass")
    wait(slow, 7)
    assert np.all(slow.world.get_blocks(*box) == Block.SAPLING)
    assert (data_in(slow.world, *box) == 0).mean() == approx(1 / math.e, abs=0.06)


def test_a_sapling_becomes_a_tree_only_in_the_light(slow):
    slow.world.set_block(0, 63, 6, "dirt")
    slow.world.set_block(0, 64, 6, "sapling")
    wait(slow, 40, MIDNIGHT)
    assert (slow.world.get_block(0, 64, 6), slow.world.get_data(0, 64, 6)) == (Block.SAPLING, 0)
    wait(slow, 70)
    tree = slow.world.get_blocks((-3, 64, 3), (3, 73, 9))
    assert 4 <= (tree[3, :, 3] == Block.LOG).sum() == (tree == Block.LOG).sum() <= 6
    assert (tree == Block.LEAVES).sum() > 30


def test_farmland_is_wet_within_4_of_water_and_goes_back_to_dirt_when_dry_and_bare(slow):
    slow.world.set_block(0, 63, 5, "water")
    slow.world.fill((1, 63, 5), (6, 63, 5), "farmland")
    slow.world.set_block(6, 64, 5, "wheat_crop")
    wait(slow, 10)
    assert data_in(slow.world, (1, 63, 5), (6, 63, 5)).tolist() == [7, 7, 7, 7, 0, 0]
    assert [slow.world.get_block(x, 63, 5) for x in (4, 5, 6)] == [Block.FARMLAND, Block.DIRT, Block.FARMLAND]


def test_wheat_from_hoe_to_harvest(slow):
    slow.world.set_block(0, 63, 2, "dirt")
    slow.world.set_block(3, 63, 2, "water")
    slow.player.pitch = 40
    slow.hold("wooden_hoe")
    slow.step(use=True)
    slow.player.give("seeds")
    slow.step(place="seeds")
    assert [slow.world.get_block(0, y, 2) for y in (63, 64)] == [Block.FARMLAND, Block.WHEAT_CROP]
    wait(slow, 120)
    assert slow.world.get_data(0, 64, 2) == 7
    slow.world.set_block(0, 63, 2, "stone")
    slow.step()
    assert slow.loot()["wheat"] == 1 and slow.loot()["seeds"] <= 3


@pytest.mark.parametrize(("wet", "odds"), [(True, 25 // 4 + 1), (False, 25 // 2 + 1)])
def test_wheat_grows_faster_on_wet_farmland(slow, wet, odds):
    plots = [(x, z) for x in range(-15, 16, 2) for z in range(-15, 16, 2)]
    for x, z in plots:
        slow.world.set_block(x + 1, 63, z + 1, "water" if wet and (x, z) != (-1, -1) else "stone")
        slow.world.set_block(x, 63, z, "farmland", 7 * wet)
        slow.world.set_block(x, 64, z, "wheat_crop")
    wait(slow, 14)
    assert np.mean([slow.world.get_data(x, 64, z) for x, z in plots]) == approx(14 / odds, rel=0.17)


@pytest.mark.parametrize(("torch_x", "grows"), [(None, False), (4, True), (5, False)])
def test_wheat_needs_light_9_above_it_at_night(slow, torch_x, grows):
    slow.world.set_block(0, 63, 5, "farmland", 7)
    slow.world.set_block(0, 63, 6, "water")
    slow.world.set_block(0, 64, 5, "wheat_crop")
    if torch_x:
        slow.world.set_block(torch_x, 64, 5, "torch")
    wait(slow, 40, MIDNIGHT)
    assert (slow.world.get_data(0, 64, 5) > 0) == grows
