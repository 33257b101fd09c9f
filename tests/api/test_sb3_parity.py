"""VoxelVecEnv against SB3's DummyVecEnv of single envs, and VoxelExtractor under SB3's wrappers."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib.common.maskable.utils import get_action_masks
from scenes import assert_same, make, random_actions
from stable_baselines3 import PPO
from stable_baselines3.common import vec_env as sb3
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from voxelgym import ext
from voxelgym.sb3 import VoxelExtractor, VoxelVecEnv
from voxelgym.sensors.registry import SENSORS

torch.set_num_threads(1)
INDICES = [None, 0, -1, [2, 0], (1,), np.array([-2, 2]), range(2), [1, 1], []]
TASKS = ["WoodenPickaxe", "StonePickaxe"]


def pair(task="Diamond", wrap=lambda envs: envs, **options):
    options = {"max_episode_steps": 4, "obs": ["rgb", "voxels", "vitals"], "image_size": 16} | options
    both = wrap(VoxelVecEnv(task, 3, **options)), wrap(sb3.DummyVecEnv([lambda: make(task, **options)] * 3))
    assert both[0].observation_space == both[1].observation_space and both[0].action_space == both[1].action_space
    agree(both, lambda envs: (envs.seed(7), envs.reset(), envs.unwrapped.reset_infos))
    return both


def plain(value):
    """Drops what cannot be compared: the type of a mapping, and VecMonitor's clock."""
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items() if key != "t"}
    return [plain(part) for part in value] if isinstance(value, list | tuple) else value


def agree(both, call):
    assert_same(*(plain(call(envs)) for envs in both))


