"""`voxelgym.dreamer` against the contract of DreamerV3's `embodied` envs, with the real `elements.Space`."""

import importlib
import pickle
import sys

import numpy as np
import pytest
from scenes import assert_same, make, random_actions

from voxelgym.sensors.registry import SENSORS

elements = pytest.importorskip("elements")
dreamer = pytest.importorskip("voxelgym.dreamer")

RESET = {"action": np.int32(0), "reset": np.True_}
SCALARS = {"reward", "is_first", "is_last", "is_terminal"}
MINECRAFT = {"image", "inventory", "inventory_max", "equipped", "health", "hunger", "breath", *SCALARS}


def act(env, name):
    return env.step({"action": np.asarray(env.gym_env.action_names.index(name), np.int32), "reset": np.False_})


def flags(obs):
    return [name for name in ("is_first", "is_last", "is_terminal") if obs[name]]


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("diamond", {"image_size": (48, 64)}),
        ("Navigate", {"obs": "voxels", "actions": "multi", "messages": 2}),
        ("Sandbox", {"obs": list(SENSORS), "image_size": 16}),
        ("Gather", {"obs": "rgb", "image_size": 16}),
        ("Gather", {"obs": "flat"}),
        ("Fortress", {"obs": "voxels"}),
    ],
)
def test_it_keeps_the_contract_when_driven_as_dreamer_does(task, options):
    env = dreamer.make(task, seed=0, max_episode_steps=5, **options)
    assert not env.obs_space.keys() & env.act_space.keys() and env.obs_space.keys() >= SCALARS
    for key, space in (env.obs_space | env.act_space).items():
        assert isinstance(space, elements.Space)
        if key.startswith("log/"):
            assert space.shape == ()
        elif len(space.shape) > 1:
            assert space.dtype == np.uint8 and space.shape[:-1] == env.obs_space["image"].shape[:2]
        elif space.discrete:
            assert np.min(space.low) == 0 and np.min(space.classes) == np.max(space.classes) <= 512
    reset, seen = True, []
    for _ in range(13):
        obs = env.step({key: space.sample() for key, space in env.act_space.items()} | {"reset": reset})
        assert obs.keys() == env.obs_space.keys()
        for key, space in env.obs_space.items():
            assert isinstance(obs[key], np.ndarray | np.generic) and obs[key] in space, key
            assert space.dtype != np.int32 or (obs[key] < space.high).all()  # `in` allows the bound itself
        reset = obs["is_last"]
        seen.append(flags(obs))
    assert seen == [["is_first"], [], [], [], [], ["is_last"]] * 2 + [["is_first"]]


def test_diamond_has_the_keys_of_dreamers_minecraft_task():
    module, name = "voxelgym.dreamer:DreamerEnv".split(":")
    env = getattr(importlib.import_module(module), name)(
        "diamond", **elements.Config(image_size=[64, 64], seed=2**32 - 2)
    )
    logs = {f"log/inventory/{item}" for item in ("log", "cobblestone", "iron_ingot", "diamond")}
    assert {key for key in env.obs_space if not key.startswith("log/")} == MINECRAFT and logs < env.obs_space.keys()
    assert env.obs_space["image"].shape == (64, 64, 3) and env.act_space.keys() == {"action", "reset"}
    assert env.act_space["action"].classes == 25 and env._limit == 36_000


@pytest.mark.parametrize("actions", ["discrete", "multi"])
def test_it_plays_the_gymnasium_envs_episodes(actions):
    options = {"image_size": 16, "actions": actions, "max_episode_steps": 6, "reward_fn": lambda _: 0.5}
    env, reference = dreamer.make("Diamond", seed=5, **options), make("Diamond", obs="pixels", **options)
    for seed in (5, None):
        assert_same(env.step({"reset": True})["image"], reference.reset(seed=seed)[0]["rgb"])
        for action in random_actions(reference.action_space, 6):
            obs = env.step(dict(zip(env.act_space, (*action.ravel(), False), strict=True)))
            expected, reward, _, truncated, _ = reference.step(action)
            assert_same(obs["image"], expected["rgb"])
            assert (obs["reward"], obs["is_last"]) == (reward, truncated)
        assert env.gym_env.state_hash() == reference.unwrapped.state_hash()


