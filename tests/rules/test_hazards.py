"""Lava, fire, suffocation and the void."""

import pytest
from scenes import FEET, HEAD, dress, losses


def test_lava_deals_four_every_ten_ticks_and_sets_alight_for_300(scene):
    scene.world.set_block(0, 63, 0, "lava")
    scene.player.pos = (0.5, 63, 0.5)
    assert losses(scene, 21) == {1: 4, 11: 4, 21: 4}
    scene.player.pos, scene.player.health = (10.5, 64, 0.5), 20
    assert losses(scene, 299) == dict.fromkeys(range(21, 300, 20), 1) and scene.player.on_fire
    scene.step()
    assert not scene.player.on_fire


def test_fire_hurts_at_once_and_catches_after_20_ticks_for_160(scene):
    scene.world.set_block(*FEET, "fire")
    assert losses(scene, 19) == {1: 1, 11: 1} and not scene.player.on_fire
    scene.step()
    scene.player.pos = (10.5, 64, 0.5)
    assert scene.until(lambda: not scene.player.on_fire) == 160


def test_water_puts_a_player_out(scene):
    scene.world.set_block(*FEET, "lava")
    scene.step()
    assert scene.player.on_fire
    scene.world.set_block(*FEET, "water")
    scene.step()
    assert not scene.player.on_fire


@pytest.mark.parametrize(("block", "lost"), [("stone", {1: 1, 11: 1, 21: 1}), ("glass", {}), ("leaves", {})])
def test_a_head_in_an_opaque_block_suffocates(scene, block, lost):
    dress(scene, "iron")
    scene.world.set_block(*HEAD, block)
    assert losses(scene, 25) == lost


@pytest.mark.parametrize(("y", "lost"), [(-63, {}), (-65, {1: 4, 11: 4, 21: 4})])
def test_the_void(scene, y, lost):
    dress(scene, "iron")
    scene.player.pos, scene.player.vel, scene.player.flying = (0.5, y, 0.5), (0, 0, 0), True
    assert losses(scene, 25) == lost
