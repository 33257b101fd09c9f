"""Sleeping and respawning."""

import pytest
from scenes import FEET, MIDNIGHT, NOON, ON_FLOOR, Scene, click, dress

from voxelgym import Block


def at_a_bed(time=MIDNIGHT, **options):
    scene = Scene(**options)
    scene.hold("bed")
    scene.player.pitch = 45
    click(scene)
    assert scene.world.get_block(*ON_FLOOR) == Block.BED
    scene.world.time = time
    return scene


def test_a_night_in_bed_takes_100_ticks():
    scene = at_a_bed()
    scene.step(use=True)
    assert scene.player.asleep and scene.player.respawn_point == ON_FLOOR
    assert scene.until(lambda: not scene.player.asleep, forward=True, jump=True) == 99
    assert scene.world.time == 0 and scene.player.pos == (0.5, 64, 0.5)


@pytest.mark.parametrize(("time", "zombie_x", "sleeps"), [(NOON, 30, False), (MIDNIGHT, 8, False), (MIDNIGHT, 9, True)])
def test_a_bed_needs_night_and_no_monster_within_eight(time, zombie_x, sleeps):
    scene = at_a_bed(time)
    scene.world.spawn("zombie", (zombie_x, 64, 2.5))
    scene.step(use=True)
    assert scene.player.asleep == sleeps


@pytest.mark.parametrize(("cell", "block"), [(FEET, "fire"), (ON_FLOOR, "air")])
def test_harm_or_a_lost_bed_wakes_a_sleeper(cell, block):
    scene = at_a_bed()
    click(scene)
    assert scene.player.asleep
    scene.world.set_block(*cell, block)
    scene.step()
    assert not scene.player.asleep and scene.world.time > MIDNIGHT


def test_a_death_that_ends_the_episode_keeps_the_inventory(scene):
    scene.player.give("diamond")
    scene.player.health = 0
    scene.step()
    assert scene.terminated and scene.carried() == {"diamond": 1}


def test_respawning_drops_everything_and_takes_20_ticks():
    scene = Scene(respawn=True)
    player = scene.player
    dress(scene, "iron")
    player.give("dirt", 36 * 64)
    owned = scene.carried()
    player.pos, player.food, player.xp, player.health = (10.5, 64, 0.5), 3, 100, 0
    assert scene.until(lambda: player.health > 0 or scene.terminated) == 20
    assert (player.pos, player.health, player.food, player.saturation, player.xp) == ((0.5, 64, 0.5), 20, 20, 5, 0)
    assert scene.dropped() == owned and not scene.carried()


@pytest.mark.parametrize(("broken", "home"), [(False, (0.5, 64.5625, 2.5)), (True, (0.5, 64, 0.5))])
def test_respawning_at_a_bed_that_still_stands(broken, home):
    scene = at_a_bed(respawn=True)
    scene.step(use=True)
    scene.step(100)
    if broken:
        scene.world.set_block(*ON_FLOOR, "air")
    scene.player.pos, scene.player.health = (20, 64, 20), 0
    scene.step(25)
    assert scene.player.pos == pytest.approx(home) and scene.player.health == 20


def test_respawning_above_what_was_built_on_the_spot():
    scene = Scene(respawn=True)
    scene.world.fill(FEET, (0, 67, 0), "stone")
    scene.player.health = 0
    scene.step(25)
    assert (scene.player.pos, scene.player.health) == ((0.5, 68, 0.5), 20)
