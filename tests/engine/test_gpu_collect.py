"""Keyboard actions, the explorer and `voxelgym collect` on a real GPU, against the CPU."""

import numpy as np
import pytest
from scenes import assert_same, make_vec
from voxelgym_agents import make_explorer

from voxelgym.cli import main

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]


def pair(num_envs, **options):
    envs = [make_vec("Sandbox", num_envs, device=device, actions="keyboard", **options) for device in ("cpu", "cuda")]
    for one in envs:
        one.reset(seed=0)
    return envs


@pytest.mark.parametrize("agents", [None, 2])
def test_keyboard_actions_give_the_cpus_hashes(agents):
    cpu, gpu = pair(8, num_agents=agents)
    cpu.action_space.seed(0)
    for step in range(150):
        actions = cpu.action_space.sample()
        actions["camera"] /= 17
        # All on the device, some of them, or none.
        moved = [*actions][: (len(actions), 10, 0)[step % 3]]
        cpu.step(actions), gpu.step(actions | {key: torch.from_numpy(actions[key]).cuda() for key in moved})
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_a_bad_tensor_is_a_flagged_no_op_and_nothing_waits():
    cpu, gpu = pair(5)
    camera = torch.tensor([[1, 5], [np.nan, 5], [0, 181], [0, 5], [0, 5]], device="cuda")
    jump, explorer = torch.tensor([1, 1, 1, 2, -1], device="cuda"), make_explorer(gpu)
    cpu.step({}), gpu.step({})
    torch.cuda.set_sync_debug_mode("error")
    try:
        explorer()
        info = gpu.step({"camera": camera, "jump": jump})[-1]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    cpu.step({"camera": [[1, 5], *[[0, 0]] * 4], "jump": [1, 0, 0, 0, 0]})
    assert info["bad_action"].tolist() == [False, *[True] * 4]
    assert_same(gpu.state_hash(), cpu.state_hash())


def test_the_explorer_plays_as_on_the_cpu():
    both = pair(32, max_episode_steps=700)
    for envs in both:
        explorer = make_explorer(envs)
        for _ in range(1000):
            envs.step(explorer())
    assert_same(*(envs.state_hash() for envs in both))


def test_collect_writes_the_same_bytes(tmp_path):
    for device in ("cpu", "cuda"):
        arguments = f"collect Sandbox --frames 450 --max-episode-steps 100 --obs depth --device {device} --out"
        assert main([*arguments.split(), str(tmp_path / device)]) == 0
    shards = sorted((tmp_path / "cpu").glob("*.tar"))
    assert len(shards) == 5 and all(one.read_bytes() == (tmp_path / "cuda" / one.name).read_bytes() for one in shards)
