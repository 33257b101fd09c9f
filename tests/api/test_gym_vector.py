"""The native vector env against Gymnasium's contract."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers
from scenes import MODES, TASKS, arrays_in, assert_same, make, make_vec, random_actions

import voxelgym

IDLE = np.zeros(3, int)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("task", "options"),
    [
        *((task, {}) for task in TASKS),
        ("Gather", {"obs": "flat"}),
        ("Diamond", {"obs": "rgb", "image_size": 8, "actions": "multi"}),
    ],
)
def test_it_equals_sync_vector_env(task, options, mode):
    options = options | {"max_episode_steps": 25}
    native = make_vec(task, 3, autoreset_mode=mode, **options)
    sync = make_vec(task, 3, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert (native.observation_space, native.action_space) == (sync.observation_space, sync.action_space)
    assert_same(native.reset(seed=5), sync.reset(seed=5))
    ends, lives = np.zeros(2, int), max(native.unwrapped._batch.config.file.trials, 1)  # a death ends one trial
    for step, actions in enumerate(random_actions(native.single_action_space, 120, 3)):
        for envs in (native, sync):
            player = envs.get_attr("world")[step % 3].players[0]
            if (deaths := step % 17 - 5) in range(2 * lives - 1):  # enough even if a truncation comes between
                envs.get_attr("world")[(step - deaths) % 3].players[0].health = 0
            if step % 10 == 1:
                player.give("log", 3)
        result = native.step(actions)
        assert_same(result, sync.step(actions), f"step {step}")
        ends += np.sum(result[2:4], axis=1)
        mask = (result[2] | result[3]) if mode == "Disabled" or step == 56 else np.zeros(3, bool)
        if mask.any():
            assert_same(native.reset(options={"reset_mask": mask}), sync.reset(options={"reset_mask": mask}))
    assert ends.min() > 3


def test_make_vec_builds_the_native_env():
    with make_vec("Diamond", 3, actions="multi") as envs:
        assert type(envs) is voxelgym.VoxelVectorEnv and (envs.num_envs, envs.render_mode) == (3, None)
        assert envs.single_observation_space == make("Diamond").observation_space
        assert isinstance(envs.action_space, gym.spaces.Box) and envs.action_space.shape == (3, 9)
        envs.reset(seed=0)
        assert envs.step(envs.action_space.sample())[0] in envs.observation_space
    assert envs.closed
    envs.close()


def test_the_autoreset_mode_is_an_enum_of_each_instance():
    default, *chosen = make_vec("Gather", 1), *(make_vec("Gather", 1, autoreset_mode=mode) for mode in MODES)
    for envs, mode in zip((default, *chosen), ("NextStep", *MODES), strict=True):
        assert envs.autoreset_mode is envs.metadata["autoreset_mode"] is AutoresetMode(mode)
    assert make_vec("Gather", 1, autoreset_mode=AutoresetMode.DISABLED).autoreset_mode is AutoresetMode.DISABLED


@pytest.mark.parametrize(
    ("options", "ends"),
    [
        ({}, [200]),
        ({"max_episode_steps": 120}, [120, 241]),
        ({"max_episode_steps": None}, [200]),
        ({"max_episode_steps": -1}, []),
    ],
)
def test_native_truncation(options, ends):
    envs = make_vec("Gather", 3, **options)
    envs.reset(seed=0)
    flags = np.array([envs.step(IDLE)[2:4] for _ in range(300)])
    assert not flags[:, 0].any() and (np.flatnonzero(flags[:, 1, 0]) + 1).tolist() == ends


def test_elapsed_steps_shortens_the_first_episode_only():
    envs = make_vec("Gather", 3, max_episode_steps=5, autoreset_mode="SameStep")
    envs.reset(seed=0, options={"elapsed_steps": [0, 2, 4]})
    ends = np.array([envs.step(IDLE)[3] for _ in range(10)])
    assert [(np.flatnonzero(column) + 1).tolist() for column in ends.T] == [[5, 10], [3, 8], [1, 6]]


def test_same_step_layout():
    envs = make_vec("Gather", 3, autoreset_mode="SameStep")
    envs.reset(seed=0)
    assert not any("final" in key for key in envs.step(IDLE)[4])
    envs.worlds[1].players[0].health = 0
    obs, _, terminated, _, info = envs.step(IDLE)
    assert terminated.tolist() == info["_final_obs"].tolist() == info["_final_info"].tolist() == [False, True, False]
    assert info["final_obs"].dtype == object and info["final_obs"][0] is None
    assert (info["final_obs"][1]["vitals"][0], obs["vitals"][1, 0]) == (0, 1)
    assert info["final_info"]["seed"][1] == 1 != info["seed"][1]


def test_stepping_an_ended_world_is_an_error_when_autoreset_is_disabled():
    envs = make_vec("Gather", 3, autoreset_mode="Disabled")
    envs.reset(seed=0)
    envs.worlds[2].players[0].health = 0
    envs.step(IDLE)
    before = envs.state_hash()
    with pytest.raises(gym.error.ResetNeeded, match=r"\[2\]"):
        envs.step(IDLE)
    assert_same(envs.state_hash(), before)


@pytest.mark.parametrize("mode", MODES)
def test_a_masked_reset_leaves_the_rest_and_clears_a_pending_one(mode):
    envs = make_vec("Gather", 3, autoreset_mode=mode)
    envs.reset(seed=0)
    envs.worlds[1].players[0].health = 0
    last, before = envs.step(IDLE)[0], envs.state_hash()
    options = {"reset_mask": np.array([False, True, False])}
    obs, info = envs.reset(seed=[7, 8, 9], options=options)
    assert "reset_mask" in options and info["_seed"].tolist() == [False, True, False]
    assert (envs.state_hash() == before).tolist() == [True, False, True]
    assert_same(obs["voxels"][::2], last["voxels"][::2])
    envs.step(IDLE)
    assert [(world.seed, world.tick) for world in envs.worlds] == [(0, 8), (8, 4), (2, 8)]


def test_seeds():
    envs = make_vec("Gather", 3)
    assert len(set(envs.reset()[1]["seed"])) == 3
    assert envs.reset(seed=np.int64(4))[1]["seed"].tolist() == [4, 5, 6]
    following = envs.reset(options={})[1]["seed"].tolist()
    envs.reset(seed=np.array([4, 5, 6]))
    assert envs.reset(seed=[9, None, 2**64 - 1])[1]["seed"].tolist() == [9, following[1], 2**64 - 1]
    assert envs.reset(seed=2**64 - 1)[1]["seed"].tolist() == [2**64 - 1, 0, 1]


def test_info_is_numeric_arrays_with_masks():
    envs = make_vec("Diamond", 3)
    infos = envs.reset(seed=0)[1], envs.step(IDLE)[4]
    for info in infos:
        assert "success" in info and "episode" not in info
        for key in (key for key in info if not key.startswith("_")):
            assert len(info[key]) == 3 and info[key].dtype.kind in "biuf" and info[key].dtype == infos[0][key].dtype
            assert_same(info[f"_{key}"], np.ones(3, bool))


@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize("obs", ["voxels", "rgb", "flat"])
def test_returned_arrays_are_fresh_contiguous_and_writable(obs, mode):
    envs, twin = (make_vec("Diamond", 3, obs=obs, image_size=8, max_episode_steps=2, autoreset_mode=mode) for _ in "ab")
    kept = envs.reset(seed=0), envs.step(IDLE), envs.step(IDLE)
    saved = copy.deepcopy(kept)
    assert_same(kept, (twin.reset(seed=0), twin.step(IDLE), twin.step(IDLE)))
    for actions in random_actions(envs.single_action_space, 5, 3):
        result = envs.step(actions)
        assert_same(result, twin.step(actions))
        for array in arrays_in(result):
            assert array.flags.c_contiguous
            array[...] = 1
    envs.reset()
    assert_same(kept, saved)


def test_copy_false_reuses_the_observation_buffers():
    shared, fresh = make_vec("Gather", 3, copy=False), make_vec("Gather", 3)
    first, _ = shared.reset(seed=0)
    fresh.reset(seed=0)
    obs = shared.step(IDLE + 4)[0]
    assert np.shares_memory(first["voxels"], obs["voxels"])
    assert_same(obs, fresh.step(IDLE + 4)[0])


@pytest.mark.parametrize("convert", [list, tuple, np.int8, np.uint64, lambda row: np.repeat(row, 2)[::2]])
def test_actions_of_any_integer_type(convert):
    envs, twin = make_vec("Gather", 3), make_vec("Gather", 3)
    assert_same(envs.reset(seed=0), twin.reset(seed=0))
    assert_same(envs.step(convert([4, 6, 7])), twin.step(np.array([4, 6, 7])))


@pytest.mark.parametrize("mode", MODES)
def test_episode_statistics_with_only_some_worlds_ending(mode):
    envs = make_vec("Gather", 3, max_episode_steps=5, autoreset_mode=mode)
    wrapped = wrappers.DictInfoToList(wrappers.RecordEpisodeStatistics(wrappers.ClipReward(envs, 0, 1)))
    wrapped.reset(seed=0, options={"elapsed_steps": [0, 2, 0]})
    lengths = []
    for _ in range(5):
        _, _, _, truncated, infos = wrapped.step(IDLE)
        lengths += [(world, info["episode"]["l"]) for world, info in enumerate(infos) if "episode" in info]
        if mode == "Disabled" and truncated.any():
            wrapped.reset(options={"reset_mask": truncated})
    assert lengths == [(1, 3), (0, 5), (2, 5)]


def test_observation_wrappers():
    envs = wrappers.FlattenObservation(wrappers.FilterObservation(make_vec("Gather", 3, max_episode_steps=2), ["aim"]))
    envs = wrappers.NormalizeReward(wrappers.NormalizeObservation(envs))
    envs.reset(seed=0)
    for _ in range(5):
        obs = envs.step(IDLE + 6)[0]
        assert obs.shape == envs.observation_space.shape and np.isfinite(obs).all()


def test_render_gives_a_frame_for_each_world_or_for_chosen_ones():
    options = {"render_mode": "rgb_array", "render_size": (18, 32)}
    envs, env = make_vec("Gather", 3, **options), make("Gather", **options)
    envs.reset(seed=0)
    env.reset(seed=2)
    frames = envs.render()
    assert type(frames) is tuple and len({frame.tobytes() for frame in frames}) == 3
    assert_same((frames[2], *envs.render(2)), (env.render(),) * 2)


def test_call_get_attr_and_set_attr():
    envs = make_vec("Gather", 3)
    envs.reset(seed=0)
    assert envs.get_attr("action_space") == (envs.single_action_space,) * 3
    assert envs.call("state_hash") == tuple(envs.state_hash())
    assert [len(snapshot) for snapshot in envs.call("snapshot")] == [1, 1, 1]
    assert envs.call("action_names") == (envs.action_names,) * 3
    with pytest.warns(UserWarning, match="render_mode"):
        assert envs.call("render") == (None,) * 3
    envs.set_attr("note", [4, 4, 4])
    assert envs.get_attr("note") == (4, 4, 4)
    with pytest.raises(AttributeError):
        envs.get_attr("nothing")
    with pytest.raises(ValueError, match="share"):
        envs.set_attr("render_mode", [None, "rgb_array", None])


@pytest.mark.parametrize("name", ["fov", "autoreset_mode", "num_envs", "device", "num_threads", "max_episode_steps"])
def test_set_attr_refuses_what_it_could_not_change(name):
    with pytest.raises(ValueError, match=f"{name} is fixed"):
        make_vec("Gather", 3).set_attr(name, 1)


def test_a_vector_env_made_directly_truncates_at_the_limit_of_its_task():
    envs = voxelgym.VoxelVectorEnv("Gather", 2)
    envs.reset(seed=0)
    assert [envs.step([0, 0])[3].tolist() for _ in range(200)] == [[False] * 2] * 199 + [[True] * 2]
