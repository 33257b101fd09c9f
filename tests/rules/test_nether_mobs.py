"""Zombie pigmen, ghasts and blazes, and their fireballs."""

import math
import statistics

import pytest
from mob_scenes import HOME, enclose, facing, gap
from pytest import approx
from scenes import Scene, losses

from voxelgym import Block


def meeting(kind, distance, **options):
    return facing(kind, distance, dimensions=True, **options)


def launches(scene, kind, ticks, each_tick=lambda: None):
    """The position and velocity of each new projectile of a kind, by the tick on which it appeared."""
    seen, found = set(), {}
    for tick in range(1, ticks + 1):
        each_tick()
        scene.step()
        for ball in set(scene.of_kind(kind)) - seen:
            seen.add(ball)
            found[tick] = ball.pos, ball.vel
    return found


def hold_at(mob, pos):
    def hold():
        mob.pos, mob.vel = pos, (0, 0, 0)

    return hold


def test_a_pigman_is_neutral_until_a_hit_angers_all_within_32():
    scene, pigman = meeting("zombie_pigman", 2.5)
    pigman.pos = (0.5, 64, 3)
    assert losses(scene, 60) == {} and not pigman.angry
    scene.player.pos, pigman.pos = HOME, (0.5, 64, 3)
    near, far = (scene.world.spawn("zombie_pigman", (0.5, 64, z)) for z in (-28.5, -29.5))
    scene.hold("iron_sword")
    scene.step(attack=True)
    assert pigman.health == approx(20 - 7 * 0.92)  # 2 points of armour
    assert (pigman.angry, near.angry, far.angry) == (True, True, False)
    assert next(iter(losses(scene, 60).values())) == 9


def test_an_angry_pigman_runs_faster_and_calms_down_after_400_to_799_ticks():
    scene, pigman = meeting("zombie_pigman", 2.5)
    runner = scene.world.spawn("zombie_pigman", (0.5, 64, -25))
    scene.player.invulnerable = True
    scene.step(attack=True)
    scene.step(19)
    start = runner.pos
    scene.step(20)
    assert math.dist(start, runner.pos) == approx(2.3 * (0.28 / 0.23) ** 2, abs=0.1)
    assert 400 <= 39 + scene.until(lambda: not runner.angry) <= 799
    assert runner.goal == "wander" and pigman.exists


@pytest.mark.parametrize("kind", ["zombie_pigman", "blaze", "ghast"])
def test_fire_and_lava_do_not_hurt(kind):
    scene, mob = meeting(kind, 20)
    scene.world.fill((-4, 64, 16), (4, 66, 24), "lava")
    scene.step(15)
    assert mob.health == {"ghast": 10}.get(kind, 20) and not mob.on_fire


def test_a_ghast_drifts_without_falling_or_entering_blocks():
    scene = Scene(dimensions=True)
    enclose(scene)
    scene.world.fill((-30, 84, -30), (30, 84, 30), "stone")
    ghast, path = scene.world.spawn("ghast", (10.5, 75, 0.5)), []
    for _ in range(300):
        scene.step()
        path.append(ghast.pos)
    assert 2 < 20 * statistics.mean(map(math.dist, path, path[1:])) < 6  # blocks a second
    assert all(64 <= y <= 80 for x, y, z in path if max(abs(x), abs(z)) < 30) and ghast.health == 10
    assert max(y for _, y, _ in path) - min(y for _, y, _ in path) > 4


@pytest.mark.parametrize(("distance", "wall", "shoots"), [(60, False, True), (20, True, False)])
def test_a_ghast_that_sees_a_player_within_64_charges_20_ticks_and_rests_40(distance, wall, shoots):
    scene, ghast = meeting("ghast", distance)
    scene.player.invulnerable = True
    if wall:
        scene.world.fill((-9, 64, 3), (9, 74, 3), "stone")
    ticks = list(launches(scene, "ghast_fireball", 90, hold_at(ghast, (0.5, 70, distance))))
    assert ticks == ([ticks[0], ticks[0] + 60] if shoots else []) and all(20 <= tick <= 24 for tick in ticks[:1])


def test_a_ghast_despawns_beyond_64():
    scene, ghast = meeting("ghast", 65)
    scene.step()
    assert not ghast.exists


@pytest.mark.parametrize("kind", ["ghast_fireball", "small_fireball"])
def test_a_fireball_gains_speed_up_to_1_9_and_does_not_fall(kind):
    scene = Scene(dimensions=True)
    ball = scene.world.spawn(kind, (0.5, 100, 0.5))
    ball.vel = (0.095, 0, 0)
    scene.step()
    assert ball.vel == approx((0.195 * 0.95, 0, 0))
    scene.step(120)
    assert ball.vel == approx((1.9, 0, 0), abs=0.01) and ball.pos[1] == 100


