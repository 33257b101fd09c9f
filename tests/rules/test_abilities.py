"""What a scene can do to a player: flight, invulnerability and moving it."""

import pytest
from scenes import FEET, HEAD, losses


def test_flying(scene):
    player = scene.player
    player.flying = True
    scene.step(30, jump=True)
    scene.step(20)
    height = player.pos[1]
    scene.step(20, forward=True)
    assert player.pos[1] == height > 70 and player.pos[2] > 3
    scene.until(lambda: player.on_ground, 100, sneak=True)
    assert (player.health, player.exhaustion) == (20, 0)


@pytest.mark.parametrize("block", ["lava", "fire", "stone", "water"])
def test_nothing_hurts_an_invulnerable_player(scene, block):
    scene.player.invulnerable = True
    scene.world.fill(FEET, HEAD, block)
    assert losses(scene, 330) == {} and not scene.player.on_fire


def test_setting_a_position_in_mid_air_clears_on_ground(scene):
    scene.player.pos = (5.5, 64, 0.5)
    assert scene.player.on_ground
    scene.player.pos = (5.5, 70, 0.5)
    assert not scene.player.on_ground
    scene.step(jump=True)
    assert scene.player.pos[1] <= 70
