"""Shuffled recipes and trials on a real GPU, against the CPU."""

import numpy as np
import pytest
from scenes import MODES, random_actions
from voxelgym_agents import make_expert

import voxelgym
from voxelgym.api.step_results import to_numpy

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]


def results(envs, actions):
    obs, reward, terminated, truncated, info = envs.step(actions)
    parts = obs["trials"], obs["inventory"], reward, terminated, truncated, info["trial"], info["success"]
    return [to_numpy(part).tolist() for part in parts]


def test_the_experts_episodes_equal_the_cpus():
    cpu, gpu = (voxelgym.VoxelVectorEnv("Recipes", 4, device=device) for device in ("cpu", "cuda"))
    expert, total = make_expert(cpu), 0
    for envs in (cpu, gpu):
        envs.reset(seed=0)
    for _ in range(2100):
        wanted = results(cpu, actions := expert())
        assert results(gpu, actions) == wanted
        total += sum(wanted[2])
    assert total > 30 and gpu.state_hash().tolist() == cpu.state_hash().tolist()


@pytest.mark.parametrize("mode", MODES[:2])
def test_trials_that_restart_beside_episodes_equal_the_cpus(mode):
    kit = dict.fromkeys(["log", "sand", "sponge", "red_wool"], 1)
    task = {"extends": "Recipes", "max_steps": 9, "start": {"inventory": kit}, "success": {"of": "wooden_pickaxe"}}

    def run(device):
        envs = voxelgym.VoxelVectorEnv(task, 2048, device=device, autoreset_mode=mode)
        envs.reset(seed=0, options={"elapsed_steps": np.arange(2048) % 45})
        steps = [results(envs, row)[2:5] for row in random_actions(envs.single_action_space, 120, 2048)]
        return steps, envs.state_hash().tolist()

    assert run("cuda") == run("cpu")
