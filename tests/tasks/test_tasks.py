"""The built-in tasks: spaces, actions, rewards, limits and starts."""

import math

import gymnasium as gym
import numpy as np
import pytest
from dimension_scenes import DIMENSION_TASKS
from pytest import approx
from scenes import MODES, TASKS, TEAM_TASKS, Scene, make, make_vec

from voxelgym import Block, Item, evaluate

TURNS = "turn_up turn_down turn_left turn_right"
ACTIONS = {
    "Gather": f"noop attack {TURNS} forward jump",
    "Treechop": f"noop attack {TURNS} forward back left right jump",
    "Diamond": f"""noop attack {TURNS} forward back left right jump place_dirt craft_planks craft_stick
        craft_crafting_table place_crafting_table craft_wooden_pickaxe craft_stone_pickaxe craft_iron_pickaxe
        equip_stone_pickaxe equip_wooden_pickaxe equip_iron_pickaxe craft_furnace place_furnace smelt_iron_ingot""",
}
MILESTONES = """log planks stick crafting_table wooden_pickaxe cobblestone furnace stone_pickaxe iron_ore iron_ingot
    iron_pickaxe diamond""".split()
NICHE = (0, 65, 1)


def with_niche(task, **options):
    """A scene with a recess in front of the player, from which no drop can roll out of reach."""
    scene = Scene(task, **options)
    scene.world.fill((-1, 64, 1), (1, 66, 2), "bedrock")
    scene.world.fill((0, 64, 1), NICHE, "air")
    return scene


def mine(scene, block, count=1):
    reward = 0.0
    for _ in range(count):
        scene.world.set_block(*NICHE, block)
        for _ in range(100):
            if scene.world.get_block(*NICHE) == Block.AIR:
                break
            reward += scene.step(name="attack")
        reward += scene.step(12, name="noop")
    return reward


@pytest.mark.parametrize(
    ("task", "limit", "ticks", "time", "kit", "items"),
    [
        ("Sandbox", None, 1, 0, {}, 512),
        ("Gather", 200, 4, 6000, {}, 1),
        ("Treechop", 8000, 1, 6000, {"iron_axe": 1}, 2),
        ("Diamond", 36000, 1, 0, {}, 14),
    ],
)
def test_limits_starts_and_spaces(task, limit, ticks, time, kit, items):
    scene = Scene(task)
    assert gym.spec(f"voxelgym/{task}-v0").max_episode_steps == limit
    assert (scene.world.time, scene.carried()) == (time, kit)
    assert ("success" in scene.info) == (task != "Sandbox")
    scene.step(5)
    assert (scene.world.tick, scene.world.time) == (5 * ticks, time if task == "Treechop" else time + 5 * ticks)
    assert [(name, space.shape) for name, space in make(task).observation_space.items()] == [
        ("voxels", (9, 9, 9)),
        ("entities", (8, 8)),
        ("target", (5,)),
        ("inventory", (items,)),
        ("vitals", (15,)),
        ("aim", (11,)),
    ]
    assert scene.env.action_space.nvec.tolist() == [3, 3, 2, 3, 9, 9, 11, items + (task != "Sandbox"), 2]


@pytest.mark.parametrize("task", ACTIONS)
def test_action_names(task):
    env = make(task)
    assert env.unwrapped.action_names == ACTIONS[task].split()
    assert env.action_space == gym.spaces.Discrete(len(ACTIONS[task].split()))


@pytest.mark.parametrize(("task", "steps"), [("Sandbox", 60), ("Gather", 2), ("Treechop", 10), ("Diamond", 1)])
def test_steps_to_break_a_log(task, steps):
    assert Scene(task).dig("log") == steps


@pytest.mark.parametrize(("task", "mobs"), [("Gather", False), ("Diamond", True)])
def test_mobs(task, mobs):
    envs = make_vec(task, 8)
    envs.reset(seed=0)
    assert any(world.entities() for world in envs.worlds) == mobs