def test_the_inventory_the_hand_the_meters_and_death():
    env = dreamer.make("Diamond", seed=0, terrain="flat", mobs=False, image_size=8)
    names = [*env.gym_env.item_names, "empty hand", "other"]
    log, planks = names.index("log"), names.index("planks")
    obs = env.step(RESET)
    assert names[obs["equipped"].argmax()] == "empty hand" and obs["health"] == obs["hunger"] == obs["breath"] == 1
    player = env.gym_env.world.players[0]
    player.give("log", 2)
    player.equip("log")
    player.health, player.food = 10, 5
    obs = act(env, "noop")
    assert (names[obs["equipped"].argmax()], obs["health"], obs["hunger"]) == ("log", 0.5, 0.25)
    player.give("bow")
    player.equip("bow")
    obs = act(env, "craft_planks")
    assert obs["inventory"][[log, planks]].tolist() == [1, 4] and obs["inventory_max"][[log, planks]].tolist() == [2, 4]
    assert (obs["log/inventory/log"], obs["log/achievement_planks"], obs["log/success"]) == (1, 1, 0)
    assert names[obs["equipped"].argmax()] == "other" and obs["equipped"].sum() == 1 and obs["reward"] >= 1
    twin = pickle.loads(pickle.dumps(env))
    assert_same(act(twin, "forward"), act(env, "forward"))
    player.health = 0
    assert flags(act(env, "noop")) == ["is_last", "is_terminal"]
    obs = act(env, "noop")  # after an end it restarts, even without `reset`
    assert flags(obs) == ["is_first"] and not obs["inventory_max"].any() and obs["reward"] == 0
    env.close(), env.close()
    assert flags(act(env, "noop")) == ["is_first"]


def test_bad_input_is_named_and_changes_nothing():
    for task, options, words in [
        ("Gather", {"obs": "text"}, "text"),
        ("Coop", {}, "2 agents"),
        ("Gather", {"size": (64, 64)}, "image_size"),
        ("Gather", {"seed": -1}, "seed"),
        ("Gather", {"max_episode_steps": 0}, "max_episode_steps"),
    ]:
        with pytest.raises(ValueError, match=words):
            dreamer.make(task, **options)
    env = dreamer.make("Gather", obs="voxels", max_episode_steps=1)
    env.step(RESET)
    for bad in (3, {"action": 0}, {"reset": False}, {"action": 99, "reset": False}):
        with pytest.raises(ValueError, match="action"):
            env.step(bad)
    assert flags(act(env, "noop")) == ["is_last"]


def test_without_elements_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "elements", None)
    monkeypatch.delitem(sys.modules, "voxelgym.dreamer")
    with pytest.raises(ImportError, match=r"\[dreamer\] extra"):
        importlib.import_module("voxelgym.dreamer")


def test_a_goals_ids_and_tokens_are_integers_which_dreamer_makes_one_hot():
    options = {"obs": ["goal", "instruction"], "goal_tiers": ["extreme"]}
    env, sensors = dreamer.make("Goals", seed=3, **options), make("Goals", **options).reset(seed=3)[0]
    obs, rows = env.step(RESET), sensors["goal"]
    assert all(env.obs_space[key].discrete for key in ("goal_verb", "goal_shape", "goal_subject", "instruction"))
    assert_same(obs["goal"], rows[:, 5:].ravel())
    assert (obs["goal_verb"] == rows[:, 0]).all() and (obs["goal_shape"] == rows[:, 4]).all()
    assert (obs["goal_subject"] == rows[:, 1:4].max(1)).all() and obs["goal_subject"][:4].all()
    assert (obs["instruction"].reshape(-1, 2) @ (32, 1) == sensors["instruction"]).all()