@pytest.mark.parametrize(
    ("wrap", "options"),
    [
        (lambda envs: envs, {"task": "Navigate", "obs": "flat", "actions": "multi"}),
        (sb3.VecMonitor, {}),
        (sb3.VecNormalize, {}),
        (sb3.VecTransposeImage, {"obs": "rgb"}),
        (lambda envs: sb3.VecTransposeImage(sb3.VecFrameStack(envs, 3)), {}),
        (lambda envs: sb3.VecCheckNan(envs, raise_exception=True), {}),
        (lambda envs: sb3.VecExtractDictObs(envs, "voxels"), {}),
    ],
)
def test_steps_agree_through_deaths_time_limits_and_resets(wrap, options):
    both = pair(wrap=wrap, **options)
    for step, actions in enumerate(random_actions(both[0].action_space, 10, 3)):
        for envs in both if step in (1, 3) else ():  # the second death comes with the time limit
            envs.get_attr("world", step // 2)[0].players[0].health = 0
        agree(both, lambda envs, actions=actions: (envs.step(actions), envs.unwrapped.reset_infos))
        agree(both, get_action_masks)
    agree(both, lambda envs: (envs.reset(), envs.unwrapped.reset_infos))


@pytest.mark.parametrize("indices", INDICES, ids=str)
def test_calls_reach_only_the_chosen_envs(indices):
    both = pair(render_mode="rgb_array", render_size=16)
    agree(both, lambda envs: envs.step(["forward", "noop", "attack"]))
    for name in ("action_names", "item_names", "achievement_names", "options", "render_mode", "metadata", "task_ids"):
        assert both[0].get_attr(name, indices) == both[1].get_attr(name, indices)
    for name in ("action_masks", "state_hash", "render", "action"):
        agree(both, lambda envs, name=name: envs.env_method(name, indices=indices))
        agree(both, lambda envs, name=name: [method() for method in envs.get_attr(name, indices)])
    agree(both, lambda envs: envs.env_is_wrapped(Monitor, indices))
    agree(both, lambda envs: (envs.set_attr("level", np.arange(2), indices), envs.has_attr("level")))
    agree(both, lambda envs: envs.env_method("has_wrapper_attr", "level"))
    agree(both, lambda envs: (envs.set_attr("stage", 0), envs.set_attr("stage", [1], indices), envs.get_attr("stage")))
    agree(both, lambda envs: envs.env_method("set_wrapper_attr", "stage", 2, indices=indices))
    agree(both, lambda envs: envs.env_method("get_wrapper_attr", "stage"))
    agree(both, lambda envs: envs.env_method("restore", envs.env_method("snapshot", indices=1)[0], indices=indices))
    agree(both, lambda envs: envs.env_method("state_hash"))
    agree(both, lambda envs: (envs.env_method("reset", seed=5, indices=indices), envs.env_method("state_hash")))
    agree(both, lambda envs: envs.get_attr("np_random_seed"))
    agree(both, lambda envs: (envs.get_images(), envs.render(), envs.step([1, 2, 3]), envs.close()))


def test_bad_calls_raise_alike():
    for envs in pair():
        with pytest.raises(IndexError):
            envs.get_attr("render_mode", 3)
        with pytest.raises(IndexError):
            envs.set_attr("stage", 1, [0, -4])
        with pytest.raises(IndexError):
            envs.env_is_wrapped(Monitor, 3)
        with pytest.raises(TypeError):
            envs.env_method("state_hash", indices=[0.5])
        with pytest.raises(AttributeError):
            envs.env_method("nothing")
        assert not envs.has_attr("stage")
        with pytest.warns(UserWarning, match="render mode"):
            assert envs.get_images() == [None] * 3
        envs.set_options({"nothing": 1})
        with pytest.raises(ValueError, match="reset option"):
            envs.reset()


@pytest.mark.filterwarnings("ignore:Evaluation environment")
def test_evaluate_policy_agrees():
    both = pair("Gather", sb3.VecMonitor, obs="flat")
    model = PPO("MlpPolicy", both[1], seed=0)
    agree(both, lambda envs: (envs.seed(1), evaluate_policy(model, envs, 5, return_episode_rewards=True)))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda envs: envs.env_method("set_tasks", TASKS[1], indices=[-1, -2]), [0, 0, 0, 0, 1, 1]),
        (lambda envs: envs.set_options([{}, {}, {"tasks": 1}, {"tasks": 1}, {}, {}]), [0, 0, 1, 1, 0, 0]),
        (lambda envs: envs.set_options({"tasks": [1, 0, 1]}), [1, 1, 0, 0, 1, 1]),
        (lambda envs: envs.env_method("set_tasks", 1, indices=0), "share one"),
        (lambda envs: envs.env_method("reset", indices=0), "share one"),
        (lambda envs: envs.env_method("step", 0), "step together"),
        (lambda envs: envs.set_options([{"tasks": 1}] + [{}] * 5), "same options"),
        (lambda envs: envs.set_options([{"tasks": 1, "reset_mask": True}] * 2 + [{}] * 4), "cannot differ"),
        (lambda envs: envs.set_options([{"tasks": 1}] * 2), "each of the 6"),
        (lambda envs: envs.set_attr("difficulty", "hard", [0, 1]), "share difficulty"),
        (lambda envs: envs.set_attr("render_mode", "rgb_array", 0), "share render_mode"),
    ],
)
def test_a_change_reaches_its_worlds_or_is_refused(change, expected):
    envs = VoxelVecEnv(TASKS[0], 3, tasks=TASKS, num_agents=2)
    envs.env_method("set_tasks", 0)
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            change(envs)
        expected = [0] * 6
    else:
        change(envs)
    assert envs.seed(4) == [4, 4, 5, 5, 6, 6]
    envs.reset()
    assert [(info["task"], info["seed"]) for info in envs.reset_infos] == list(zip(expected, envs.seed(4), strict=True))


def test_one_env_can_start_late_in_its_episode():
    envs = VoxelVecEnv("Gather", 2, max_episode_steps=5)
    envs.set_options([{}, {"elapsed_steps": 4}])
    envs.reset()
    assert envs.step([0, 0])[2].tolist() == [False, True]