def test_sandbox_indexes_items_by_id_and_pays_nothing(scene):
    scene.player.give("diamond", 3)
    assert scene.step() == 0 and scene.obs["inventory"][264] == 3
    assert scene.env.item_names[264] == "diamond" and Item.DIAMOND in scene.env.action(equip="diamond")
    assert not scene.env.action().any()


def test_diamond_turns_by_15_degrees_and_looks_no_further_than_60():
    scene = Scene("Diamond", actions="discrete")
    for name, steps, angles in [
        ("turn_right", 1, (15, 0)),
        ("turn_left", 3, (-30, 0)),
        ("turn_down", 9, (-30, 60)),
        ("turn_up", 20, (-30, -60)),
    ]:
        scene.step(steps, name=name)
        assert (scene.player.yaw, scene.player.pitch) == angles


def test_diamonds_jump_holds_jump_and_forward_for_ten_steps():
    named, by_hand = Scene("Diamond", actions="discrete"), Scene("Diamond")
    named.step(name="jump")
    named.step(29, name="noop")
    by_hand.step(10, jump=True, forward=True)
    by_hand.step(20)
    assert named.player.pos == by_hand.player.pos


def test_diamond_is_solved_with_its_own_actions_and_pays_each_milestone_once():
    scene = with_niche("Diamond", actions="discrete")

    def place(name, yaw):
        scene.player.yaw, scene.player.pitch = yaw, 45
        reward = scene.step(name=name)
        scene.player.yaw = scene.player.pitch = 0
        return reward

    def use(name, times=1):
        return scene.step(times, name=name)

    stages = [
        lambda: mine(scene, "log", 5),
        lambda: use("craft_planks", 5),
        lambda: use("craft_stick", 2),
        lambda: use("craft_crafting_table") + place("place_crafting_table", 90),
        lambda: use("craft_wooden_pickaxe") + use("equip_wooden_pickaxe"),
        lambda: mine(scene, "stone", 11),
        lambda: use("craft_furnace") + place("place_furnace", -90),
        lambda: use("craft_stone_pickaxe") + use("equip_stone_pickaxe"),
        lambda: mine(scene, "iron_ore", 3),
        lambda: use("smelt_iron_ingot", 3),
        lambda: use("craft_iron_pickaxe") + use("equip_iron_pickaxe"),
        lambda: mine(scene, "diamond_ore", 2),
    ]
    assert scene.env.achievement_names == MILESTONES
    for reached, stage in enumerate(stages, 1):
        assert stage() == 1, MILESTONES[reached - 1]
        assert scene.info["achievements"].tolist() == [True] * reached + [False] * (12 - reached)
        assert scene.info["success"] == (reached == 12) and not scene.terminated


def test_diamond_pays_for_the_change_in_health():
    scene = Scene("Diamond")
    scene.world.set_block(0, 64, 0, "lava")
    assert scene.step() == approx(0.01 * -4 / 20)
    assert scene.step(40) == approx(0.01 * -16 / 20) and scene.terminated


@pytest.mark.parametrize(("task", "goal", "ends"), [("Gather", 5, False), ("Treechop", 64, True)])
def test_each_log_pays_one_up_to_success(task, goal, ends):
    scene = with_niche(task, actions="discrete")
    assert mine(scene, "log", goal - 1) == goal - 1 and not scene.info["success"]
    assert mine(scene, "log") == 1 and (scene.info["success"], scene.terminated) == (True, ends)
    assert ends or mine(scene, "log") == 1


@pytest.mark.parametrize("task", ["Gather", "Treechop", "Diamond"])
@pytest.mark.parametrize("loop", ["place", "drop"])
def test_no_loop_pays_twice(task, loop):
    scene = with_niche(task, break_speed=100)
    scene.player.give("log")
    total = scene.step()
    for _ in range(50):
        total += scene.step(equip="log") + scene.step(**{loop: "log" if loop == "place" else True})
        assert scene.player.count("log") == 0
        total += scene.step(45, attack=True)
        assert scene.player.count("log") == 1
    assert total == 1 and not scene.info["success"]


