"""SkillEnv's commands: how they are read, what they do, and what they say when they fail."""

import numpy as np
import pytest
from skill_scenes import count, does, flat, refuses
from voxelgym_agents.language.parsing import USAGE

from voxelgym import Block


@pytest.fixture(scope="module")
def empty_handed():
    return flat()


@pytest.mark.parametrize(
    "command",
    [
        "Craft Wooden Pickaxe.",
        '"craft wooden_pickaxe"',
        "`CRAFT wooden-pickaxes x1`\n",
        "Command: make a wood pickaxe!",
        "craft('minecraft:wooden_pickaxe', 1)",
        "1. I will craft one “wooden pick axe”",
        "craft_wooden_pickaxe",
    ],
)
def test_it_reads_what_language_models_write(empty_handed, command):
    assert "1 wooden_pickaxe = 3 planks + 2 stick" in refuses(empty_handed, command)


@pytest.mark.parametrize(
    "text",
    ["", " \n", "dance", "42", "craft stick; go 1 2 3", "\0\ud800é", "wait " * 2_000_000],
    ids=lambda text: ascii(text[:9]),
)
def test_what_is_not_a_command_lists_the_commands(empty_handed, text):
    result = refuses(empty_handed, text)
    assert all(usage in result for usage in USAGE.values())


def test_nothing_is_evaluated(empty_handed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for text in ("open('made', 'w')", "wait open('made', 'w')", "wait 2**2", "collect {0.__class__}", "wait 1e3"):
        refuses(empty_handed, text)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("craft wooden_pickaxe", "Missing: 3 log (collect)"),
        ("craft iron_pickaxe", "3 iron_ingot (smelt)"),
        ("craft diamond_block", "9 diamond (collect)"),
        ("craft pickaxe", "Try iron_pickaxe, wooden_pickaxe"),
        ("craft cobblestone", "collect it from stone with wooden_pickaxe"),
        ("craft", "needs the name of an item"),
        ("collect diamond", "Missing: 1 iron_pickaxe"),
        ("collect bread", "craft 1 bread = 3 wheat"),
        ("collect cow", "write attack cow"),
        ("collect log 0", "whole number from 1"),
        ("collect log 1.5", "whole number from 1"),
        ("collect log " + "9" * 400, "whole number from 1"),
        ("smelt iron 3", "3 iron_ore (collect)"),
        ("smelt stick", "neither goes into a furnace"),
        ("place furnace", "you have no furnace"),
        ("place stick", "not a thing to place"),
        ("go 1", "write it as go X Y Z"),
        ("go 0 200 0", "from 0 to 127"),
        ("go 99999999 64 0", "within"),
        ("go water", "seen no water"),
        ("go goal", "no goal"),
        ("explore sideways", "Try north"),
        ("attack zombie", "know of no zombie"),
        ("eat", "no food"),
        ("eat dirt", "not food"),
        ("dig 0 66 0", "only air"),
        ("till", "needs a hoe"),
        ("build", "no blueprint"),
        ("recipes 99", "last page"),
    ],
)
def test_a_failure_says_why_and_what_is_missing(empty_handed, command, words):
    assert words in refuses(empty_handed, command)


def test_an_item_that_the_task_has_no_action_for_is_refused():
    assert "no actions for torch" in refuses(flat("Diamond", {"coal": 1, "stick": 1}), "craft torch")


def test_without_auto_craft_each_step_is_asked_for():
    env = flat(carrying={"log": 3}, auto_craft=False)
    assert "3 planks (craft), 2 stick (craft) and 1 crafting_table (craft)" in refuses(env, "craft wooden_pickaxe")
    for command in (
        "craft 12 planks",
        "craft sticks",
        "craft table",
        "place table",
        "go 9 64 0",
        "craft wooden_pickaxe",
    ):
        does(env, command)
    assert (count(env, "wooden_pickaxe"), count(env, "planks")) == (1, 3) and env.world.players[0].pos[0] < 6


def test_smelting_loads_only_what_was_asked_and_tells_of_no_fuel():
    env = flat(carrying={"sand": 5, "furnace": 1}, ticks_per_step=4)
    assert "no fuel" in env.step("smelt glass 2")[4]["result"]
    env.world.players[0].give("coal", 1)
    does(env, "smelt glass 2")
    assert (count(env, "glass"), count(env, "sand")) == (2, 3)


