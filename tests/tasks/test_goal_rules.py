"""What each verb and each link of a goal means, and that no loop of actions counts twice."""

import pytest
from goal_scenes import goal_task, scene_with
from pytest import approx
from scenes import AHEAD

import voxelgym
from voxelgym import Block, GoalClause, Item, Kind

LOG_AND_PIG = {"obtain": {"of": "log", "count": 2}, "defeat": {"of": "pig"}}


def progress(scene):
    return [clause.progress for clause in scene.player.clauses]


def pick_up(scene, item, count=1):
    scene.world.spawn("item", scene.player.pos, item=item, count=count)
    return scene.step()


def kill(scene, kind):
    mob = scene.world.spawn(kind, (0.5, 64, 2))
    mob.health, scene.player.pitch = 1, 35
    return scene.step(attack=True) + scene.step(12)


def put(scene, item, cell):
    """Place a block in a cell, from above it."""
    x, y, z = cell
    scene.player.give(item)
    scene.player.pos, scene.player.pitch, scene.player.flying = (x + 0.5, y + 2, z + 0.5), 90, True
    reward = scene.step(place=item)
    assert scene.world.get_block(*cell).name.lower() == item
    return reward


def test_and_is_done_in_any_order_and_each_clause_pays_its_share():
    scene = scene_with(LOG_AND_PIG, "A and B", "log pig")
    assert scene.obs["goal"][:3].tolist() == [
        [1, Item.LOG, 0, 0, 0, 2, 1, 0, 0, 1],
        [5, 0, 0, Kind.PIG, 0, 1, 1, 0, 0, 1],
        [0] * 10,
    ]
    assert (kill(scene, "cow"), kill(scene, "pig"), pick_up(scene, "log")) == (0, 0.5, 0)
    assert scene.obs["goal"][:2, 8:].tolist() == [[0.5, 1], [1, 0]] and not scene.terminated
    assert pick_up(scene, "log", 5) == 10.5 and scene.terminated and scene.info["success"]
    assert scene.player.clauses[0] == GoalClause("obtain", "log", None, 2, 1, False, 2, False)


def test_then_counts_only_what_is_done_after_the_earlier_stage():
    scene = scene_with(LOG_AND_PIG, "A then B", "pig log")
    assert pick_up(scene, "log", 2) == 0 and [clause.active for clause in scene.player.clauses] == [True, False]
    assert kill(scene, "pig") == 0.5 and progress(scene) == [1, 0]
    scene.player.pitch = 90
    scene.step(equip="log"), scene.step(drop=True, amount="stack")
    scene.until(lambda: scene.player.count("log") == 2)
    assert progress(scene) == [1, 0]
    assert pick_up(scene, "log", 2) == 10.5


@pytest.mark.parametrize(
    ("ban", "act"),
    [
        ({"defeat": "cow"}, lambda scene: kill(scene, "cow")),
        ({"obtain": "sand"}, lambda scene: pick_up(scene, "sand")),
        ({"place": "glass"}, lambda scene: put(scene, "glass", (3, 64, 3))),
        ({"craft": "stick"}, lambda scene: scene.player.give("planks", 2) and scene.step(craft="stick")),
        ({"reach": "snow"}, lambda scene: scene.world.set_block(0, 63, 0, "snow") or scene.step()),
    ],
    ids=["defeat", "obtain", "place", "craft", "reach"],
)
def test_a_broken_ban_ends_the_goal(ban, act):
    scene = scene_with({"obtain": {"of": "apple"}, "without": ban}, "A without B")
    assert scene.obs["goal"][1, 6:].tolist() == [0, 1, 0, 1] and scene.step(3) == 0
    assert act(scene) == -5 and scene.terminated and progress(scene) == [0, 1]
    assert pick_up(scene, "apple") == 0 and not scene.info["success"]


def test_a_ban_that_is_broken_in_the_last_step_wins():
    scene = scene_with({"obtain": {"of": "log"}, "without": {"obtain": "sand"}}, "A without B")
    scene.player.give("sand")
    assert pick_up(scene, "log") == -5 and not scene.info["success"]


def test_reach_needs_a_touch_while_it_is_due():
    scene = scene_with({"obtain": {"of": "log"}, "reach": {"of": "sponge"}}, "A then B", "obtain reach")
    scene.world.set_block(0, 64, 2, "sponge")
    scene.step(15, forward=True), scene.step(5, back=True)
    assert pick_up(scene, "log") + scene.step(5) == 0.5
    assert scene.until(lambda: scene.terminated, 20, forward=True) > 1 and scene.info["success"]


def test_craft_counts_whole_recipes_and_not_what_is_picked_up():
    scene = scene_with({"craft": {"of": "stick", "count": 2}})
    assert scene.player.clauses[0].amount == 8 and pick_up(scene, "stick", 8) == 0
    scene.player.give("planks", 4)
    assert (scene.step(craft="stick"), progress(scene), scene.step(craft="stick")) == (0, [4], 11)