LAST_ITEMS = [("Gather", "log", 5, False), ("Treechop", "log", 64, True), ("Diamond", "diamond", 1, False)]


@pytest.mark.parametrize(("task", "item", "count", "ends"), LAST_ITEMS)
def test_success_on_the_last_step_is_paid_and_reported(task, item, count, ends):
    env = make(task, max_episode_steps=2)
    env.reset(seed=0)
    assert env.step(0)[1:4] == (0, False, False)
    world = env.unwrapped.world
    world.spawn("item", world.players[0].pos, item=item, count=count)
    *_, reward, terminated, truncated, info = env.step(0)
    assert (reward, terminated, truncated, info["success"]) == (count, ends, True, True)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("task", "item", "count", "ends"), LAST_ITEMS)
def test_success_on_the_last_step_of_a_vector_env(task, item, count, ends, mode):
    envs = make_vec(task, 2, max_episode_steps=1, autoreset_mode=mode)
    envs.reset(seed=0)
    envs.worlds[1].spawn("item", envs.worlds[1].players[0].pos, item=item, count=count)
    _, reward, terminated, truncated, info = envs.step([0, 0])
    assert (reward.tolist(), terminated.tolist(), truncated.tolist()) == ([0, count], [False, ends], [True, True])
    assert info.get("final_info", info)["success"].tolist() == [False, True]


def has_logs(least):
    def check(world, crop):
        assert (crop == Block.LOG).sum() >= least

    return check


def has_goal(block, distance):
    def check(world, crop):
        x, y, z = map(math.floor, world.goal)
        assert math.dist(world.goal[::2], world.players[0].pos[::2]) == approx(distance, abs=0.75)
        below, goal, above = world.get_blocks((x, y - 1, z), (x, y + 1, z)).ravel()
        assert below != Block.AIR and goal == block and above in (Block.AIR, block)

    return check


def has_a_farm(world, crop):
    assert [(crop == block).sum() for block in (Block.WATER, Block.CRAFTING_TABLE)] == [4, 1]
    assert (crop == Block.GRASS).sum() > 400


def has_an_arena(world, crop):
    walls = crop[10:14, 3:22, 3:22] == Block.BEDROCK
    assert walls[:, ::18].all() and walls[:, :, ::18].all() and not walls[:, 1:-1, 1:-1].any()


def has_a_shape(world, crop):
    shape = [cell for cell, block in world.blueprint.items() if block]
    assert 4 <= len(shape) <= 8 and all(y == 64 or (x, y - 1, z) in shape for x, y, z in shape)


def has_a_plot_of_wheat(world, crop):
    x, y, z = map(math.floor, world.goal)
    assert 18 < math.dist(world.goal[::2], world.players[0].pos[::2]) < 35
    assert (world.get_blocks((x - 1, y + 2, z - 1), (x + 1, y + 2, z + 1)) == Block.WHEAT_CROP).all()


def has_a_maze(world, crop):
    walls = world.get_blocks((0, 66, 0), (16, 66, 16))[:, 0]
    assert walls[0].all() and walls[:, 0].all() and "wool" in world.instruction


def has_a_marker(world, crop):
    assert (crop[6:15, 8:17, 8:17] == Block.RED_WOOL).sum() == (crop == Block.RED_WOOL).sum() > 0


def has_thirteen_blocks(world, crop):
    assert len(set(crop[10, 8:17, 8:17].ravel()) - {Block.AIR}) == np.count_nonzero(crop[10:]) == 13


