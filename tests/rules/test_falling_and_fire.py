"""Sand and gravel that fall, and fire."""

import numpy as np
import pytest
from pytest import approx
from scenes import Scene

from voxelgym import Block


def column(world, top):
    return world.get_blocks((0, 64, 5), (0, top, 5)).ravel().tolist()


def test_sand_falls_with_gravity_004_and_drag_098(scene):
    scene.world.set_block(0, 80, 5, "sand")
    scene.until(lambda: scene.of_kind("falling_block"), 5)
    (sand,), height, speed = scene.of_kind("falling_block"), 80, 0
    for _ in range(20):
        height, speed = height + speed - 0.04, (speed - 0.04) * 0.98
        assert sand.pos == approx((0.5, height, 5.5))
        scene.step()


@pytest.mark.parametrize("gap", [1, 3, 20])
def test_a_column_lands_whole_and_in_order(scene, gap):
    blocks = [Block.SAND, Block.GRAVEL, Block.GRAVEL] * 3
    scene.world.set_block(0, 63 + gap, 5, "stone")
    for rise, block in enumerate(blocks):
        scene.world.set_block(0, 64 + gap + rise, 5, block)
    scene.step(10)
    assert column(scene.world, 72 + gap)[gap:] == blocks
    scene.world.set_block(0, 63 + gap, 5, "air")
    scene.step(100)
    assert column(scene.world, 72 + gap) == blocks + [Block.AIR] * gap and not scene.world.entities()


def test_a_wide_ceiling_of_sand_loses_nothing():
    scene = Scene(ticks_per_step=32)
    scene.world.fill((-4, 70, 4), (4, 73, 12), "sand")
    scene.step(20)
    assert np.all(scene.world.get_blocks((-4, 64, 4), (4, 67, 12)) == Block.SAND) and not scene.world.entities()


def test_digging_brings_gravel_down(scene):
    scene.world.set_block(0, 66, 2, "gravel")
    scene.dig("dirt")
    scene.step(30)
    assert scene.world.get_blocks((0, 64, 2), (0, 66, 2)).ravel().tolist() == [Block.GRAVEL, Block.AIR, Block.AIR]


@pytest.mark.parametrize("block", [Block.TORCH, Block.SLAB, Block.RAIL])
def test_sand_that_lands_in_a_taken_cell_drops(scene, block):
    scene.world.set_block(0, 64, 5, block)
    scene.world.set_block(0, 68, 5, "sand")
    scene.step(40)
    assert column(scene.world, 65) == [block, Block.AIR] and scene.dropped() == {"sand": 1}


def test_sand_sinks_through_water(scene):
    scene.world.fill((0, 60, 5), (0, 63, 5), "water")
    scene.world.set_block(0, 66, 5, "sand")
    scene.step(60)
    assert scene.world.get_block(0, 60, 5) == Block.SAND


def test_flint_and_steel_lights_a_fire_that_ages_every_20_ticks_and_dies_on_stone(scene):
    scene.hold("flint_and_steel")
    scene.player.pitch = 40
    scene.step(use=True)
    assert scene.world.get_block(0, 64, 2) == Block.FIRE and scene.player.held == ("flint_and_steel", 1, 1)
    assert [scene.until(lambda age=age: scene.world.get_data(0, 64, 2) == age) for age in (1, 2, 3)] == [20] * 3
    scene.step(60)
    assert not scene.world.get_blocks((-3, 64, -1), (3, 68, 5)).any()


@pytest.mark.parametrize(
    ("block", "burns"),
    [(name, True) for name in ("planks", "log", "leaves", "white_wool", "bookshelf")] + [("dirt", False)],
)
def test_fire_spreads_through_what_burns_and_ends(block, burns):
    scene, fires = Scene(ticks_per_step=32), []
    scene.world.fill((-3, 64, 8), (3, 66, 10), block)
    scene.world.fill((-1, 64, 7), (1, 64, 7), "fire")
    for _ in range(400):
        scene.step()
        fires.append((scene.world.get_blocks((-5, 64, 6), (5, 72, 12)) == Block.FIRE).sum())
    left = (scene.world.get_blocks((-3, 64, 8), (3, 66, 10)) == Block[block.upper()]).sum()
    assert (max(fires) > 10 and left < 32) if burns else (max(fires) == 3 and left == 63)
    assert fires[-1] == 0 and not scene.dropped()


def test_water_puts_a_fire_out(scene):
    scene.world.set_block(0, 63, 12, "log")
    scene.world.set_block(0, 64, 12, "fire")
    scene.world.set_block(1, 64, 12, "water")
    scene.step(6)
    assert scene.world.get_block(0, 64, 12) == Block.FLOWING_WATER and not scene.dropped()
