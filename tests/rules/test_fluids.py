"""Flowing water and lava, and what they make together."""

import numpy as np
import pytest
from pytest import approx
from scenes import Scene

from voxelgym import Block

WATER, LAVA = (Block.FLOWING_WATER, Block.WATER), (Block.FLOWING_LAVA, Block.LAVA)


@pytest.fixture
def slow():
    return Scene(ticks_per_step=32)


def levels(world, cells, fluid=WATER):
    return [world.get_data(*cell) if world.get_block(*cell) in fluid else None for cell in cells]


def trench(world, length):
    """Cells along x, sunk into the floor."""
    world.fill((0, 63, 5), (length - 1, 63, 5), "air")
    return [(x, 63, 5) for x in range(length)]


@pytest.mark.parametrize(("fluid", "ticks", "reach"), [("water", 5, 7), ("lava", 30, 3)])
def test_ticks_for_each_block_of_an_open_floor(scene, fluid, ticks, reach):
    scene.step(20)
    scene.world.set_block(0, 64, 10, fluid)
    scene.step()
    waits = [scene.until(lambda x=x: scene.world.get_block(x, 64, 10) != Block.AIR) for x in range(1, reach + 1)]
    assert waits == [ticks] * reach


@pytest.mark.parametrize(("fluid", "step", "reach"), [(Block.WATER, 1, 7), (Block.LAVA, 2, 3)])
def test_a_source_makes_a_settled_diamond_that_dries_without_it(slow, fluid, step, reach):
    slow.world.set_block(0, 64, 12, fluid)
    slow.step(10)
    offsets = [(x, z) for x in range(-9, 10) for z in range(-9, 10)]
    expected = [step * (abs(x) + abs(z)) if abs(x) + abs(z) <= reach else None for x, z in offsets]
    assert levels(slow.world, [(x, 64, 12 + z) for x, z in offsets], [fluid]) == expected
    slow.world.set_block(0, 64, 12, "air")
    slow.step(20)
    assert not slow.world.get_blocks((-9, 64, 3), (9, 64, 21)).any()


@pytest.mark.parametrize(("distance", "seeks"), [(1, True), (4, True), (7, False)])
def test_water_runs_only_towards_a_near_drop(slow, distance, seeks):
    slow.world.fill((distance, 60, 12), (distance, 63, 12), "air")
    slow.world.set_block(0, 64, 12, "water")
    slow.step(6)
    around = levels(slow.world, [(1, 64, 12), (-1, 64, 12), (0, 64, 11), (0, 64, 13)])
    assert around == ([1, None, None, None] if seeks else [1] * 4)
    assert all(level >= 8 for level in levels(slow.world, [(distance, y, 12) for y in range(60, 64)]))


def test_a_fall_spreads_its_full_reach_where_it_lands(slow):
    cells = trench(slow.world, 10)
    slow.world.fill((-1, 64, 4), (1, 67, 6), "glass")
    slow.world.fill((0, 64, 5), (0, 66, 5), "air")
    slow.world.set_block(0, 67, 5, "water")
    slow.step(5)
    assert levels(slow.world, cells) == [8, 1, 2, 3, 4, 5, 6, 7, None, None]


@pytest.mark.parametrize(("fluid", "ids", "middle"), [("water", WATER, 0), ("lava", LAVA, 2)])
def test_only_water_makes_a_source_between_two(slow, fluid, ids, middle):
    cells = trench(slow.world, 3)
    for cell in cells[::2]:
        slow.world.set_block(*cell, fluid)
    slow.step(5)
    assert levels(slow.world, cells, ids) == [0, middle, 0]


@pytest.mark.parametrize(
    ("x", "made"), [(0, Block.OBSIDIAN), (1, Block.COBBLESTONE), (2, Block.COBBLESTONE), (3, None)]
)
def test_water_sets_lava_by_its_level(slow, x, made):
    cells = trench(slow.world, 4)
    slow.world.set_block(*cells[0], "lava")
    slow.step(5)
    slow.world.set_block(x, 63, 6, "water")
    slow.step()
    assert slow.world.get_block(*cells[x]) == (made or Block.LAVA)


def test_lava_falling_on_water_makes_stone(slow):
    slow.world.set_block(0, 63, 12, "water")
    slow.world.set_block(0, 66, 12, "lava")
    slow.step(4)
    assert slow.world.get_block(0, 63, 12) == Block.STONE


def test_falling_lava_keeps_its_30_ticks_beside_water(scene):
    scene.world.set_block(0, 63, 5, "lava")
    scene.world.set_block(1, 62, 5, "water")
    scene.world.set_block(0, 62, 5, "flowing_lava", 8)
    scene.step(29)
    assert scene.world.get_block(0, 62, 5) == Block.FLOWING_LAVA
    scene.step(2)
    assert scene.world.get_block(0, 62, 5) == Block.LAVA


@pytest.mark.parametrize("block", ["red_flower", "sapling", "torch", "rail"])
def test_water_washes_out(slow, block):
    cells = trench(slow.world, 4)
    slow.world.set_block(2, 62, 5, "dirt")
    slow.world.set_block(*cells[2], block)
    slow.world.set_block(*cells[0], "water")
    slow.step(2)
    assert levels(slow.world, cells) == [0, 1, 2, 3] and slow.loot() == {block: 1}


@pytest.mark.parametrize("block", [Block.WOODEN_DOOR, Block.SIGN, Block.LADDER])
def test_what_stops_water(slow, block):
    cells = trench(slow.world, 4)
    slow.world.set_block(*cells[2], block, 2)
    slow.world.set_block(*cells[0], "water")
    slow.step(2)
    assert levels(slow.world, cells) == [0, 1, None, None] and slow.world.get_block(*cells[2]) == block


def test_a_current_adds_14_thousandths_a_tick(scene):
    scene.world.set_block(*trench(scene.world, 8)[0], "water")
    scene.step(50)
    scene.player.pos = (3.5, 63, 5.5)
    scene.step()
    assert scene.player.pos == approx((3.514, 63, 5.5))


def test_still_water_has_no_current(scene):
    scene.world.fill((-2, 63, -2), (2, 63, 2), "water")
    scene.step(40)
    assert scene.player.pos == approx((0.5, 63, 0.5))


def test_an_ocean_pours_into_a_cave_and_comes_to_rest(slow):
    slow.world.fill((-12, 60, -12), (12, 62, 12), "water")
    slow.world.fill((-12, 50, -12), (12, 59, 12), "air")
    for _ in range(150):
        slow.step()
        assert not slow.info["overflow"]
    assert np.all(slow.world.get_blocks((-12, 50, -12), (12, 62, 12)) == Block.WATER)


@pytest.mark.parametrize("walks", [False, True])
def test_a_flow_waits_beyond_32_blocks_and_resumes(slow, walks):
    slow.world.set_block(0, 64, 45, "water")
    slow.step(10)
    assert slow.world.get_block(1, 64, 45) == Block.AIR
    if walks:
        slow.step(4, forward=True)
    else:
        slow.player.pos = (0.5, 64, 30.5)
    slow.step(4)
    assert levels(slow.world, [(x, 64, 45) for x in range(9)]) == [*range(8), None]
