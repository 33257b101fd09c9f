"""Mazes, trails and the hidden voxels on a real GPU, against the CPU."""

import numpy as np
import pytest
from scenes import random_actions
from voxelgym_agents import make_expert

import voxelgym
from voxelgym.api.step_results import to_numpy

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]
SENSORS = ["voxels", "goal", "instruction", "aim", "pose", "compass"]


def assert_same_step(cpu, gpu, actions):
    (wanted, reward, *_), (found, gpu_reward, *_) = cpu.step(actions), gpu.step(actions)
    assert all(np.array_equal(to_numpy(found[name]), wanted[name]) for name in wanted)
    assert np.array_equal(to_numpy(gpu_reward), reward.astype(np.float32))
    return reward.sum()


def started(task, count, **options):
    pair = [voxelgym.VoxelVectorEnv(task, count, device=device, **options) for device in ("cpu", "cuda")]
    for envs in pair:
        envs.reset(seed=0)
    return pair


@pytest.mark.parametrize("task", ["Maze", "Return"])
def test_the_experts_episodes_equal_the_cpus(task):
    cpu, gpu = started(task, 4, obs=[*SENSORS, "rgb"])
    expert = make_expert(gpu)
    assert sum(assert_same_step(cpu, gpu, expert()) for _ in range(700)) > 10
    assert gpu.state_hash().tolist() == cpu.state_hash().tolist()


@pytest.mark.parametrize("size", [(9, 9, 9), (5, 15, 7)])
@pytest.mark.parametrize("task", ["Maze", "Return"])
def test_many_short_episodes_equal_the_cpus(task, size):
    cpu, gpu = started(task, 1024, obs=SENSORS, voxel_size=size, max_episode_steps=25)
    for actions in random_actions(cpu.single_action_space, 80, 1024):
        assert_same_step(cpu, gpu, actions)
    assert gpu.state_hash().tolist() == cpu.state_hash().tolist()
