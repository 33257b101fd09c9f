"""Hunger, armour, hazards, experience, beds, respawning, abilities, and things used by hand."""

import math

import pytest
from scenes import AHEAD, MIDNIGHT, NOON, Scene

from voxelgym import Block

FOODS = {
    "apple": (4, 2.4),
    "bread": (5, 6),
    "porkchop": (3, 1.8),
    "cooked_porkchop": (8, 12.8),
    "mushroom_stew": (6, 7.2),
    "golden_apple": (4, 9.6),
    "beef": (3, 1.8),
    "cooked_beef": (8, 12.8),
    "chicken": (2, 1.2),
    "cooked_chicken": (6, 7.2),
    "mutton": (2, 1.2),
    "cooked_mutton": (6, 9.6),
    "rotten_flesh": (4, 0.8),
}
PIECES = ("helmet", "chestplate", "leggings", "boots")
SUITS = {
    "leather": (1, 3, 2, 1),
    "golden": (2, 5, 3, 1),
    "chain": (2, 5, 4, 1),
    "iron": (2, 6, 5, 2),
    "diamond": (3, 8, 6, 3),
}
FEET, HEAD, FLOOR, ON_FLOOR = (0, 64, 0), (0, 65, 0), (0, 63, 2), (0, 64, 2)


def dress(scene, suit):
    for piece in PIECES:
        scene.player.give(f"{suit}_{piece}")
        scene.step(wear=f"{suit}_{piece}")


def wear_of(scene):
    return [stack and stack[2] for stack in scene.player.slots[36:]]


def losses(scene, ticks):
    """The health lost on each tick that cost any, counted from 1. The player is too hungry to heal."""
    scene.player.food, lost = 17, {}
    for tick in range(1, ticks + 1):
        before = scene.player.health
        scene.step()
        if scene.player.health != before:
            lost[tick] = before - scene.player.health
    return lost


def click(scene):
    scene.step(use=True)
    scene.step()


def at_a_bed(time=MIDNIGHT, **options):
    scene = Scene(**options)
    scene.hold("bed")
    scene.player.pitch = 45
    click(scene)
    assert scene.world.get_block(*ON_FLOOR) == Block.BED
    scene.world.time = time
    return scene


def test_a_new_player(scene):
    player = scene.player
    assert (player.food, player.saturation, player.exhaustion, player.xp, player.armour) == (20, 5, 0, 0, 0)


@pytest.mark.parametrize(
    ("before", "after"), [((4, 5, 20), (4, 5, 20)), ((4.5, 5, 20), (0.5, 4, 20)), ((4.5, 0, 20), (0.5, 0, 19))]
)
def test_exhaustion_above_four_costs_saturation_and_then_food(scene, before, after):
    player = scene.player
    player.exhaustion, player.saturation, player.food = before
    scene.step()
    assert (player.exhaustion, player.saturation, player.food) == after


@pytest.mark.parametrize(("sprint", "swim", "cost"), [(False, False, 0.01), (True, False, 0.1), (False, True, 0.015)])
def test_the_cost_of_a_block_moved(scene, sprint, swim, cost):
    if swim:
        scene.world.fill((-2, 64, -2), (2, 66, 12), "glass")
        scene.world.fill((-1, 64, -1), (1, 66, 11), "water")
    scene.step(30, forward=True, sprint=sprint)
    assert scene.player.exhaustion == pytest.approx(cost * math.dist(scene.player.pos, (0.5, 64, 0.5)), rel=1e-3)


@pytest.mark.parametrize(("sprint", "cost"), [(False, 0.2), (True, 0.8)])
def test_the_cost_of_a_jump(scene, sprint, cost):
    scene.step(5, jump=True, forward=sprint, sprint=sprint)
    assert scene.player.exhaustion == pytest.approx(cost)


def test_the_cost_of_digging_hitting_and_being_hit(scene):
    scene.dig("dirt")
    assert scene.player.exhaustion == pytest.approx(0.025)
    scene.world.spawn("zombie", (0.5, 64, 3))
    scene.step(attack=True)
    assert scene.player.exhaustion == pytest.approx(0.325)
    scene.world.set_block(*FEET, "fire")
    scene.step()
    assert scene.player.exhaustion == pytest.approx(0.625)


@pytest.mark.parametrize(("food", "speed"), [(7, 5.612), (6, 4.317)])
def test_sprinting_needs_food_above_six(scene, food, speed):
    scene.player.food = food
    scene.step(20, forward=True, sprint=True)
    start = scene.player.pos[2]
    scene.step(20, forward=True, sprint=True)
    assert scene.player.pos[2] - start == pytest.approx(speed, abs=0.002)


@pytest.mark.parametrize("food", FOODS)
def test_eating_takes_32_ticks(scene, food):
    hunger, saturation = FOODS[food]
    scene.player.food, scene.player.saturation = 8, 0
    scene.hold(food)
    assert scene.until(lambda: scene.player.food > 8, use=True) == 32
    assert (scene.player.food, scene.player.saturation) == (8 + hunger, pytest.approx(saturation))
    assert scene.carried() == ({"bowl": 1} if food == "mushroom_stew" else {})


