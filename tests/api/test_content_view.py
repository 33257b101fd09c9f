"""`env.unwrapped.content`: the read-only view of a task's blocks, items and recipes."""

import dataclasses
import pickle

import gymnasium as gym
import pytest
from scenes import make, make_vec

import voxelgym
from voxelgym import Block, Item


def test_every_kind_of_env_has_it_before_a_reset():
    envs = make("Gather"), make_vec("Gather", 2), voxelgym.parallel_env("Coop"), voxelgym.env("Coop")
    for content in (env.unwrapped.content for env in envs):
        assert isinstance(content, voxelgym.ContentView)
        assert [info.id for info in content.blocks.values()] == list(Block)
        assert [info.id for info in content.items.values()] == list(Item)


def test_it_holds_the_figures_of_the_game():
    content = make("Sandbox").unwrapped.content
    ore = Block.REDSTONE_ORE, "redstone_ore", True, 3, "pickaxe", 2, (("redstone", 4, 5, 1),), "redstone_ore"
    assert dataclasses.astuple(content.blocks["redstone_ore"]) == ore
    pickaxe = Item.WOODEN_PICKAXE, "wooden_pickaxe", 1, 59, "pickaxe", 0, 0, 0, 200, None
    assert dataclasses.astuple(content.items["wooden_pickaxe"]) == pickaxe
    assert dataclasses.astuple(content.recipes["stick"]) == ("stick", 4, ((("planks",), 2),), False)
    assert (content.items["bread"].food, content.items["iron_chestplate"].armour) == (5, 6)
    assert content.blocks["bedrock"].hardness is content.blocks["dirt"].tier is content.items["coal"].tier is None
    wool, _ = content.recipes["bed"].ingredients
    assert (len(wool.items), wool.count, content.smelting["sand"]) == (16, 3, "glass")
    assert "log" not in content.recipes


def test_it_cannot_be_changed_and_can_be_pickled():
    content = make("Gather").unwrapped.content
    for mapping in (content.blocks, content.items, content.recipes, content.smelting):
        with pytest.raises(TypeError):
            mapping["log"] = None
    for target, name in ((content, "blocks"), (content.blocks["log"], "hardness"), (content.recipes["bed"], "count")):
        with pytest.raises(AttributeError):
            setattr(target, name, 0)
    assert pickle.loads(pickle.dumps(content)).recipes == content.recipes


def test_it_shows_what_a_task_file_changes_for_each_world_of_a_mixed_batch(tmp_path):
    path = tmp_path / "cheap.toml"
    path.write_text(
        'format = 1\nname = "Cheap"\nextends = "Diamond"\n[food]\nwheat = [2, 0]\n'
        "[recipes]\nfurnace = { ingredients = { dirt = 2 } }\n"
    )
    envs = make_vec("Diamond", 2, tasks=["Diamond", path])
    envs.reset(seed=0)
    usual, changed = (world.content for world in envs.worlds)
    assert envs.content is usual
    assert (usual.items["wheat"].food, changed.items["wheat"].food) == (0, 2)
    assert [content.recipes["furnace"].ingredients[0].items for content in (usual, changed)] == [
        ("cobblestone",),
        ("dirt",),
    ]


@pytest.mark.parametrize("break_speed", [1, 7])
@pytest.mark.parametrize(
    ("block", "tool"),
    [
        ("dirt", None),
        ("stone", None),
        ("stone", "iron_axe"),
        ("log", "stick"),
        ("log", "golden_axe"),
        ("leaves", "iron_sword"),
        ("iron_ore", "wooden_pickaxe"),
        ("iron_ore", "stone_pickaxe"),
        ("tnt", None),
    ],
)
def test_break_ticks_is_what_digging_takes(block, tool, break_speed):
    options = {"terrain": "flat", "mobs": False, "actions": "multi", "break_speed": break_speed}
    env = gym.make("voxelgym/Sandbox-v0", **options).unwrapped
    env.reset(seed=0)
    world, player = env.world, env.world.players[0]
    player.pos, player.yaw, player.pitch = (0.5, 64, 0.5), 0, 0
    if tool:
        player.give(tool)
    env.step(env.action())
    world.set_block(0, 65, 2, block)
    for _ in range(env.content.break_ticks(block, tool)):
        assert world.get_block(0, 65, 2) != Block.AIR
        env.step(env.action(attack=True))
    assert world.get_block(0, 65, 2) == Block.AIR


def test_break_ticks_takes_ids_and_the_slowest_of_a_range_and_refuses_unknown_names():
    content = make("Sandbox", break_speed=(2, 10)).unwrapped.content
    assert (content.break_ticks(Block.LOG, Item.WOODEN_AXE), content.break_ticks("bedrock")) == (15, None)
    for arguments in (("rock",), ("stone", "drill")):
        with pytest.raises(ValueError, match="Valid choices"):
            content.break_ticks(*arguments)


def test_kinds_ores_and_the_tasks_limits():
    env = voxelgym.VoxelEnv("IronPickaxe")
    cow, ores = env.content.kinds["cow"], env.content.ores
    assert (cow.id, cow.group, [drop.item for drop in cow.drops]) == (voxelgym.Kind.COW, "animal", ["beef", "leather"])
    assert env.content.kinds["spider"].height < 1 < env.content.kinds["zombie"].height
    assert (ores["diamond_ore"], ores["iron_ore"]) == (16, 64) and "stone" not in ores
    assert env.task_limits == {"max_steps": 12000, "trials": 1, "pitch_limit": 60, "digging": True}
    assert voxelgym.VoxelEnv("Sandbox").task_limits["max_steps"] is None
    assert voxelgym.VoxelEnv("Maze").task_limits["digging"] is False


def test_species_and_what_an_item_places():
    content = voxelgym.VoxelEnv("Sandbox").content
    assert [content.blocks[name].counts_as for name in ("birch_log", "log", "stone")] == ["log", "log", "stone"]
    assert [content.items[name].places for name in ("seeds", "dirt", "stick")] == ["wheat_crop", "dirt", None]
