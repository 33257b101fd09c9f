"""The batched scene calls on a real GPU, against the CPU."""

import pickle
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest
from scene_rows import random_calls, springs
from scenes import MODES, assert_same, random_actions
from test_gpu import assert_same_step, pair, pytestmark, to_device, to_host, torch

from voxelgym import Block, Item

__all__ = ["pytestmark"]

FLAT = {"terrain": "flat", "mobs": False}
CELL, SPOT = (0, 64, 2), (3.5, 64, 0.5)


def on_device(array):
    return array if array.dtype.kind == "U" else to_device(array)


@contextmanager
def no_waiting(envs):
    """Fails if torch waits for the GPU, or the backend does through the driver."""
    refuse = mock.Mock(side_effect=AssertionError("it waited for the GPU"))
    torch.cuda.set_sync_debug_mode("error")
    try:
        with mock.patch.multiple(envs._batch.backend, read=refuse, write=refuse, to_numpy=refuse):
            yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("convert", [np.asarray, on_device], ids=["host", "device"])
def test_each_call_agrees_with_the_cpu(convert):
    cpu, gpu = pair("Sandbox", 70, num_agents=2, obs=["voxels", "entities", "rgb"], image_size=16)
    for seed in range(4):
        for name, arguments, keywords in random_calls(cpu, 8000, seed):
            expected = getattr(cpu, name)(*arguments, **keywords)
            actual = getattr(gpu, name)(*map(convert, arguments), **{k: convert(v) for k, v in keywords.items()})
            assert_same(actual if expected is None else to_host(actual), expected, name)
        assert_same(gpu.state_hash(), cpu.state_hash())
        for actions in random_actions(cpu.agent_action_space, 20, 70, 2, seed=seed):
            assert_same_step(cpu, gpu, actions)
    assert_same(gpu.state_hash(), cpu.state_hash())


def build(envs, indices):
    convert = np.asarray if envs.device == "cpu" else to_device
    envs.set_blocks(indices, convert(np.array(CELL, np.int32)), "gold_block")
    envs.spawn(convert(indices), "pig", convert(np.array(SPOT, np.float32)))
    envs.give(indices, "coal", 3)


@pytest.mark.parametrize("mode", MODES)
def test_inside_on_reset_and_after_a_pickle(mode):
    cpu, gpu = pair("Sandbox", 5, on_reset=build, autoreset_mode=mode, max_episode_steps=3, **FLAT)
    for step, actions in enumerate(random_actions(cpu.single_action_space, 12, 5)):
        expected, _ = assert_same_step(cpu, gpu, actions)
        if mode == "Disabled" and (ended := expected[2] | expected[3]).any():
            cpu.reset(options={"reset_mask": ended}), gpu.reset(options={"reset_mask": ended})
        gpu = pickle.loads(pickle.dumps(gpu)) if step == 4 else gpu
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_device_tensors_do_not_wait_for_the_gpu():
    def edit_and_step(envs, worlds, cells, blocks, positions):
        envs.set_blocks(worlds, cells, blocks), envs.set_blocks(None, cells + 3, "sand")
        envs.spawn(worlds, "pig", positions), envs.teleport(worlds, positions)
        results = envs.blocks_at(worlds, cells), envs.give(worlds, Item.LOG, blocks)
        envs.step(worlds)
        return results

    cpu, gpu = pair("Sandbox", 4, **FLAT)
    rows = np.array([3, 0, 0, 1]), springs(4), np.full(4, Block.WATER), np.tile(SPOT, (4, 1))
    tensors = list(map(to_device, rows))
    for _ in range(2):  # loads the kernels, and makes room
        edit_and_step(cpu, *rows), edit_and_step(gpu, *tensors)
    with no_waiting(gpu):
        results = [edit_and_step(gpu, *tensors) for _ in range(8)]
    assert_same([to_host(one) for one in results], [edit_and_step(cpu, *rows) for _ in range(8)])
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_a_call_that_outgrows_the_pools_does_not_wait_and_the_next_step_finishes_it():
    cpu, gpu = pair("Sandbox", 3, **FLAT)
    for envs in (cpu, gpu):
        envs.set_blocks(0, CELL, "log")
    worlds, cells = np.arange(40_000) % 5 // 4, springs(40_000)
    tensors = to_device(worlds), to_device(cells)
    with no_waiting(gpu):
        gpu.set_blocks(*tensors, "water")
    cpu.set_blocks(worlds, cells, "water")
    assert_same_step(cpu, gpu, np.zeros(3, int))
    cpu.spawn([2] * 1000, "xp_orb", (20, 64, 0)), gpu.spawn(to_device([2] * 1000), "xp_orb", (20, 64, 0))
    assert_same_step(cpu, gpu, np.zeros(3, int))
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_a_bad_row_changes_nothing_and_raises_now_or_in_a_later_step():
    cpu, gpu = pair("Sandbox", 3, **FLAT)
    with pytest.raises(ValueError, match=r"^Row 1 of spawn"):
        gpu.spawn([0, 3], "pig", SPOT)
    gpu.set_blocks(to_device([0, 1, 10**12]), CELL, to_device([1, 127, 1]))
    gpu.teleport(0, to_device([SPOT, (0, np.nan, 0)]))
    assert_same(gpu.state_hash(), cpu.state_hash())
    with pytest.raises(ValueError, match=r"An earlier call was refused.* Row 1 of set_blocks"):
        for _ in range(33):
            gpu.step(np.zeros(3, int))
    assert to_host(gpu.blocks_at(None, CELL)).tolist() == [0] * 3


def test_views_and_calls_see_each_others_edits():
    _, gpu = pair("Sandbox", 2, **FLAT)
    gpu.worlds[1].set_block(*CELL, "log")
    assert to_host(gpu.blocks_at(to_device([0, 1]), CELL)).tolist() == [0, Block.LOG]
    gpu.set_blocks(to_device(1), CELL, "glass")
    assert gpu.worlds[1].get_block(*CELL) == Block.GLASS
