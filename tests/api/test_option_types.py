"""Arguments as other libraries give them, and options that are set too late."""

import enum
from collections import UserDict, UserList, deque
from pathlib import PurePath
from types import MappingProxyType

import numpy as np
import pytest
import torch
from omegaconf import OmegaConf
from scenes import Scene, assert_same, make, make_vec, task_file

import voxelgym

SEQUENCES = [OmegaConf.create, UserList, deque, np.array, lambda items: np.array(items, object)]


class Five:
    def __index__(self):
        return 5


class Located:
    def __init__(self, path):
        self.path = path

    def __fspath__(self):
        return str(self.path)


@pytest.mark.parametrize("convert", SEQUENCES)
def test_options_take_any_sequence(convert):
    lists = {"obs": ["voxels", "vitals"], "image_size": [8, 6], "voxel_size": [3, 5, 5], "start_time": [0, 600]}
    lists |= {"break_speed": [1.5, 2.0], "tasks": ["WoodenPickaxe", "StonePickaxe"]}
    wanted = make_vec("Diamond", 2, **lists)
    envs = make_vec("Diamond", 2, **{name: convert(items) for name, items in lists.items()})
    assert_same((envs.options, envs.task_ids), (wanted.options, wanted.task_ids))
    arguments = {"tasks": [1, 0], "elapsed_steps": [2, 3], "reset_mask": [True, True]}
    given = {name: convert(items) for name, items in arguments.items()}
    assert_same(envs.reset(seed=convert([4, 2]), options=given), wanted.reset(seed=[4, 2], options=arguments))
    assert_same(envs.step(convert([1, 2])), wanted.step([1, 2]))
    assert_same(envs.state_hash(convert([1])), wanted.state_hash([1]))


@pytest.mark.parametrize("convert", [*SEQUENCES[:4], torch.tensor])
def test_views_take_any_sequence(convert):
    scene = Scene()
    scene.world.fill(convert([0, 64, 2]), convert([1, 64, 2]), "chest")
    assert scene.world.get_blocks(convert([0, 64, 2]), convert([1, 64, 2])).ravel().tolist() == [54, 54]
    assert scene.world.spawn("pig", convert([3.5, 64.0, 1.5])).pos == (3.5, 64, 1.5)
    scene.player.give(convert([17])[0], convert([3])[0])
    assert scene.player.craft(convert([[17]])) == ("planks", 4)
    assert scene.player.move(convert([0])[0], UserList([convert([0, 64, 2]), 0])) == 2


@pytest.mark.parametrize("five", [np.uint8(5), np.array(5), torch.tensor(5), Five(), enum.IntEnum("N", {"A": 5}).A])
def test_any_integer(five):
    envs = make_vec("Gather", five, voxel_size=five, max_episode_steps=five, view_distance=five)
    assert_same((envs.num_envs, envs.max_episode_steps, envs.options["voxel_size"]), (5, 5, (5, 5, 5)))
    assert envs.reset(seed=five)[1]["seed"].tolist() == [5, 6, 7, 8, 9]
    assert voxelgym.evaluate(envs, lambda _: [0] * 5, episodes=five, seed=five)["seed"] == 5


@pytest.mark.parametrize("convert", [OmegaConf.create, UserDict, MappingProxyType])
def test_any_mapping(convert):
    envs = make_vec("Gather", 2, max_episode_steps=3)
    envs.reset(seed=0, options=convert({"elapsed_steps": [2, 0]}))
    assert envs.step([0, 0])[3].tolist() == [True, False]
    env = voxelgym.parallel_env("Coop", **convert({"num_agents": 2}))
    env.reset(seed=0)
    assert list(env.step(convert({"agent_0": 1, "agent_1": "noop"}))[1]) == ["agent_0", "agent_1"]


def test_a_structured_configs_enum_is_its_name():
    level = enum.Enum("Level", ["easy", "hard"]).hard
    assert make("Gather", difficulty=level).unwrapped.options["difficulty"] == "hard"


