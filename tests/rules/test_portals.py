"""Lighting Nether portals, and putting them out."""

import numpy as np
import pytest
from portal_scenes import build_frame, build_portal, portal_cells
from scenes import Scene, click, make_vec

from voxelgym import Block


@pytest.fixture
def scene():
    return Scene(dimensions=True, break_speed=100)


@pytest.mark.parametrize("along", "xz")
@pytest.mark.parametrize(("width", "height", "corners"), [(2, 3, False), (2, 3, True), (5, 4, False), (21, 21, True)])
def test_fire_anywhere_in_a_frame_fills_it_in_one_tick(scene, along, width, height, corners):
    lo, hi = build_frame(scene.world, (3, 64, 3), width, height, along, corners)
    scene.world.set_block(*hi, "fire")
    scene.step()
    assert len(portal_cells(scene.world, lo, hi)) == width * height
    assert scene.world.get_data(*lo) == (1 if along == "x" else 2)


@pytest.mark.parametrize(("width", "height"), [(1, 3), (2, 2), (22, 3), (2, 22)])
def test_a_frame_of_the_wrong_size_only_burns(scene, width, height):
    lo, hi = build_frame(scene.world, width=width, height=height)
    scene.world.set_block(*lo, "fire")
    scene.step(5)
    assert scene.world.get_block(*lo) == Block.FIRE
    scene.step(120)
    assert not scene.world.get_blocks(lo, hi).any()


@pytest.mark.parametrize(
    ("cell", "block"),
    [((1, 63, 3), "stone"), ((-1, 66, 3), "stone"), ((2, 65, 3), "air"), ((1, 67, 3), "air"), ((1, 66, 3), "stone")],
)
def test_a_frame_must_be_whole_and_empty(scene, cell, block):
    lo, hi = build_frame(scene.world)
    scene.world.set_block(*cell, block)
    scene.world.set_block(*lo, "fire")
    scene.step(2)
    assert not portal_cells(scene.world, lo, hi)


@pytest.mark.parametrize(("dimension", "cells"), [("overworld", 6), ("nether", 6), ("end", 0)])
def test_a_frame_lights_far_from_every_player_but_not_in_the_end(scene, dimension, cells):
    lo, hi = build_frame(scene.world, (-500, 64, 300), dimension=dimension)
    scene.world.set_block(*lo, "fire", dimension=dimension)
    scene.step()
    assert len(portal_cells(scene.world, lo, hi, dimension)) == cells


def test_nothing_happens_without_dimensions():
    scene = Scene()
    lo, _ = build_frame(scene.world)
    scene.world.set_block(*lo, "fire")
    scene.world.set_block(0, 64, 0, "portal")
    scene.step(60)
    assert scene.world.get_block(*lo) == Block.FIRE
    scene.step(40)
    assert scene.player.pos == (0.5, 64, 0.5)


@pytest.mark.parametrize(("yaw", "pitch"), [(0, 29), (10, 0)])
def test_flint_and_steel_lights_the_sill_or_a_side_and_counts_as_opened(yaw, pitch):
    scene = Scene({"options": {"dimensions": True}, "rewards": {"lit": {"event": "opened", "of": "portal"}}})
    inside = build_frame(scene.world)
    scene.hold("flint_and_steel")
    scene.player.yaw, scene.player.pitch = yaw, pitch
    assert scene.step(10, use=True) == 1
    assert len(portal_cells(scene.world, *inside)) == 6


def test_spreading_fire_lights_a_frame(scene):
    inside = build_frame(scene.world)
    scene.world.fill((-1, 64, 4), (2, 67, 5), "bookshelf")
    scene.world.fill((0, 64, 6), (1, 64, 6), "fire")
    scene.world.fill((0, 64, 2), (1, 64, 2), "fire")
    scene.until(lambda: portal_cells(scene.world, *inside), 600)


@pytest.mark.parametrize(("width", "height"), [(2, 3), (21, 21)])
@pytest.mark.parametrize(("cell", "block"), [((-1, 65, 3), "air"), ((1, 63, 3), "stone"), ((1, 65, 3), "air")])
def test_losing_a_block_puts_it_all_out_in_one_tick(scene, width, height, cell, block):
    inside = build_portal(scene.world, width=width, height=height)
    scene.world.set_block(*cell, block)
    scene.step()
    assert not scene.world.get_blocks(*inside).any()


