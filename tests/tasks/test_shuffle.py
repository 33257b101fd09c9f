"""[shuffle]: recipes that are drawn for each episode, and that nothing shows until they are tried."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scenes import Scene, assert_same

import voxelgym

MATERIALS, PRODUCTS = ["dirt", "sand", "gravel"], ["bone", "string", "flint"]
TASK = {
    "items": [*MATERIALS, "log", "planks", "crafting_table", *PRODUCTS],
    "recipes": {
        "bone": {"ingredients": {"dirt": 2}, "count": 3},
        "string": {"ingredients": {"sand": 1, "log": 1}},
        "flint": {"ingredients": {"gravel": 1, "dirt": 1}, "table": True},
    },
    "shuffle": {"materials": {"ingredients": MATERIALS}, "products": {"products": PRODUCTS}},
    "rewards": {"made": {"event": "crafted"}},
}


def needs(recipe):
    return Counter({part.items[0]: part.count for part in recipe.ingredients})


def tree(world):
    return tuple((item, *sorted(needs(recipe).items())) for item, recipe in world.reveal_recipes().items())


def test_every_permutation_is_about_as_likely_and_depends_only_on_the_seed():
    envs = voxelgym.VoxelVectorEnv(TASK, 60, obs=["vitals"], terrain="flat", mobs=False)
    trees = Counter()
    for first in range(0, 1080, 60):
        envs.reset(seed=first)
        trees.update(map(tree, envs.worlds))
    assert len(trees) == 36 and sum((count - 30) ** 2 / 30 for count in trees.values()) < 66  # chi-squared, at 0.1%
    assert tree(Scene(TASK, seed=1079).world) == tree(envs.worlds[59])


@pytest.mark.parametrize("seed", [0, 1, 2, 2**64 - 1])
def test_a_craft_takes_what_was_drawn_and_fails_with_any_less(seed):
    scene = Scene(TASK, seed=seed)
    for item, recipe in scene.world.reveal_recipes().items():
        scene.env.reset(seed=seed)
        scene.world.set_block(2, 64, 0, "crafting_table")
        for name, count in [*needs(recipe).items()]:
            for _ in range(count):
                assert scene.step(craft=item) == 0
                scene.player.give(name)
        if recipe.needs_table:
            scene.world.set_block(2, 64, 0, "air")
            assert scene.step(craft=item) == 0
            scene.world.set_block(2, 64, 0, "crafting_table")
        assert scene.step(craft=item) == recipe.count == (3 if item == "bone" else 1)
        assert scene.carried() == {item: recipe.count}
        for name, count in needs(recipe).items():
            scene.player.give(name, 4 * count)
        assert scene.step(craft=item, amount="stack") == 4 * recipe.count and len(scene.carried()) == 1


def test_episodes_with_other_draws_look_the_same_until_a_craft_succeeds():
    def observe(seed):
        scene = Scene(TASK, seed=seed, obs=["text", "action_mask", "item_mask", "inventory"], image_size=8)
        scene.player.pitch = 90
        scene.player.give("sand")
        scene.step(craft="string")
        failed = scene.obs
        for item in ("dirt", "gravel", "log", "sand"):
            scene.player.give(item, 2 * (item != "gravel"))
        scene.step()
        return tree(scene.world), [failed, scene.obs, dict(scene.world.content.recipes)]

    trees, seen = zip(*map(observe, range(6)), strict=True)
    assert len(set(trees)) > 3
    for one in seen[1:]:
        assert_same(one[:2], seen[0][:2])
    failed, later, recipes = seen[0]
    assert "Last action failed: craft string, as you lack something that its recipe needs." in failed["text"]
    assert "Craftable: planks.\nRecipes to find by trying: bone, flint, string." in later["text"]
    assert "planks" in recipes and recipes.keys().isdisjoint(PRODUCTS)
    assert set(Scene(TASK).env.content.shuffled) == set(PRODUCTS)


def test_a_grid_matches_the_drawn_recipe_only_with_its_items_in_hand():
    scene = Scene(TASK, seed=1)
    for item, recipe in scene.world.reveal_recipes().items():
        scene.env.reset(seed=1)
        grid = [list(needs(recipe).elements())]
        assert scene.player.match_recipe(grid) is None and scene.player.match_recipe([["log"]]) == ("planks", 4)
        for name in grid[0]:
            scene.player.give(name)
        if recipe.needs_table:
            with pytest.raises(ValueError, match="crafting table"):
                scene.player.craft(grid)
            scene.world.set_block(2, 64, 0, "crafting_table")
        assert scene.player.craft(grid) == (item, recipe.count) and scene.carried() == {item: recipe.count}


def test_a_mixed_batch_shuffles_only_the_task_that_asks_and_a_snapshot_keeps_the_draw():
    plain = {key: value for key, value in TASK.items() if key != "shuffle"}
    envs = voxelgym.VoxelVectorEnv(plain, 2, terrain="flat", mobs=False, obs=["inventory"])
    envs.reset(seed=0)
    envs.reset(seed=[1, 1], options={"tasks": [0, envs.add_task(TASK)]})
    drawn, snapshot = tree(envs.worlds[1]), envs.snapshot()
    assert not tree(envs.worlds[0]) and ("bone", ("dirt", 2)) not in drawn
    envs.reset(seed=7)
    envs.restore(snapshot)
    envs.give([0, 1], "dirt", 2)
    assert envs.step(np.full(2, envs.action_names.index("craft_bone")))[1].tolist() == [3, 0]
    assert tree(envs.worlds[1]) == drawn


def test_a_saved_world_gets_the_draw_of_the_episode_that_opens_it(tmp_path):
    scene = Scene(TASK, seed=1)
    scene.world.save(tmp_path / "world")
    assert tree(Scene(TASK, seed=1, terrain=tmp_path / "world").world) == tree(scene.world)
    assert tree(Scene(TASK, seed=2, terrain=tmp_path / "world").world) == tree(Scene(TASK, seed=2).world)


def test_diamonds_tree_can_be_shuffled_within_a_level():
    rows = {"wood": {"ingredients": ["log", "dirt", "sand"]}, "stone": {"products": ["furnace", "stone_pickaxe"]}}
    task = {"extends": "Diamond", "shuffle": rows}
    assert set(voxelgym.VoxelEnv(task).content.shuffled) == {"planks", "furnace", "stone_pickaxe"}
    assert voxelgym.VoxelEnv({"extends": task, "shuffle": {"stone": False}}).content.shuffled == ("planks",)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"products": ["wooden_pickaxe", "stone_pickaxe"]}, "no solution.*wooden_pickaxe may need cobblestone"),
        ({"products": ["planks", "stick"]}, "no solution.*planks may need planks"),
        ({"products": ["crafting_table", "wooden_pickaxe"]}, "no solution.*crafting_table may need crafting_table"),
        ({"ingredients": ["cobblestone", "iron_ingot"]}, "no solution.*furnace may need iron_ingot"),
        ({"products": ["planks", "log"]}, "log has no recipe"),
        ({"products": ["planks", "torch"]}, "torch is not among"),
        ({"products": ["planks", "iron_ingot"]}, "iron_ingot can be undone"),
        ({"ingredients": ["bone", "apple"]}, "nothing would change"),
        ({"ingredients": ["log"]}, "at least two"),
        ({"ingredients": ["log", "LOG"]}, "only once"),
        ({"ingredients": ["log", "dirtt"]}, "dirtt"),
        ({"ingredients": "log"}, "Expected a list"),
        ({"ingredients": ["log", "dirt"], "products": ["planks", "stick"]}, "either"),
        ({"product": []}, "products"),
    ],
)
def test_a_bad_group_is_refused(row, message):
    with pytest.raises(ValueError, match=rf"\[shuffle\]: .*{message}"):
        voxelgym.VoxelEnv({"extends": "Diamond", "shuffle": {"group": row}})


def test_groups_may_not_overlap_and_a_starting_tool_opens_a_level():
    pairs = itertools.pairwise(["dirt", "log", "sand"])
    with pytest.raises(ValueError, match="log is in an earlier group"):
        voxelgym.VoxelEnv({"extends": "Diamond", "shuffle": {pair[0]: {"ingredients": pair} for pair in pairs}})
    task = {"extends": "Diamond", "shuffle": {"picks": {"products": ["wooden_pickaxe", "stone_pickaxe"]}}}
    assert len(voxelgym.VoxelEnv(task | {"start": {"inventory": {"golden_pickaxe": 1}}}).content.shuffled) == 2
