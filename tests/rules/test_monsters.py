"""Skeletons, creepers and spiders, difficulty, and getting through a night."""

import numpy as np
import pytest
from mob_scenes import HOME, MONSTERS, among, enclose, facing, gap
from pytest import approx
from scenes import MIDNIGHT, NOON, Scene, losses


def hold_apart(scene, mob, distance, ticks):
    """Steps with both kept in place, and yields the tick after each."""
    for tick in range(ticks):
        scene.player.pos, mob.pos, mob.vel = HOME, (0.5, 64, 0.5 + distance), (0, 0, 0)
        scene.step()
        yield tick


@pytest.mark.parametrize(("start", "settles"), [(2, 6), (10, 10), (15.9, 15)])
def test_a_skeleton_keeps_its_distance(start, settles):
    scene, skeleton = facing("skeleton", start)
    scene.player.invulnerable = True
    scene.step(100)
    assert skeleton.goal == "shoot" and gap(scene, skeleton) == approx(settles, abs=0.8)


@pytest.mark.parametrize(("distance", "interval"), [(3, 28), (7.6, 40), (14.9, 59)])
def test_a_skeleton_shoots_every_20_to_60_ticks_by_distance(distance, interval):
    scene, skeleton = facing("skeleton", distance)
    scene.player.invulnerable, shots = True, {}
    for tick in hold_apart(scene, skeleton, distance, 200):
        shots = dict.fromkeys(scene.of_kind("arrow"), tick) | shots
    assert set(np.diff(sorted(shots.values())).tolist()) == {interval}


def test_a_skeletons_arrows_hit_and_cannot_be_picked_up():
    scene, skeleton = facing("skeleton", 8)
    lost = []
    for _ in hold_apart(scene, skeleton, 8, 820):
        lost += [20 - scene.player.health] * (scene.player.health < 20)
        scene.player.health = 20
    assert len(lost) > 12 and set(lost) == {3, 4}  # of 20 shots
    skeleton.health = 0
    scene.player.pos = scene.of_kind("arrow")[0].pos
    scene.step(20)
    assert not scene.carried()


def test_a_skeleton_does_not_back_off_a_cliff():
    scene, skeleton = facing("skeleton", 2)
    scene.player.invulnerable = True
    scene.world.fill((-9, 54, 4), (9, 63, 9), "air")
    scene.step(150)
    assert skeleton.pos[1] == 64


def test_a_skeleton_walks_round_glass_to_get_a_shot():
    scene, skeleton = facing("skeleton", 8)
    scene.world.fill((-3, 64, 5), (3, 66, 5), "glass")
    scene.until(lambda: scene.of_kind("arrow"), 150)
    assert abs(skeleton.pos[0] - 0.5) > 3


def test_a_creepers_fuse_starts_within_three_and_burns_for_thirty_ticks():
    scene, creeper = facing("creeper", 6)
    scene.until(lambda: creeper.fuse, 60)
    assert 2.7 < gap(scene, creeper) <= 3
    assert scene.until(lambda: not creeper.exists) + 1 == 30
    assert scene.player.health < 20 and "gunpowder" not in scene.loot()


@pytest.mark.parametrize(("distance", "fuse"), [(6.9, 15), (7.1, 25)])
def test_a_creepers_fuse_winds_back_beyond_seven(distance, fuse):
    scene, creeper = facing("creeper", 2.5)
    scene.until(lambda: creeper.fuse == 20, 30)
    list(hold_apart(scene, creeper, distance, 5))
    assert creeper.fuse == fuse


def test_a_creeper_killed_while_it_swells_does_not_explode():
    scene, creeper = facing("creeper", 2.5)
    scene.until(lambda: creeper.fuse == 1, 50)
    creeper.health = 0
    scene.step(30)
    assert scene.player.health == 20


def test_a_spider_leaps_from_two_to_six_away_and_bites_for_two():
    leaps = []
    for seed in range(8):
        scene, spider = facing("spider", 9, seed=seed)
        while scene.player.health == 20 and scene.world.tick < 100:
            distance, height = gap(scene, spider), spider.pos[1]
            scene.step()
            leaps += [(distance, spider.pos[1] - height)] * (spider.goal == "leap")
        assert scene.player.health == 18
    assert len(leaps) >= 4 and all(2 < distance < 6 and rise == approx(0.4) for distance, rise in leaps)


@pytest.mark.parametrize(
    ("time", "torch", "hunts"), [(MIDNIGHT, False, True), (MIDNIGHT, True, False), (NOON, False, False)]
)
def test_a_spider_hunts_through_walls_but_only_in_the_dark(time, torch, hunts):
    scene, spider = facing("spider", 8, start_time=time)
    enclose(scene)
    scene.world.set_block(0, 64, 9, "torch" if torch else "air")
    assert ("chase" in {spider.goal for _ in hold_apart(scene, spider, 8, 40)}) == hunts


@pytest.mark.parametrize(("low", "bites"), [(65, True), (64, False)], ids=["canopy", "wall"])
def test_a_spider_bites_under_a_canopy_but_not_through_a_wall(low, bites):
    scene, _ = facing("spider", 2.3)
    scene.world.fill((-1, low, -1), (1, 66, 1), "glass")
    scene.world.fill((0, 64, 0), (0, 65, 0), "air")
    assert bool(losses(scene, 60)) == bites


def test_a_spider_that_is_hit_by_day_fights_back_for_a_while():
    scene, spider = facing("spider", 2.5, start_time=NOON)
    scene.player.pitch = 30
    scene.step(attack=True)
    assert spider.health == 15 and losses(scene, 60)
    scene.step(50)
    assert spider.goal == "wander"


@pytest.mark.parametrize("kind", MONSTERS)
def test_only_the_undead_burn_by_day(kind):
    scene, mob = facing(kind, 20, start_time=NOON)
    assert any(mob.on_fire for _ in hold_apart(scene, mob, 20, 150)) == (kind in ("zombie", "skeleton"))


@pytest.mark.parametrize(("difficulty", "damage"), [("easy", 2.5), ("normal", 3), ("hard", 4.5)])
def test_difficulty_scales_a_monsters_damage(difficulty, damage):
    scene, _ = facing("zombie", 1.5, difficulty=difficulty)
    assert list(losses(scene, 10).values()) == [damage]


def test_a_peaceful_world_has_animals_and_no_monsters():
    scene, zombie = facing("zombie", 5, difficulty="peaceful", mobs=True)
    pig = scene.world.spawn("pig", (5, 64, 5))
    for _ in range(300):
        scene.step()
        assert not among(scene, MONSTERS)
    assert pig.exists and not zombie.exists


def night(seed, hut):
    """The least health from dusk to dawn, and how many monsters came."""
    scene, least, seen = Scene(seed=seed, mobs=True, start_time=13_000, ticks_per_step=32), 20, set()
    if hut:
        enclose(scene)
    while least > 0 and scene.world.time < 23_000:
        scene.step()
        least = min(least, scene.player.health)
        seen.update(among(scene, MONSTERS))
    return least, len(seen)


@pytest.mark.parametrize("seed", range(3))
def test_a_sealed_hut_is_safe_all_night(seed):
    least, monsters = night(seed, hut=True)
    assert least == 20 and monsters >= 8


def test_a_night_in_the_open_is_usually_fatal():
    assert sum(night(seed, hut=False)[0] == 0 for seed in range(6)) >= 5
