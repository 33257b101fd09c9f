"""Nothing is lost silently: edits and entities outlast distance, pools grow, and an overflow says so."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from scenes import Scene

from voxelgym import Block, Overflow
from voxelgym.backends.cpu import CpuBackend
from voxelgym.batch.batch import Batch
from voxelgym.sim.world.blocks import find_section
from voxelgym.state.world import MISSING


def test_a_hole_an_item_and_a_pig_outlast_a_walk_of_1000_blocks():
    scene = Scene(break_speed=100, ticks_per_step=8)
    pig = scene.world.spawn("pig", (6.5, 64, 0.5))
    scene.hold("diamond")
    scene.player.yaw = 90
    scene.step(drop=True)
    scene.player.pitch = 45
    scene.until(lambda: scene.world.get_block(-2, 63, 0) == Block.AIR, attack=True)
    scene.player.yaw = 0
    scene.until(lambda: scene.player.pos[2] > 1000, forward=True, sprint=True)
    scene.player.yaw = 180
    scene.until(lambda: scene.player.pos[2] < 3, forward=True, sprint=True)
    assert scene.world.get_block(-2, 63, 0) == Block.AIR and Block.AIR in scene.obs["voxels"][3]
    assert scene.dropped() == {"diamond": 1} and pig.health == 10
    place = pig.pos
    scene.until(lambda: pig.pos != place, 50)


@pytest.mark.parametrize("far", [1000, -1_000_000])
def test_they_outlast_a_round_trip_over_natural_terrain(far):
    scene = Scene(terrain="natural", obs="pixels", image_size=8, break_speed=1000)
    home = x, y, z = scene.player.pos
    corner = np.floor(home).astype(int)
    scene.player.pitch = 90
    scene.step(attack=True)
    blocks = scene.world.get_blocks(corner - 8, corner + 8)
    assert blocks[8, 7, 8] == Block.AIR
    pig, (item,) = scene.world.spawn("pig", (x, y, z)), scene.of_kind("item")
    for share in (*np.linspace(0.04, 1, 25), *np.linspace(1, 0.04, 25)):
        scene.player.pos, scene.player.vel = (x + share * far, 120, z), (0, 0, 0)
        scene.step()
    scene.player.pos = home
    scene.step()
    assert (scene.world.get_blocks(corner - 8, corner + 8) == blocks).all()
    assert scene.world.entities() == [item, pig]


def test_an_edit_that_restores_the_base_leaves_no_trace(scene):
    before = scene.env.state_hash()
    scene.world.fill((-3, 60, -3), (3, 63, 3), "dirt")
    assert scene.env.state_hash() != before
    scene.world.fill((-3, 60, -3), (3, 63, 3), "stone")
    assert scene.env.state_hash() == before


def test_the_order_of_edits_is_not_part_of_the_state():
    first, second = Scene(), Scene()
    cells = [(40, 3, -900), (-1, 70, 0), (0, 70, 0), (15, 127, 16)]
    for scene, order in ((first, cells), (second, cells[::-1])):
        for cell in order:
            scene.world.set_block(*cell, "planks")
    assert first.env.state_hash() == second.env.state_hash()


def test_the_edit_pool_grows_as_a_player_digs():
    scene, holes = Scene(break_speed=1000, ticks_per_step=6), 5000
    scene.player.pitch = 90
    for x in range(holes):
        scene.player.pos, scene.player.vel = (x + 0.5, 64, 0.5), (0, 0, 0)
        scene.step(attack=True)
        assert not scene.truncated
    assert (scene.world.get_blocks((0, 63, 0), (holes - 1, 63, 0)) == Block.AIR).all()


def test_the_parked_pool_grows_as_a_player_leaves_a_trail():
    scene = Scene(ticks_per_step=4)
    for _ in range(1000):
        scene.hold("wooden_sword")  # which cannot merge
        scene.step(drop=True, back=True)
    assert not scene.truncated and len(scene.world.entities()) == 1000


def test_the_entity_pool_grows_to_2048_and_then_truncates_with_the_reason(scene):
    for count in range(1, 2049):
        scene.hold("wooden_sword")
        scene.step(drop=True)
        assert scene.truncated == (count == 2048)
    assert scene.info["overflow"] == Overflow.ENTITIES and not scene.terminated
    assert len(scene.world.entities()) == 2047 and scene.player.count("wooden_sword") == 1
    with pytest.raises(ValueError, match="2,048"):
        scene.world.spawn("pig", (0, 64, 0))
    assert scene.env.reset()[1]["overflow"] == Overflow.NONE


def test_a_reset_forgets_the_last_episode(scene):
    fresh = scene.env.state_hash()
    scene.world.fill((-20, 60, -20), (20, 62, 20), "dirt")
    for z in range(200):
        scene.world.spawn("pig", (3, 64, z))
    scene.hold("dirt")
    scene.step(5, forward=True)
    obs, _ = scene.env.reset(seed=0)
    assert scene.env.state_hash() == fresh and Block.DIRT not in obs["voxels"]


def test_170_pigs_dying_in_one_tick_fit_a_new_env_too(scene):
    pigs = [scene.world.spawn("pig", (place % 17 - 8, 64, place // 17 + 5)) for place in range(170)]
    for pig in pigs:
        pig.health = 0
    other = Scene(seed=5)
    other.env.restore(scene.env.snapshot())
    for _ in range(80):  # loot is metered by effort: 56 pigs drop theirs at once, and then 2 a tick
        scene.step()
        other.step()
        assert scene.env.state_hash() == other.env.state_hash()
        assert not scene.info["overflow"] and not other.info["overflow"]
    assert not scene.of_kind("pig") and scene.dropped() == other.dropped() and scene.dropped()["porkchop"] >= 170


def test_a_crowded_cache_never_takes_sections_from_the_camera():
    env = gym.make("voxelgym/Sandbox-v0", obs=["rgb", "segmentation"], mobs=False, gamma=1.0, terrain="flat").unwrapped
    env.reset(seed=0)
    env.world.fill((1, 31, 1), (30, 33, 30), "air")
    env.world.fill((-32, 70, -32), (47, 70, 47), "glass")  # so that no section in view is empty sky
    env.world.players[0].pos, env.world.players[0].yaw = (15.9, 31, 15.9), -45
    for pos in [(47.5, 31, 15.9), (15.9, 31, 47.5), (15.9, 62.5, 15.9)]:  # their surroundings lie outside the view
        env.world.spawn("pig", pos)
    snapshot = env.snapshot()
    tight = Batch([env._batch.config], 1, CpuBackend(1), sections=0)
    tight.restore(snapshot, [0])
    world = tight.on_host(0)[0]
    cells = itertools.product(range(-32, 64, 16), range(0, 96, 16), range(-32, 64, 16))
    gaps = {cell: np.maximum(np.abs(np.add(cell, 8) - (15.9, 32.62, 15.9)) - 8, 0) for cell in cells}
    in_sight = [cell for cell, gap in gaps.items() if np.linalg.norm(gap) < 32 or gap.max() < 23]  # or lit for it
    assert len(in_sight) > 64 and all(find_section(world, *cell) != MISSING for cell in in_sight)
    assert np.array_equal(tight.buffers["rgb"][0], env.restore(snapshot)["rgb"])
