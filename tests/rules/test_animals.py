"""Pigs, cows, sheep and chickens."""

from collections import Counter
from itertools import pairwise

import pytest
from mob_scenes import ANIMALS, facing, gap
from scenes import Scene, click


def within_reach(kind, seed=0, **carried):
    scene = Scene(seed=seed)
    scene.player.pitch = 35
    return scene, scene.world.spawn(kind, (0.5, 64, 2.2), **carried)


@pytest.mark.parametrize("kind", ANIMALS)
def test_an_animal_that_is_hurt_runs_away_and_then_calms_down(kind):
    scene, animal = within_reach(kind)
    scene.step(attack=True)
    scene.step(60)
    assert animal.goal == "flee" and gap(scene, animal) > 8
    scene.step(45)
    assert animal.goal == "wander"


@pytest.mark.parametrize("hurt", [False, True], ids=["wandering", "fleeing"])
@pytest.mark.parametrize(("block", "bottom"), [("lava", 63), ("air", 54), ("water", 61)])
def test_animals_keep_to_safe_ground(block, bottom, hurt):
    for seed, kind in enumerate(ANIMALS * 2):
        scene, animal = facing(kind, 12, seed=seed, ticks_per_step=20)
        scene.world.fill((-8, bottom, 4), (8, 63, 20), block)
        scene.world.fill((-3, bottom, 9), (3, 63, 15), "stone")
        animal._body.mind.panic_timer = 1000 * hurt
        for _ in range(50):
            scene.step()
            assert animal.pos[1] >= 64, kind


def test_a_chicken_flutters_down_unhurt():
    scene, chicken = facing("chicken", 5)
    chicken.pos = (0.5, 74, 5.5)
    terminal = 0.6 * 0.08 * 0.98 / (1 - 0.6 * 0.98)
    assert scene.until(lambda: chicken.on_ground) == pytest.approx(10 / terminal, abs=4) and chicken.health == 4


def test_a_chicken_lays_an_egg_every_6000_to_12000_ticks():
    scene, _ = facing("chicken", 8, ticks_per_step=32)
    scene.world.fill((-1, 64, 7), (1, 65, 9), "glass")
    scene.world.fill((0, 64, 8), (0, 65, 8), "air")
    laid = {}
    while scene.world.tick < 24_100:
        scene.step(3)
        laid = dict.fromkeys(scene.of_kind("item"), scene.world.tick) | laid
        assert scene.dropped().keys() <= {"egg"}
    ticks = [0, *sorted(laid.values())]
    assert len(laid) >= 2 and all(5900 < b - a < 12_100 for a, b in pairwise(ticks))


@pytest.mark.parametrize(("kind", "loot"), [("cow", {"milk": 1, "bucket": 1}), ("pig", {"bucket": 2})])
def test_a_bucket_milks_a_cow(kind, loot):
    scene, _ = within_reach(kind)
    scene.hold("bucket", 2)
    click(scene)
    assert scene.loot() == loot


def test_shears_take_one_to_three_wool_of_the_sheeps_colour_once():
    def shear(seed):
        scene, sheep = within_reach("sheep", seed, item="cyan_wool")
        scene.hold("shears")
        for _ in range(6):
            sheep.pos = (0.5, 64, 2.2)
            click(scene)
        assert (sheep.item, sheep.health, scene.player.held) == (None, 8, ("shears", 1, 1))
        return scene.loot()["cyan_wool"]

    assert set(map(shear, range(16))) == {1, 2, 3}


@pytest.mark.parametrize(("floor", "wool"), [("grass", "red_wool"), ("stone", None)])
def test_wool_grows_back_on_grass(floor, wool):
    scene = Scene(ticks_per_step=32)
    scene.world.fill((-34, 63, -34), (34, 63, 34), floor)
    sheep, scene.player.pitch = scene.world.spawn("sheep", (0.5, 64, 2.2), item="red_wool"), 35
    scene.hold("shears")
    scene.step(use=True)
    assert sheep.item is None
    scene.step(200)
    assert sheep.item == wool


def test_most_sheep_are_white_and_all_sixteen_colours_occur(scene):
    colours = Counter(scene.world.spawn("sheep", (0.5, 64, 5)).item for _ in range(500))
    assert len(colours) == 16 and 0.5 < colours["white_wool"] / 500 < 0.7
