"""`add_task` and `replace_task` on a real GPU, against the CPU."""

import pickle

import numpy as np
import pytest
from scenes import MODES
from task_dicts import BASE, curriculum, demanding, play, variant

import voxelgym

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]


@pytest.mark.parametrize("mode", MODES)
def test_a_curriculum_equals_the_cpus_and_survives_a_pickle(mode):
    def run(device):
        options = {"autoreset_mode": mode, "on_reset": curriculum, "seed_pool": [3, 5]}
        envs = voxelgym.VoxelVectorEnv(BASE, 4, device=device, **options)
        envs.reset(seed=0, options={"elapsed_steps": [0, 1, 3, 4]})
        return play(envs, 15) + play(pickle.loads(pickle.dumps(envs)), 15)

    assert run("cuda") == run("cpu")


def test_tasks_that_change_between_steps_with_no_wait_equal_the_cpus():
    def run(device):
        envs, count = voxelgym.VoxelVectorEnv(BASE, 2048, device=device), 2048
        envs.reset(seed=0, options={"elapsed_steps": np.arange(count) % 6})
        for number in range(200):
            envs.add_task(variant(number))
        envs.set_tasks(np.arange(count) % 201)
        for step in range(20):
            info = envs.step(np.full(count, step % 12))[4]
            for number in range(step % 4, 201, 4):
                envs.replace_task(number, (demanding if (step, number) == (9, 1) else variant)(number + 7 * step))
        return envs.state_hash().tolist(), info["task"].tolist(), info["achievements"].tolist()

    assert run("cuda") == run("cpu")


def test_a_snapshot_of_a_replaced_task_moves_between_devices():
    cpu, gpu = (voxelgym.VoxelVectorEnv(BASE, 2, device=device) for device in ("cpu", "cuda"))
    cpu.replace_task(0, demanding(1))
    cpu.reset(seed=0)
    for envs in (cpu, gpu):
        envs.replace_task(0, variant(2))
    gpu.restore(cpu.snapshot())
    assert gpu.worlds[0].task == "voxelgym/Variant1-v0" and play(gpu, 12) == play(cpu, 12)