def features(extractor, observations):
    with torch.no_grad():
        return extractor({name: torch.as_tensor(part).float() for name, part in observations.items()})


@pytest.mark.parametrize(("order", "transposed"), [(None, False), (None, True), ("first", False)])
def test_the_extractor_reads_every_frame_of_every_sensor(order, transposed):
    torch.manual_seed(0)
    single = VoxelVecEnv("Gather", 1, obs=list(SENSORS), image_size=(16, 20))
    envs = sb3.VecFrameStack(single, 3, order)
    envs = sb3.VecTransposeImage(envs) if transposed else envs
    extractor, before = VoxelExtractor(envs.observation_space), envs.reset()
    for name, space in single.observation_space.items():
        axis = 1 if order or (transposed and name == "rgb") else -1
        for frame in range(3):
            after = before | {name: before[name].copy()}
            part = np.split(after[name], 3, axis)[frame]
            part[...] = part == 0
            assert not torch.equal(features(extractor, before), features(extractor, after)), (name, frame, space)


@pytest.mark.parametrize("name", ["entities", "target", "vitals", "lidar", "pose"])
def test_a_stacked_frame_is_encoded_as_a_single_one_is(name):
    single = VoxelVecEnv("Combat", 1, obs=[name])
    stacked = sb3.VecFrameStack(single, 2, "first")
    one, two = (VoxelExtractor(envs.observation_space, sensor_dim=10**6) for envs in (single, stacked))
    two.load_state_dict(one.state_dict())
    frames = [{name: single.observation_space[name].sample()[None]} for _ in range(2)]
    joined = {name: np.concatenate([frame[name] for frame in frames], axis=1)}
    assert torch.equal(features(two, joined), torch.cat([features(one, frame) for frame in frames], dim=1))


@pytest.mark.parametrize("name", ["voxels", "segmentation", "inventory", "target", "lidar", "vitals"])
def test_the_extractor_refuses_normalized_ids_and_counts(name):
    envs = sb3.VecNormalize(VoxelVecEnv("Diamond", 2, obs=[name], image_size=16))
    envs.seed(0), envs.reset()
    envs.get_attr("world")[0].players[0].give("log")
    envs.get_attr("world")[0].players[0].pitch = 80
    with pytest.raises(ValueError, match=f"{name} have been normalized.*norm_obs=False"):
        features(VoxelExtractor(envs.observation_space), envs.step([0, 0])[0])


def test_the_extractor_refuses_pictures_with_an_axis_of_frames():
    env = gym.wrappers.FrameStackObservation(make("Gather", obs="pixels"), 2)
    with pytest.raises(ValueError, match=r"rgb of shape \(2, 64, 64, 3\).*VecFrameStack"):
        VoxelExtractor(env.observation_space)


def test_it_trains_on_stacked_frames_with_normalized_rewards():
    envs = sb3.VecFrameStack(VoxelVecEnv("Gather", 2, obs=list(SENSORS), image_size=16, max_episode_steps=5), 2)
    arguments = {"n_steps": 8, "batch_size": 16, "policy_kwargs": {"features_extractor_class": VoxelExtractor}}
    model = PPO("MultiInputPolicy", sb3.VecNormalize(envs, norm_obs=False), n_epochs=1, **arguments).learn(16)
    assert all(parameter.isfinite().all() for parameter in model.policy.parameters())


def test_the_extractor_reads_a_users_sensor():
    @ext.sensor(shape=(2, 2))
    def items(world, player, out):  # the name of a method of torch's ModuleDict
        out[1, 0] = -ext.position(player)[1]

    envs = VoxelVecEnv("Sandbox", 2, terrain="flat", obs=["items", "vitals"], extensions=[items])
    observations = {name: torch.as_tensor(values) for name, values in envs.reset().items()}
    features = VoxelExtractor(envs.observation_space)(observations)
    assert features[0, :4].tolist() == pytest.approx([0, 0, -np.log(65), 0])