@pytest.mark.parametrize(("before", "after"), [((19, 15), (20, 20)), ((1, 0), (9, 9))])
def test_food_is_capped_at_20_and_saturation_at_the_food(scene, before, after):
    scene.player.food, scene.player.saturation = before
    scene.hold("cooked_beef")
    scene.step(32, use=True)
    assert (scene.player.food, scene.player.saturation) == after


def test_a_full_player_does_not_eat_and_a_pause_starts_the_meal_again(scene):
    scene.hold("bread")
    scene.step(40, use=True)
    scene.player.food = 10
    scene.step(31, use=True)
    scene.step()
    assert scene.until(lambda: not scene.carried(), use=True) == 32


def test_healing(scene):
    player = scene.player
    player.health, player.food = 10, 17
    scene.step(100)
    player.food = 18
    assert scene.until(lambda: player.health > 10) == 80 and (player.health, player.exhaustion) == (11, 3)
    assert scene.until(lambda: player.health == 12) == 80


def test_starving_ignores_armour_and_stops_at_one(scene):
    dress(scene, "diamond")
    scene.player.health, scene.player.food = 3, 0
    assert [scene.until(lambda left=left: scene.player.health == left) for left in (2, 1)] == [80, 80]
    scene.step(200)
    assert scene.player.health == 1 and wear_of(scene) == [0] * 4


@pytest.mark.parametrize("suit", SUITS)
def test_each_point_of_armour_stops_four_percent(scene, suit):
    for place, piece in enumerate(PIECES):
        scene.hold(f"{suit}_{piece}")
        click(scene)
        assert scene.player.armour == sum(SUITS[suit][: place + 1])
    scene.world.set_block(*FEET, "lava")
    assert losses(scene, 1) == {1: pytest.approx(4 * (1 - 0.04 * sum(SUITS[suit])))} and wear_of(scene) == [1] * 4


@pytest.mark.parametrize(
    ("suit", "durabilities"),
    [
        ("leather", [55, 80, 75, 65]),
        ("golden", [77, 112, 105, 91]),
        ("chain", [165, 240, 225, 195]),
        ("iron", [165, 240, 225, 195]),
        ("diamond", [363, 528, 495, 429]),
    ],
)
def test_armour_wears_out(suit, durabilities):
    scene, hits = Scene(ticks_per_step=10), [1] * 4
    dress(scene, suit)
    scene.world.set_block(*FEET, "lava")
    for _ in range(max(durabilities)):
        scene.player.health = 20
        scene.step()
        hits = [count + (wear is not None) for count, wear in zip(hits, wear_of(scene), strict=True)]
    assert hits == durabilities and scene.player.armour == 0


def test_wearing_swaps_with_the_piece_that_is_on(scene):
    dress(scene, "leather")
    scene.player.give("iron_helmet")
    scene.step(wear="iron_helmet")
    assert (scene.player.slots[0][0], scene.player.slots[36][0]) == ("leather_helmet", "iron_helmet")


def test_armour_does_nothing_against_a_fall(scene):
    dress(scene, "diamond")
    scene.player.pos = (0.5, 74, 0.5)
    assert list(losses(scene, 40).values()) == [7] and wear_of(scene) == [0] * 4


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


@pytest.mark.parametrize(("level", "xp"), [(1, 7), (5, 55), (10, 160), (15, 315), (16, 352), (30, 1395), (31, 1507)])
def test_levels(scene, level, xp):
    for points, expected in ((xp - 1, level - 1), (xp, level)):
        scene.player.xp = points
        assert scene.player.level == expected


@pytest.mark.parametrize(
    ("block", "tool", "gains"),
    [
        ("coal_ore", "iron_pickaxe", {0, 1, 2}),
        ("diamond_ore", "iron_pickaxe", {3, 4, 5, 6, 7}),
        ("diamond_ore", "stone_pickaxe", {0}),
        ("iron_ore", "iron_pickaxe", {0}),
    ],
)
def test_experience_from_ores(block, tool, gains):
    scene, seen = Scene(break_speed=1000), set()
    scene.hold(tool)
    for _ in range(50):
        scene.player.xp = 0
        scene.dig(block)
        seen.add(scene.player.xp)
    assert seen == gains


@pytest.mark.parametrize(
    ("kind", "hit", "gains"), [("zombie", True, {5}), ("pig", True, {1, 2, 3}), ("pig", False, {0})]
)
def test_experience_from_kills(scene, kind, hit, gains):
    seen, scene.player.pitch = set(), 30
    for _ in range(20):
        mob = scene.world.spawn(kind, (0.5, 64, 2))
        scene.player.xp, mob.health = 0, int(hit)
        scene.step(attack=hit)
        scene.step(21)
        seen.add(scene.player.xp)
    assert seen == gains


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
