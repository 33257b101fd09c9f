"""The bow, arrows, snowballs, eggs and fireballs."""

import math

import numpy as np
import pytest
from scenes import Scene

from voxelgym import Block


def shoot(scene, ticks=20):
    scene.hold("bow")
    scene.player.give("arrow")
    scene.step(ticks, use=True)
    scene.step()
    return scene.of_kind("arrow")


def launched(scene, kind, pos, vel):
    shot = scene.world.spawn(kind, pos)
    shot.vel = vel
    return shot


def launch_speed(shot, gravity):
    """From its velocity after one tick."""
    vx, vy, vz = shot.vel
    return math.hypot(vx, vy + gravity, vz) / 0.99


@pytest.mark.parametrize("ticks", [3, 10, 20, 50])
def test_the_draw_sets_the_speed(scene, ticks):
    (arrow,), seconds = shoot(scene, ticks), ticks / 20
    assert launch_speed(arrow, 0.05) == pytest.approx(3 * min(1, (seconds**2 + 2 * seconds) / 3), rel=0.025)
    assert scene.player.count("arrow") == 0 and scene.player.held == ("bow", 1, 1)


def test_no_shot_from_a_short_draw_or_without_an_arrow(scene):
    scene.hold("bow")
    scene.step(20, use=True)
    assert scene.read("vitals")["bow_draw"] == 0
    assert not shoot(scene, 2) and scene.player.count("arrow") == 1
    scene.step(10, use=True)
    assert scene.read("vitals")["bow_draw"] == 0.5


def test_aim_noise(scene):
    errors = []
    for _ in range(150):
        scene.hold("snowball")
        scene.step(use=True)
        errors.append(scene.of_kind("snowball")[-1].vel[0] / (1.5 * 0.99))
        scene.step()
    assert np.std(errors) == pytest.approx(0.0075, rel=0.2) and abs(np.mean(errors)) < 0.002


@pytest.mark.parametrize("wet", [False, True])
@pytest.mark.parametrize(
    ("kind", "gravity", "water_drag"), [("arrow", 0.05, 0.6), ("snowball", 0.03, 0.8), ("egg", 0.03, 0.8)]
)
def test_flight_is_move_then_drag_then_gravity(scene, kind, gravity, water_drag, wet):
    scene.world.fill((4, 70, 0), (6, 80, 9), "water" if wet else "air")
    pos, vel = np.array([5.5, 75, 1.5]), np.array([0, 0.2, 1])
    shot = launched(scene, kind, pos, vel)
    for _ in range(4):
        scene.step()
        pos, vel = pos + vel, vel * (water_drag if wet else 0.99) - (0, gravity, 0)
        assert shot.pos == pytest.approx(pos)


@pytest.mark.parametrize(("speed", "damage"), [(0.4, 1), (1, 2), (1.6, 4), (3, 6)])
def test_an_arrow_deals_twice_its_speed_rounded_up(scene, speed, damage):
    cow = scene.world.spawn("cow", (0.5, 64, 6))
    arrow = launched(scene, "arrow", (0.5, 65, 5), (0, 0, speed))
    scene.step()
    assert (cow.health, arrow.exists) == (10 - damage, False) and cow.vel[2] == pytest.approx(0.4, abs=0.05)


def test_a_full_draw_adds_up_to_half_and_one_and_earns_the_kill():
    scene, seen = Scene(start_time=18000), set()
    scene.hold("bow")
    for _ in range(40):
        scene.player.give("arrow")
        scene.step(20, use=True)
        zombie = scene.world.spawn("zombie", (0.5, 64, 5.5))
        scene.step(2)
        seen.add(20 - zombie.health)
        zombie.health = 0
    assert seen - {11} == {6, 7, 8, 9, 10}  # noise can take the speed just over 3, for 7 to 11
    assert scene.player.xp > 0


def test_an_arrow_sticks_and_is_picked_up(scene):
    scene.world.fill((-1, 64, 8), (1, 66, 8), "planks")
    (arrow,) = shoot(scene)
    scene.step(30)
    assert arrow.on_ground and arrow.pos[1] > 65 and arrow.pos[2] == pytest.approx(7.95, abs=0.01)
    scene.until(lambda: not arrow.exists, 40, forward=True)
    assert scene.player.count("arrow") == 1


def test_a_stuck_arrow_falls_with_its_block_and_lasts_1200_ticks(scene):
    scene.world.set_block(0, 67, 8, "planks")
    arrow = launched(scene, "arrow", (0.5, 67.5, 7), (0, 0, 2))
    scene.step(20)
    assert arrow.pos[1] == 67.5
    scene.world.set_block(0, 67, 8, "air")
    scene.until(lambda: arrow.pos[1] < 64.1 and arrow.on_ground, 30)
    assert scene.until(lambda: not arrow.exists, 1300) == 1200


def test_an_arrow_shot_straight_up_hits_the_archer(scene):
    scene.player.pitch = -90
    (arrow,) = shoot(scene, 10)
    arrow.vel = 0, 1, 0
    scene.until(lambda: not arrow.exists, 100)
    assert scene.player.health < 20


@pytest.mark.parametrize("item", ["snowball", "egg"])
def test_a_throw_knocks_a_mob_back_and_does_no_harm(scene, item):
    cow, scene.player.pitch = scene.world.spawn("cow", (0.5, 64, 5.5)), 5
    scene.hold(item, 2)
    scene.step(use=True)
    (shot,) = scene.of_kind(item)
    assert launch_speed(shot, 0.03) == pytest.approx(1.5, rel=0.025) and scene.player.count(item) == 1
    scene.until(lambda: not shot.exists, 5)
    assert cow.health == 10 and cow.vel[1] > 0.3 and cow.vel[2] > 0.3


def test_one_egg_in_eight_hatches(scene):
    for place in range(400):
        launched(scene, "egg", (place % 20 - 9.5, 64.5, place // 20 + 3.5), (0, -1, 0))
        scene.step()
    assert 35 <= len(scene.of_kind("chicken")) <= 75 and not scene.of_kind("egg")


def test_a_fireball_flies_straight_and_bursts(scene):
    scene.world.fill((-2, 64, 12), (2, 68, 12), "dirt")
    ball = launched(scene, "fireball", (0.5, 66.5, 2), (0, 0, 1))
    scene.step(9)
    assert ball.pos == (0.5, 66.5, 11)
    scene.step(2)
    assert not ball.exists and scene.world.get_block(0, 66, 12) == Block.AIR


def test_a_fireball_hurts_and_sets_alight(scene):
    ball = launched(scene, "fireball", (0.5, 65.5, 5), (0, 0, -1))
    scene.until(lambda: not ball.exists, 6)
    assert scene.player.health == 14 and scene.player.on_fire
