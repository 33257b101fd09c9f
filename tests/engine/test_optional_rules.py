"""The lean builds of kernels, which leave out the rules of the biomes until a process needs them."""

import pytest
from scenes import run_python

from voxelgym.jit.dependencies import rules_in, stubs_in
from voxelgym.kernels import CPU_KERNELS


def test_a_lean_build_has_no_rule_of_the_biomes():
    def modules(lean):
        rules = (rule for kernel in CPU_KERNELS for rule in rules_in(kernel, lean) if rule.__name__ != "biome_at")
        return {rule.__module__.rpartition(".")[2] for rule in rules}

    assert {"biome_map", "biome_chunks", "biome_start", "biome_trees", "tint"} <= modules(False) - modules(True)
    assert not all(map(stubs_in, CPU_KERNELS))


@pytest.mark.slow
def test_a_running_batch_moves_to_the_full_builds_when_it_is_given_biomes():
    run_python("""
        import numpy as np
        import voxelgym
        from voxelgym.jit.optional_rules import are_optional_rules_needed

        def hashes(envs):
            envs.reset(seed=0)
            for _ in range(30):
                envs.step(np.ones(2, int))
            return envs.state_hash().tolist()

        task = {"name": "Cold", "extends": "Gather", "options": {"terrain": "biomes", "biomes": ["taiga"]}}
        envs = voxelgym.VoxelVectorEnv("Gather", 2)
        before = hashes(envs)
        assert not are_optional_rules_needed()
        envs.set_tasks([0, envs.add_task(task)])
        assert hashes(envs) == [before[0], hashes(voxelgym.VoxelVectorEnv(task, 2))[1]] != before
    """)