@pytest.mark.parametrize("convert", [str, PurePath, Located])
def test_any_path_names_a_task_or_a_world(convert, tmp_path):
    path = convert(task_file(tmp_path, 'extends = "Gather"'))
    assert voxelgym.VoxelEnv(path).task_ids == [voxelgym.register_task(path)]
    envs = make_vec("Gather", 2, tasks=["Gather", path])
    assert envs.reset(seed=0, options={"tasks": [path, "voxelgym:voxelgym/Gather-v0"]})[1]["task"].tolist() == [1, 0]
    scene = Scene()
    scene.world.set_block(1, 70, 1, "log")
    scene.world.save(convert(tmp_path / "map"))
    assert Scene(terrain=convert(tmp_path / "map")).world.get_block(1, 70, 1) == voxelgym.Block.LOG


def test_a_long_range_is_refused_without_being_listed():
    with pytest.raises(ValueError, match="must have 2"):
        make_vec("Gather", 2).reset(seed=voxelgym.TEST_SEEDS)


@pytest.mark.parametrize("name", ["difficulty", "fov", "reward_fn", "max_episode_steps", "task"])
def test_an_option_that_is_set_too_late_raises(name):
    sync = make_vec("Gather", 1, vectorization_mode="sync")
    envs = [make("Gather").unwrapped, make_vec("Gather", 1), voxelgym.parallel_env("Coop")]
    for attempt in (sync.set_attr, make("Gather").set_wrapper_attr, *(env.__setattr__ for env in envs)):
        with pytest.raises(ValueError, match=f"{name} is fixed"):
            attempt(name, 1)


def test_what_can_be_set_takes_effect():
    class Mine(voxelgym.VoxelEnv):
        def reset(self, **arguments):
            self.start = "mine"
            return super().reset(**arguments)

    env, envs = Mine("Gather", render_size=(4, 6)), make_vec("Gather", 2)
    env.reset(seed=0)
    env.render_mode, envs.num_envs = "rgb_array", 2
    assert env.render().shape == (4, 6, 3) and env.start == "mine"
    for name, value in (("render_mode", "ansi"), ("num_envs", 3), ("autoreset_mode", "SameStep")):
        with pytest.raises(ValueError, match=name):
            setattr(envs, name, value)


def test_a_torch_device_leaves_the_spec_as_json():
    assert '"device": "cpu"' in make_vec("Gather", 1, device=torch.device("cpu")).spec.to_json()


def test_sb3_takes_torch_scalars():
    from voxelgym.sb3 import VoxelVecEnv

    envs = VoxelVecEnv("Gather", 2, max_episode_steps=2)
    envs.seed(torch.tensor(4))
    envs.set_options({"elapsed_steps": torch.tensor(1)})
    envs.reset()
    assert [world.seed for world in envs.get_attr("world", [torch.tensor(1)])] == [5]
    assert envs.step(np.zeros(2, int))[2].all()


def test_a_batch_refuses_the_step_limit_of_gymnasiums_wrapper():
    from voxelgym.sb3 import VoxelVecEnv

    for envs in (make_vec("Gather", 2), VoxelVecEnv("Gather", 2)):
        with pytest.raises(ValueError, match="max_episode_steps is fixed"):
            envs.set_attr("_max_episode_steps", 2)


def test_an_option_set_on_the_aec_env_takes_effect_or_raises():
    env = voxelgym.env("Coop", render_size=(4, 6))
    for name, value in (("mobs", False), ("max_cycles", 0), ("render_mode", "ansi")):
        with pytest.raises(ValueError, match=name):
            setattr(env, name, value)
    env.max_cycles, env.render_mode = 2, "rgb_array"
    env.reset(seed=0)
    for _ in range(2 * env.num_agents):
        env.step(0)
    assert all(env.truncations.values()) and env.max_cycles == 2 and env.render().shape == (4, 6, 3)
