"""Endermen, and the pearls that they drop."""

import math

import pytest
from mob_scenes import HOME, facing, gap
from pytest import approx
from scenes import NOON, Scene, dress, losses


def meeting(distance, **options):
    """An enderman straight ahead, and a player who looks at the ground."""
    scene, enderman = facing("enderman", distance, dimensions=True, **options)
    scene.player.pitch = 60
    return scene, enderman


def stare(scene, enderman, ticks, off=0.0):
    """Looks at an enderman's middle, or some degrees beside it, and holds it still."""
    pos = enderman.pos
    scene.player.yaw, scene.player.pitch = off, math.degrees(math.atan2(1.62 - 1.45, pos[2] - 0.5))
    for _ in range(ticks):
        enderman.pos = pos
        scene.step()


def jumps(scene, enderman, ticks):
    """The start and end of each teleport, by its tick."""
    found = {}
    for tick in range(1, ticks + 1):
        before = enderman.pos
        scene.step()
        if math.dist(before, enderman.pos) > 1:
            found[tick] = before, enderman.pos
    return found


def test_an_enderman_is_neutral_until_it_is_hit_and_then_strikes_for_7():
    scene, enderman = meeting(1.5)
    assert losses(scene, 40) == {}
    scene.player.pos, scene.player.pitch, enderman.pos = HOME, 25, (0.5, 64, 3)
    scene.step(attack=True)
    scene.player.pitch = 80
    assert enderman.angry and enderman.health == 39 and next(iter(losses(scene, 40).values())) == 7


@pytest.mark.parametrize(
    ("distance", "off", "wall", "angers"),
    [(20, 2.7, False, True), (20, 3.0, False, False), (60, 0, False, True), (20, 0, True, False)],
)
def test_a_gaze_of_5_ticks_angers_it(distance, off, wall, angers):
    scene, enderman = meeting(distance)  # the cone is acos(1 - 0.025 / 20) = 2.87 degrees wide at 20
    if wall:
        scene.world.fill((-3, 64, 9), (3, 68, 9), "stone")
    stare(scene, enderman, 4, off)
    assert not enderman.angry
    stare(scene, enderman, 1, off)
    assert enderman.angry == angers


def test_a_broken_gaze_starts_again():
    scene, enderman = meeting(20)
    for off in (0, 30, 0):
        stare(scene, enderman, 4, off)
    assert not enderman.angry


def test_it_teleports_16_nearer_after_30_ticks_beyond_16():
    scene, enderman = meeting(55)
    stare(scene, enderman, 5)
    tick, (start, end) = next(iter(jumps(scene, enderman, 40).items()))
    assert 29 <= tick <= 35 and start[2] - end[2] == approx(16, abs=4.5) and end[1] == 64


def test_it_runs_at_its_angry_speed_and_walks_up_a_whole_block():
    scene, enderman = meeting(15)
    stare(scene, enderman, 5)
    scene.world.fill((-9, 64, 4), (9, 64, 7), "stone")
    path = [scene.step() or enderman.pos for _ in range(30)]
    assert path[10][2] - path[11][2] == approx(0.98 * 0.45**2 / (1 - 0.546), abs=0.01)
    assert max(y for _, y, _ in path) == 65


def test_a_gaze_from_within_4_makes_it_flee_but_stay_angry():
    scene, enderman = meeting(3)
    stare(scene, enderman, 4)
    scene.player.invulnerable = True
    assert jumps(scene, enderman, 8) and enderman.angry


def test_water_deals_it_1_and_makes_it_flee_and_calm_down():
    scene, enderman = meeting(10)
    stare(scene, enderman, 5)
    scene.player.pitch = 80
    scene.world.fill((-2, 62, 18), (2, 63, 22), "water")
    enderman.pos = (0.5, 62, 20.5)
    [(start, end)] = jumps(scene, enderman, 9).values()
    assert (enderman.health, enderman.angry, end[1]) == (39, False, 64)
    assert max(abs(a - b) for a, b in zip(start, end, strict=True)) <= 32.1


def test_sunlight_makes_it_flee_without_burning():
    scene, enderman = meeting(5, start_time=NOON)
    scene.until(lambda: gap(scene, enderman) > 12, 200)
    assert enderman.health == 40 and not enderman.on_fire


@pytest.mark.parametrize("kind", ["arrow", "snowball", "small_fireball"])
def test_it_dodges_a_projectile(kind):
    scene, enderman = meeting(10)
    scene.world.spawn(kind, (0.5, 66, 8)).vel = (0, 0, 1.5)
    assert jumps(scene, enderman, 3) and enderman.health == 40 and not enderman.on_fire


def test_it_cannot_reach_a_player_under_a_roof_2_high():
    scene, enderman = meeting(10)
    scene.world.fill((-1, 66, -1), (1, 66, 1), "stone")
    stare(scene, enderman, 5)
    scene.player.pitch = 80
    assert losses(scene, 100) == {} and gap(scene, enderman) < 3


def throw_pearl(scene, yaw=0, pitch=0):
    scene.hold("ender_pearl")
    scene.player.yaw, scene.player.pitch, scene.player.food = yaw, pitch, 17
    scene.step(use=True)


def test_a_pearl_moves_its_thrower_to_where_a_snowball_lands_for_5_damage_through_armour():
    scene = Scene(dimensions=True)
    dress(scene, "diamond")
    throw_pearl(scene)
    scene.until(lambda: not scene.of_kind("ender_pearl"), 30)
    assert scene.player.pos == approx((0.5, 64, 15), abs=1) and scene.player.health == 15
    assert not scene.player.count("ender_pearl") and losses(scene, 30) == {}


@pytest.mark.parametrize(("yaw", "pitch"), [(0, 0), (45, -20), (100, -80), (-135, 10), (0, 90)])
def test_a_pearl_never_puts_its_thrower_in_a_wall(yaw, pitch):
    scene = Scene(dimensions=True)
    scene.world.fill((-5, 64, -5), (5, 67, 5), "stone")
    scene.world.fill((-4, 64, -4), (4, 66, 4), "air")
    throw_pearl(scene, yaw, pitch)
    scene.step(6)
    x, y, z = scene.player.pos
    assert scene.player.health == 15 and max(abs(x - 0.5), abs(z - 0.5)) < 4.2001 and 64 <= y <= 65.2
    assert losses(scene, 20) == {}


def test_a_pearl_does_not_fetch_its_thrower_from_another_dimension():
    scene = Scene(dimensions=True)
    throw_pearl(scene)
    scene.player.dimension, scene.player.pos, scene.player.invulnerable = "end", (0.5, 80, 0.5), True
    scene.step(30)
    assert scene.player.dimension == "end" and scene.player.pos[::2] == (0.5, 0.5) and not scene.of_kind("ender_pearl")
