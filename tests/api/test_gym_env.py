"""The single env against Gymnasium's contract, and Stable-Baselines3's."""

import copy
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scenes import TASKS, arrays_in, assert_same, make, random_actions

from voxelgym.sensors.registry import SENSORS


@pytest.mark.parametrize(
    "options",
    [{}, {"obs": "pixels", "actions": "multi"}, {"obs": "rgb"}, {"obs": "flat"}, {"obs": list(SENSORS)}],
    ids=["voxels", "pixels", "rgb", "flat", "all"],
)
@pytest.mark.parametrize("task", TASKS)
def test_check_env_passes_without_a_warning(task, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.filterwarnings("ignore", ".*-v0 is out of date")  # as Gymnasium says of any id with a later one
        check_env(make(task, render_size=(24, 32), **options).unwrapped)
    assert [str(warning.message) for warning in caught] == []


@pytest.mark.parametrize("task", TASKS)
def test_the_spec_goes_through_json(task):
    env = make(task, image_size=(20, 30), obs=["rgb", "pose"])
    twin = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert_same(twin.reset(seed=0), env.reset(seed=0))


def test_types_of_what_a_step_returns():
    env = make("Diamond")
    _, first = env.reset(seed=0)
    _, reward, terminated, truncated, info = env.step(np.int32(1))
    assert (type(reward), type(terminated), type(truncated), type(info["success"])) == (float, bool, bool, bool)
    assert {key: type(value) for key, value in info.items()} == {key: type(value) for key, value in first.items()}
    assert "episode" not in info


@pytest.mark.parametrize("obs", ["voxels", "rgb", "flat"])
def test_returned_arrays_are_fresh_and_writing_to_them_changes_nothing(obs):
    env, twin = (make("Diamond", obs=obs, image_size=8, render_mode="rgb_array", render_size=8) for _ in range(2))
    kept = (env.reset(seed=0), env.step(6), env.render())
    saved = copy.deepcopy(kept)
    twin.reset(seed=0)
    twin.step(6)
    for action in (4, 10, 1):
        result = env.step(action), env.render()
        assert_same(result, (twin.step(action), twin.render()))
        for array in arrays_in(result):
            array[...] = 1
    env.reset()
    assert_same(kept, saved)


def test_unseeded_resets_vary_and_repeat_after_a_seed():
    def seeds(env):
        env.reset(seed=3)
        return [
            env.reset(**arguments)[1]["seed"] for arguments in ({}, {"seed": None}, {"options": {}}, {"options": None})
        ]

    assert seeds(make("Gather")) == seeds(make("Gather")) and len(set(seeds(make("Gather")))) == 4
    assert make("Gather").reset()[1]["seed"] != make("Gather").reset()[1]["seed"]


def test_the_seed_in_info_replays_an_episode():
    env = make("Gather")
    env.reset(seed=0)
    obs, info = env.reset()
    assert_same(make("Gather").reset(seed=info["seed"]), (obs, info))


def test_every_bit_of_a_seed_counts():
    env, seeds = make("Sandbox", obs=["pose"]), [0, np.int64(1), 2**32, 2**63, 2**63 + 2**32, np.uint64(2**64 - 1)]
    worlds = set()
    for seed in seeds:
        assert env.reset(seed=seed)[1]["seed"] == env.unwrapped.world.seed == int(seed)
        worlds.add(env.unwrapped.world.get_blocks((0, 0, 0), (7, 127, 7)).tobytes())
    assert len(worlds) == len(seeds)


@pytest.mark.parametrize(("limit", "ends"), [(None, [200]), (10, [10]), (250, [250]), (-1, [])])
def test_the_callers_step_limit_is_the_only_one(limit, ends):
    env = make("Gather", max_episode_steps=limit)
    env.reset(seed=0)
    flags = [env.step(0)[2:4] for _ in range(300)]
    assert not any(terminated for terminated, _ in flags)
    assert [step for step, (_, truncated) in enumerate(flags, 1) if truncated][:1] == ends


def test_rendering():
    env = make("Gather", render_mode="rgb_array")
    env.reset(seed=0)
    frame = env.render()
    assert (frame.shape, frame.dtype, frame.flags.c_contiguous) == ((360, 640, 3), np.uint8, True)
    assert len(np.unique(frame.reshape(-1, 3), axis=0)) > 100
    assert (type(env.unwrapped).metadata["render_fps"], env.metadata["render_fps"]) == (20, 5)
    env.close()
    env.close()


def test_rendering_with_no_mode_warns():
    env = make("Gather").unwrapped
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="render_mode"):
        assert env.render() is None


def test_stock_wrappers():
    env = gym.wrappers.FrameStackObservation(gym.wrappers.FlattenObservation(make("Gather")), 2)
    env = gym.wrappers.RecordEpisodeStatistics(env)
    env.reset(seed=0)
    for action in random_actions(env.action_space, 200):
        obs, *_, info = env.step(action)
    assert obs in env.observation_space and info["episode"]["l"] == 200


@pytest.mark.filterwarnings("ignore::UserWarning:stable_baselines3.common.env_checker")  # advice on grids of ids
@pytest.mark.parametrize(
    ("task", "options"), [*((task, {}) for task in TASKS), ("Gather", {"obs": "pixels", "actions": "multi"})]
)
def test_stable_baselines_checks_trains_saves_and_loads(task, options, tmp_path):
    sb3 = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common import env_checker, preprocessing

    sb3.common.utils.th.set_num_threads(1)
    env = make(task, **options)
    env_checker.check_env(env)
    images = [name for name, space in env.observation_space.items() if preprocessing.is_image_space(space)]
    assert images == (["rgb"] if options else [])
    model = sb3.PPO("MultiInputPolicy", env, n_steps=128, n_epochs=1, seed=0, device="cpu").learn(256)
    model.save(tmp_path / "model")
    obs, _ = env.reset(seed=0)
    action, _ = sb3.PPO.load(tmp_path / "model", device="cpu").predict(obs, deterministic=True)
    assert_same(action, model.predict(obs, deterministic=True)[0])
    assert env.step(action)[0] in env.observation_space