NEEDS = {
    "Maze": has_a_maze,
    "Return": has_a_marker,
    **dict.fromkeys(["Sandbox", "Night"], has_logs(0)),
    **dict.fromkeys(["Gather", "Treechop"], has_logs(5)),
    **dict.fromkeys(["Diamond", "ObtainDiamond", "Survival"], has_logs(4)),
    **dict.fromkeys(["WoodenPickaxe", "StonePickaxe", "IronPickaxe"], has_logs(4)),
    **dict.fromkeys(["Navigate", "NavigateDense"], has_goal(Block.DIAMOND_BLOCK, 64)),
    "Crowd": has_goal(Block.GOLD_BLOCK, 48),
    "Farm": has_a_farm,
    "Night-v1": has_a_plot_of_wheat,
    "Combat": has_an_arena,
    "Build": has_a_shape,
    "Goals": has_logs(15),
    "Recipes": has_thirteen_blocks,
}
FLOORS = {
    "Maze": [Block.STONE, Block.DIRT, Block.PLANKS, Block.SNOW, Block.DOUBLE_SLAB],
    "Build": [Block.STONE],
    "Recipes": [Block.STONE],
    "Combat": [Block.BEDROCK],
}


@pytest.mark.parametrize("task", [task for task in TASKS if task not in DIMENSION_TASKS])  # see test_game_tasks.py
def test_a_thousand_starts_are_safe_and_have_what_the_task_needs(task):
    envs = make_vec(task, 100, obs=["pose", "vitals"], num_threads=1)
    views = make_vec(task, 100, obs=["voxels"], voxel_size=(21, 25, 25), num_threads=1)
    for first in range(0, 1000, 100):
        start, crops = envs.reset(seed=first)[0], views.reset(seed=first)[0]["voxels"]
        floor, feet, head = crops[:, 9:12, 12, 12].T
        assert np.isin(floor, FLOORS.get(task, [Block.GRASS, Block.SAND, Block.SNOW])).all()
        assert np.isin(
            feet, [Block.AIR, Block.YELLOW_FLOWER, Block.RED_FLOWER, Block.SNOW_LAYER, Block.TALL_GRASS]
        ).all()
        assert (head == Block.AIR).all()
        for world, crop in zip(envs.worlds, crops, strict=True):
            NEEDS[task](world, crop)
        for _ in range(20):
            obs, reward, terminated, truncated, info = envs.step(np.zeros(100, int))
            assert not np.any([reward - 0.001 * task.startswith("Night"), terminated, truncated])
            assert not np.any(info.get("success")) and not np.any(info.get("achievements"))
        assert (obs["pose"][:, :5] == start["pose"][:, :5]).all() and (obs["vitals"][:, 0] == 1).all()


@pytest.mark.parametrize("task", TEAM_TASKS)
def test_a_thousand_starts_of_a_team_are_safe(task):
    envs = make_vec(task, 100, obs=["pose", "vitals"], num_threads=1)
    for first in range(0, 1000, 100):
        start = envs.reset(seed=first)[0]
        for _ in range(20):
            obs, *outcome, _ = envs.step(np.zeros(envs.action_space.shape, int))
            assert not np.any(outcome)
        assert (obs["vitals"][..., 0] == 1).all() and np.abs(obs["pose"] - start["pose"])[..., :3].max() < 4


@pytest.mark.parametrize("task", ["Build", "Combat", "StonePickaxe"])
def test_the_random_policy_seldom_succeeds(task):
    envs = make_vec(task, 40, obs=["vitals"], num_threads=1)
    envs.action_space.seed(0)
    assert evaluate(envs, lambda _: envs.action_space.sample(), 40)["success_rate"] < 0.05


def test_a_cave_start_is_underground_with_room_to_stand():
    envs = make_vec("Sandbox", 200, start="cave")
    obs, _ = envs.reset(seed=0)
    feet, head = obs["voxels"][:, 4:6, 4, 4].T
    assert np.isin(feet, [Block.AIR, Block.BROWN_MUSHROOM, Block.RED_MUSHROOM]).all() and (head == Block.AIR).all()
    for world in envs.worlds:
        x, y, z = np.floor(world.players[0].pos).astype(int)
        assert world.get_block(x, y - 1, z) not in (Block.AIR, Block.LAVA)
        assert world.get_blocks((x, y, z), (x, 127, z)).any()
