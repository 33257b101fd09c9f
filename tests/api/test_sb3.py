"""The Stable-Baselines3 adapter, masks and feature extractor."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from scenes import assert_same, make, make_vec, random_actions
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecMonitor

from voxelgym import Item
from voxelgym.sb3 import VoxelExtractor, VoxelVecEnv
from voxelgym.sensors.registry import SENSORS

torch.set_num_threads(1)
SMALL = {
    "n_steps": 8,
    "batch_size": 16,
    "n_epochs": 1,
    "seed": 0,
    "policy_kwargs": {"features_extractor_class": VoxelExtractor},
}


def test_it_follows_the_native_batch_and_tells_a_timeout_from_a_death():
    adapter = VoxelVecEnv("Diamond", 3, max_episode_steps=6)
    native = make_vec("Diamond", 3, max_episode_steps=6, autoreset_mode="SameStep")
    adapter.seed(5)
    assert_same(adapter.reset(), native.reset(seed=5)[0])
    ends = []
    for step, actions in enumerate(random_actions(adapter.action_space, 6, 3)):
        if step == 2:
            adapter.envs.worlds[1].players[0].health = native.worlds[1].players[0].health = 0
        (obs, rewards, dones, infos), expected = adapter.step(actions), native.step(actions)
        assert_same((obs, rewards, dones), (expected[0], expected[1].astype(np.float32), expected[2] | expected[3]))
        for row in np.flatnonzero(dones):
            assert_same(infos[row]["terminal_observation"], expected[4]["final_obs"][row])
            ends.append((step, row, infos[row]["TimeLimit.truncated"], infos[row]["is_success"]))
    assert ends == [(2, 1, False, False), (5, 0, True, False), (5, 2, True, False)]


def test_an_agent_that_dies_early_is_blank_until_its_world_ends():
    envs = VoxelVecEnv("Coop", 2, num_agents=2, max_episode_steps=3)
    envs.reset()
    envs.envs.worlds[1].players[0].health = 0
    obs, _, dones, _ = envs.step(np.zeros(4, int))
    assert not dones.any() and obs["voxels"].any(axis=(1, 2, 3)).tolist() == [True, True, False, True]
    envs.step(np.zeros(4, int))
    obs, _, dones, infos = envs.step(np.zeros(4, int))
    assert dones.all() and [info["TimeLimit.truncated"] for info in infos] == [True, True, False, True]
    assert obs["voxels"].any(axis=(1, 2, 3)).all() and infos[3]["terminal_observation"] in envs.observation_space


def test_attributes():
    envs = VoxelVecEnv("Coop", 2, render_mode="rgb_array", render_size=16)
    envs.reset()
    assert envs.get_attr("render_mode", [0, 3]) == ["rgb_array"] * 2 and envs.render().shape[2] == 3
    assert envs.has_attr("action_masks") and not envs.has_attr("nothing")
    assert len(set(envs.env_method("state_hash"))) == 2
    assert envs.get_attr("action_space") == [envs.action_space] * 4
    assert envs.get_attr("observation_space", 1) == [envs.observation_space]
    envs.get_attr("world", 3)[0].players[0].food = 7
    assert [world.players[0].food for world in envs.envs.worlds] == [20, 7]


@pytest.mark.parametrize("options", [{"num_envs": 4}, {"num_worlds": 0}])
def test_a_bad_size_names_num_worlds(options):
    with pytest.raises(ValueError, match="num_worlds"):
        VoxelVecEnv("Gather", **options)


def test_masks_need_no_sensor():
    env = make("Diamond", obs=["aim"]).unwrapped
    env.reset(seed=0)
    planks = env.action_names.index("craft_planks")
    assert env.action_masks().dtype == bool and env.action_masks()[0] and not env.action_masks()[planks]
    env.world.players[0].give("log")
    assert env.action_masks()[planks]


def test_masks_of_multi_actions_go_head_by_head():
    env = make("Sandbox", actions="multi", terrain="flat").unwrapped
    env.reset(seed=0)
    env.world.players[0].give("log")
    *movement, verbs, items, amounts = np.split(env.action_masks(), np.cumsum(env.action_space.nvec)[:-1])
    assert all(head.all() for head in (*movement, amounts)) and np.flatnonzero(verbs).tolist() == [0, 1, 2, 3, 4]
    assert np.flatnonzero(items).tolist() == [0, Item.PLANKS]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "task", "options"),
    [
        (PPO, "Build", {}),
        (PPO, "Fortress", {}),
        (PPO, "Treechop", {"obs": list(SENSORS), "image_size": 20}),
        (MaskablePPO, "Coop", {"actions": "multi", "messages": 2}),
        (MaskablePPO, "Arena", {"obs": "pixels", "image_size": 32}),
    ],
)
def test_it_trains_saves_loads_and_predicts(algorithm, task, options, tmp_path):
    envs = VecMonitor(VoxelVecEnv(task, 2, max_episode_steps=10, **options))
    model = algorithm("MultiInputPolicy", envs, **SMALL)
    before = [parameter.clone() for parameter in model.policy.features_extractor.parameters()]
    model.learn(64).save(tmp_path / "model")
    assert all(
        (old != new).any() for old, new in zip(before, model.policy.features_extractor.parameters(), strict=True)
    )
    obs = envs.reset()
    assert_same(
        algorithm.load(tmp_path / "model").predict(obs, deterministic=True)[0],
        model.predict(obs, deterministic=True)[0],
    )
    assert {episode["l"] for episode in model.ep_info_buffer} == {10}