def test_a_large_fireball_deals_6_and_its_blast_leaves_fire():
    fires = 0
    for seed in range(3):
        scene = Scene(dimensions=True, seed=seed)
        scene.world.spawn("ghast_fireball", (0.5, 65.7, 9)).vel = (0, 0, -0.1)
        assert next(iter(losses(scene, 20).values())) == 6 and not scene.of_kind("ghast_fireball")
        scene.world.spawn("ghast_fireball", (9.5, 70, 9.5)).vel = (0, -1, 0)
        scene.step(8)
        fires += (scene.world.get_blocks((5, 62, 5), (14, 66, 14)) == Block.FIRE).sum()
    assert fires > 0


def test_a_struck_fireball_flies_along_the_gaze_and_kills_a_ghast():
    scene, ghast = meeting("ghast", 20)
    hold = hold_at(ghast, (0.5, 64, 20.5))
    launches(scene, "ghast_fireball", 25, hold)
    [ball] = scene.of_kind("ghast_fireball")
    for _ in range(60):
        hold()
        scene.step(attack=True)
        if ball.vel[2] > 0:
            break
    assert ball.vel == approx((0, 0, 1.1 * 0.95))
    launches(scene, "ghast_fireball", 20, hold)
    assert ghast.health == 0 and scene.player.health == 20 and scene.of_kind("xp_orb")


def test_a_small_fireball_cannot_be_struck_deals_5_and_burns_for_100_ticks():
    scene = Scene(dimensions=True)
    scene.player.food = 17
    scene.world.spawn("small_fireball", (0.5, 65.5, 4)).vel = (0, 0, -0.1)
    scene.until(lambda: scene.player.health < 20, 20, attack=True)
    assert scene.player.health == 15
    assert scene.until(lambda: not scene.player.on_fire) == 100


def test_a_small_fireball_puts_fire_on_the_face_that_it_hits():
    scene = Scene(dimensions=True)
    scene.world.spawn("small_fireball", (5.5, 66, 5.5)).vel = (0, -0.5, 0)
    scene.step(5)
    assert (scene.world.get_block(5, 64, 5), scene.world.get_block(5, 63, 5)) == (Block.FIRE, Block.STONE)


@pytest.mark.parametrize(("distance", "notices"), [(15, True), (17, False)])
def test_a_blaze_notices_within_16(distance, notices):
    scene, blaze = meeting("blaze", distance)
    launches(scene, "small_fireball", 8, hold_at(blaze, blaze.pos))
    assert blaze.goal == ("volley" if notices else "wander")


def test_a_blaze_charges_60_ticks_shoots_three_6_apart_and_rests_100_from_within_30():
    scene, blaze = meeting("blaze", 10)
    scene.player.invulnerable = True
    start = scene.until(lambda: blaze.goal == "volley", 4) and blaze.charge
    shots = launches(scene, "small_fireball", 1200, hold_at(blaze, (0.5, 64, 25.5)))
    assert [tick + start for tick in shots][:6] == [60, 66, 72, 232, 238, 244]
    errors = [25 * vx / vz for _, (vx, _, vz) in shots.values()]
    assert statistics.pstdev(errors) == approx(0.5 * math.sqrt(25), rel=0.35)
    blaze.pos = (0.5, 64, 31.5)
    scene.step(2)
    assert blaze.goal == "wander"


def test_a_blaze_strikes_for_6():
    scene, _ = meeting("blaze", 1.5)
    assert next(iter(losses(scene, 10).values())) == 6


def test_a_blaze_falls_slowly_and_rises_to_a_target_above_it():
    scene, blaze = meeting("blaze", 25)
    blaze.pos = (0.5, 80, 25)
    scene.step(20)
    assert 80 - blaze.pos[1] == approx(20 * 0.114, abs=0.4)
    scene.world.set_block(0, 71, 0, "stone")
    scene.player.pos, blaze.pos = (0.5, 72, 0.5), (0.5, 64, 8)
    scene.step(55)
    assert blaze.pos[1] > 69 and blaze.health == 20


def test_water_deals_a_blaze_1_and_a_snowball_3():
    scene, blaze = meeting("blaze", 4)
    scene.hold("snowball")
    scene.step(use=True)
    scene.step(4)
    assert blaze.health == 17
    scene.step(20)
    scene.world.fill((8, 61, 8), (12, 63, 12), "water")
    blaze.pos = (10.5, 61, 10.5)
    scene.step(15)
    assert blaze.health == 15 and gap(scene, blaze) > 10


@pytest.mark.parametrize("by_player", [True, False])
def test_a_blaze_drops_a_rod_half_the_time_and_only_for_a_player(by_player):
    scene = Scene(dimensions=True)
    for _ in range(40):
        blaze = scene.world.spawn("blaze", (0.5, 64, 3.2))
        blaze.health = float(by_player)
        scene.step(attack=True)
    assert scene.loot()["blaze_rod"] in (range(12, 29) if by_player else [0])
