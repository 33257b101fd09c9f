"""Mazes and trails inside jit, against the Gymnasium batch."""

import numpy as np
import pytest
from jax_scenes import actions_for, assert_same_steps, device, hashes, pair  # noqa: F401
from scenes import assert_same

pytestmark = pytest.mark.usefixtures("device")


@pytest.mark.slow
@pytest.mark.parametrize("task", ["Maze", "Return"])
def test_episodes_and_their_slots_go_as_in_a_gymnasium_batch(task):
    env, state, envs = pair({"extends": task, "max_steps": 120}, 16, {"num_slots": 16})
    state, (_, reward, _, _) = assert_same_steps(env, state, envs, actions_for(envs, 100))
    assert reward.any()
    state, snapshot = env.save(state, np.arange(16)), envs.snapshot()
    state, _ = assert_same_steps(env, state, envs, actions_for(envs, 100, seed=1))
    _, state = env.restore(state, np.arange(16))
    envs.restore(snapshot)
    assert_same(hashes(env), envs.state_hash())
    assert_same_steps(env, state, envs, actions_for(envs, 100, seed=2))