def test_collecting_takes_any_species_dropped_stacks_and_animals():
    env = flat()
    env.world.fill((3, 64, 3), (3, 65, 3), "birch_log")
    env.world.spawn("item", (-6.5, 64, 0.5), item="diamond", count=2)
    env.world.spawn("cow", (0.5, 64, -7.5))
    for command in ("chop a log", "collect birch log", "craft planks", "pick up the diamonds", "collect beef"):
        does(env, command)
    assert [count(env, item) for item in ("log", "planks", "diamond")] == [1, 4, 2] and count(env, "beef")
    assert "not hungry" in refuses(env, "eat")
    env.world.players[0].food = 10
    does(env, "eat")
    assert env.world.players[0].food == 13


def test_a_full_inventory_is_reported_and_can_be_emptied():
    env = flat(carrying={"dirt": 64 * 36})
    env.world.set_block(0, 64, -2, "log")
    assert "inventory is full" in refuses(env, "collect log")
    does(env, "drop dirt 65")
    assert count(env, "dirt") == 64 * 35 - 1


def test_equipping_digging_and_using():
    env = flat(carrying={"iron_helmet": 1, "bucket": 1, "bed": 1, "wooden_pickaxe": 1})
    env.world.spawn("cow", (5.5, 64, 0.5))
    for command in ("wear iron helmet", "equip bucket", "use cow", "dig -4 63 -4", "go -8 64 8", "place bed"):
        does(env, command)
    assert (env.world.players[0].armour, count(env, "milk"), env.world.get_block(-4, 63, -4)) == (2, 1, Block.AIR)
    assert "sleep needs night" in env.step("use bed")[4]["result"]
    env.world.time = 18000
    assert "you slept" in does(env, "use bed") and env.world.time < 1000


def test_it_finds_the_door_of_a_wall_that_it_cannot_dig_and_fails_without_one():
    env = flat()
    env.world.fill((-5, 63, -5), (5, 67, 5), "bedrock")
    env.world.fill((-4, 64, -4), (4, 66, 4), "air")
    assert "no way" in env.step("go 12 64 0")[4]["result"]
    env.world.fill((-5, 64, 3), (-5, 65, 3), "air")
    does(env, "go 12 64 0")
    assert np.floor(env.world.players[0].pos).tolist() == [12, 64, 0]


def test_it_goes_down_and_comes_back_up():
    env = flat(carrying={"iron_pickaxe": 1})
    assert "underground" in does(env, "explore down 8") and env.world.players[0].pos[1] == 56
    does(env, "explore west 10")
    assert "underground" not in does(env, "go to the surface") and env.world.players[0].pos[1] > 60
    assert "in the air" in env.step("go 3 90 3")[4]["result"]


def test_a_swimmer_at_the_edge_of_its_goal_moves_on():
    env = flat()
    env.world.fill((2, 61, -3), (9, 63, 3), "water")
    env.world.players[0].pos = 4.95, 63.3, 0.5
    assert env.step("go 5 63 0")[4]["steps"] > 0 and env.world.players[0].pos[0] > 5


def test_a_shelter_is_sealed():
    env = flat(carrying={"stone_pickaxe": 1})
    does(env, "shelter")
    x, y, z = np.floor(env.world.players[0].pos).astype(int).tolist()
    assert y == 61 and env.world.get_block(x, y + 2, z) == Block.COBBLESTONE


@pytest.mark.parametrize("avoids", [True, False])
def test_routes_keep_off_a_block_that_is_to_be_avoided(avoids):
    touched = []
    env = flat(reward_fn=lambda events: touched.append(events.reached[0, Block.GOLD_BLOCK]) or 0)
    env.world.fill((3, 63, -2), (4, 63, 2), "gold_block")
    does(env, "avoid gold blocks" if avoids else "avoid nothing")
    does(env, "go 8 64 0")
    assert any(touched) != avoids


def test_the_top_of_a_tower_is_placed_from_a_jump():
    env = flat(carrying={"planks": 3})
    for y in (64, 65, 66):
        does(env, f"place planks 0 {y} 0")
    assert (env.world.get_blocks((0, 64, 0), (0, 66, 0)) == Block.PLANKS).all()
    env.world.players[0].give("planks")
    assert "planks is already there" in refuses(env, "place planks 0 65 0")