def test_undoing_a_recipe_counts_nothing():
    scene = scene_with({"craft": {"of": "iron_block", "count": 2}})
    scene.world.set_block(*AHEAD, "crafting_table")
    scene.player.give("iron_ingot", 9)
    for _ in range(10):
        scene.step(craft="iron_block"), scene.step(craft="iron_ingot")
    assert progress(scene) == [1] and scene.player.count("iron_ingot") == 9


@pytest.mark.parametrize(("verb", "loop"), [("obtain", "place"), ("obtain", "drop"), ("place", "place")])
def test_one_item_counts_once_however_often_it_goes_round(verb, loop):
    scene = scene_with({verb: {"of": "log", "count": 2}})
    scene.world.fill((-1, 64, 1), (1, 66, 2), "bedrock")
    scene.world.fill((0, 64, 1), (0, 65, 1), "air")
    total = pick_up(scene, "log")
    for _ in range(20):
        total += scene.step(equip="log") + scene.step(**{loop: "log" if loop == "place" else True})
        assert scene.player.count("log") == 0
        total += scene.step(45, attack=True)
        assert scene.player.count("log") == 1
    assert total == 0 and progress(scene) == [1]


@pytest.mark.parametrize(
    ("shape", "size", "cells", "sizes"),
    [
        ("tower", 3, [(2, 0, 2), (3, 0, 2), (2, 1, 2), (3, 1, 2), (2, 2, 2)], [1, 1, 2, 2, 3]),
        ("row", 3, [(2, 0, 2), (2, 1, 2), (3, 0, 2), (3, 0, 4), (3, 0, 3)], [1, 1, 2, 2, 3]),
        ("wall", 2, [(2, 0, 2), (3, 0, 2), (2, 1, 2), (2, 0, 3), (3, 1, 2)], [0, 0, 1, 1, 2]),
        ("wall", 2, [(2, 0, 2), (2, 0, 3), (2, 1, 2), (2, 1, 3)], [0, 0, 1, 2]),
        ("square", 2, [(2, 0, 2), (3, 0, 2), (4, 0, 2), (2, 0, 3), (2, 1, 3), (3, 0, 3)], [1, 1, 1, 1, 1, 2]),
    ],
)
def test_build_needs_the_whole_shape_facing_any_way(shape, size, cells, sizes):
    scene = scene_with({"build": {"shape": shape, "of": "glass", "count": size}})
    assert scene.obs["goal"][0, :6].tolist() == [6, 0, Block.GLASS, 0, 1 + "trws".index(shape[0]), size]
    put(scene, "dirt", (1, 64, 2))
    for (x, up, z), reached in zip(cells, sizes, strict=True):
        assert put(scene, "glass", (x, 64 + up, z)) == 11 * (reached == size) and progress(scene) == [reached]


def test_a_team_shares_its_progress_and_opponents_do_not():
    task = goal_task({"obtain": {"of": "log", "count": 2}})
    env = voxelgym.parallel_env(task, num_agents=4, teams=2, terrain="flat", mobs=False)
    env.reset(seed=0)
    for index in (0, 1, 2):
        env.world.players[index].give("log")
    _, rewards, terminated, *_ = env.step(dict.fromkeys(env.agents, 0))
    assert [player.clauses[0].progress for player in env.world.players] == [2, 1, 2, 1]
    assert list(rewards.values()) == [11, 0, 11, 0] and list(terminated.values()) == [True, False, True, False]


def test_a_reward_function_sees_the_goals_events():
    scene = scene_with(LOG_AND_PIG, "A and B", reward_fn=lambda events: 3 * events.progressed + events.fulfilled / 10)
    assert [pick_up(scene, "log", 2), kill(scene, "pig")] == approx([1.5, 1.6])


def test_a_species_counts_as_its_plain_block():
    scene = scene_with({"obtain": {"of": "log", "count": 2}, "reach": {"of": "leaves"}}, "A and B", "log leaves")
    pick_up(scene, "birch_log")
    scene.world.set_block(0, 63, 0, "spruce_leaves")
    scene.step()
    assert progress(scene) == [1, 1]


def test_no_goal_asks_for_a_species_and_forbids_its_plain_block():
    task = goal_task({"reach": {"of": "birch_log"}, "without": {"reach": "log"}}, "A without B")
    with pytest.raises(ValueError, match="too few training goals"):
        voxelgym.VoxelEnv(task)


def test_a_goal_cannot_ask_to_craft_what_has_no_action():
    with pytest.raises(ValueError, match="chest is not among the task's `items`"):
        voxelgym.VoxelEnv(goal_task({"craft": {"of": ["planks", "chest"]}}, items=["log", "planks"]))


@pytest.mark.filterwarnings("error")
def test_a_goal_may_be_a_block_of_a_maze():
    maze, options = {"size": 3, "walls": "obsidian"}, {"terrain": "flat", "mobs": False}
    env = voxelgym.VoxelEnv(goal_task({"reach": {"of": "obsidian"}}, maze=maze, options=options))
    env.reset(seed=0)
    assert "obsidian" in env.world.instruction
