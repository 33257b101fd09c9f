"""Buckets, flint and steel, and hoes."""

import pytest
from scenes import AHEAD, FLOOR, ON_FLOOR, click

from voxelgym import Block


@pytest.mark.parametrize("fluid", ["water", "lava"])
def test_a_bucket_lifts_a_source_and_pours_it(scene, fluid):
    scene.world.set_block(*FLOOR, fluid)
    scene.hold("bucket", 2)
    scene.player.pitch = 45
    click(scene)
    assert scene.carried() == {"bucket": 1, f"{fluid}_bucket": 1} and scene.world.get_block(*FLOOR) == Block.AIR
    scene.player.equip(f"{fluid}_bucket")
    click(scene)
    assert scene.carried() == {"bucket": 2} and fluid in scene.world.get_block(*FLOOR).name.lower()
    assert scene.world.get_data(*FLOOR) == 0


def test_a_bucket_does_not_fill_from_a_flow_or_through_a_wall(scene):
    scene.world.set_block(0, 64, 4, "water")
    scene.step(20)
    scene.hold("bucket")
    scene.player.pitch = 45
    assert scene.world.get_data(*ON_FLOOR) == 2
    click(scene)
    scene.world.set_block(*AHEAD, "glass")
    scene.player.pitch = 15
    click(scene)
    assert scene.carried() == {"bucket": 1}


def test_flint_and_steel_lights_64_fires(scene):
    scene.hold("flint_and_steel")
    scene.player.pitch = 45
    for _ in range(64):
        assert scene.player.held
        click(scene)
        assert scene.world.get_block(*ON_FLOOR) == Block.FIRE
        scene.world.set_block(*ON_FLOOR, "air")
    assert scene.player.held is None


@pytest.mark.parametrize(("soil", "tilled"), [("dirt", True), ("grass", True), ("sand", False)])
def test_a_hoe_tills_soil_for_seeds(scene, soil, tilled):
    scene.world.set_block(*FLOOR, soil)
    scene.hold("wooden_hoe")
    scene.player.pitch = 45
    click(scene)
    assert (scene.world.get_block(*FLOOR) == Block.FARMLAND, scene.player.held[2]) == (tilled, int(tilled))
    scene.hold("seeds")
    click(scene)
    assert (scene.world.get_block(*ON_FLOOR) == Block.WHEAT_CROP) == tilled
