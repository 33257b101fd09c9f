"""`voxelgym.wrappers` against Gymnasium's wrappers, on NumPy arrays and on tensors laid out as on CUDA."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import vector as stock
from gymnasium.wrappers.utils import RunningMeanStd
from scenes import MODES, assert_same, make, make_vec, random_actions
from wrapper_scenes import all_wrappers, play, short_episodes

from voxelgym import wrappers
from voxelgym.api.step_results import map_arrays

torch = pytest.importorskip("torch")
EACH_MODE = pytest.mark.parametrize("mode", MODES)
EACH_LIBRARY = pytest.mark.parametrize("device", [None, "cpu"], ids=["numpy", "torch"])
SINCE_1_4 = pytest.mark.skipif(gym.__version__ < "1.4", reason="older wrappers miscount in SameStep mode")


class AsOnCuda(gym.vector.VectorWrapper):
    """Gives tensors, float32 rewards, and a `final_obs` that is a whole batch and is always there."""

    def __init__(self, env, device):
        super().__init__(env)
        self.device = device

    def convert(self, value):
        return map_arrays(lambda part: torch.as_tensor(part).to(self.device), value)

    def reset(self, **arguments):
        return self.convert(self.env.reset(**arguments)[0]), {}

    def step(self, actions):
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        final = copy.deepcopy(observations)
        for world in np.flatnonzero(info.get("_final_obs", [])):
            for key in final if isinstance(final, dict) else [...]:
                final[key][world] = info["final_obs"][world][key]
        info = {"final_obs": self.convert(final)} if self.unwrapped.autoreset_mode.value == "SameStep" else {}
        return *map(self.convert, (observations, rewards.astype(np.float32), terminated, truncated)), info


def source(mode, device=None, **options):
    noise = np.random.default_rng(0)
    envs = short_episodes(mode, reward_fn=lambda events: noise.integers(1, 9, len(events.reward)) / 4, **options)
    return AsOnCuda(envs, device) if device else envs


def host(value):
    return map_arrays(np.asarray, value)


def final_of(info, world):
    final = info["final_obs"]
    return final[world] if isinstance(final, np.ndarray) else map_arrays(lambda part: host(part[world]), final)


@SINCE_1_4
@EACH_MODE
@EACH_LIBRARY
@pytest.mark.parametrize("buffer_length", [1, 5, 100])
def test_episode_statistics_equal_gymnasiums(mode, device, buffer_length):
    ours = wrappers.RecordEpisodeStatistics(source(mode, device), buffer_length)
    theirs = stock.RecordEpisodeStatistics(source(mode), buffer_length)
    for (found, mask), (expected, _) in zip(play(ours), play(theirs), strict=True):
        found, expected = found[-1], expected[-1]
        if "episode" in expected:
            assert_same(host(found["_episode"]), expected["_episode"])
            assert_same(*({key: host(info["episode"][key]) for key in "rl"} for info in (found, expected)))
            assert_same(host(found["episode"]["t"]) > 0, expected["_episode"])
        elif device and mask is None:
            assert not found["_episode"].any() and not any(part.any() for part in found["episode"].values())
        else:
            assert "episode" not in found and "_episode" not in found
        assert (ours.return_queue, ours.length_queue) == (theirs.return_queue, theirs.length_queue)
    assert ours.episode_count == theirs.episode_count > 10 and len(ours.time_queue) == len(theirs.time_queue)


class KeepsOtherReturns(stock.NormalizeReward):
    """Gymnasium's wrapper clears every world's return at a reset, even those that the mask leaves out."""

    def reset(self, *, seed=None, options=None):
        others = ~options.get("reset_mask", np.ones(self.num_envs, bool))
        returns, dones = self.accumulated_reward * others, self._prev_dones * others
        result = super().reset(seed=seed, options=options)
        self.accumulated_reward, self._prev_dones = returns, dones
        return result


@SINCE_1_4
@EACH_MODE
@EACH_LIBRARY
def test_normalized_rewards_equal_gymnasiums(mode, device):
    ours, theirs = wrappers.NormalizeReward(source(mode, device), 0.9), KeepsOtherReturns(source(mode), 0.9)
    for step, ((found, mask), (expected, _)) in enumerate(zip(play(ours), play(theirs), strict=True)):
        ours.update_running_mean = theirs.update_running_mean = step < 25
        if mask is None:
            assert found[1].dtype == (torch.float32 if device else np.float64)
            np.testing.assert_allclose(found[1], expected[1], rtol=1e-4)
    assert float(ours.return_rms.count) == pytest.approx(theirs.return_rms.count) and theirs.return_rms.var > 1.5


@EACH_LIBRARY
def test_normalized_observations_equal_gymnasiums(device):
    ours = wrappers.NormalizeObservation(source("NextStep", device, obs="flat"), 1e-4)
    theirs = stock.NormalizeObservation(source("NextStep", obs="flat"), 1e-4)
    assert ours.observation_space == theirs.observation_space
    for step, ((found, _), (expected, _)) in enumerate(
        zip(play(ours, 30, False), play(theirs, 30, False), strict=True)
    ):
        ours.update_running_mean = theirs.update_running_mean = step < 20
        np.testing.assert_allclose(host(found[0]), expected[0], rtol=1e-3, atol=1e-3, strict=True)


@EACH_MODE
@EACH_LIBRARY
@pytest.mark.parametrize("agents", [None, 2])
def test_normalized_dicts_follow_gymnasiums_statistics_where_its_wrapper_refuses(mode, device, agents):
    ours = wrappers.NormalizeObservation(source(mode, device, num_agents=agents), 1e-2, keys=["pose"])
    statistics, finals = RunningMeanStd(shape=(9,)), 0

    def check(found, raw):
        assert_same(found["voxels"], raw["voxels"])
        expected = (raw["pose"] - statistics.mean) / np.sqrt(statistics.var + 1e-2)
        np.testing.assert_allclose(found["pose"], expected, rtol=1e-3, atol=1e-3)

    for (found, mask), (raw, _) in zip(play(ours), play(source(mode, num_agents=agents)), strict=True):
        statistics.update(raw[0]["pose"][... if mask is None else mask].reshape(-1, 9).astype(float))
        check(host(found[0]), raw[0])
        assert host(found[0]) in ours.observation_space
        for world in np.flatnonzero(raw[-1].get("_final_obs", [])):
            check(final_of(found[-1], world), raw[-1]["final_obs"][world])
            finals += 1
    assert (finals > 0) == (mode == "SameStep")


@EACH_MODE
@EACH_LIBRARY
@pytest.mark.parametrize(
    ("obs", "size", "padding"), [(["pose", "aim"], 3, "reset"), ("flat", 4, "zero"), ("flat", 1, "reset")]
)
def test_frame_stacks_equal_gymnasiums_over_single_envs(mode, device, obs, size, padding):
    def single():
        env = make("Gather", obs=obs, terrain="flat", voxel_size=(3, 3, 3), max_episode_steps=7)
        return gym.wrappers.FrameStackObservation(env, size, padding_type=padding)

    ours = wrappers.FrameStackObservation(source(mode, device, obs=obs, copy=False), size, padding_type=padding)
    theirs, ends = gym.vector.SyncVectorEnv([single] * 4, autoreset_mode=mode), 0
    assert ours.observation_space == theirs.observation_space
    assert_same(host(ours.reset(seed=0)[0]), theirs.reset(seed=0)[0])
    for step, actions in enumerate(random_actions(ours.single_action_space, 24, 4)):
        found, expected = ours.step(actions), theirs.step(actions)
        assert_same(host(found[0]), expected[0])
        map_arrays(lambda part: part.__imul__(0), found[0])  # the caller owns what it is given
        for world in np.flatnonzero(expected[4].get("_final_obs", [])):
            assert_same(final_of(found[4], world), expected[4]["final_obs"][world])
        ends += expected[3].sum()
        if (mask := (expected[3] & (mode == "Disabled")) | (np.arange(4) == step - 4)).any():
            assert_same(*(host(envs.reset(options={"reset_mask": mask})[0]) for envs in (ours, theirs)))
    assert ends >= 6


@EACH_MODE
@EACH_LIBRARY
def test_with_several_agents_an_episode_is_the_worlds(mode, device):
    ours = all_wrappers(source(mode, device, num_agents=2))
    history, returns, acted, playing = [[] for _ in range(4)], [], 0, np.ones((4, 2), bool)
    for (found, mask), (raw, _) in zip(play(ours), play(source(mode, num_agents=2)), strict=True):
        assert host(found[0]) in ours.observation_space
        assert_same(host(found[0])["voxels"][:, :, -1], raw[0]["voxels"])
        restarted = mask
        if mask is None:
            acted, over = acted + playing.sum(), raw[2] | raw[3]
            for world in np.flatnonzero(playing.any(1)):
                history[world].append(raw[1][world])
                if over[world].all():
                    assert found[4]["episode"]["r"][world].tolist() == sum(history[world]).tolist()
                    assert found[4]["episode"]["l"][world] == len(history[world])
                    returns.append(sum(history[world]).mean())
            restarted, playing = over.all(1) if mode == "SameStep" else ~playing.any(1), ~over
        for world in np.flatnonzero(restarted):
            history[world], playing[world] = [], True
            assert not found[0]["voxels"][world, :, :-1].any()
    assert list(ours.env.env.env.return_queue) == returns[-5:] and len(returns) > 5
    assert float(ours.env.env.return_rms.count) == pytest.approx(acted, abs=0.01)


@pytest.mark.slow
@EACH_MODE
@pytest.mark.parametrize("agents", [None, 2])
def test_no_value_is_read_on_the_host(mode, agents):
    """Tensors on the "meta" device have no values, so anything that would wait for a GPU raises."""
    envs = all_wrappers(stock.TransformReward(source(mode, "meta", num_agents=agents), lambda rewards: rewards * 2))
    if mode != "SameStep":
        envs = stock.TransformObservation(envs, lambda observations: observations)
    envs.reset(seed=0)
    envs.reset(options={"reset_mask": np.arange(4) == 1})
    observations, rewards, _, _, info = envs.step(np.zeros(envs.action_space.shape, int))
    assert all(part.is_meta for part in (*observations.values(), rewards, *info["episode"].values(), info["_episode"]))


def test_state_survives_inference_mode_and_pickling():
    envs = all_wrappers(AsOnCuda(short_episodes("SameStep"), "cpu"))
    with torch.inference_mode():
        list(play(envs, 9))
    twin = pickle.loads(pickle.dumps(envs))
    for actions in random_actions(envs.single_action_space, 9, 4):
        assert_same(*(list(map(host, one.step(actions)[:4])) for one in (envs, twin)))


def test_statistics_can_be_shared_with_an_env_of_another_library():
    training = wrappers.NormalizeObservation(source("NextStep", "cpu", obs="flat"))
    list(play(training, 5))
    testing = wrappers.NormalizeObservation(source("NextStep", obs="flat"))
    testing.obs_rms, testing.update_running_mean, training.update_running_mean = training.obs_rms, False, False
    np.testing.assert_allclose(testing.reset(seed=3)[0], training.reset(seed=3)[0], rtol=1e-5)


def test_bad_arguments_and_a_missing_reset_are_named():
    envs, flat = short_episodes("NextStep"), short_episodes("NextStep", obs="flat")
    refused = {
        "stack_size": lambda: wrappers.FrameStackObservation(envs, 0),
        "reset, zero": lambda: wrappers.FrameStackObservation(envs, 2, padding_type="same"),
        "buffer_length": lambda: wrappers.RecordEpisodeStatistics(envs, 0),
        "gamma": lambda: wrappers.NormalizeReward(envs, 1.5),
        "epsilon": lambda: wrappers.NormalizeObservation(envs, 0),
        "voxels, pose, aim": lambda: wrappers.NormalizeObservation(envs, keys=["rgb"]),
        "keys of a Dict": lambda: wrappers.NormalizeObservation(flat, keys=["pose"]),
        "needs a Box": lambda: wrappers.FrameStackObservation(gym.make_vec("FrozenLake-v1", 2), 2),
        "stats_key": lambda: list(play(wrappers.RecordEpisodeStatistics(envs, stats_key="seed"), 1)),
    }
    for words, call in refused.items():
        with pytest.raises(ValueError, match=words):
            call()
    with pytest.raises(TypeError, match="make_vec"):
        wrappers.NormalizeReward(make("Gather"))
    late = wrappers.FrameStackObservation(envs, 2)
    for call in (lambda: late.step([0] * 4), lambda: late.reset(options={"reset_mask": np.arange(4) == 0})):
        with pytest.raises(gym.error.ResetNeeded, match="FrameStackObservation"):
            call()


def test_the_env_refuses_to_be_captured_in_a_cuda_graph(monkeypatch):
    """tests/engine/test_gpu_wrappers.py has this with a real capture."""
    envs = make_vec("Gather", 2, terrain="flat")
    envs.reset(seed=0)
    before, snapshot = envs.state_hash(), envs.snapshot()
    monkeypatch.setattr(envs._batch.backend, "on_host", False)
    monkeypatch.setattr(envs._batch.backend, "is_capturing", lambda: True)
    calls = [lambda: envs.step([1, 1]), lambda: envs.step_async([1, 1]), lambda: envs.restore(snapshot)]
    for call in (*calls, envs.reset, envs.observe, envs.action_masks, envs.state):
        with pytest.raises(RuntimeError, match="CUDA graph cannot capture"):
            call()
    monkeypatch.undo()
    assert_same(envs.state_hash(), before)