def test_a_corner_or_a_neighbouring_portal_may_go(scene):
    inside, beside = build_portal(scene.world), build_portal(scene.world, (0, 64, 4))
    scene.world.set_block(-1, 67, 3, "obsidian")
    scene.world.set_block(-1, 67, 3, "air")
    scene.world.set_block(2, 65, 4, "air")
    scene.step(2)
    assert (len(portal_cells(scene.world, *inside)), portal_cells(scene.world, *beside)) == (6, [])


def test_mining_the_frame_puts_it_out_and_it_can_be_relit(scene):
    inside = build_portal(scene.world, (1, 64, 2))
    scene.hold("diamond_pickaxe")
    scene.until(lambda: scene.world.get_block(0, 65, 2) == Block.AIR, 10, attack=True)
    assert not portal_cells(scene.world, *inside)
    scene.world.set_block(0, 65, 2, "obsidian")
    scene.world.set_block(1, 64, 2, "fire")
    scene.step()
    assert len(portal_cells(scene.world, *inside)) == 6


def test_a_blast_puts_it_out_and_leaves_the_frame(scene):
    inside = build_portal(scene.world, (0, 64, 20))
    scene.world.spawn("tnt", (1, 64, 17.5))
    scene.step(85)
    assert not portal_cells(scene.world, *inside) and not scene.dropped()["portal"]
    assert (scene.world.get_blocks((-1, 63, 20), (2, 67, 20)) == Block.OBSIDIAN).sum() == 10


def test_a_bucket_puts_it_out_but_flowing_fluid_stays_outside(scene):
    inside = build_portal(scene.world)
    scene.world.set_block(0, 64, 4, "water")
    scene.step(12)
    assert len(portal_cells(scene.world, *inside)) == 6
    scene.hold("water_bucket")
    click(scene)
    assert not portal_cells(scene.world, *inside) and scene.player.count("bucket") == 1


def test_the_crosshair_stops_at_a_portal_except_from_inside_it(scene):
    inside = build_portal(scene.world)
    scene.world.set_block(0, 65, 4, "dirt")
    scene.step(10, attack=True)
    assert scene.world.get_block(0, 65, 4) == Block.DIRT
    scene.player.pos = (0.5, 64, 3.5)
    scene.step(10, attack=True)
    assert scene.world.get_block(0, 65, 4) == Block.AIR and len(portal_cells(scene.world, *inside)) == 6


def test_portal_blocks_with_no_frame_stay_until_one_is_lost(scene):
    for y in (64, 65, 66):
        scene.world.set_block(4, y, 4, "portal")
        scene.world.set_block(5, y, 4, "obsidian")
        scene.step()
    assert len(portal_cells(scene.world, (4, 64, 4), (4, 66, 4))) == 3
    scene.world.set_block(4, 66, 4, "air")
    scene.step()
    assert not portal_cells(scene.world, (4, 64, 4), (4, 66, 4))


def test_set_blocks_lights_and_breaks_as_set_block_does():
    envs = make_vec("Sandbox-v1", 2, terrain="flat", mobs=False)
    envs.reset(seed=[0, 0])
    inside, _ = map(build_frame, envs.worlds)
    for cell, block, cells in (((1, 65, 3), Block.FIRE, 6), ((2, 64, 3), Block.STONE, 0)):
        envs.set_blocks([0], [cell], [block])
        envs.worlds[1].set_block(*cell, block)
        envs.step(np.zeros(2, int))
        assert len(portal_cells(envs.worlds[0], *inside)) == cells
        assert len(set(envs.state_hash().tolist())) == 1


def test_a_save_keeps_a_portal_along_z_and_a_check_that_is_pending(scene, tmp_path):
    kept, broken = build_portal(scene.world, along="z"), build_portal(scene.world, (8, 64, 3))
    scene.world.set_block(8, 63, 3, "air")
    scene.world.save(tmp_path / "world")
    scene = Scene(dimensions=True, terrain=tmp_path / "world")
    scene.step()
    assert scene.world.get_data(*kept[0]) == 2 and not portal_cells(scene.world, *broken)


def test_a_small_fireball_lights_a_frame(scene):
    inside = build_frame(scene.world, width=5)
    scene.world.spawn("small_fireball", (1.5, 65.5, 3.5)).vel = (0.5, 0, 0)
    scene.until(lambda: portal_cells(scene.world, *inside), 20)


def test_many_large_frames_light_within_the_work_budget(scene):
    insides = [build_frame(scene.world, (0, 64, 3 + 2 * number), 21, 21) for number in range(12)]
    for lo, _ in insides:
        scene.world.set_block(*lo, "fire")
    scene.step(170)
    assert not scene.truncated and len(portal_cells(scene.world, insides[0][0], insides[-1][1])) == 12 * 441
