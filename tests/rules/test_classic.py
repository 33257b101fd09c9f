"""terrain="classic": a bounded flat world at 60 ticks a second."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import Scene

from voxelgym import Block


def classic(**options):
    return Scene(terrain="classic", **options)


def test_the_world_is_256_square_with_grass_at_42():
    scene = classic()
    for place in (scene.player.pos, (0.5, 43, 0.5), (255.5, 43, 255.5)):
        scene.player.pos = place
        scene.step()
        expected = np.zeros((260, 4, 260), np.uint8)
        expected[2:-2, :2, 2:-2] = np.array([Block.STONE, Block.GRASS])[:, None]
        np.testing.assert_array_equal(scene.world.get_blocks((-2, 41, -2), (257, 44, 257)), expected)


@pytest.mark.parametrize("cell", [(-1, 43, 5), (5, 43, 256), (5, 64, 5)])
def test_nothing_can_be_built_outside_it(cell):
    with pytest.raises(ValueError, match="outside classic terrain"):
        classic().world.set_block(*cell, "stone")


def test_it_runs_at_60_frames_a_second_and_always_by_day():
    scene = classic()
    scene.step(10)
    assert (scene.env.metadata["render_fps"], Scene().env.metadata["render_fps"], scene.world.time) == (60, 20, 0)


def test_a_jump_is_1_07_high():
    scene = classic()
    scene.step()
    scene.step(jump=True)
    heights = [(scene.step(), scene.player.pos[1])[1] for _ in range(60)]
    assert max(heights) - 43 == approx(1.07, abs=0.005) and heights[-1] == 43


def test_walking_speed():
    scene = classic()
    scene.step(60, forward=True)
    start = scene.player.pos
    scene.step(forward=True)
    assert math.dist(start, scene.player.pos) == approx(0.02 / (1 - 0.91 * 0.8))


@pytest.mark.parametrize("place", [(-5, 43, 100), (100, 101, 100)], ids=["under", "over"])
def test_a_body_out_of_bounds_is_put_back_unhurt(place):
    scene = classic(ticks_per_step=30)
    scene.player.pos = place
    scene.step(35)
    x, y, z = scene.player.pos
    assert 0 <= x <= 256 and 0 <= z <= 256 and (x, z) != place[::2] and (y, scene.player.health) == (43, 20)


@pytest.mark.parametrize("difficulty", ["peaceful", "hard"])
def test_100_harmless_zombies_roam_the_whole_map(difficulty):
    scene = classic(mobs=True, ticks_per_step=30, difficulty=difficulty, start_time=6000)
    zombies = scene.world.entities()
    assert [(zombie.kind, zombie.pos) for zombie in zombies] == [("zombie", (128, 43, 128))] * 100
    scene.step(100)
    before = np.array([zombie.pos for zombie in zombies])
    scene.step()
    assert (before != [zombie.pos for zombie in zombies]).any(axis=1).all()
    assert np.ptp(before[:, ::2], axis=0).min() > 100 and 0.1 < (before[:, 1] > 43).mean() < 0.5
    assert scene.world.entities() == zombies and {zombie.health for zombie in zombies} == {scene.player.health} == {20}
