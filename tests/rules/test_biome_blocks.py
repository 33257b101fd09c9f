"""The rules of the blocks and items that the biomes bring: ice, cactus, reeds, vines, lily pads and species of tree."""

import math

import numpy as np
import pytest
from scenes import AHEAD, FEET, FLOOR, ON_FLOOR, Scene, losses

from voxelgym import Block

SPECIES = ("birch", "spruce", "jungle")


def sandbox(**tables):
    return {"name": "Mine", "extends": "Sandbox"} | tables


def test_a_body_slides_on_ice():
    def slide(block):
        scene = Scene()
        scene.world.fill((-1, 63, -1), (1, 63, 30), block)
        scene.step(30, forward=True)
        speed = scene.player.vel[2]
        scene.step()
        return scene.player.vel[2] / speed

    assert slide("ice") == pytest.approx(0.98 * 0.91) and slide("stone") == pytest.approx(0.6 * 0.91)


def test_mined_ice_leaves_water_unless_it_hangs_in_the_air():
    for under, left in (("stone", Block.WATER), ("air", Block.AIR)):
        scene = Scene()
        scene.world.set_block(0, 64, 2, under)
        scene.world.set_block(*AHEAD, "ice")
        assert scene.until(lambda scene=scene: scene.world.get_block(*AHEAD) != Block.ICE, attack=True) == 15
        assert scene.world.get_block(*AHEAD) == left and not scene.loot()


def test_ice_melts_in_block_light_above_8():
    scene = Scene(ticks_per_step=32)
    scene.world.set_block(10, 64, 0, "torch")
    for x in (14, 15):  # 5 and 6 steps from the torch
        scene.world.set_block(x, 63, 0, "ice")
    scene.step(400)
    assert [scene.world.get_block(x, 63, 0) for x in (14, 15)] == [Block.WATER, Block.ICE]


@pytest.mark.parametrize("place", [(0.5, 64, 1.75), (0.5, 65, 2.5)], ids=["beside", "on top"])
def test_a_cactus_hurts(scene, place):
    scene.world.set_block(*FLOOR, "sand")
    scene.world.set_block(*ON_FLOOR, "cactus")
    assert not losses(scene, 5)
    scene.player.pos = place
    assert list(losses(scene, 25).values()) == [1, 1, 1]


def test_a_cactus_needs_sand_and_room(scene):
    scene.player.give("cactus")
    scene.player.pitch = math.degrees(math.atan2(1.62, 2))
    scene.step(place="cactus")
    assert scene.world.get_block(*ON_FLOOR) == Block.AIR
    scene.world.set_block(*FLOOR, "sand")
    scene.step(5, place="cactus")
    assert scene.world.get_block(*ON_FLOOR) == Block.CACTUS
    scene.world.set_block(1, 64, 2, "stone")
    scene.step(3)
    assert scene.world.get_block(*ON_FLOOR) == Block.AIR and scene.loot() == {"cactus": 1}


@pytest.mark.parametrize("plant", ["cactus", "reeds"])
def test_a_stalk_grows_to_three_blocks_and_falls_when_cut(plant):
    scene = Scene(sandbox(rules={"growth": 1000}))
    scene.world.set_block(5, 63, 5, "sand")
    scene.world.set_block(6, 63, 5, "water")
    scene.world.set_block(5, 64, 5, plant)
    assert scene.until(lambda: scene.world.get_block(5, 65, 5)) >= 16
    scene.step(200)
    assert scene.world.get_blocks((5, 64, 5), (5, 67, 5)).ravel().tolist() == [Block[plant.upper()]] * 3 + [0]
    scene.world.set_block(5, 64, 5, "air")
    scene.step(5)
    assert scene.loot() == {plant: 2}


@pytest.mark.parametrize(
    ("plant", "good", "bad"), [("reeds", "dirt", "stone"), ("dead_bush", "sand", "dirt"), ("lily_pad", "water", "dirt")]
)
def test_a_plant_breaks_on_the_wrong_ground(scene, plant, good, bad):
    scene.world.set_block(6, 63, 5, "water")
    scene.world.set_block(5, 64, 5, plant)
    for ground, expected in ((good, Block[plant.upper()]), (bad, Block.AIR)):
        scene.world.set_block(5, 63, 5, ground)
        scene.step(3)
        assert scene.world.get_block(5, 64, 5) == expected


