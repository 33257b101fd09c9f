"""What SkillEnv knows and says: only what has been seen, and in under 400 words."""

import itertools
import re

import numpy as np
import pytest
from skill_scenes import count, does, flat, refuses
from voxelgym_agents import SkillEnv
from voxelgym_agents.language.sight import near_view

from voxelgym import UNKNOWN_BLOCK


def hide_things(world):
    """Bury ore, a lake of lava that lies across the way down, and a cave with a pig and an item in it."""
    world.fill((-4, 60, -4), (-3, 61, -3), "diamond_ore")
    world.fill((-9, 58, 1), (2, 59, 9), "lava")
    world.fill((4, 58, -4), (7, 60, -1), "air")
    world.spawn("pig", (5.5, 58, -2.5))
    world.spawn("item", (4.5, 58, -3.5), item="apple")


@pytest.mark.parametrize("command", ["collect diamond", "go 0 50 14", "attack pig", "collect apple", "go diamond_ore"])
@pytest.mark.parametrize("xray", [False, True])
def test_what_is_hidden_changes_nothing_unless_there_is_xray(command, xray):
    def play(has_secrets):
        env = flat(carrying={"iron_pickaxe": 1}, xray=xray, budget=60)
        if has_secrets:
            hide_things(env.world)
        text, _, _, _, info = env.step(command)
        return text, (info["result"], env.world.players[0].pos, env.world.players[0].yaw)

    (plain_text, plain), (text, outcome) = play(False), play(True)
    assert (text == plain_text, outcome == plain) == (not xray, not xray)


def test_far_things_behind_a_wall_are_not_seen_but_those_behind_glass_are():
    env = flat()
    env.world.fill((14, 64, -1), (16, 67, 1), "dirt")
    env.world.set_block(15, 65, 0, "gold_block")
    env.world.fill((20, 64, -9), (20, 70, 9), "dirt")
    env.world.spawn("cow", (23.5, 64, 0.5))
    assert not re.search("gold_block|cow", does(env, "look"))
    env.world.set_block(14, 65, 0, "glass")
    assert "gold_block at 15 65 0 (15 east)" in does(env, "look")


def test_a_place_is_remembered_as_it_was_last_seen():
    env = flat(carrying={"iron_pickaxe": 1}, ticks_per_step=4)
    env.world.set_block(-3, 64, 0, "gold_block")
    does(env, "go 45 64 0")
    env.world.set_block(-3, 64, 0, "air")
    assert "Seen earlier: gold_block at -3 64 0" in does(env, "look")
    assert "gold_block" not in does(env, "go gold_block") and env.world.players[0].pos[0] < 0
    assert not count(env, "gold_block") and "seen no gold_block" in refuses(env, "go gold_block")


@pytest.mark.parametrize("yaw", [0, 44, 45, 90, 135, 180, -45, -90, -135])
def test_the_near_view_is_in_the_worlds_axes(yaw):
    env = SkillEnv("Gather")
    env.reset(seed=2)
    player = env.world.players[0]
    player.yaw = yaw
    corner, blocks = near_view(env.game.observe(), player.pos, player.yaw)
    real, seen = env.world.get_blocks(corner, np.add(corner, blocks.shape) - 1), blocks != UNKNOWN_BLOCK
    assert (blocks[seen] == real[seen]).all() and 200 < seen.sum() < seen.size


def test_the_text_names_dropped_items_and_what_just_happened():
    env = flat("WoodenPickaxe", {"log": 1})
    env.world.spawn("item", (0.5, 64, -8.5), item="diamond", count=3)
    text = does(env, "craft planks")
    assert "3 dropped diamond at 0 64 -9 (9 north)" in text and "You can craft: crafting_table; stick." in text
    assert re.search(r"Gained 4 planks. Used up 1 log. Achieved .*planks. Reward \+", text)


@pytest.mark.parametrize("dimensions", [False, True])
def test_the_pages_of_recipes_hold_every_one_that_the_world_has(dimensions):
    env, pages = flat(dimensions=dimensions), []
    while (info := env.step(f"recipes {len(pages) + 1}")[4])["ok"]:
        pages.append(info["result"])
        assert info["result"] in does(env, f"recipes {len(pages)}")
    content = env.game.content
    listed = {item for item in content.recipes if f" {item} = " in " ".join(pages)}
    assert listed == content.recipes.keys() - content.lacking and ("eye_of_ender" in listed) == dimensions


def test_the_most_crowded_scene_has_under_400_words():
    task = {
        "extends": "Sandbox",
        "instruction": "Do it. " * 28,
        "blueprint": {"block": "planks", "size": [3, 3, 3], "count": 20, "at": [-9, 0, 0]},
    }
    env = flat(task, ticks_per_step=4)
    world, content = env.world, env.game.content
    blocks = [block.name for block in content.blocks.values() if block.solid and block.name != "mob_spawner"]
    items = sorted(content.items, key=lambda item: content.items[item].tool is None)
    spots = list(itertools.product(range(-12, 13, 2), range(4, 24, 2)))
    for (x, z), block in zip(spots, blocks, strict=False):
        world.set_block(x - 50 * (z % 4 == 0), 63, z, block)
    does(env, "go -45 64 0")
    does(env, "go 0 64 0")
    for (x, z), item in zip(spots, items[:60], strict=False):
        world.spawn("item", (x + 0.5, 64, -z), item=item)
    for index, kind in enumerate(("pig", "cow", "sheep", "chicken", "boat", "minecart")):
        world.spawn(kind, (9.5, 64, index - 2.5))
    for item in (*items[:20], "log", "planks", "stick", "iron_ingot", "diamond", "cobblestone", *items[30:40]):
        world.players[0].give(item, min(content.items[item].stack_size, 60))
    for command in ("help", "?", "recipes", "recipes 3", "recipes 4", "recipes coal", "craft zzz", "wait 1", "look"):
        text = env.step(command)[0]
        assert 300 < len(re.findall(r"\w+", text)) < 400 and len(text.split()) < 400 and text in env.observation_space
    assert all(f" {slot[0]}" in text for slot in world.players[0].slots if slot)
    assert all(
        f"\n{heading}" in text for heading in ("Blueprint", "Mobs and items", "Nearest", "Seen earlier", "You can")
    )
