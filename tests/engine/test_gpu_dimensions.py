"""The Nether, the End and their tasks on a real GPU, against the CPU."""

import numpy as np
import pytest
from dimension_edges import play_at_the_edges
from dimension_scenes import GAME_TASKS, SCENES, open_scene
from portal_scenes import send_items_through_new_portals
from scenes import assert_same, random_actions
from test_gpu import DEVICE, assert_same_step, pair, pytestmark, to_device
from voxelgym_agents import make_expert

__all__ = ["pytestmark"]

SENSORS = ["rgb", "depth", "segmentation", "voxels", "lidar", "entities", "pose", "vitals", "dimension"]


@pytest.mark.parametrize("name", SCENES)
def test_a_busy_scene_agrees_with_the_cpu(name):
    cpu, gpu = (open_scene(name, 12, obs=SENSORS, image_size=24, device=device) for device in ("cpu", DEVICE))
    for step, actions in enumerate(random_actions(cpu.single_action_space, SCENES[name].steps, 12)):
        assert_same_step(cpu, gpu, actions)
        if step % 25 == 24:
            assert_same(gpu.state_hash(), cpu.state_hash(), f"step {step}")
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_split_teams_at_the_edges_agree_with_the_cpu():
    assert play_at_the_edges(device=DEVICE) == play_at_the_edges()


@pytest.mark.parametrize("worlds", [24, 200])  # the second has more than there are surveys
@pytest.mark.parametrize("dimension", ["overworld", "nether"])
def test_new_portals_stand_where_they_do_on_the_cpu(dimension, worlds):
    cpu, gpu = pair("Sandbox-v1", worlds)
    assert send_items_through_new_portals(gpu, dimension) == send_items_through_new_portals(cpu, dimension)


def test_a_batch_of_the_five_tasks_agrees_with_the_cpu():
    cpu, gpu = pair("Speedrun", 40, tasks=GAME_TASKS, max_episode_steps=400, num_threads=4)
    for actions in random_actions(cpu.single_action_space, 1000, 40):
        assert_same_step(cpu, gpu, actions)
    assert_same(gpu.state_hash(), cpu.state_hash())


@pytest.mark.parametrize("task", GAME_TASKS[:4])
def test_what_the_expert_does_on_the_cpu_has_the_same_outcome(task):
    """Nothing looks at the GPU's worlds until the end, so its pools grow only at its own checks."""
    cpu, gpu = pair(task, 2, obs=["vitals"])
    expert, won = make_expert(cpu), np.zeros(2, bool)
    for _ in range(cpu.max_episode_steps):
        actions = expert()
        won |= cpu.step(actions)[4]["success"]
        gpu.step(to_device(actions))
        if won.any():
            break
    assert won.any()
    assert_same(gpu.state_hash(), cpu.state_hash())