def test_a_vine_is_climbed_by_jumping_and_hangs_from_what_is_over_it(scene):
    scene.world.set_block(0, 72, 0, "stone")
    scene.world.fill(FEET, (0, 71, 0), "vine")
    scene.step(40, jump=True)
    assert scene.player.pos[1] > 68
    scene.world.set_block(0, 72, 0, "air")
    scene.step(10)
    assert not scene.world.get_blocks(FEET, (0, 71, 0)).any() and not scene.loot()


@pytest.mark.parametrize("species", SPECIES)
def test_a_sapling_grows_its_own_tree_whose_leaves_decay(species):
    scene = Scene(sandbox(rules={"growth": 1000, "time_frozen": True}), start_time=6000, ticks_per_step=32)
    scene.world.set_block(8, 63, 8, "dirt")
    scene.world.set_block(8, 64, 8, f"{species}_sapling")
    scene.step(10)
    tree = {Block(block).name.lower() for block in np.unique(scene.world.get_blocks((4, 64, 4), (12, 80, 12)))}
    assert tree == {"air", f"{species}_log", f"{species}_leaves"}
    scene.world.fill((8, 64, 8), (8, 80, 8), "air")
    scene.step(500)
    assert not scene.world.get_blocks((4, 64, 4), (12, 80, 12)).any()


@pytest.mark.parametrize("species", SPECIES)
@pytest.mark.parametrize("apart", [False, True])
def test_any_log_counts_and_crafts_as_a_log(species, apart):
    rewards = {"mine": {"event": "mined", "of": "log"}}
    scene = Scene(sandbox(rules={"species": apart}, rewards=rewards), break_speed=100)
    scene.world.set_block(*AHEAD, f"{species}_log")
    assert scene.step(2, attack=True) == 1
    scene.player.pos = 0.5, 64, 2.5
    scene.step(20)
    assert scene.carried() == {f"{species}_log" if apart else "log": 1}
    scene.step(craft="planks")
    assert scene.carried() == {"planks": 4} and scene.player.match_recipe([[f"{species}_log"]]) == ("planks", 4)


def test_a_reward_for_logs_counts_every_species():
    scene = Scene(sandbox(rules={"species": True}, rewards={"get": {"event": "collected", "of": "log"}}))
    for species in SPECIES:
        scene.world.spawn("item", scene.player.pos, item=f"{species}_log")
    assert scene.step(20) == 3


@pytest.mark.parametrize(
    ("given", "made"),
    [
        ({"clay_ball": 4}, {"clay": 1}),
        ({"brick": 4}, {"brick_block": 1}),
        ({"reeds": 3}, {"paper": 3}),
        ({"paper": 3, "leather": 1}, {"book": 1}),
    ],
)
def test_recipes(scene, given, made):
    scene.world.set_block(*AHEAD, "crafting_table")
    for item, count in given.items():
        scene.player.give(item, count)
    scene.step(craft=next(iter(made)))
    assert scene.loot() == made


def test_a_clay_ball_smelts_to_a_brick_on_a_birch_log(scene):
    scene.world.set_block(*AHEAD, "furnace")
    scene.player.give("clay_ball")
    scene.player.give("birch_log")
    scene.step(205, smelt="clay_ball")
    assert scene.loot() == {"brick": 1}


@pytest.mark.parametrize(
    ("task", "terrain", "crafts"),
    [("Sandbox", "flat", False), ("Sandbox", "biomes", True), ({"name": "Mine", "items": ["sandstone"]}, "flat", True)],
)
def test_sandstone_is_crafted_only_where_a_task_asks_for_it(task, terrain, crafts):
    scene = Scene(task, terrain=terrain)
    scene.player.give("sand", 4)
    scene.step(craft="sandstone")
    assert scene.loot() == ({"sandstone": 1} if crafts else {"sand": 4})


def test_the_default_actions_gain_the_new_items_only_with_biomes():
    released, plain = Scene().env.action_names, Scene({"name": "Mine"}).env.action_names
    with_biomes = Scene({"name": "Mine", "options": {"terrain": "biomes"}}).env.action_names
    assert plain == released and {"craft_book", "equip_cactus", "smelt_clay_ball"} <= set(with_biomes) - set(plain)
