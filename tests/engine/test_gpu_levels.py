"""Seed pools, next seeds, `observe()`, `on_reset` and `terminate_fn` on a real GPU, against the CPU."""

import pickle

import numpy as np
import pytest
from scenes import MODES, assert_same, make_vec, random_actions

import voxelgym

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]

FLAT = {"terrain": "flat", "mobs": False}


def pair(num_envs, **options):
    return [make_vec("Sandbox", num_envs, device=device, **FLAT, **options) for device in ("cpu", "cuda")]


def to_host(value):
    return {key: to_host(part) for key, part in value.items()} if isinstance(value, dict) else value.cpu().numpy()


def add_gold(envs, indices):
    for index in indices:
        envs.worlds[index].set_block(0, 64, 2, "gold_block")


def has_moved(events):
    return events.moved > 0.05


@pytest.mark.parametrize("pool", [(3, 2**64 - 1, 8), voxelgym.TRAIN_SEEDS, range(2**64 - 1, 0, -3)], ids=repr)
def test_draws_equal_the_cpus_and_survive_a_pickle(pool):
    cpu, gpu = pair(16, seed_pool=pool, max_episode_steps=1, autoreset_mode="SameStep")
    cpu.reset(seed=0), gpu.reset(seed=0)
    for step in range(6):
        gpu = pickle.loads(pickle.dumps(gpu)) if step == 3 else gpu
        cpu.step([0] * 16), gpu.step([0] * 16)
        assert_same(to_host(gpu.seeds).view(np.uint64), cpu.seeds)
    assert_same(to_host(gpu.episode_counts), cpu.episode_counts)
    gpu.reset(options={"world_seed": gpu.seeds})
    assert_same(gpu.state_hash(), cpu.state_hash())


@pytest.mark.parametrize("agents", [None, 2])
@pytest.mark.parametrize("mode", MODES)
def test_callbacks_equal_the_cpus(mode, agents):
    options = {"on_reset": add_gold, "terminate_fn": has_moved, "seed_pool": range(5), "obs": ["voxels", "action_mask"]}
    cpu, gpu = pair(6, autoreset_mode=mode, num_agents=agents, max_episode_steps=25, **options)
    assert_same(to_host(gpu.reset(seed=0)[0]), cpu.reset(seed=0)[0])
    ends = 0
    for actions in random_actions(cpu.agent_action_space, 40, *cpu.action_space.shape):
        expected, actual = cpu.step(actions), gpu.step(actions)
        for part in (0, 2, 3):
            assert_same(to_host(actual[part]), expected[part])
        ended, ends = (expected[2] | expected[3]).reshape(6, -1).all(1), ends + expected[2].sum()
        if mode == "Disabled" and ended.any():
            cpu.reset(options={"reset_mask": ended}), gpu.reset(options={"reset_mask": ended})
    assert_same(to_host(gpu.observe()), cpu.observe())
    assert_same(gpu.state_hash(), cpu.state_hash())
    assert ends > 0


def test_next_seeds_and_observe_do_not_wait_for_the_gpu():
    gpu = make_vec("Sandbox", 4, device="cuda", seed_pool=[1], **FLAT)
    gpu.reset(seed=0)
    seeds, indices = torch.tensor([10, 11, 12, -1], device="cuda"), torch.tensor([0, 9], device="cuda")
    cases = [
        (seeds, None, [10, 11, 12, -1]),
        (seeds[:2], indices, [10, 1, 1, 1]),
        (seeds, seeds > 10, [1, 11, 12, 1]),
        (seeds[:2], [3, 1], [1, 11, 1, 10]),
    ]
    for given, chosen, expected in cases:
        torch.cuda.set_sync_debug_mode("error")
        try:
            gpu.set_next_seeds(given, chosen), gpu.observe()
        finally:
            torch.cuda.set_sync_debug_mode("default")
        assert gpu.reset()[1]["seed"].tolist() == expected
