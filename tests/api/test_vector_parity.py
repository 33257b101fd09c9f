"""The native batch against Gymnasium's own vector envs: each method, argument and stock wrapper."""

import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers
from scenes import MODES, assert_same, make, make_vec, random_actions

PICTURES = {"obs": "rgb", "image_size": 8}
FLAT = {"obs": "flat"}
WRAPPERS = {
    "ClipReward": ({}, {"min_reward": 0.0, "max_reward": 0.5}),
    "DictInfoToList": ({}, {}),
    "DtypeObservation": (FLAT, {"dtype": np.float64}),
    "FilterObservation": ({}, {"filter_keys": ["voxels"]}),
    "FlattenObservation": ({}, {}),
    "GrayscaleObservation": (PICTURES, {}),
    "NormalizeObservation": (FLAT, {}),
    "NormalizeReward": ({}, {}),
    "RecordEpisodeStatistics": ({}, {}),
    "RescaleObservation": (FLAT, {"min_obs": np.float32(-1), "max_obs": np.float32(1)}),
    "ReshapeObservation": (PICTURES, {"shape": (64, 3)}),
    "TransformAction": ({}, {"func": lambda actions: actions // 2}),
    "TransformObservation": (FLAT, {"func": lambda obs: obs * 0.5}),
    "TransformReward": ({}, {"func": lambda reward: reward + 1}),
    "VectorizeTransformReward": ({}, {"wrapper": gym.wrappers.TransformReward, "func": lambda reward: -reward}),
}


def pair(mode="NextStep", kind="sync", **options):
    theirs = make_vec("Gather", 3, vectorization_mode=kind, vector_kwargs={"autoreset_mode": mode}, **options)
    return make_vec("Gather", 3, autoreset_mode=mode, **options), theirs


def without_times(value):
    if isinstance(value, dict):
        return {key: without_times(part) for key, part in value.items() if key != "t"}
    return type(value)(map(without_times, value)) if isinstance(value, list | tuple) else value


def assert_same_episodes(ours, theirs, mode):
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert_same(ours.reset(seed=3), theirs.reset(seed=3))
    for actions in random_actions(ours.unwrapped.single_action_space, 14, 3):
        result = ours.step(actions)
        assert_same(without_times(result), without_times(theirs.step(actions)))
        if mode == "Disabled" and (mask := result[2] | result[3]).any():
            assert_same(ours.reset(options={"reset_mask": mask}), theirs.reset(options={"reset_mask": mask}))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", WRAPPERS)
def test_a_stock_wrapper_gives_the_same_results_or_refuses_both(name, mode):
    options, arguments = WRAPPERS[name]
    ours, theirs = pair(mode, max_episode_steps=5, **options)
    try:
        theirs = getattr(wrappers, name)(theirs, **arguments)
    except (AssertionError, ValueError) as error:
        with pytest.raises(type(error)):
            getattr(wrappers, name)(ours, **arguments)
    else:
        assert_same_episodes(getattr(wrappers, name)(ours, **arguments), theirs, mode)


@pytest.mark.parametrize("mode", MODES)
def test_it_equals_async_vector_env(mode):
    ours, theirs = pair(mode, "async", max_episode_steps=5)
    assert_same_episodes(ours, theirs, mode)
    assert ours.call("state_hash") == theirs.call("state_hash")
    for envs in (ours, theirs):
        envs.close(terminate=True)
        with pytest.raises(gym.error.ClosedEnvironmentError):
            envs.step([0, 0, 0])


@pytest.mark.parametrize(
    "name",
    "action_masks action_names action_space item_names metadata np_random_seed observation_space options render "
    "render_mode state_hash task_ids".split(),
)
def test_get_attr_gives_what_single_envs_have(name):
    ours, theirs = pair(render_mode="rgb_array", render_size=(6, 8))
    for envs in (ours, theirs):
        envs.reset(seed=[4, 9, 2])
        envs.reset(seed=[None, 7, None])
    for one, other in zip(ours.get_attr(name), theirs.get_attr(name), strict=True):
        assert one == other if name.endswith("space") else assert_same(one, other) is None


def test_each_worlds_spec_makes_its_single_env():
    ours, theirs = pair(max_episode_steps=7, fov=50)
    spec, wanted = ours.get_attr("spec")[1], theirs.get_attr("spec")[1]
    assert (spec.id, spec.max_episode_steps, spec.kwargs) == (wanted.id, 7, wanted.kwargs)
    assert gym.make(spec).unwrapped.options["fov"] == 50


@pytest.mark.parametrize("values", [5, [1, 2, 3], ("a", "a", "a"), [np.zeros(2), np.ones(2), np.ones(2)]])
def test_set_attr_keeps_a_value_for_each_world(values):
    ours, theirs = pair()
    for envs in (ours, theirs):
        envs.set_attr("stage", [7, 8, 9])
        envs.set_attr("stage", values)
        with pytest.raises(ValueError):
            envs.set_attr("stage", [1, 2])
    assert_same(ours.get_attr("stage"), theirs.get_attr("stage"))


def test_action_names_and_render_without_a_mode():
    ours, theirs = pair()
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    assert_same(ours.step(["forward", "noop", "attack"]), theirs.step(["forward", "noop", "attack"]))
    with pytest.warns(UserWarning, match="render_mode"):
        assert ours.render() == theirs.render() == (None,) * 3


@pytest.mark.parametrize("kind", ["vector_entry_point", "sync", "async"])
def test_the_arguments_of_gym_make_are_taken(kind):
    envs = make_vec("Gather", 1, vectorization_mode=kind, disable_env_checker=True, max_episode_steps=None)
    assert envs.get_attr("spec")[0].max_episode_steps == 200
    envs.close()


def test_a_spec_is_json_and_makes_the_same_batch(tmp_path):
    (path := tmp_path / "mine.toml").write_text('format = 1\nname = "Mine"\nextends = "Gather"\n')
    options = {"autoreset_mode": AutoresetMode.SAME_STEP, "fov": np.float32(50), "voxel_size": np.array([3, 5, 5])}
    envs = make_vec("Gather", np.int64(2), tasks=[path], **options)
    again = gym.make_vec(gym.envs.registration.EnvSpec.from_json(envs.spec.to_json()))
    assert (again.options, again.task_ids, again.num_envs) == (envs.options, ["voxelgym/Mine-v0"], 2)
    assert again.autoreset_mode is AutoresetMode.SAME_STEP
    assert json.loads(make("Gather", fov=np.int8(40)).spec.to_json())["kwargs"]["fov"] == 40


def test_info_holds_the_seed_in_halves_and_sb3s_success_flag():
    _, info = make_vec("Gather", 2).reset(seed=[2**63 + 2**32 + 5, 7])
    assert_same((info["seed_high"], info["seed_low"]), (np.uint32([2**31 + 1, 0]), np.uint32([5, 7])))
    env = make("WoodenPickaxe")
    env.reset(seed=0)
    assert env.step(0)[4]["is_success"] is False
    env.unwrapped.world.players[0].give("wooden_pickaxe")
    assert env.step(0)[4]["is_success"] is True


@pytest.mark.slow
def test_torchrl_opens_a_task_by_id():
    from torchrl.envs import GymEnv

    rollout = GymEnv("voxelgym/Gather-v0", categorical_action_encoding=True, frame_skip=2).rollout(3)
    assert rollout["next", "voxels"].shape == (3, 9, 9, 9)


def test_call_reaches_the_wrapper_attr_methods():
    def answers(envs):
        envs.reset(seed=3)
        found = [envs.call("has_wrapper_attr", name) for name in ("world", "action_masks", "stage")]
        found += [envs.call("set_wrapper_attr", "stage", 1, force=False), envs.call("has_wrapper_attr", "stage")]
        found += [envs.call("set_wrapper_attr", "stage", [1, 2, 3])]
        found += [envs.call("get_wrapper_attr", name) for name in ("stage", "render_mode", "_max_episode_steps")]
        with pytest.raises(AttributeError):
            envs.call("get_wrapper_attr", "nothing")
        with pytest.raises(ValueError, match="fov is fixed"):
            envs.call("set_wrapper_attr", "fov", 50)
        return [*found, [state_hash() for state_hash in envs.call("get_wrapper_attr", "state_hash")]]

    ours, theirs = map(answers, pair())
    assert ours == theirs
