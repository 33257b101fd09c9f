"""What all mobs share, zombies, and fighting."""

import math

import pytest
from mob_scenes import ANIMALS, enclose, facing
from pytest import approx
from scenes import MIDNIGHT, NOON

DAMAGE = {"sword": (5, 6, 7, 8, 5), "axe": (4, 5, 6, 7, 4), "pickaxe": (3, 4, 5, 6, 3), "shovel": (2, 3, 4, 5, 2)}
DAMAGE["hoe"] = (1,) * 5
WEAR = {"sword": 1, "hoe": 0}
FIGURES = {  # health, blocks a second, and the least and most of each drop
    "zombie": (20, 2.3, {"rotten_flesh": (0, 2)}),
    "skeleton": (20, 2.7, {"arrow": (0, 2), "bone": (0, 2)}),
    "creeper": (20, 2.7, {"gunpowder": (0, 2)}),
    "spider": (16, 3.9, {"string": (0, 2)}),
    "pig": (10, 2.7, {"porkchop": (1, 3)}),
    "cow": (10, 1.7, {"beef": (1, 3), "leather": (0, 2)}),
    "sheep": (8, 2.3, {"mutton": (1, 2), "red_wool": (1, 1)}),
    "chicken": (4, 2.7, {"chicken": (1, 1), "feather": (0, 2)}),
}


def test_a_zombie_chases_at_its_speed():
    scene, zombie = facing("zombie", 15)
    scene.step(40)
    start = zombie.pos
    scene.step(20)
    assert start[2] - zombie.pos[2] == approx(2.3, abs=0.05)


def test_a_zombie_strikes_for_three_every_twenty_ticks_from_within_two():
    scene, zombie = facing("zombie", 6)
    strikes = []
    for tick in range(110):
        scene.player.pos, health = (0.5, 64, 0.5), scene.player.health
        distance = math.dist(zombie.pos, scene.player.pos)
        scene.step()
        if scene.player.health < health:
            strikes.append((tick, health - scene.player.health, distance))
    assert [(tick - strikes[0][0], damage) for tick, damage, _ in strikes] == [(0, 3), (20, 3), (40, 3), (60, 3)]
    assert 1.8 < strikes[0][2] <= 2


@pytest.mark.parametrize(("distance", "wall", "chases"), [(15.5, False, True), (16.5, False, False), (8, True, False)])
def test_a_zombie_notices_within_16_and_in_sight(distance, wall, chases):
    scene, zombie = facing("zombie", distance)
    if wall:
        scene.world.fill((-9, 64, 3), (9, 68, 3), "stone")
    facing_the_player = 0
    for _ in range(200):
        zombie.pos = (0.5, 64, 0.5 + distance)
        scene.step()
        facing_the_player += abs(zombie.yaw) > 179
    assert (facing_the_player > 180) == chases


def test_a_zombie_does_not_strike_through_a_wall():
    scene, zombie = facing("zombie", 3)
    scene.step(5)
    enclose(scene)
    scene.step(100)
    assert math.dist(zombie.pos, scene.player.pos) < 2 and scene.player.health == 20


def test_a_zombie_jumps_up_a_step():
    scene, zombie = facing("zombie", 9)
    scene.world.fill((-4, 64, -4), (4, 64, 4), "stone")
    scene.player.pos = (0.5, 65, 0.5)
    scene.until(lambda: scene.player.health < 20, 200)
    assert zombie.pos[1] == approx(65)


@pytest.mark.parametrize(
    ("time", "roof", "burns"), [(NOON, False, True), (NOON, True, False), (MIDNIGHT, False, False)]
)
def test_a_zombie_burns_under_open_sky_by_day(time, roof, burns):
    scene, zombie = facing("zombie", 20)
    scene.world.time = time
    scene.world.fill((-1, 64, 19), (1, 66, 21), "stone")
    scene.world.fill((0, 64, 20), (0, 66 - roof, 20), "air")
    scene.step(250)
    assert zombie.exists and (zombie.health < 20) == burns


