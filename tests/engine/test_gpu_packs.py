"""Content packs on a real GPU, against the CPU."""

import pickle

import numpy as np
import pytest
from pack_files import write_pack
from scenes import MODES, assert_same, random_actions, task_file
from test_gpu import assert_same_step, pair, pytestmark, to_host

__all__ = ["pytestmark"]

TASK = """
    max_steps = 120
    items = ["ruby", "jade", "ruby_ore"]
    start = { inventory = { ruby = 9, jade = 9 }, pitch = 30, time = 18000 }
    structures.floor = { block = "ruby_ore", size = [7, 1, 7], at = [-3, -1, -3] }
    mobs.brutes = { kind = "brute", count = 2, distance = [4, 8] }
    actions.dig = { attack = true }
    actions.go = { forward = true, yaw = 15 }
    actions.put = { place = "jade" }
    actions.make = { craft = "jade" }
    rewards = { a = { event = "placed" }, b = { event = "mined" }, c = { event = "reached", of = "ruby_ore" } }
"""
SENSORS = ["rgb", "segmentation", "voxels", "lidar", "entities", "target", "inventory"]


def pack_pair(tmp_path, count, **options):
    options |= {"packs": [write_pack(tmp_path / "ruby")], "obs": SENSORS, "image_size": 24, "xray": False}
    return pair(task_file(tmp_path, TASK), count, break_speed=100, **options)


@pytest.mark.parametrize("mode", MODES)
def test_packs_agree_with_the_cpu(tmp_path, mode):
    cpu, gpu = pack_pair(
        tmp_path, 40, autoreset_mode=mode, reward_fn=lambda events: events.reward + events.mined[:, 185]
    )
    for actions in random_actions(cpu.single_action_space, 260, 40):
        expected, _ = assert_same_step(cpu, gpu, actions)
        if mode == "Disabled" and (ended := expected[2] | expected[3]).any():
            cpu.reset(options={"reset_mask": ended}), gpu.reset(options={"reset_mask": ended})
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_their_state_survives_views_a_pickle_and_a_move_between_devices(tmp_path):
    cpu, gpu = pack_pair(tmp_path, 4)
    for actions in random_actions(cpu.single_action_space, 30, 4):
        wanted = cpu.step(actions)[0]
    assert_same(to_host(gpu.restore(cpu.snapshot())), wanted)
    for envs in (cpu, gpu):
        envs.worlds[1].set_block(0, 100, 0, "jade")
        envs.set_blocks([2], [(0, 100, 0)], "ruby_ore")
    assert gpu.worlds[2].get_block(0, 100, 0).name == "RUBY_ORE"
    assert_same_step(cpu, pickle.loads(pickle.dumps(gpu)), np.ones(4, int))
