"""Exhaustion, eating, healing and starving."""

import math

import pytest
from scenes import FEET, dress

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


def wear_of(scene):
    return [stack and stack[2] for stack in scene.player.slots[36:]]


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
