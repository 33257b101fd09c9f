"""The torch-free CUDA backend, under a mock driver."""

import pytest
from scenes import run_python

pytest.importorskip("jax")
pytest.importorskip("cuda.bindings", reason="no CUDA extra is installed")


@pytest.mark.slow
def test_a_step_waits_for_the_stream_only_to_grow_a_pool_and_close_frees_the_memory():
    code = """
        import sys

        sys.modules["torch"] = None
        import mock_cuda, numpy as np
        from jax_scenes import FLAT, assert_same_steps, build_while_turned, jax, pair, refused, roll_out

        driver = mock_cuda.install()
        options = {"extensions": [build_while_turned], "ticks_per_step": 8, "start": "land", "obs": ["voxels"], **FLAT}
        env, old, envs = pair("Gather", 3, {"num_slots": 1}, **options)
        actions = np.zeros((80, 3), int)
        old, _ = assert_same_steps(env, old, envs, actions)  # the pools of a world with tick rules grow at its start
        waits = driver.calls["cuStreamSynchronize"]
        old = jax.block_until_ready(roll_out(env, old, actions))[0]
        assert env.device == "cuda:0" and driver.calls["cuStreamSynchronize"] == waits
        for row in actions:
            envs.step(row)
        actions[0, 0] = env.action_names.index("turn_left")
        state, _ = assert_same_steps(env, old, envs, actions)
        with refused("This state is old") as wait:
            wait(env.step(None, old, actions[0]))
        state = env.restore(env.save(state, [0, -1, -1]), 0)[1]
        envs.restore(envs.snapshot(0))
        assert not assert_same_steps(env, state, envs, actions)[1][3]["overflow"].any()
        env.close()
        print(sum(map(len, driver.memory.values())))
    """
    assert int(run_python(code, JAX_PLATFORMS="cpu").stdout) < 1000