@pytest.mark.parametrize("kind", FIGURES)
def test_wandering_has_walks_and_pauses(kind):
    scene, mob = facing(kind, 24)
    speeds = []
    for _ in range(600):
        mob.pos = start = (0.5, 64, 24.5)
        scene.step()
        speeds.append(20 * math.dist(start, mob.pos))
    assert max(speeds) == approx(FIGURES[kind][1], abs=0.05) and speeds.count(0) > 30


@pytest.mark.parametrize("kind", ANIMALS)
def test_an_animal_is_harmless(kind):
    scene, animal = facing(kind, 1)
    scene.step(200)
    assert (scene.player.health, animal.health) == (20, FIGURES[kind][0])


def test_mobs_fall_and_float_as_players_do():
    scene, pig = facing("pig", 10)
    pig.pos = (0.5, 74, 10.5)
    scene.until(lambda: pig.on_ground)
    assert pig.health == 10 - 7
    scene.world.fill((-30, 56, 3), (30, 63, 40), "water")
    scene.step(400)
    assert pig.health == 3 and pig.pos[1] > 62


@pytest.mark.parametrize("tool", DAMAGE)
def test_weapon_damage_and_wear(tool):
    for tier, damage in zip(("wooden", "stone", "iron", "diamond", "golden"), DAMAGE[tool], strict=True):
        scene, zombie = facing("zombie", 2.5)
        scene.hold(f"{tier}_{tool}")
        scene.step(attack=True)
        assert (20 - zombie.health, scene.player.held[2]) == (damage, WEAR.get(tool, 2)), tier


@pytest.mark.parametrize(("gap", "damage"), [(2.9, 1), (3.1, 0)])
def test_a_fist_deals_one_within_three_blocks(gap, damage):
    scene, zombie = facing("zombie", gap + 0.3)
    scene.step(attack=True)
    assert 20 - zombie.health == damage


def test_a_hit_while_falling_deals_half_as_much_again():
    scene, zombie = facing("zombie", 2.5)
    scene.hold("stone_sword")
    scene.player.pos = (0.5, 64.3, 0.5)
    scene.step()
    scene.step(attack=True)
    assert 20 - zombie.health == 9


def test_within_the_cooldown_a_hit_deals_only_its_excess():
    scene, zombie = facing("zombie", 2.5)
    healths = []
    for tick in range(12):
        zombie.pos = (0.5, 64, 3)
        if tick == 4:
            scene.hold("wooden_sword")
        scene.step(attack=True)
        healths.append(zombie.health)
    assert healths == [19] * 4 + [15] * 6 + [10] * 2


@pytest.mark.parametrize(("sprint", "away", "up"), [(False, 0.4, 0.4), (True, 0.9, 0.5)])
def test_knockback(sprint, away, up):
    scene, zombie = facing("zombie", 2.5)
    scene.step(attack=True, forward=sprint, sprint=sprint)
    assert zombie.pos == approx((0.5, 64 + up, 3 + away), abs=0.006)  # its own walk adds up to 0.005


@pytest.mark.parametrize("kind", FIGURES)
def test_health_and_drops(kind):
    health, _, drops = FIGURES[kind]
    scene, _ = facing("pig", 20)
    counts = []
    for seed in range(24):
        scene.env.reset(seed=seed)
        mob = scene.world.spawn(kind, (0.5, 64, 2.2), item="red_wool" if kind == "sheep" else None)
        assert mob.health == health
        mob.health, scene.player.pitch = 1, 35
        scene.step(attack=True)
        counts.append(scene.loot())
    assert set().union(*counts) == drops.keys()
    for item, (least, most) in drops.items():
        assert {loot[item] for loot in counts} == set(range(least, most + 1))


def test_a_killed_mob_goes_after_twenty_ticks():
    scene, zombie = facing("zombie", 2.5)
    zombie.health = 1
    scene.step(attack=True)
    assert zombie.health == 0 and scene.until(lambda: not zombie.exists) + 1 == 20
