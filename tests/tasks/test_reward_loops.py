"""Turning an item into another and back earns nothing more."""

import pytest
from scenes import Scene

from voxelgym import Block

TASK = """format = 1
name = "Loops"
items = "all"
rules = {{ instant_smelting = {instant} }}
actions = {{ wait = {{}} }}
rewards.gain = {{ event = "{event}", of = ["{first}", "{second}"] }}
"""


def paying_for(folder, first, second, instant=False, event="collected"):
    path = folder / "loops.toml"
    path.write_text(TASK.format(first=first, second=second, event=event, instant=str(instant).lower()))
    return Scene(path, break_speed=100)


@pytest.mark.parametrize("instant", [False, True])
def test_cobblestone_smelted_placed_and_mined_again(tmp_path, instant):
    scene = paying_for(tmp_path, "cobblestone", "stone", instant)
    scene.world.fill((-1, 64, 1), (1, 66, 2), "bedrock")
    scene.world.fill((0, 64, 1), (0, 65, 1), "air")
    scene.world.set_block(2, 64, 0, "furnace")
    scene.hold("iron_pickaxe")
    scene.player.give("coal")
    scene.player.give("cobblestone")
    assert scene.step() == 1
    rewards = []
    for _ in range(3):
        reward = scene.step(201, smelt="cobblestone") + scene.step(place="stone")
        assert scene.world.get_block(0, 65, 1) == Block.STONE
        rewards.append(reward + scene.step(attack=True) + scene.step(30))
        assert scene.player.count("cobblestone") == 1
    assert rewards == [1, 0, 0]


def test_ingots_to_a_block_and_back(tmp_path):
    scene = paying_for(tmp_path, "iron_ingot", "iron_block")
    scene.world.set_block(2, 64, 0, "crafting_table")
    scene.player.give("iron_block")
    assert scene.step() == 1
    assert [scene.step(craft=item) for item in ["iron_ingot", "iron_block"] * 3] == [9, 0, 0, 0, 0, 0]
    scene.player.craft([["iron_block"]])
    assert scene.step() == 0 and scene.carried() == {"iron_ingot": 9}


def test_in_and_out_of_a_chest(tmp_path):
    scene = paying_for(tmp_path, "log", "dirt")
    scene.world.set_block(0, 65, 2, "chest")
    scene.player.give("log", 5)
    scene.world.container(0, 65, 2).put("dirt", 3)
    rewards = [scene.step(), scene.step(store="log"), scene.step(take="log")]
    for _ in range(4):
        assert scene.player.move(0, ((0, 65, 2), 0))
        rewards.append(scene.step())
    assert rewards == [5, 0, 0, 3, 0, 0, 0]


@pytest.mark.parametrize("in_a_grid", [False, True])
def test_a_bowl_filled_and_emptied(tmp_path, in_a_grid):
    scene = paying_for(tmp_path, "bowl", "mushroom_stew")
    for item in ("bowl", "red_mushroom", "brown_mushroom"):
        scene.player.give(item)
    assert scene.step() == 1
    if in_a_grid:
        scene.player.craft([["bowl", "red_mushroom"], ["brown_mushroom", None]])
    assert scene.step(craft="mushroom_stew") == 1
    scene.player.food = 10
    assert scene.step(32, use=True) == 0 and scene.carried() == {"bowl": 1}


def test_an_arrow_shot_and_picked_up(tmp_path):
    scene = paying_for(tmp_path, "arrow", "bow")
    scene.hold("bow")
    scene.player.give("arrow")
    scene.player.pitch = 80
    assert scene.step() == 2
    for _ in range(3):
        assert scene.step(10, use=True) + scene.step() == 0 and scene.player.count("arrow") == 0
        assert scene.step(10) == 0 and scene.player.count("arrow") == 1


@pytest.mark.parametrize(
    ("item", "kind"), [("boat", "boat"), ("minecart", "minecart"), ("painting", "painting"), ("saddle", "pig")]
)
def test_a_thing_put_down_broken_and_picked_up(tmp_path, item, kind):
    scene = paying_for(tmp_path, item, "diamond")
    scene.world.set_block(0, 64, 2, {"minecart": "rail", "painting": "stone"}.get(item, "air"))
    scene.player.give(item)
    assert scene.step() == 1
    for _ in range(3):
        scene.player.pos, scene.player.pitch = (0.5, 64, 0.5), 38
        if kind == "pig":
            scene.world.spawn("pig", (0.5, 64, 2))
        scene.player.equip(item)
        reward = scene.step(use=True)
        assert scene.player.count(item) == 0
        scene.of_kind(kind)[0].health = 0
        reward += scene.step(25)
        for drop in scene.of_kind("item"):
            drop.pos = scene.player.pos
        assert reward + scene.step() == 0 and scene.player.count(item) == 1
