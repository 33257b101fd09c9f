"""Several tasks in one vector env."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from scenes import MODES, assert_same, make_vec, random_actions, task_file

MOON = """
extends = "Diamond"
max_steps = 25
options = { terrain = "flat", ticks_per_step = 3, gamma = 0 }
start = { inventory = { dirt = [5, 9] }, time = 18000 }
rules.gravity = 0.2
recipes.planks = { ingredients = { dirt = 1 } }
structures.hill = { block = "log", size = [3, 2, 3], at = [-1, 0, 2] }
achievements.walk = { event = "moved", value = 3 }
"""


@pytest.fixture
def tasks(tmp_path):
    return ["WoodenPickaxe", "ObtainDiamond", task_file(tmp_path, MOON, "Moon")]


@pytest.fixture
def mixed(tasks):
    return lambda count, **options: make_vec(tasks[0], count, tasks=tasks, **options)


@pytest.mark.parametrize("slot", range(3))
def test_a_world_goes_as_its_task_does_alone(mixed, tasks, slot):
    options = {"render_mode": "rgb_array", "render_size": 16}
    envs, alone = mixed(3, **options), make_vec(tasks[slot], 1, **options)
    envs.reset(seed=5)
    alone.reset(seed=5 + slot)
    columns = [envs.achievement_names.index(name) for name in alone.achievement_names]
    for actions in random_actions(envs.single_action_space, 120, 3):
        (obs, *flags, info), (own_obs, *own_flags, own) = envs.step(actions), alone.step(actions[[slot]])
        assert_same({key: rows[[slot]] for key, rows in obs.items()}, own_obs)
        assert_same([rows[[slot]] for rows in flags], own_flags)
        assert_same(info["achievements"][slot, columns], own["achievements"][0])
        assert info["achievements"][slot].sum() == own["achievements"].sum() and info["task"][slot] == slot
    assert_same(envs.state_hash(slot), alone.state_hash())
    assert_same(envs.render(slot), alone.render())


@pytest.mark.parametrize("mode", MODES)
def test_a_new_task_starts_at_the_next_reset(mixed, mode):
    envs = mixed(2, max_episode_steps=2, autoreset_mode=mode)
    envs.reset(seed=0)
    envs.set_tasks("moon", [1])
    assert envs.step([0, 0])[4]["task"].tolist() == [0, 1]
    info = envs.step([0, 0])[4]
    assert info.get("final_info", info)["task"].tolist() == [0, 1]
    if mode != "SameStep":
        info = envs.step([0, 0])[4] if mode == "NextStep" else envs.reset(options={"reset_mask": np.ones(2, bool)})[1]
    assert info["task"].tolist() == [0, 2] and envs.worlds[1].task == envs.task_ids[2] == "voxelgym/Moon-v0"
    fresh = mixed(1)
    fresh.reset(seed=[int(info["seed"][1])], options={"tasks": [2]})
    assert_same(envs.state_hash(1), fresh.state_hash())


def test_each_task_keeps_its_step_limit(mixed):
    envs = mixed(3)
    envs.reset(seed=0, options={"elapsed_steps": [998, 999, 24]})
    assert [envs.step([0] * 3)[3].tolist() for _ in range(2)] == [[False, False, True], [True, False, False]]


def test_a_snapshot_carries_its_task(mixed):
    envs = mixed(3)
    envs.reset(seed=[4, 4, 4])
    envs.restore(envs.snapshot(2), [0])
    for action in random_actions(envs.single_action_space, 20):
        obs, *_, info = envs.step([action] * 3)
    assert info["task"].tolist() == [2, 1, 2] and envs.state_hash(0) == envs.state_hash(2)
    assert_same(obs["voxels"][0], obs["voxels"][2])
    with pytest.raises(ValueError, match="another task"):
        make_vec("Diamond", 1).restore(envs.snapshot(0))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_keeps_the_tasks_and_those_to_come(mixed, clone):
    envs = mixed(3, max_episode_steps=5)
    envs.reset(seed=0, options={"tasks": [2, 0, 1]})
    envs.set_tasks(np.array([1, 2, 0]))
    twin = clone(envs)
    for actions in random_actions(envs.single_action_space, 12, 3):
        assert_same(twin.step(actions), envs.step(actions))
    assert_same(twin.state_hash(), envs.state_hash())


@pytest.mark.parametrize(
    ("tasks", "options", "message"),
    [
        (["Gather", "Diamond"], {}, "Gather-v0 and voxelgym/Diamond-v0 .*number of actions"),
        (["Gather", "Navigate"], {"actions": "multi"}, "sensors"),
        (["Gather", "Treechop"], {"actions": "multi"}, "number of items"),
        (["Gather", "gather"], {}, "2 times"),
        (["Gather", "Gahter"], {}, "mean 'Gather'"),
        ([], {}, "tasks must"),
        ("Gather", {}, "tasks must"),
        (None, {"obs": "text"}, "single env"),
    ],
)
def test_tasks_that_cannot_share_are_refused(tasks, options, message):
    with pytest.raises(ValueError, match=message):
        make_vec("Gather", 2, tasks=tasks, **options)


@pytest.mark.parametrize(("chosen", "message"), [(3, "0 to 2"), ("Mon", "mean 'Moon'"), ([0], "2 worlds")])
def test_a_bad_choice_of_task_is_refused(mixed, chosen, message):
    with pytest.raises(ValueError, match=message):
        mixed(2).set_tasks(chosen)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (("actions.go = { forward = true }", "actions.dig = { attack = true }"), r"action 0 \(go and dig\)"),
        (('items = ["log"]\nactions.noop = {}', 'items = ["dirt"]\nactions.noop = {}'), r"item 0 \(log and dirt\)"),
    ],
)
def test_tasks_whose_numbers_mean_different_things_are_refused(tmp_path, texts, message):
    tasks = [task_file(tmp_path, text, name) for text, name in zip(texts, ("One", "Two"), strict=True)]
    with pytest.raises(ValueError, match=message):
        make_vec("Gather", 2, tasks=tasks)


def test_the_tasks_take_the_place_of_the_id():
    assert make_vec("Gather", 2, tasks=["Diamond"]).task_ids == ["voxelgym/Diamond-v0"]


@pytest.mark.parametrize("through_sb3", [False, True])
def test_each_world_has_its_own_spec_and_step_limit(tasks, mixed, through_sb3):
    from voxelgym.sb3 import VoxelVecEnv

    envs = VoxelVecEnv(tasks[0], 3, tasks=tasks, fov=50) if through_sb3 else mixed(3, fov=50)
    ids = ["voxelgym/WoodenPickaxe-v0", "voxelgym/ObtainDiamond-v0", "voxelgym/Moon-v0"]
    limits = [*(gym.spec(id).max_episode_steps for id in ids[:2]), 25]
    assert list(envs.get_attr("max_episode_steps")) == limits
    (envs.envs if through_sb3 else envs).set_tasks([2, 1, 0])
    envs.reset()
    assert list(envs.get_attr("max_episode_steps")) == limits[::-1]
    for spec, id, limit in zip(envs.get_attr("spec")[::-1], ids, limits, strict=True):
        env = gym.make(spec).unwrapped
        assert (spec.id, spec.max_episode_steps, env.task_ids, env.options["fov"]) == (id, limit, [id], 50)
